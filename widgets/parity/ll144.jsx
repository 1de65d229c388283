import { Caption, count, decimal, known, label, listed, NotApplicable, percent, Section, Table } from "../lib/index.js";

const WORDS = {
  selection: { title: "Selection", chosen: "Selected", rate: "Selection rate" },
  scoring: { title: "Scoring", chosen: "Above the median", rate: "Scoring rate" },
};

export function ImpactTables({ result }) {
  if (!result.ll144.length) {
    return <NotApplicable>This result has no Local Law 144 tables. Turn that option on to add them.</NotApplicable>;
  }
  return (
    <>
      <Caption>
        An impact ratio is a category's rate over the highest category's, as 6 RCNY §§ 5-300 and 5-301 define it. The
        law sets no pass mark.
      </Caption>
      {result.ll144.map((table, index) => (
        <Impact key={index} table={table} />
      ))}
    </>
  );
}

function Impact({ table: { kind, attributes, outcome, unknown, rows } }) {
  const words = WORDS[kind];
  const small = rows.filter((row) => row.under_two_percent);
  const excluded =
    small.length > 0 && small.every((row) => !known(row.impact_ratio)) && rows.some((row) => known(row.impact_ratio));
  return (
    <Section title={`${words.title} by ${listed(attributes)}`} caption={`Outcome: ${outcome}.`} keep={rows.length < 25}>
      <Table
        rows={rows}
        columns={[
          { title: "Category", width: "42%", cell: (row) => `${label(row.group)}${row.under_two_percent ? " †" : ""}` },
          { title: "People", numeric: true, cell: (row) => count(row.n) },
          { title: words.chosen, numeric: true, cell: (row) => count(row.selected) },
          { title: words.rate, numeric: true, cell: (row) => percent(row.rate) },
          { title: "Impact ratio", numeric: true, cell: (row) => <b>{decimal(row.impact_ratio, 3)}</b> },
        ]}
      />
      <Caption>
        People left out because their category is unknown: {count(unknown)}.
        {small.length > 0 &&
          ` † Under 2% of the data${excluded ? ", and for that reason left out of the ratios" : ""}.`}
      </Caption>
    </Section>
  );
}
