#!/usr/bin/env node
// Stands in for `python -m evenhand explore DATA`. DATA names the way in which it behaves.
const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");

const words = process.argv.slice(2);
const behaviour = words[3];
const failures = {
  absent: "/usr/bin/python3: No module named evenhand",
  unreadable: "A warning\nError: The data is empty: it has no rows to audit.\n",
};
if (behaviour in failures) {
  console.error(failures[behaviour]);
  process.exit(2);
}
if (behaviour !== "stubborn") process.stdin.on("end", () => process.exit(0)).resume();

let states;
const server = createServer(async (request, reply) => {
  const send = (status, body) =>
    reply.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
  if (request.headers.authorization !== "Bearer secret") return send(401, { detail: "No token." });
  if (request.url === "/words") return send(200, { words, pid: process.pid });
  if (request.url === "/page") return reply.end("<p>Zoë</p>");
  if (request.url === "/crash") return process.exit(1);
  if (request.url === "/audits") {
    const { label } = await json(request);
    const end = label ? { state: "done" } : { state: "failed", error: "Name a label." };
    states = [{ state: "waiting", share: 0 }, { state: "running", share: 0.5 }, end];
  } else if (request.url !== "/audits/a1") return send(400, { detail: "There is no such thing." });
  send(200, { id: "a1", ...states.shift() });
});
server.listen(0, "127.0.0.1", () => {
  if (behaviour === "silent") return;
  process.stdout.write("A model's chatter\nhttp://127.0.0.1:");
  setTimeout(() => process.stdout.write(`${server.address().port}/?token=secret\r\n`), 20);
});
