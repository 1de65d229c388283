import { Children } from "react";
import { decimal, known, percent } from "./format.js";

const VERDICTS = {
  disparity: ["Disparity", <path d="M5 .8L9.6 9H.4Z" fill="currentColor" />],
  inconclusive: ["Inconclusive", <circle cx="5" cy="5" r="3.6" fill="none" stroke="currentColor" strokeWidth="1.5" />],
  within_tolerance: [
    "Within tolerance",
    <path d="M1 5.5L4 8.3L9 2" fill="none" stroke="currentColor" strokeWidth="1.7" />,
  ],
};

/** A badge for `disparity`, `inconclusive` or `within_tolerance`. Children replace its wording. */
export function Verdict({ verdict, large = false, children }) {
  if (!VERDICTS[verdict]) return null;
  const [name, icon] = VERDICTS[verdict];
  return (
    <span className={`eh-verdict eh-nowrap eh-${verdict} ${large ? "eh-large" : ""}`}>
      <svg viewBox="0 0 10 10" aria-hidden="true">
        {icon}
      </svg>
      {children ?? name}
    </span>
  );
}

/** A verdict's shape alone, where there is no room for its name. */
export const VerdictMark = ({ verdict }) =>
  VERDICTS[verdict] ? (
    <svg className={`eh-mark eh-mark-${verdict}`} viewBox="0 0 10 10" role="img" aria-label={VERDICTS[verdict][0]}>
      {VERDICTS[verdict][1]}
    </svg>
  ) : null;

export const VERDICT_LEGEND = Object.entries(VERDICTS).map(([verdict, [name]]) => [
  <VerdictMark verdict={verdict} />,
  name,
]);

/** A titled part of a widget. With `keep`, print does not split it across pages. */
export const Section = ({ title, aside, caption, keep = false, children }) => (
  <div className={`eh-section ${keep ? "eh-keep" : ""}`}>
    <div className="eh-subhead">
      <span role="heading" aria-level="3">
        {title}
      </span>
      {aside}
    </div>
    {caption && <Caption>{caption}</Caption>}
    {children}
  </div>
);

export const Caption = ({ children }) => <p className="eh-soft">{children}</p>;

export const Columns = ({ count, children }) => (
  <div
    className="eh-columns"
    style={{ gridTemplateColumns: `repeat(${count ?? Children.toArray(children).length}, minmax(0, 1fr))` }}
  >
    {children}
  </div>
);

export const Sentences = ({ sentences }) =>
  sentences?.length ? (
    <ul>
      {sentences.map((sentence, index) => (
        <li key={index}>{sentence}</li>
      ))}
    </ul>
  ) : null;

/** The headline of a result: its verdict, if it has one, and its sentences. */
export const Lead = ({ verdict, sentences = [] }) =>
  verdict || sentences.length ? (
    <div className="eh-lead">
      {verdict && (
        <p>
          <Verdict verdict={verdict} large />
        </p>
      )}
      {sentences.map((sentence, index) => (
        <p key={index} className={index === 0 && sentences.length > 1 ? "eh-headline" : undefined}>
          {sentence}
        </p>
      ))}
    </div>
  ) : null;

/** A row of headline numbers: `figures` are {name, value, detail}, already formatted. */
export const Figures = ({ figures }) => (
  <div className="eh-figures">
    {figures.map(({ name, value, detail }, index) => (
      <div key={index}>
        <div className="eh-soft">{name}</div>
        <div className="eh-figure">{value}</div>
        {detail && <div className="eh-soft">{detail}</div>}
      </div>
    ))}
  </div>
);

export const Notes = ({ notes }) =>
  notes?.length ? (
    <Section title="What was measured">
      <div className="eh-soft">
        <Sentences sentences={notes} />
      </div>
    </Section>
  ) : null;

/** Warns that the figures describe a network trained in place of the user's model. */
export function Surrogate({ surrogate }) {
  if (!surrogate) return null;
  const { accuracy, majority_accuracy: majority, auc, r2, agreement, poor } = surrogate;
  // A mimic's accuracy is measured against the model's decisions, not against the labels.
  const met = known(agreement) ? `agreement with the model ${percent(agreement)}` : `accuracy ${percent(accuracy)}`;
  const quality = [
    known(agreement ?? accuracy) && `${met}${known(majority) ? ` (guessing: ${percent(majority)})` : ""}`,
    known(auc) && `AUC ${decimal(auc)}`,
    known(r2) && `R² ${decimal(r2)}`,
  ].filter(Boolean);
  return (
    <p className="eh-empty">
      <b>These figures describe a surrogate network, not a deployed model.</b>
      {quality.length > 0 && ` On held-out rows: ${quality.join(", ")}.`}
      {poor && <b> It barely beats guessing, so its findings say little.</b>}
    </p>
  );
}
