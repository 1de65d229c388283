import definitions from "../definitions/parity.json";
import { Columns, Definitions, Verdict } from "../lib/index.js";

const VERDICTS = {
  disparity: "The whole interval lies beyond the tolerance. The gap is large, and chance does not explain it.",
  inconclusive: "The interval crosses the tolerance, or is missing. These rows cannot settle the question.",
  within_tolerance: "The whole interval lies inside the tolerance. Any gap on this metric is small.",
};

export const Description = () => (
  <>
    <p>
      This audit asks whether groups of people get different outcomes, or suffer different errors. Each group is
      compared with a reference: the best-off group, unless another was named. Every gap comes with an interval, the
      range that the true gap may lie in, which is then set against a tolerance. A verdict describes these rows; it is
      no legal finding.
    </p>
    <Columns>
      {Object.entries(VERDICTS).map(([verdict, meaning]) => (
        <div key={verdict} style={{ marginTop: 4 }}>
          <Verdict verdict={verdict} />
          <div className="eh-soft">{meaning}</div>
        </div>
      ))}
    </Columns>
  </>
);

export const ParityDefinitions = () => <Definitions definitions={definitions} />;
