export { Bars } from "./bars.jsx";
export * from "./format.js";
export { findAnswers } from "./host.js";
export { Frame, NotApplicable } from "./frame.jsx";
export { Heatmap } from "./heatmap.jsx";
export { BarPanels } from "./panels.jsx";
export { Histogram, Lines, Scatter } from "./plots.jsx";
export { Definitions, Table } from "./table.jsx";
export { Caption, Columns, Figures, Lead, Notes, Section, Sentences, Surrogate, Verdict } from "./text.jsx";
