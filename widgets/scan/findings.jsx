import {
  Bars,
  Caption,
  count,
  decimal,
  label,
  Lead,
  listed,
  number,
  percent,
  points,
  Section,
  signed,
  Surrogate,
} from "../lib/index.js";

const MOST_PROXIES = 6;

const METRICS = {
  error_rate: ["Error rate", percent],
  fpr: ["False positive rate", percent],
  fnr: ["False negative rate", percent],
  unfavourable_rate: ["Share with an unfavourable outcome", percent],
  mean_absolute_error: ["Mean absolute error", number],
  low_prediction: ["Lowest mean predictions", number],
  high_prediction: ["Highest mean predictions", number],
};

const distinct = (values) => [...new Set(values)];

const Absent = ({ title, reason }) => (
  <Section title={title} keep>
    <Caption>{reason}</Caption>
  </Section>
);

function Slices({ result }) {
  if (!result.slices.length) return <Absent title="Subgroups" reason={result.absent.slices ?? "None stood out."} />;
  return distinct(result.slices.map((slice) => slice.metric)).map((metric) => {
    const [name, format] = METRICS[metric];
    const rows = result.slices
      .filter((slice) => slice.metric === metric)
      .map(({ description, n, value, rest, verdict }) => ({ label: description, n, values: [value, rest], verdict }));
    const caption = "Found on half of the rows. The figures and verdicts come from the other half.";
    return (
      <Section key={metric} title={`Subgroups: ${name.toLowerCase()}`} caption={caption} keep>
        <Bars rows={rows} series={["Subgroup", "The rest"]} format={format} axis={name} labelWidth={240} />
      </Section>
    );
  });
}

function Proxies({ result }) {
  if (!result.combined.length) return <Absent title="Proxies" reason={result.absent.proxies} />;
  const bar = (name, { strength, low, high }) => ({ label: name, value: strength, low, high });
  return result.combined.map((together) => {
    const rows = result.proxies
      .filter((proxy) => proxy.attribute === together.attribute)
      .slice(0, MOST_PROXIES)
      .map((proxy) => ({
        ...bar(proxy.feature, proxy),
        muted: !proxy.evident,
        detail: proxy.reveals !== null && `picks out ${label(proxy.reveals)}: ${decimal(proxy.reveals_strength)}`,
      }));
    const caption = "A grey bar is within chance, or negligible.";
    return (
      <Section key={together.attribute} title={`Proxies for ${together.attribute}`} caption={caption} keep>
        <Bars
          rows={[bar("All features together", together), ...rows]}
          format={(value) => decimal(value)}
          domain={[0, 1]}
          axis="Strength on held-out rows: 0 is chance, and 1 is certainty"
          labelWidth={240}
        />
      </Section>
    );
  });
}

function Flips({ result }) {
  const [flips, title] = [result.proxy_flips, "Proxy-aware flip test"];
  if (!flips.length) return <Absent title={title} reason={result.absent.proxy_flips} />;
  const amounts = flips[0].gained === null;
  const rows = flips.map((flip) => ({
    label: `${flip.attribute}: ${label(flip.from)} to ${label(flip.to)}`,
    n: flip.rows,
    detail: !amounts && `${count(flip.gained)} gain and ${count(flip.lost)} lose`,
    verdict: flip.verdict,
    tag: !amounts && `${percent(flip.flip_rate.value)} flip; alone, ${percent(flip.direct_flip_rate.value)}`,
    ...(amounts ? flip.mean_score_change : flip.net_change),
  }));
  const moved = flips.map(
    (flip) => `Changed along with ${flip.attribute}: ${flip.moved.length ? listed(flip.moved) : "nothing"}.`,
  );
  const caption = `${distinct(moved).join(" ")} This takes each proxy's whole difference to be caused by the attribute.`;
  return (
    <Section title={title} caption={caption} keep={flips.length <= 10}>
      <Surrogate surrogate={result.surrogate} />
      <Bars
        rows={rows}
        format={amounts ? signed(number) : points}
        axis={amounts ? "Change in the mean prediction" : `Net change in the share with ${result.outcome}`}
        labelWidth={240}
      />
    </Section>
  );
}

export const Findings = ({ result }) => (
  <>
    <Lead sentences={result.sentences} />
    <Proxies result={result} />
    <Flips result={result} />
    <Slices result={result} />
  </>
);
