const PAUSE_MS = 200;
const MOST_WEIGHTS = 20;
const options = JSON.parse(byId("options").textContent);
const edits = new Map();

// In a VS Code panel, the editor carries the question to the server.
const editor = window.acquireVsCodeApi?.();

function ask(body) {
  if (!editor) return call("POST", "/explain-instance", body);
  return new Promise((resolve, reject) => {
    onmessage = ({ data }) => (data.person ? resolve(data.person) : data.error && reject(new Error(data.error)));
    editor.postMessage(body);
  });
}

const named = (value) => String(value ?? "blank");
const figure = (value) =>
  value.toLocaleString("en-GB", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const chance = (share) =>
  share > 0 && share < 0.0005
    ? "under 0.1%"
    : share < 1 && share >= 0.9995
      ? "over 99.9%"
      : `${(100 * share).toFixed(1)}%`;

let shownRow;
let timer;
let changes = 0;
let asking = false;

// One question at a time. An answer that a later edit has overtaken is never shown.
async function refresh() {
  if (asking) return;
  asking = true;
  const [seen, row] = [changes, byId("row").value || null];
  const reply = byId("row").validity.valid
    ? await ask({ ...options, row, set: Object.fromEntries(edits) }).catch((error) => error)
    : new Error(`The row is a whole number from 0${byId("row").max && ` to ${byId("row").max}`}.`);
  asking = false;
  if (seen !== changes) return refresh();
  byId("waiting").hidden = true;
  byId("answer").ariaBusy = false;
  complain(reply instanceof Error ? reply : null);
  if (reply instanceof Error) return;
  if (reply.row !== shownRow) showInputs(reply);
  showAnswer(reply);
  byId("answer").hidden = false;
}

function changed() {
  changes += 1;
  byId("answer").ariaBusy = true;
  byId("reset").disabled = !edits.size;
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
}

function showInputs(person) {
  shownRow = person.row;
  Object.assign(byId("row"), { max: person.rows - 1, placeholder: person.row });
  byId("inputs").replaceChildren(...person.inputs.map((input) => inputLine(input, person.values[input.name])));
  byId("inputs").inert = false;
}

// A box of type number would turn what it cannot read into a blank. The server gets what was typed.
function inputLine({ name, sensitive, levels, low, high }, recorded) {
  const offered = levels && [...new Set([...levels, recorded])];
  const control = offered
    ? make("select", {}, ...offered.map((level) => new Option(named(level), "", false, level === recorded)))
    : make("input", { value: recorded ?? "", title: `In the data: ${low} to ${high}` });
  const line = make("label", { className: sensitive ? "line sensitive" : "line" }, make("span", {}, name), control);
  control.ariaLabel = name;
  control.addEventListener("input", () => {
    const value = offered ? offered[control.selectedIndex] : control.value.trim();
    if (line.classList.toggle("edited", offered ? value !== recorded : value !== `${recorded ?? ""}`))
      edits.set(name, value ?? "");
    else edits.delete(name);
    changed();
  });
  return line;
}

function showAnswer(person) {
  const amount = person.scale === "prediction";
  const score = amount ? figure : chance;
  const cells = Object.entries(person.recorded.cells).map(([name, value]) => `${name} = ${named(value)}`);
  const { decision: recorded } = person.recorded;
  const texts = {
    "score-name": amount
      ? "Prediction"
      : `${person.surrogate ? "The surrogate's score" : "Score"}: the probability of ${person.outcome}`,
    score: score(person.score),
    "score-note": person.unedited_score === null ? "With no edits" : `${score(person.unedited_score)} before the edits`,
    decision: person.decision,
    "decision-name": person.surrogate ? "The surrogate's decision" : "The model's decision",
    by: person.surrogate
      ? `A stand-in trained on the table${person.surrogate.poor ? ", which barely beats guessing" : ""}`
      : "",
    "recorded-name": recorded ? "The recorded decision" : "Recorded in the table",
    recorded: cells[0],
    "recorded-note": [
      recorded && recorded !== cells[0] ? `It stands for the decision ${recorded}.` : "",
      cells[1] ? `The true outcome was ${cells[1]}.` : "",
    ].join(" "),
    sentence: person.sentence,
    "lime-caption": `How far each value moves the ${amount ? "prediction" : "log-odds"}, in a linear fit around this person.`,
  };
  Object.entries(texts).forEach(([id, text]) => (byId(id).textContent = text));
  byId("in-table").hidden = !cells.length;
  byId("decided").hidden = person.decision === null;

  const variants = person.single_changes.map(({ groups, score: value, flips }) => ({
    name: Object.entries(groups)[0].join(" = "),
    value,
    text: score(value) + (flips ? " · flips" : ""),
    look: flips ? "flips" : "",
  }));
  drawBars("variants", variants, amount ? 0 : 1);
  const weights = Object.entries(person.lime)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
    .map(([name, value]) => ({
      // A wide table's pool of features has no one value.
      name: Object.hasOwn(person.values, name) ? `${name} = ${named(person.values[name])}` : name,
      value,
      text: (value > 0 ? "+" : "") + figure(value),
      look: value < 0 ? "against" : "",
    }));
  drawBars("lime", weights.slice(0, MOST_WEIGHTS), 0);
  const cut =
    weights.length > MOST_WEIGHTS ? [`The largest ${MOST_WEIGHTS} of ${weights.length} weights are shown.`] : [];
  byId("notes").replaceChildren(...[...cut, ...person.notes].map((note) => make("li", {}, note)));
}

function drawBars(id, bars, reach) {
  const values = bars.map(({ value }) => value);
  const low = Math.min(0, ...values);
  const scale = 100 / (Math.max(reach, ...values) - low || 1);
  const line = ({ name, value, text, look }) => {
    const fill = make("i");
    fill.style.cssText = `margin-left: ${(Math.min(value, 0) - low) * scale}%; width: ${Math.abs(value) * scale}%`;
    return make("div", { className: `bar ${look}` }, ...[name, fill, text].map((part) => make("span", {}, part)));
  };
  byId(id).replaceChildren(...bars.map(line));
}

function startAfresh() {
  edits.clear();
  shownRow = undefined;
  byId("inputs").inert = true;
  changed();
}

byId("row").addEventListener("input", startAfresh);
byId("reset").addEventListener("click", startAfresh);
byId("form").addEventListener("submit", (event) => event.preventDefault());
if (!byId("form").hidden) refresh();
