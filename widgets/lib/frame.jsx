import { findResult } from "./host.js";
import { STYLE } from "./style.js";

/**
 * The outside of every widget. `view` is drawn with {result, audit, sample, host} once there is a result,
 * or at once if the widget is `standalone`.
 */
export function Frame({ host, analysis, title, view: View, standalone = false }) {
  const found = findResult(host, analysis);
  return (
    <div className={found.audit && !found.result ? "eh eh-skipped" : "eh"}>
      <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      <div className="eh-head">
        <div className="eh-title" role="heading" aria-level="2">
          {title}
        </div>
        {found.sample && <span className="eh-sample eh-nowrap">Sample data, not your results</span>}
      </div>
      {found.result || standalone ? <View {...found} host={host} /> : <Missing analysis={analysis} {...found} />}
    </div>
  );
}

/** Says why a widget has nothing to show. A page that holds nothing else is left out of the printed report. */
export const NotApplicable = ({ children }) => <div className="eh-empty eh-spare">{children}</div>;

function Missing({ analysis, audit, skipped }) {
  if (skipped) return <div className="eh-empty">The audit skipped this analysis. {skipped}</div>;
  if (audit) return <div className="eh-empty">The chosen audit did not include this analysis.</div>;
  const algorithms = analysis === "audit" ? "evenhand_audit" : `evenhand_${analysis} or evenhand_audit`;
  return <div className="eh-empty">No result is chosen. Run {algorithms}, then choose its result for this report.</div>;
}
