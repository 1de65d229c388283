// The choices that an audit needs. Dismissing any question cancels it.
const vscode = require("vscode");

const ARCHITECTURES = [
  { label: "Default", value: "default" },
  { label: "Wide", value: "wide", description: "more neurons in each layer" },
  { label: "Deep", value: "deep", description: "more layers" },
  { label: "Custom…", description: "sizes of your own" },
];

// VS Code draws $(name) as an icon, and makes a link of [text](target) in a notification.
const literal = (value) => String(value).replaceAll("$(", "$\u200b(").replaceAll("](", "]\u200b(");

function answered(answer) {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}

/** `earlier` holds the last answers for this file, which are offered first. */
async function askOptions(server, earlier = {}) {
  const table = await server.call("POST", "/columns");
  const start = { ...table.options, ...earlier };
  const title = `Evenhand: ${literal(table.data)}`;
  const pick = async (placeHolder, items, canPickMany = false) =>
    answered(await vscode.window.showQuickPick(items, { title, placeHolder, canPickMany, ignoreFocusOut: true }));
  const columns = table.columns.map((name) => ({
    label: literal(name),
    value: name,
    description: literal(table.sample.map((row) => row[name] ?? "blank").join(", ")),
  }));

  const labels = columns.filter(({ value }) => value !== table.options.prediction);
  const none = table.model || table.options.prediction ? [{ label: "No label", value: null }] : [];
  const likelyLabel = "label" in start ? start.label : labels.at(-1).value;
  const label = (await pick("Which column holds the true outcome?", first([...labels, ...none], likelyLabel))).value;

  const likely = start.sensitive ?? table.suggested;
  const others = labels.filter(({ value }) => value !== label);
  const offered = others.map((item) => ({ ...item, picked: likely.includes(item.value) }));
  offered.sort((a, b) => b.picked - a.picked);
  let sensitive = await pick("Which columns are sensitive?", offered, true);
  while (!sensitive.length) sensitive = await pick("Tick at least one sensitive column", others, true);

  const options = { label, sensitive: sensitive.map(({ value }) => value) };
  if (!table.options.favourable) Object.assign(options, await askFavourable(server, pick, label ?? start.prediction));
  if (!table.model) options.architecture = await askArchitecture(pick, title, String(start.architecture ?? "default"));
  return options;
}

async function askFavourable(server, pick, column) {
  if (column === undefined) return {};
  const { values, favourable } = await server.call("POST", "/outcomes", { column });
  if (!values.length) return {};
  const items = values.map((value) => ({ label: literal(value), value }));
  const question = `Which value of ${column} helps a person?`;
  if (values.length === 2) return { favourable: [(await pick(question, first(items, favourable[0]))).value] };
  const chosen = await pick(`${question} Tick any number.`, items, true);
  return { favourable: chosen.map(({ value }) => value) };
}

async function askArchitecture(pick, title, usual) {
  const custom = /\d/.test(usual);
  const { value } = await pick("Which network should be trained?", first(ARCHITECTURES, custom ? undefined : usual));
  if (value) return value;
  const sizes = await vscode.window.showInputBox({
    title,
    prompt: "The size of each hidden layer",
    value: custom ? usual : "128,64,32",
    ignoreFocusOut: true,
    validateInput: (text) => (/^\s*[1-9]\d*\s*(,\s*[1-9]\d*\s*)*$/.test(text) ? null : "Give sizes such as 128,64."),
  });
  return answered(sizes);
}

function first(items, value) {
  return [...items.filter((item) => item.value === value), ...items.filter((item) => item.value !== value)];
}

module.exports = { askOptions, literal };
