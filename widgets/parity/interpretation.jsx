import { Caption, count, known, Section, Sentences, Table, Verdict } from "../lib/index.js";
import { look } from "./reading.js";
import { mirrorNote, selection, whyAbsent } from "./selection.js";

const WORST_FIRST = ["disparity", "inconclusive", "within_tolerance"];
const MOST_SENTENCES = 6;

export function Interpretation(props) {
  const { metrics, context, fromTree } = selection(props);
  return (
    <>
      {!fromTree && (
        <Caption>
          No fairness tree is chosen, so these are the metrics that decide the verdict. Fill in the tree to choose
          others and record your reasons.
        </Caption>
      )}
      {context.length > 0 && (
        <p>
          {context.map(({ key, name, answer }) => (
            <span key={key}>
              <b>{name}:</b> {answer.replace(/[.\s]+$/, "")}.{" "}
            </span>
          ))}
        </p>
      )}
      {metrics.map((metric) => (
        <Metric key={metric.key} metric={metric} result={props.result} />
      ))}
    </>
  );
}

function Metric({ metric, result }) {
  const hidden = metric.findings.length - MOST_SENTENCES;
  return (
    <Section title={metric.leaf?.name ?? metric.name} aside={<Verdict verdict={metric.verdict} />} keep>
      <p>
        {[metric.leaf ? `The aim: ${metric.leaf.aim}` : metric.meaning, mirrorNote(metric)].filter(Boolean).join(" ")}
      </p>
      {metric.steps?.length > 0 && <Reasons steps={metric.steps} />}
      {metric.findings.length ? <Sentences sentences={worstSentences(metric.findings)} /> : <p>{whyAbsent(result)}</p>}
      <Caption>
        {hidden > 0 && `These are the ${MOST_SENTENCES} worst of ${count(metric.findings.length)} comparisons. `}
        {metric.caution}
      </Caption>
    </Section>
  );
}

function worstSentences(findings) {
  const { equal } = look(findings);
  const size = ({ value }) => (known(value) ? Math.abs(value - equal) : -1);
  const rank = ({ verdict }) => WORST_FIRST.indexOf(verdict);
  const sorted = [...findings].sort((a, b) => rank(a) - rank(b) || size(b) - size(a));
  return sorted.slice(0, MOST_SENTENCES).map(({ sentence }) => sentence);
}

const Reasons = ({ steps }) => (
  <Table
    rows={steps}
    columns={[
      { title: "Question", width: "32%", cell: ({ question }) => question },
      { title: "Answer", width: "30%", cell: ({ answer }) => answer },
      { title: "Reason given", cell: ({ reason }) => reason || <span className="eh-soft">None</span> },
    ]}
  />
);
