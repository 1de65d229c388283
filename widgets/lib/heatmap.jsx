import { known, label, number, signed } from "./format.js";
import { Legend, shade, ShadeSwatch } from "./marks.jsx";

/** `rows` are {label, values}. Darker is further from zero; a negative cell is also only half as tall. */
export function Heatmap({ rows, format = signed(number), axis, labelWidth = 170 }) {
  const values = rows.flatMap((row) => row.values).filter(known);
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const negative = (amount) => `hsl(28 75% ${96 - 58 * amount}%)`;
  const cell = (value, index) => {
    if (!known(value) || !largest) return null;
    const amount = Math.abs(value) / largest;
    const look = value < 0 ? { y: 1, height: 1, fill: negative(amount) } : { y: 0, height: 2, fill: shade(amount) };
    return <rect key={index} x={index} width="1" {...look} />;
  };
  const legend = [
    [<ShadeSwatch amount={1} />, format(largest)],
    [<ShadeSwatch amount={0} />, format(0)],
    values.some((value) => value < 0) && [
      <i className="eh-swatch" style={{ background: negative(1), height: 4.5 }} />,
      format(-largest),
    ],
  ];
  return (
    <div className="eh-bars eh-keep" style={{ "--columns": `${labelWidth}px minmax(0, 1fr)` }}>
      {rows.map((row, index) => (
        <div key={index} className="eh-row">
          <div className="eh-name">{label(row.label)}</div>
          <svg viewBox={`0 0 ${row.values.length} 2`} preserveAspectRatio="none" width="100%" height="17">
            <g shapeRendering="crispEdges">{row.values.map(cell)}</g>
          </svg>
        </div>
      ))}
      <div className="eh-soft" style={{ textAlign: "center", paddingLeft: labelWidth }}>
        {axis}
      </div>
      <Legend entries={legend.filter(Boolean)} />
    </div>
  );
}
