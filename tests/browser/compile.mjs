// Answers each path on standard input with a line of JSON: an MDX file bundled as the gateway does it, or the stage.
import { createInterface } from "node:readline";
import { build } from "esbuild";
import { bundleMDX } from "mdx-bundler";
import remarkGfm from "remark-gfm";

async function compile(file) {
  if (file.endsWith(".mdx")) {
    const mdxOptions = (options) => ({ ...options, remarkPlugins: [...(options.remarkPlugins ?? []), remarkGfm] });
    return (await bundleMDX({ file, mdxOptions })).code;
  }
  // React's development build reports faults such as a missing key on the console.
  const define = { "process.env.NODE_ENV": '"development"' };
  return (await build({ entryPoints: [file], bundle: true, write: false, jsx: "automatic", define })).outputFiles[0]
    .text;
}

for await (const file of createInterface({ input: process.stdin })) {
  const answer = await compile(file).then(
    (code) => ({ code }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(answer));
}
