import { legendEntries } from "./bars.jsx";
import { Legend } from "./marks.jsx";
import { VERDICT_LEGEND, VerdictMark } from "./text.jsx";
import { Axis, Name, Track, trackScale } from "./track.jsx";

const MOST_ROWS = 12;

const chunks = (items, size) => items.flatMap((_, index) => (index % size ? [] : [items.slice(index, index + size)]));

/**
 * Small bar charts, up to four abreast, that share one column of names. `rows` are {label, n}.
 * A panel is {title, format, band, limits, cells}, with a cell for each row: {value, low, high, verdict, text, detail, muted}.
 */
export function BarPanels({ rows, panels, ...legend }) {
  const across = Math.min(4, panels.length);
  const scaled = panels.map((panel) => ({ ...panel, x: trackScale(panel.cells, { ...panel, base: 0, ticks: 4 }) }));
  // Many rows come in runs that fit a page, so that every printed page has its titles and axes.
  const runs = chunks([...rows.entries()], Math.ceil(rows.length / Math.ceil(rows.length / MOST_ROWS)));
  const strips = chunks(scaled, across).flatMap((abreast) => runs.map((run) => ({ panels: abreast, rows: run })));
  return (
    <div className="eh-bars eh-panels" style={{ "--columns": `124px repeat(${across}, minmax(0, 1fr))` }}>
      {strips.map((strip, index) => (
        <Strip key={index} {...strip} />
      ))}
      <Legend entries={[...VERDICT_LEGEND, ...legendEntries({ intervals: true, band: true, ...legend })]} />
    </div>
  );
}

const Strip = ({ rows, panels }) => (
  <div className="eh-keep">
    <div className="eh-row eh-panel-titles">
      <div />
      {panels.map(({ title }) => (
        <div key={title}>{title}</div>
      ))}
    </div>
    {rows.map(([index, row]) => (
      <div key={index} className="eh-row">
        <Name row={row} />
        {panels.map(({ title, cells, x, band }) => (
          <Cell key={title} cell={cells[index]} {...{ x, band }} />
        ))}
      </div>
    ))}
    <div className="eh-row eh-foot">
      <div />
      {panels.map(({ title, x, format }) => (
        <Axis key={title} {...{ x, format }} letters={12} />
      ))}
    </div>
  </div>
);

const Cell = ({ cell, x, band }) => (
  <div className="eh-cell">
    <div className="eh-beside">
      <VerdictMark verdict={cell.verdict} />
      {cell.text && <b className="eh-nowrap">{cell.text}</b>}
      <span className="eh-soft eh-nowrap">{cell.detail}</span>
    </div>
    <Track figures={[cell]} base={0} muted={cell.muted} {...{ x, band }} />
  </div>
);
