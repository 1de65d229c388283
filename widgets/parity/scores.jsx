import {
  Bars,
  Columns,
  decimal,
  known,
  label,
  Lines,
  NotApplicable,
  number,
  percent,
  ratio,
  Section,
} from "../lib/index.js";
import { splitName, splits, within } from "./reading.js";

const LINES_PER_PLOT = 4;

export function Scores({ result }) {
  if (!result.scores) return <NotApplicable>This result holds no scores for a two-way decision.</NotApplicable>;
  return splits(result.scores.groups).map((split) => (
    <div key={split.key}>
      <Ranking split={split} />
      {split.attributes.length === 1 && <Calibration split={split} probabilities={result.scores.probabilities} />}
      <Sweep {...{ result, split }} />
    </div>
  ));
}

function Ranking({ split }) {
  const labelled = split.items.some(({ auc }) => known(auc.value));
  const rows = split.items.map(({ group, n, auc, mean_score: mean, calibration_error: error }) => ({
    label: group,
    n,
    ...(labelled ? { ...auc, detail: `mean score ${number(mean)}` } : { value: mean }),
    tag: known(error) && `Calibration error ${decimal(error, 3)}`,
  }));
  const chart = labelled
    ? { base: 0.5, format: (value) => decimal(value, 3), axis: "AUC: 0.5 is chance, and 1 a perfect ranking" }
    : { axis: "Mean score" };
  return (
    <Section title={`${labelled ? "AUC" : "Mean score"} ${splitName(split)}`} keep={rows.length < 12}>
      <Bars {...{ rows, ...chart }} />
    </Section>
  );
}

function Calibration({ split, probabilities }) {
  const series = split.items
    .filter(({ calibration }) => calibration.length)
    .map(({ group, calibration }) => ({
      name: label(group),
      points: calibration.map((bin) => ({ x: bin.mean_score, y: bin.observed.value })),
    }));
  if (!series.length) return null;
  const plots = Math.ceil(series.length / LINES_PER_PLOT);
  const each = Math.ceil(series.length / plots);
  return (
    <Section
      title={`Calibration ${splitName(split)}`}
      caption="Where one group's line lies above another's, its members are truly positive more often at the same score. A small group's line is noisy."
      keep={plots <= 4}
    >
      <Columns count={Math.min(2, plots)}>
        {Array.from({ length: plots }, (_, index) => (
          <Lines
            key={index}
            series={series.slice(index * each, (index + 1) * each)}
            x={{ title: "Score" }}
            y={{ title: "Truly positive", format: percent, domain: [0, 1] }}
            diagonal={probabilities}
            width={plots > 1 ? 340 : 700}
            height={200}
          />
        ))}
      </Columns>
    </Section>
  );
}

function Sweep({ result, split }) {
  const sweep = within(split, result.scores.sweep);
  if (sweep.length < 2) return null;
  const lines = (names) =>
    Object.entries(names)
      .map(([key, name]) => ({ name, points: sweep.map((point) => ({ x: point.threshold, y: point[key] })) }))
      .filter(({ points }) => points.some(({ y }) => known(y)));
  const used = known(result.threshold) && { rule: result.threshold, ruleName: "Threshold used" };
  const plot = { x: { title: "Threshold", ...used }, width: 340, height: 190 };
  return (
    <Section
      title={`Other thresholds, ${splitName(split)}`}
      caption="The widest gap between groups at each threshold, with no interval and nothing held fixed. Groups under 30 are left out if two larger ones remain."
      keep
    >
      <Columns>
        <Lines
          series={lines({ disparate_impact: "Disparate impact" })}
          y={{ title: "Disparate impact", format: ratio, domain: [0, 1], band: [result.ratio_tolerance, 1] }}
          {...plot}
        />
        <Lines
          series={lines({
            demographic_parity: "Selection gap",
            equalized_odds: "Equalized odds gap",
            accuracy: "Accuracy",
          })}
          y={{ format: percent, domain: [0, 1] }}
          {...plot}
        />
      </Columns>
    </Section>
  );
}
