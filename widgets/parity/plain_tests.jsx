// The textbook tests that auditors are asked for beside the verdict.
import { count, estimate, label, listed, number, percent, pValue, ratio, Section, Table } from "../lib/index.js";
import { outcomeName, same, splitName, splits, within } from "./reading.js";

export function FourFifths({ result }) {
  return splits(result.four_fifths).map((split, index) => {
    const groups = within(split, result.groups);
    const group = (row) => groups.find((candidate) => same(candidate.group, row.group));
    const caption = [
      index === 0 &&
        "The plain rule makes no allowance for chance, and Fisher's test none for the number of comparisons.",
      result.given.length > 0 && "Nothing is held fixed here.",
      `Selected means ${outcomeName(result, split)}.`,
    ];
    return (
      <Section
        key={split.key}
        title={`Four-fifths rule ${splitName(split)}`}
        caption={caption.filter(Boolean).join(" ")}
        keep={groups.length < 12}
      >
        <Table
          rows={split.items}
          columns={[
            { title: "Group", width: "30%", cell: (row) => row.group },
            {
              title: "Selected",
              numeric: true,
              cell: (row) => `${count(group(row).selected)} of ${count(group(row).n)}`,
            },
            { title: "Rate", numeric: true, cell: (row) => percent(group(row).rates.selection_rate.value) },
            { title: "Ratio to highest", numeric: true, cell: (row) => ratio(row.ratio) },
            {
              title: "Fisher's p",
              numeric: true,
              cell: (row) => (same(row.group, row.highest) ? "" : pValue(row.p_value)),
            },
            { title: "Rule", numeric: true, cell: rule },
          ]}
        />
      </Section>
    );
  });
}

function rule(row) {
  if (row.below_four_fifths === null) return "Not defined";
  if (same(row.group, row.highest)) return "Highest rate";
  return row.below_four_fifths ? <b>Below 4/5</b> : "Meets 4/5";
}

export const OddsRatios = ({ result }) =>
  splits(result.odds_ratios).map((split) => (
    <Section
      key={split.key}
      title={`Odds ratios ${splitName(split)}`}
      caption={`The odds of ${outcomeName(result, split)}, over those of ${label(split.items[0].reference)}: crude, and with ${listed(result.given)} held fixed (Mantel-Haenszel).`}
      keep={split.items.length < 12}
    >
      <Table
        rows={split.items}
        columns={[
          { title: "Group", cell: (row) => row.group },
          { title: "Crude", numeric: true, cell: (row) => number(row.crude_odds_ratio) },
          { title: "Held fixed (interval)", numeric: true, cell: (row) => estimate(row.odds_ratio, number) },
          { title: "p", numeric: true, cell: (row) => pValue(row.p_value) },
        ]}
      />
    </Section>
  ));
