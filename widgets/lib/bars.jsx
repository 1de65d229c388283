// Each bar is a row of the page rather than part of one picture, so long names wrap and print can break between bars.
import { interval, known, label, number } from "./format.js";
import { Legend } from "./marks.jsx";
import { Verdict } from "./text.jsx";
import { Axis, hasInterval, Name, Track, trackScale } from "./track.jsx";

const figuresOf = (row) => (row.values ?? [row]).map((figure) => (known(figure) ? { value: figure } : (figure ?? {})));

/**
 * Horizontal bars from `base`, to either side of it.
 * A row is {label, value, low, high, n, detail, verdict, tag, muted}; with `series` names it has `values`, one each.
 */
export function Bars({
  rows,
  series = [],
  format = number,
  base = 0,
  band,
  domain,
  limits,
  axis,
  labelWidth = 170,
  ...legend
}) {
  if (!rows.length) return null;
  const figures = rows.flatMap(figuresOf);
  const x = trackScale(figures, { base, band, limits, domain, ticks: labelWidth < 120 ? 2 : 5 });
  const intervals = figures.some(hasInterval);
  const tags = rows.some((row) => row.verdict || row.tag);
  // A lone figure has its interval below it; those of a series have theirs beside them.
  const room = series.length > 1 ? (a, b) => a + b + 5 : Math.max;
  const widest = Math.max(...figures.map((f) => room(format(f.value).length * 8, interval(f, format).length * 6)));
  const columns = `${labelWidth}px minmax(0, 1fr) ${Math.ceil(widest) + 2}px ${tags ? "116px" : ""}`;
  return (
    <div className="eh-bars" style={{ "--columns": columns }}>
      {rows.map((row, index) => (
        <Row key={index} {...{ row, x, base, band, format, tags }} />
      ))}
      <div className="eh-foot">
        <div className="eh-row">
          <div />
          <Axis {...{ x, format, axis }} />
        </div>
        <Legend entries={legendEntries({ series, band, intervals, ...legend })} />
      </div>
    </div>
  );
}

export function legendEntries({ series = [], band, intervals, bandName = "Tolerance", intervalName = "Interval" }) {
  const swatch = (kind) => <i className={`eh-swatch eh-${kind}`} />;
  return [
    ...series.map((name, index) => [swatch(`fill${index % 4}`), label(name)]),
    intervals && [swatch("whisker"), intervalName],
    band && [swatch("band"), bandName],
  ].filter(Boolean);
}

function Row({ row, x, base, band, format, tags }) {
  const figures = figuresOf(row);
  return (
    <div className="eh-row">
      <Name row={row} />
      <Track {...{ figures, x, base, band }} muted={row.muted} />
      <div>
        {figures.map((figure, index) => (
          <div key={index} className={figures.length > 1 ? "eh-beside" : undefined}>
            <b className="eh-nowrap">{format(figure.value)}</b>
            {hasInterval(figure) && <div className="eh-soft eh-nowrap">{interval(figure, format)}</div>}
          </div>
        ))}
      </div>
      {tags && (
        <div className="eh-tag">
          <Verdict verdict={row.verdict} />
          {row.tag && <div className="eh-soft">{row.tag}</div>}
        </div>
      )}
    </div>
  );
}
