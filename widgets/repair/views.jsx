import definitions from "../definitions/repair.json";
import {
  Bars,
  decimal,
  Definitions,
  known,
  Lead,
  Notes,
  percent,
  Scatter,
  Section,
  Surrogate,
  Table,
} from "../lib/index.js";

const MEASURES = {
  flips: { key: "flip_rate", name: "Flip rate" },
  equalized_odds: { key: "equalized_odds_difference", name: "Equalized odds gap" },
  demographic_parity: { key: "demographic_parity_difference", name: "Parity gap" },
};

export const Terms = () => <Definitions definitions={definitions} />;

export const Chart = ({ result }) => (
  <>
    <Lead sentences={result.sentences} />
    <Surrogate surrogate={result.surrogate} />
    <BeforeAndAfter result={result} />
    {result.candidates.length > 0 && <TradeOff result={result} />}
    {result.candidates.length > 0 && <Remedies result={result} />}
    <Notes notes={result.notes} />
  </>
);

const measured = (result) => Object.values(MEASURES).filter(({ key }) => known(result.before[key]));

function BeforeAndAfter({ result }) {
  const rows = measured(result).map(({ key, name }) => ({
    label: name,
    values: [result.before.intervals[key], result.after.intervals[key]],
  }));
  return (
    <Section title="Before and after, on held-out rows" keep>
      <Bars rows={rows} series={["Before", "After"]} format={percent} intervalName="95% interval" />
    </Section>
  );
}

function TradeOff({ result }) {
  const { key, name } = MEASURES[result.target];
  const cost = known(result.before.accuracy) ? "accuracy" : "agreement";
  const chosen = result.candidates.filter((remedy) => remedy.chosen);
  // A remedy with the same figures would be drawn over the chosen one.
  const rest = result.candidates.filter((it) => !chosen.some((one) => one[key] === it[key] && one[cost] === it[cost]));
  const sets = {
    Original: [result.before],
    Chosen: chosen,
    Hiding: rest.filter((remedy) => remedy.remedy === "hide"),
    "Other remedies": rest.filter((remedy) => remedy.remedy !== "hide"),
  };
  const series = Object.entries(sets)
    .map(([title, models]) => ({ name: title, points: models.map((model) => ({ x: model[key], y: model[cost] })) }))
    .filter(({ points }) => points.length);
  return (
    <Section title="What each remedy removes, and what it costs" caption="Better lies further left and higher." keep>
      <Scatter
        series={series}
        height={220}
        x={{ title: name, format: percent }}
        y={{ title: cost === "accuracy" ? "Accuracy" : "Decisions kept", format: percent }}
      />
    </Section>
  );
}

function Remedies({ result }) {
  const figure = (title, key, format) =>
    known(result.before[key]) && { title, numeric: true, width: "12%", cell: (model) => format(model[key]) };
  return (
    <Section title="Every remedy, on held-out rows" caption="The choice was made on other rows than these.">
      <Table
        rows={[{ name: "Original", ...result.before }, ...result.candidates]}
        columns={[
          { title: "Remedy", cell: ({ name, chosen }) => (chosen ? <b>{name} (chosen)</b> : name) },
          figure("Accuracy", "accuracy", percent),
          figure("F1", "f1", (value) => decimal(value, 3)),
          ...measured(result).map(({ key, name }) => figure(name, key, percent)),
        ]}
      />
    </Section>
  );
}
