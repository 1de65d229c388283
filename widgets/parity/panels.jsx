import { Name, swatch, Ticks, Track } from "../lib/bars.jsx";
import { Blocks } from "../lib/blocks.jsx";
import { Legend, VERDICT_LEGEND, VerdictMark } from "../lib/text.jsx";

const MOST_ROWS = 12;

const chunks = (items, size) => items.flatMap((_, index) => (index % size ? [] : [items.slice(index, index + size)]));

/** Bar charts of the same groups, drawn small and up to four abreast. */
export function Panels({ charts, given }) {
  if (!charts.length) return null;
  // Each has kept the groups that matter on its own metric, so they share no rows.
  if (charts.some((it) => it.shortened)) return <Blocks blocks={charts} />;
  const [across, { rows }] = [Math.min(4, charts.length), charts[0]];
  // Many rows come in runs that fit a page, so that every printed page has its titles and axes.
  const runs = chunks([...rows.keys()], Math.ceil(rows.length / Math.ceil(rows.length / MOST_ROWS)));
  const strips = chunks(charts, across).flatMap((abreast) => runs.map((run) => [abreast, run]));
  return (
    <div className="eh-bars eh-panels" style={{ "--columns": `124px repeat(${across}, minmax(0, 1fr))` }}>
      <p className="eh-soft eh-caption">
        Each bar is a group's gap from that metric's reference, as a ratio or a difference.{" "}
        {given.length > 0 && `The bars hold ${given.join(", ")} fixed; the tables hold nothing fixed.`}
      </p>
      {strips.map(([abreast, run], index) => (
        <div key={index} className="eh-keep">
          <div className="eh-row eh-panel-titles">
            <div />
            {abreast.map(({ name, series }) => (
              <div key={name}>{series[0]}</div>
            ))}
          </div>
          {run.map((at) => (
            <div key={at} className="eh-row">
              <Name label={rows[at].label} detail={rows[at].n} />
              {abreast.map((chart) => (
                <Cell key={chart.name} {...chart} row={chart.rows[at]} />
              ))}
            </div>
          ))}
          <div className="eh-row eh-foot">
            <div />
            {abreast.map(({ name, axis }) => (
              <Ticks key={name} ticks={axis.ticks} room={500 / across - 30} />
            ))}
          </div>
        </div>
      ))}
      <Legend entries={[...VERDICT_LEGEND, [swatch("whisker"), "Interval"], [swatch("band"), "Tolerance"]]} />
    </div>
  );
}

const Cell = ({ row, axis, zero, band }) => (
  <div className="eh-cell">
    <div className="eh-beside">
      <VerdictMark verdict={row.verdict} />
      {row.muted ? <span className="eh-soft">{row.tag}</span> : <b className="eh-nowrap">{row.bars[0].text}</b>}
    </div>
    <Track {...{ row, axis, zero, band }} />
  </div>
);
