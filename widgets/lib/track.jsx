// The parts of a horizontal bar: its name, the track that it is drawn on, and the axis below.
import { count, known, label } from "./format.js";
import { scale, tickText } from "./scale.js";

export const hasInterval = ({ value, low, high }) => known(value) && (known(low) || known(high));

/** Intervals stretch the axis only as far as `limits`, so that one tiny group cannot flatten the other bars. */
export function trackScale(figures, { base, band = [], limits: [least, most] = [-Infinity, Infinity], ...options }) {
  const ends = figures.filter(hasInterval).flatMap(({ low, high }) => [low, high]);
  const reach = ends.filter(known).map((end) => Math.min(most, Math.max(least, end)));
  return scale([base, ...band, ...reach, ...figures.map(({ value }) => value)], options);
}

const place = (x, from, to = from) => ({
  left: `${100 * x.at(Math.min(from, to))}%`,
  width: `${100 * Math.abs(x.at(to) - x.at(from))}%`,
});

export function Name({ row }) {
  const detail = [known(row.n) && `n = ${count(row.n)}`, row.detail].filter(Boolean).join(", ");
  return (
    <div className="eh-name">
      {label(row.label)}
      {detail && <div className="eh-soft">{detail}</div>}
    </div>
  );
}

export const Track = ({ figures, x, base, band, muted }) => (
  <div className="eh-track" aria-hidden="true">
    {x.ticks.map((tick) => (
      <i key={tick} className="eh-grid" style={place(x, tick)} />
    ))}
    {band && <i className="eh-band" style={place(x, ...band)} />}
    <i className="eh-base" style={place(x, base)} />
    {figures.map((figure, index) => (
      <Lane key={index} {...{ figure, x, base }} fill={muted ? "muted" : `fill${index % 4}`} />
    ))}
  </div>
);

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

/** Shows every other tick where their texts together have more than `letters`. */
export function Axis({ x, format, axis, letters = 32 }) {
  const texts = x.ticks.map((tick) => tickText(format, tick));
  const crowded = texts.length > 2 && texts.join("").length > letters;
  const kept = Math.max(0, x.ticks.indexOf(0)) % 2;
  return (
    <div>
      <div className="eh-axis">
        {x.ticks.map((tick, index) =>
          crowded && index % 2 !== kept ? null : (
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
  );
}
