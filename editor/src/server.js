// One `evenhand explore` process, and requests to it. Nothing here knows about VS Code.
const { spawn } = require("node:child_process");
const { Agent, request } = require("node:http");
const { createInterface } = require("node:readline");
const { text } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");

const ADDRESS = /^http:\/\/127\.0\.0\.1:(\d+)\/\?token=(\w+)$/;
const INSTALL = 'In Evenhand\'s checkout, run pip install ".[explorer,torch,explain]", or set evenhand.pythonPath.';

class Server {
  #child;
  #port;
  #token;
  #lastError = "";
  // An agent of our own keeps the token away from any proxy that the editor is set to use.
  #agent = new Agent();

  /** `ready` resolves when the server listens, and `ended` when the process has gone. */
  constructor({ python, data, extra = [], cwd, log = () => {}, patience = 2000 }) {
    this.patience = patience;
    const words = ["-m", "evenhand", "explore", data, ...extra, "--port=0", "--no-browser", "--attached"];
    // PYTHONSAFEPATH keeps the workspace's own files from shadowing Python's modules.
    const env = { ...process.env, PYTHONSAFEPATH: "1", PYTHONIOENCODING: "utf-8" };
    const child = (this.#child = spawn(python, words, { cwd, env, windowsHide: true }));
    this.ended = new Promise((resolve) => child.once("exit", resolve).once("error", resolve));
    createInterface(child.stderr).on("line", (line) => {
      if (line.trim()) this.#lastError = line.trim();
      log(line);
    });
    this.ready = new Promise((resolve, reject) => {
      createInterface(child.stdout).on("line", (line) => {
        const found = ADDRESS.exec(line.trim());
        if (!found) return log(line);
        [, this.#port, this.#token] = found;
        resolve();
      });
      child.on("error", (error) => reject(new Error(`Cannot run ${python} (${error.code}). Set evenhand.pythonPath.`)));
      child.on("close", (status) => reject(new Error(this.#whyEnded(python, status))));
    });
  }

  #whyEnded(python, status) {
    if (/No module named '?evenhand/.test(this.#lastError)) return `Evenhand is not installed in ${python}. ${INSTALL}`;
    return this.#lastError.replace(/^Error: /, "") || `The server stopped with status ${status}.`;
  }

  /** A reply's JSON, or else its text. A refusal throws the server's own message. */
  async call(method, path, body) {
    const headers = { Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" };
    const reply = await new Promise((resolve, reject) =>
      request({ host: "127.0.0.1", port: this.#port, path, method, headers, agent: this.#agent }, resolve)
        .on("error", (error) => reject(new Error(`The server has stopped (${error.code}). Run the audit again.`)))
        .end(body && JSON.stringify(body)),
    );
    const raw = await text(reply);
    const content = reply.headers["content-type"]?.includes("json") ? JSON.parse(raw) : raw;
    if (reply.statusCode >= 400) throw new Error(content.detail ?? content);
    return content;
  }

  /** Run an audit to its end, and return its path. */
  async audit(options, onProgress, pause = 250) {
    let run = await this.call("POST", "/audits", options);
    while (run.state === "waiting" || run.state === "running") {
      onProgress(run);
      await sleep(pause);
      run = await this.call("GET", `/audits/${run.id}`);
    }
    if (run.state !== "done") throw new Error(run.error);
    return `/audits/${run.id}`;
  }

  /** Closing its input asks the server to stop. One that does not is killed. */
  async stop() {
    this.#child.stdin.destroy();
    const force = setTimeout(() => this.#child.kill("SIGKILL"), this.patience);
    await this.ended;
    clearTimeout(force);
  }
}

module.exports = { Server };
