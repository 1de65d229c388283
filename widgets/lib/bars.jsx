// Each bar is a row of the page rather than part of one picture, so long names wrap and print can break between bars.
import { count, interval, known, label, number } from "./format.js";
import { Legend } from "./marks.jsx";
import { scale, tickText } from "./scale.js";
import { Verdict } from "./text.jsx";

const figuresOf = (row) => (row.values ?? [row]).map((figure) => (known(figure) ? { value: figure } : (figure ?? {})));
const hasInterval = ({ value, low, high }) => known(value) && (known(low) || known(high));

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
  axis,
  labelWidth = 170,
  ...legend
}) {
  if (!rows.length) return null;
  const figures = rows.flatMap(figuresOf);
  const extent = [base, ...(band ?? []), ...figures.flatMap(({ value, low, high }) => [value, low, high])];
  const x = scale(extent, { domain, ticks: labelWidth < 120 ? 2 : 5 });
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
        <Axis {...{ x, format, axis }} />
        <Legend entries={legendEntries({ series, band, intervals, ...legend })} />
      </div>
    </div>
  );
}

function legendEntries({ series, band, intervals, bandName = "Tolerance", intervalName = "Interval" }) {
  const swatch = (kind) => <i className={`eh-swatch eh-${kind}`} />;
  return [
    ...series.map((name, index) => [swatch(`fill${index % 4}`), label(name)]),
    intervals && [swatch("whisker"), intervalName],
    band && [swatch("band"), bandName],
  ].filter(Boolean);
}

const place = (x, from, to = from) => ({
  left: `${100 * x.at(Math.min(from, to))}%`,
  width: `${100 * Math.abs(x.at(to) - x.at(from))}%`,
});

function Row({ row, x, base, band, format, tags }) {
  const figures = figuresOf(row);
  const detail = [known(row.n) && `n = ${count(row.n)}`, row.detail].filter(Boolean).join(", ");
  return (
    <div className="eh-row">
      <div className="eh-name">
        {label(row.label)}
        {detail && <div className="eh-soft">{detail}</div>}
      </div>
      <div className="eh-track" aria-hidden="true">
        {x.ticks.map((tick) => (
          <i key={tick} className="eh-grid" style={place(x, tick)} />
        ))}
        {band && <i className="eh-band" style={place(x, ...band)} />}
        <i className="eh-base" style={place(x, base)} />
        {figures.map((figure, index) => (
          <Lane key={index} {...{ figure, x, base }} fill={row.muted ? "muted" : `fill${index % 4}`} />
        ))}
      </div>
      <div>
        {figures.map((figure, index) => (
          <div key={index} className={figures.length > 1 ? "eh-beside" : undefined}>
            <b className="eh-nowrap">{format(figure.value)}</b>
            {hasInterval(figure) && <div className="eh-soft eh-nowrap">{interval(figure, format)}</div>}
          </div>
        ))}
      </div>
      {tags && (
        <div>
          <Verdict verdict={row.verdict} />
          {row.tag && <div className="eh-soft">{row.tag}</div>}
        </div>
      )}
    </div>
  );
}

function Lane({ figure, x, base, fill }) {
  const [low, high] = [figure.low ?? -Infinity, figure.high ?? Infinity];
  // An interval that runs off the axis has no cap at that end.
  const caps = { borderLeftWidth: low < x.low ? 0 : undefined, borderRightWidth: high > x.high ? 0 : undefined };
  return (
    <div className="eh-lane">
      {known(figure.value) && <i className={`eh-${fill}`} style={place(x, base, figure.value)} />}
      {hasInterval(figure) && <i className="eh-whisker" style={{ ...place(x, low, high), ...caps }} />}
    </div>
  );
}

function Axis({ x, format, axis }) {
  const texts = x.ticks.map((tick) => tickText(format, tick));
  const crowded = texts.length > 3 && texts.join("").length > 32;
  return (
    <div className="eh-row">
      <div />
      <div>
        <div className="eh-axis">
          {x.ticks.map((tick, index) =>
            crowded && index % 2 ? null : (
              <span key={tick} className="eh-soft eh-nowrap" style={{ left: place(x, tick).left }}>
                {texts[index]}
              </span>
            ),
          )}
        </div>
        <div className="eh-soft" style={{ textAlign: "center" }}>
          {axis}
        </div>
      </div>
    </div>
  );
}
