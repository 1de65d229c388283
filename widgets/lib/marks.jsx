// Series differ in shape, dash and lightness as well as hue, so they survive a greyscale printer.
// No SVG ids: the portal prints a copy of the page and hides the original, which would blank every url(#id).

const COLOURS = ["#1f4e79", "#d9822b", "#2e8b74", "#8a4f9e", "#b23a48", "#6b7280", "#111827"];
const DASHES = ["", "7 4", "2 3", "10 3 2 3", "4 2"];
const SHAPES = [
  "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
  "M0-1.2L1.15 .9H-1.15Z",
  "M-.9-.9H.9V.9H-.9Z",
  "M0-1.25L1.25 0L0 1.25L-1.25 0Z",
  "M0 1.2L1.15-.9H-1.15Z",
  "M-.4-1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4Z",
];

export const colour = (series) => COLOURS[series % COLOURS.length];
export const dash = (series) => DASHES[series % DASHES.length];

/** From near white at 0 to dark blue at 1. */
export const shade = (amount) => `hsl(209 55% ${96 - 70 * amount}%)`;

export function Mark({ series, x, y, size = 3.5, fill, opacity }) {
  const hollow = (series + Math.floor(series / SHAPES.length)) % 2 === 1;
  return (
    <path
      d={SHAPES[series % SHAPES.length]}
      transform={`translate(${x.toFixed(1)} ${y.toFixed(1)}) scale(${size})`}
      fill={fill ?? (hollow ? "#fff" : colour(series))}
      stroke={colour(series)}
      strokeWidth={(fill ? 0.4 : 1.2) / size}
      opacity={opacity}
    />
  );
}

/** `entries` are [swatch, text] pairs. */
export function Legend({ entries }) {
  if (!entries.length) return null;
  return (
    <div className="eh-legend">
      {entries.map(([swatch, text], index) => (
        <span key={index}>
          {swatch}
          <span>{text}</span>
        </span>
      ))}
    </div>
  );
}

export const SeriesSwatch = ({ series, line }) => (
  <svg width={line ? 30 : 12} height="12" aria-hidden="true">
    {line && <path d="M0 6H30" stroke={colour(series)} strokeWidth="1.6" strokeDasharray={dash(series)} />}
    <Mark series={series} x={line ? 15 : 6} y={6} />
  </svg>
);

export const ShadeSwatch = ({ amount }) => <i className="eh-swatch" style={{ background: shade(amount) }} />;
