const assert = require("node:assert/strict");
const path = require("node:path");
const { test } = require("node:test");
const { Server } = require("../src/server");

function launch(context, data, settings = {}) {
  const server = new Server({ python: path.join(__dirname, "python.js"), data, ...settings });
  context.after(() => server.stop());
  return server;
}

async function started(...given) {
  const server = launch(...given);
  await server.ready;
  return server;
}

test("finds an address that arrives in pieces, and keeps the token out of the log", async (context) => {
  const lines = [];
  const server = await started(context, "data.csv", { log: (line) => lines.push(line) });
  assert.equal(await server.call("GET", "/page"), "<p>Zoë</p>");
  assert.deepEqual(lines, ["A model's chatter"]);
});

test("passes a file's name as one word, through no shell", async (context) => {
  const name = "my $(data) & 'more'.csv";
  const { words } = await (await started(context, name, { extra: ["--seed=1"] })).call("GET", "/words");
  assert.deepEqual(words, ["-m", "evenhand", "explore", name, "--seed=1", "--port=0", "--no-browser", "--attached"]);
});

test("says why the server did not start", async (context) => {
  await assert.rejects(started(context, "unreadable"), { message: "The data is empty: it has no rows to audit." });
  await assert.rejects(started(context, "absent"), /not installed in .* pip install/);
  const python = path.join(__dirname, "no-such-python");
  await assert.rejects(started(context, "data.csv", { python }), /Cannot run .* evenhand\.pythonPath/);
});

test("follows an audit to its end", async (context) => {
  const server = await started(context, "data.csv");
  const shares = [];
  assert.equal(await server.audit({ label: "repaid" }, ({ share }) => shares.push(share), 1), "/audits/a1");
  assert.deepEqual(shares, [0, 0.5]);
  await assert.rejects(server.audit({}, String, 1), { message: "Name a label." });
});

test("passes on a refusal, and notices a crash", async (context) => {
  const server = await started(context, "data.csv");
  await assert.rejects(server.call("GET", "/other"), { message: "There is no such thing." });
  await assert.rejects(server.call("GET", "/crash"), /The server has stopped/);
});

test("stops a server gently, and a stubborn one by force", async (context) => {
  for (const [behaviour, patience, status] of [
    ["data.csv", 10_000, 0],
    ["stubborn", 50, null],
  ]) {
    const server = await started(context, behaviour, { patience });
    const { pid } = await server.call("GET", "/words");
    await server.stop();
    assert.equal(await server.ended, status);
    assert.throws(() => process.kill(pid, 0), { code: "ESRCH" });
  }
});

test("stopping a server that is still starting ends the wait", async (context) => {
  const server = launch(context, "silent");
  await Promise.all([assert.rejects(server.ready), server.stop()]);
});
