import {
  Bars,
  count,
  estimate,
  label,
  Lead,
  number,
  percent,
  Section,
  signed,
  Surrogate,
  Table,
} from "../lib/index.js";
import { effect, unit } from "./units.js";

const MOST_BARS = 8;

const pair = (gap) => `${gap.attribute}: ${label(gap.group)} against ${label(gap.reference)}`;
const scoreFormat = (result) => (result.outcome ? percent : number);
const measured = (side) => count(side.measured) + (side.measured < side.rows ? ` of ${count(side.rows)}` : "");

function Split({ gap, result }) {
  const [format, score] = [signed(effect(result)), scoreFormat(result)];
  const rest = gap.features.slice(MOST_BARS);
  const rows = gap.features.slice(0, MOST_BARS).map((part) => ({
    label: part.name,
    value: part.contribution,
    detail: part.direct ? "the attribute itself" : undefined,
  }));
  if (rest.length) {
    rows.push({ label: `The other ${rest.length}`, value: rest.reduce((sum, part) => sum + part.contribution, 0) });
  }
  const caption =
    `Mean scores are ${score(gap.group_rows.mean_score)} and ${score(gap.reference_rows.mean_score)}. ` +
    `The split is measured on ${measured(gap.group_rows)} and ${measured(gap.reference_rows)} rows.`;
  return (
    <Section title={pair(gap)} caption={caption} keep>
      <Bars
        rows={[...rows, { label: "Total", value: gap.total, muted: true }]}
        format={format}
        axis={`Contribution to the gap in the ${unit(result)}`}
      />
    </Section>
  );
}

const EveryGap = ({ result }) => (
  <Section
    title="Every gap"
    caption={`In the ${unit(result)}, on all of each group's rows, with simultaneous 95% intervals.`}
  >
    <Table
      rows={result.gap}
      columns={[
        { title: "Groups", cell: pair, width: "38%" },
        { title: "Rows", cell: (gap) => count(gap.group_rows.rows), numeric: true, width: "10%" },
        { title: "Gap", cell: (gap) => estimate(gap.all_rows, number), numeric: true, width: "27%" },
        {
          title: "Largest part",
          cell: ({ features: [part] }) => `${part.name} (${signed(effect(result))(part.contribution)})`,
          width: "25%",
        },
      ]}
    />
  </Section>
);

function Person({ row, result }) {
  const names = Object.keys(row.shap).sort((a, b) => Math.abs(row.shap[b]) - Math.abs(row.shap[a]));
  const bars = names.slice(0, 5).map((name) => ({
    label: `${name} = ${label(row.values[name])}`,
    detail: name in row.edits ? "edited" : undefined,
    values: [row.shap[name], row.lime[name]],
  }));
  const decided = row.score ? "Gets the outcome" : "Does not get the outcome";
  const answer = row.decision_only ? decided : `Score ${scoreFormat(result)(row.score)}`;
  const facts = `${answer}; LIME's local fit ${percent(row.lime_r2)}.`;
  return (
    <Section title={`Row ${row.row}: its leading features`} caption={[facts, ...row.notes].join(" ")} keep>
      <Bars
        rows={bars}
        series={["SHAP", "LIME"]}
        format={signed(effect(result))}
        axis={`Effect on the ${unit(result)}`}
        labelWidth={210}
      />
    </Section>
  );
}

export function Gaps({ result }) {
  const leading = result.gap.filter((gap, index) => result.gap[index - 1]?.attribute !== gap.attribute);
  return (
    <>
      <Lead sentences={result.sentences} />
      <Surrogate surrogate={result.surrogate} />
      {leading.map((gap, index) => (
        <Split key={index} {...{ gap, result }} />
      ))}
      {result.gap.length > leading.length && <EveryGap result={result} />}
      {result.rows.map((row) => (
        <Person key={row.row} {...{ row, result }} />
      ))}
    </>
  );
}
