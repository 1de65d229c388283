import { Legend } from "./marks.jsx";
import { number } from "./format.js";
import { scale, tickText } from "./scale.js";

export const LETTER = 6.4; // a generous width for one character of chart text

const shorten = (text, letters) => (text.length > letters ? `${text.slice(0, letters - 1)}…` : text);

function ticksOf(axis, values, wanted) {
  const { names, format = number } = axis;
  if (names) {
    const steps = scale([], { domain: [-0.5, names.length - 0.5] });
    return { ...steps, marks: names.map((name, index) => [index, String(name)]) };
  }
  const steps = scale([...values, ...(axis.band ?? []), axis.rule], { ...axis, ticks: wanted });
  return { ...steps, marks: steps.ticks.map((tick) => [tick, tickText(format, tick)]) };
}

/**
 * The axes of a plot. An axis is {title, format, domain, whole, band, rule}, or {title, names} for categories at
 * 0, 1, 2… `children` is called with the functions that place a value, and the box that holds the marks.
 */
export function Axes({ x = {}, y = {}, xs, ys, width = 700, height = 230, legend = [], children }) {
  const across = ticksOf(x, xs, width > 450 ? 8 : 4);
  const up = ticksOf(y, ys, height > 170 ? 5 : 3);
  const letters = Math.min(26, Math.max(...up.marks.map(([, text]) => text.length)));
  const box = { left: letters * LETTER + (y.title ? 28 : 12), right: width - 24, top: 10, bottom: height - 22 };
  const px = (value) => box.left + across.at(value) * (box.right - box.left);
  const py = (value) => box.bottom - up.at(value) * (box.bottom - box.top);
  const room = x.names ? Math.max(2, Math.floor((box.right - box.left) / x.names.length / LETTER)) : Infinity;
  return (
    <div className="eh-plot" style={{ maxWidth: width }}>
      <svg viewBox={`0 0 ${width} ${height}`} role="img" aria-label={[y.title, x.title].filter(Boolean).join(" by ")}>
        <Guides {...{ x, y, px, py, box }} />
        {up.marks.map(([value, text]) => (
          <g key={value}>
            <path d={`M${box.left} ${py(value)}H${box.right}`} stroke="#e6e9ee" />
            <text x={box.left - 6} y={py(value) + 3.5} textAnchor="end">
              {shorten(text, 26)}
            </text>
          </g>
        ))}
        {across.marks.map(([value, text]) => (
          <g key={value}>
            <path d={`M${px(value)} ${box.bottom}v4`} stroke="#9aa3b0" />
            <text x={px(value)} y={box.bottom + 16} textAnchor="middle">
              {shorten(text, room)}
            </text>
          </g>
        ))}
        <path d={`M${box.left} ${box.top}V${box.bottom}H${box.right}`} fill="none" stroke="#9aa3b0" />
        {y.title && (
          <text transform={`translate(12 ${height / 2}) rotate(-90)`} textAnchor="middle">
            {shorten(y.title, Math.floor(height / LETTER))}
          </text>
        )}
        {children({ px, py, box })}
      </svg>
      <div className="eh-soft" style={{ textAlign: "center", paddingLeft: box.left - 24 }}>
        {x.title}
      </div>
      <Legend entries={[...legend, ...guideEntries(x), ...guideEntries(y)]} />
    </div>
  );
}

const guideEntries = ({ band, bandName = "Tolerance", ruleName }) =>
  [band && [<i className="eh-swatch eh-band" />, bandName], ruleName && [<b>┆</b>, ruleName]].filter(Boolean);

function Guides({ x, y, px, py, box }) {
  const area = (left, right, top, bottom) => <path d={`M${left} ${top}H${right}V${bottom}H${left}Z`} fill="#e3efe9" />;
  const rule = (d) => <path d={d} stroke="#1a2230" strokeDasharray="3 3" />;
  return (
    <>
      {x.band && area(px(x.band[0]), px(x.band[1]), box.top, box.bottom)}
      {y.band && area(box.left, box.right, py(y.band[1]), py(y.band[0]))}
      {x.rule != null && rule(`M${px(x.rule)} ${box.top - 6}V${box.bottom}`)}
      {y.rule != null && rule(`M${box.left} ${py(y.rule)}H${box.right}`)}
    </>
  );
}
