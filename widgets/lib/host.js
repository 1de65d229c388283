// What the portal hands a widget. It mixes chosen results with mock data, which our samples mark as `sample_data`.

const GID = "evenhand";

/** The chosen result of an analysis, from its own algorithm or from an audit. A real one beats a sample. */
export function findResult(host, analysis) {
  const own = host.getResults?.(`${GID}_${analysis}`, GID);
  const audit = host.getResults?.(`${GID}_audit`, GID);
  const sources = [
    own && { result: own, sample: Boolean(own.sample_data) },
    audit && { result: audit[analysis], audit, skipped: audit.skipped?.[analysis], sample: Boolean(audit.sample_data) },
  ].filter(Boolean);
  return sources.find((source) => !source.sample) ?? sources[0] ?? {};
}

/** An input block's answers. Sample answers never stand beside a real result. */
export function findAnswers(host, block, sample) {
  const answers = host.getIBData?.(block, GID);
  return answers && (sample || !answers.sample_data) ? answers : undefined;
}
