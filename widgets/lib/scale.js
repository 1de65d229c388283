import { known } from "./format.js";

/** An axis with round ticks that holds all the values. `at` maps a value to 0..1, clamped at the ends. */
export function scale(values, { domain, ticks: wanted = 5, whole = false } = {}) {
  const finite = domain ?? values.filter(known);
  let low = finite.length ? finite.reduce((a, b) => Math.min(a, b)) : 0;
  let high = finite.length ? finite.reduce((a, b) => Math.max(a, b)) : 1;
  if (low === high) [low, high] = low === 0 ? [0, 1] : [low - Math.abs(low) / 2, high + Math.abs(high) / 2];

  const rough = Math.max((high - low) / wanted, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  if (!domain) [low, high] = [Math.floor(low / step + 1e-9) * step, Math.ceil(high / step - 1e-9) * step];

  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  const ticks = Array.from({ length }, (_, index) => +((first + index) * step).toPrecision(12));
  return { low, high, ticks, at: (value) => Math.min(1, Math.max(0, (value - low) / (high - low))) };
}

/** A tick without the digits that say nothing: "20%" for "20.0%". */
export const tickText = (format, value) =>
  format(value)
    .replace(/(\.\d*?)0+(?!\d)/, "$1")
    .replace(/\.(?!\d)/, "")
    .replace(" pts", "");
