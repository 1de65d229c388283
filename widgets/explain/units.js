import { number } from "../lib/index.js";

export const unit = ({ outcome }) => (outcome ? `log-odds of ${outcome}` : "prediction");

/** Three decimals on the log-odds, so that a trace of an effect does not print as a long string of zeros. */
export const effect = ({ outcome }) => (outcome ? (value) => number(Math.round(value * 1000) / 1000 || 0) : number);
