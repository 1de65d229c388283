// Numbers and names as the reader sees them. A missing number is never shown as 0.

export const ABSENT = "n/a";

export const known = (value) => typeof value === "number" && Number.isFinite(value);

// The exact binary value, with halves going to the even digit, rounds as Python's sentences do.
const digits = (value, options) =>
  new Intl.NumberFormat("en-GB", { ...options, roundingMode: "halfEven" })
    .format(value.toPrecision(100))
    .replace("-", "−");

const fixed = (value, places) =>
  digits(value, { minimumFractionDigits: places, maximumFractionDigits: places, signDisplay: "negative" });

const guarded =
  (format) =>
  (value, ...rest) =>
    known(value) ? format(value, ...rest) : ABSENT;

/** 1,234, or 1,234.5 for a weighted count. */
export const count = guarded((value) => digits(value, { maximumFractionDigits: 1 }));

export const decimal = guarded((value, places = 2) => fixed(value, places));

/** A quantity of unknown scale, to three significant digits; whole from 100 up. */
export const number = guarded((value) =>
  digits(value, Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 }),
);

/** A share. One that is nearly none or all is not rounded to none or all. */
export const percent = guarded((value, places = 1) => {
  const step = 10 ** -places;
  if (value > 0 && value * 100 < step / 2) return `<${fixed(step, places)}%`;
  if (value < 1 && value * 100 >= 100 - step / 2) return `>${fixed(100 - step, places)}%`;
  return `${fixed(value * 100, places)}%`;
});

/** The same format with a plus sign, as in signed(number). */
export const signed = (format) => (value) => {
  const text = format(value);
  return value > 0 && /^[\d.,]*[1-9]/.test(text) ? `+${text}` : text;
};

/** A difference of two shares, in percentage points. One just beyond the usual tolerance is not rounded down to it. */
export const points = guarded((value) => {
  const beyond = (size) => Math.abs(size) > 10 + 1e-10;
  const places = [1, 2, 3, 4, 5].find((it) => beyond(+(value * 100).toFixed(it)) === beyond(value * 100)) ?? 6;
  return `${signed((size) => fixed(size * 100, places))(value)} pts`;
});

/** Two places, or as many as keep 0.7996 from reading as the limit that it misses. */
export const ratio = guarded((value, limits = [0.8, 1.25]) => {
  const blurs = (places) => limits.some((limit) => Math.abs(value - limit) > 1e-9 && +value.toFixed(places) === limit);
  return fixed(value, [2, 3, 4, 5].find((places) => !blurs(places)) ?? 6);
});

export const pValue = guarded((value) => (value < 0.001 ? "<0.001" : fixed(value, 3)));

export const interval = ({ low, high }, format = number) => {
  if (known(low) && known(high)) return `${format(low).replace(" pts", "")} to ${format(high).replace(" pts", "")}`;
  if (known(low)) return `${format(low)} or more`;
  return known(high) ? `${format(high)} or less` : "";
};

/** "12.0% (10.1% to 14.2%)" from a {value, low, high}. */
export const estimate = (figure, format = percent) => {
  const range = known(figure?.value) && interval(figure, format);
  return format(figure?.value) + (range ? ` (${range})` : "");
};

/** A value from the data, or a group's list of them. A blank one is "unknown". */
export const label = (value) => (Array.isArray(value) ? value.map(label).join(" · ") : String(value ?? "unknown"));

/** "a, b and c". */
export const listed = (items) => new Intl.ListFormat("en-GB").format(items.map(label));
