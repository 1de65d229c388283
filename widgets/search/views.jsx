import definitions from "../definitions/search.json";
import {
  Bars,
  count,
  Definitions,
  Figures,
  Histogram,
  label,
  Lead,
  Notes,
  number,
  percent,
  Section,
  Surrogate,
  Table,
} from "../lib/index.js";

const REASONS = { widest_gap: "widest gap", most_clusters: "most clusters", fewest_changes: "fewest changes" };

export const Terms = () => <Definitions definitions={definitions} />;

export const Chart = ({ result }) => (
  <>
    <Lead sentences={result.sentences} />
    <Surrogate surrogate={result.surrogate} />
    {result.tried > 0 && <Counts result={result} />}
    {result.gaps.length > 0 && (
      <Section title="How far apart the variants of a case score" keep>
        <Histogram bins={result.gaps} height={170} x={{ title: "Score gap" }} y={{ title: "Cases" }} />
      </Section>
    )}
    {result.cases.length > 0 && <Cases cases={result.cases} />}
    <Notes notes={result.notes} />
  </>
);

function Counts({ result }) {
  const bar = (name, { share, tried }, muted) => ({ label: name, value: share, n: tried, muted });
  return (
    <>
      <Figures
        figures={[
          { name: "Cases found", value: count(result.found), detail: "not a rate in the population" },
          { name: "Real rows behind them", value: count(result.origins) },
          { name: "Most clusters", value: count(result.max_clusters), detail: `of ${result.combinations} variants` },
          { name: "Widest score gap", value: number(result.largest_gap), detail: "with or without a flip" },
        ]}
      />
      <Section title="The search against random rows" keep>
        <Bars
          rows={[bar("Search", result), bar("Uniform random rows", result.baseline, true)]}
          format={percent}
          domain={[0, 1]}
          axis="Candidates that are cases"
        />
      </Section>
    </>
  );
}

const changes = (found) =>
  found.changes.map((change) => `${change.feature}: ${label(change.from)} to ${label(change.to)}`).join("; ") ||
  "nothing";

const pairing = ({ features, values, rows }) =>
  `${features.map((name, at) => `${name} = ${label(values[at])}`).join(" with ")} (${count(rows)} real ${rows === 1 ? "row" : "rows"})`;

const Changes = ({ found }) => (
  <>
    {changes(found)}
    {found.unseen_pairings.length > 0 && <div>Rarely or never seen: {pairing(found.unseen_pairings[0])}</div>}
  </>
);

const variant = ({ group, score, prediction }) => (
  <>
    {group.map(label).join(", ")}: {number(score)}
    {prediction !== score && <div>decided {label(prediction)}</div>}
  </>
);

const Cases = ({ cases }) => (
  <Section title="The most telling cases" caption="Rows count from 0. The case file holds every case in full.">
    <Table
      rows={cases}
      columns={[
        { title: "Real row", numeric: true, width: "9%", cell: (found) => String(found.origin) },
        { title: "Shown for", width: "15%", cell: (found) => REASONS[found.reason] },
        { title: "What changed", cell: (found) => <Changes found={found} /> },
        { title: "Higher score", width: "17%", cell: (found) => variant(found.variants[0]) },
        { title: "Lower score", width: "17%", cell: (found) => variant(found.variants[1]) },
      ]}
    />
  </Section>
);
