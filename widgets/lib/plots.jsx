import { Axes, LETTER } from "./axes.jsx";
import { count, known, label } from "./format.js";
import { colour, dash, Mark, SeriesSwatch, shade, ShadeSwatch } from "./marks.jsx";

const drawable = (point) => known(point.x) && known(point.y);
const coordinates = (points) => ({ xs: points.map(({ x }) => x), ys: points.map(({ y }) => y) });
const seriesLegend = (series, line) =>
  series.length > 1 || (line && series[0]?.name != null)
    ? series.map(({ name }, index) => [<SeriesSwatch series={index} line={line} />, label(name)])
    : [];

/** `bins` are {low, high, count}. A bin that holds anyone is never too thin to see. */
export function Histogram({ bins, y, ...plot }) {
  const xs = bins.flatMap(({ low, high }) => [low, high]);
  const ys = [0, ...bins.map((bin) => bin.count)];
  return (
    <Axes {...{ xs, ys, ...plot }} y={{ title: "Rows", format: count, whole: true, ...y }}>
      {({ px, py }) =>
        bins.map((bin, index) => {
          const height = bin.count > 0 ? Math.max(1.5, py(0) - py(bin.count)) : 0;
          const width = Math.max(2, px(bin.high) - px(bin.low) - 1);
          const corner = { x: px(bin.low) + 0.5, y: py(0) - height };
          return <rect key={index} {...corner} {...{ width, height }} fill="#8fb3d6" stroke={colour(0)} />;
        })
      }
    </Axes>
  );
}

/** `series` are {name, points}; a point is {x, y, label, shade}, with `shade` from 0 to 1, named by `shades`. */
export function Scatter({ series, shades = [], ...plot }) {
  const points = series.flatMap((one, index) => one.points.filter(drawable).map((p) => ({ ...p, series: index })));
  const dense = points.length > 60;
  const legend = [...seriesLegend(series), ...shades.map((name, end) => [<ShadeSwatch amount={end} />, name])];
  return (
    <Axes {...coordinates(points)} {...{ legend, ...plot }}>
      {({ px, py, box }) => {
        const placed = points.map((point) => ({ ...point, x: px(point.x), y: py(point.y) }));
        return (
          <>
            {placed.map((point, index) => (
              <Mark
                key={index}
                {...point}
                size={dense ? 2.3 : 4.5}
                opacity={dense ? 0.75 : 1}
                fill={known(point.shade) ? shade(point.shade) : undefined}
              />
            ))}
            {placeLabels(placed, box).map(({ point, left, top, width }, index) => (
              <g key={index}>
                <path
                  d={`M${point.x} ${point.y}L${left > point.x ? left - 1 : left + width + 1} ${top + 7}`}
                  stroke="#9aa3b0"
                  strokeWidth="0.6"
                />
                <text
                  x={left > point.x ? left : left + width}
                  y={top + 10.5}
                  textAnchor={left > point.x ? "start" : "end"}
                  fill="#1a2230"
                >
                  {point.label}
                </text>
              </g>
            ))}
          </>
        );
      }}
    </Axes>
  );
}

/** Puts each label in the nearest free place beside its point, and leaves out one that has none. */
function placeLabels(points, box) {
  const height = 14;
  const named = points.filter((point) => point.label);
  const taken = named.map(({ x, y }) => ({ left: x - 5, top: y - 7, width: 10 }));
  const inside = (spot) =>
    spot.left >= box.left &&
    spot.left + spot.width <= box.right + 20 &&
    spot.top >= 0 &&
    spot.top + height <= box.bottom;
  const clash = (a, b) => a.left < b.left + b.width && b.left < a.left + a.width && Math.abs(a.top - b.top) < height;
  return named.flatMap((point) => {
    const width = String(point.label).length * LETTER;
    const spot = [0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6]
      .flatMap((step) => [point.x + 9, point.x - 9 - width].map((left) => ({ left, top: point.y - 7 + step * 14.5 })))
      .map((corner) => ({ ...corner, width, point }))
      .find((candidate) => inside(candidate) && !taken.some((other) => clash(candidate, other)));
    if (spot) taken.push(spot);
    return spot ? [spot] : [];
  });
}

/** `series` are {name, points: [{x, y}]}. A line breaks where a value is missing. */
export function Lines({ series, diagonal = false, ...plot }) {
  const legend = seriesLegend(series, true);
  const corners = diagonal ? [0, 1].map((end) => ({ x: end, y: end })) : [];
  const all = [...corners, ...series.flatMap(({ points }) => points.filter(drawable))];
  return (
    <Axes {...coordinates(all)} {...{ legend, ...plot }}>
      {({ px, py }) => (
        <>
          {diagonal && <path d={`M${px(0)} ${py(0)}L${px(1)} ${py(1)}`} stroke="#9aa3b0" />}
          {series.map(({ points }, index) => (
            <Line key={index} {...{ points, px, py }} series={index} />
          ))}
        </>
      )}
    </Axes>
  );
}

function Line({ points, series, px, py }) {
  const joined = (index) => index > 0 && drawable(points[index - 1]);
  const path = points.map((p, index) => (drawable(p) ? `${joined(index) ? "L" : "M"}${px(p.x)} ${py(p.y)}` : ""));
  const every = Math.ceil(points.length / 12);
  return (
    <g>
      <path d={path.join("")} fill="none" stroke={colour(series)} strokeWidth="1.6" strokeDasharray={dash(series)} />
      {points.map(
        (point, index) =>
          drawable(point) &&
          (index % every === 0 || !joined(index)) && (
            <Mark key={index} series={series} x={px(point.x)} y={py(point.y)} size={3} />
          ),
      )}
    </g>
  );
}
