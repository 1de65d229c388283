"""A scan in plain words."""

from evenhand.analyses.scan.losses import METRIC_NAMES, OUTCOMES, RATES
from evenhand.analyses.scan.result import Proxy, ProxyFlip, Slice, Strength
from evenhand.data.values import describe_group, show
from evenhand.wording import counted, listed, number, percent

# Features that are no proxies alone are worth a mention from this strength together.
_JOINTLY = 0.1
OUTCOMES_CAVEAT = "This compares outcomes, not errors, and does not show their cause."


def proxy_sentence(proxies: list[Proxy], combined: list[Strength]) -> str:
    """About the attribute that the features predict best."""
    together = max(combined, key=lambda strength: strength.low)
    name = together.attribute
    evident = [proxy for proxy in proxies if proxy.attribute == name and proxy.evident]
    scale = "where 0 is chance and 1 is certainty"
    if evident:
        first = evident[0]
        return (
            f"The strongest proxy for {name} is {first.feature}, at {first.strength:.2f} {scale}; "
            f"all features together reach {together.strength:.2f}."
        )
    if together.low >= _JOINTLY:
        return f"No feature predicts {name} alone, but together they do, at {together.strength:.2f} {scale}."
    names = listed((strength.attribute for strength in combined), "or")
    return (
        f"No feature stands out as a proxy for {names}: together they predict {name} at {together.strength:.2f} "
        f"({together.low:.2f} to {together.high:.2f}), {scale}."
    )


def flip_sentence(flip: ProxyFlip, outcome: str | None, surrogate: bool) -> str:
    """About the worst change."""
    start = describe_group([flip.attribute], [flip.from_])
    proxies = f"along with {listed(flip.moved, most=3)}" if flip.moved else "with no proxy among the inputs to move"
    move = f"Changing {start} to {show(flip.to)}, {proxies},"
    whose = "the surrogate's" if surrogate else "the model's"
    unsure = " The rows are too few to confirm or rule out a net effect." if flip.verdict == "inconclusive" else ""
    if flip.gained is None or flip.lost is None:
        change = flip.mean_score_change.value or 0
        effect = f"{'raises' if change > 0 else 'lowers'} {whose} mean prediction by {number(abs(change))}"
        return (
            f"{move} {effect if change else f'leaves {whose} mean prediction as it is'} ({flip.rows:,} rows).{unsure}"
        )
    if not flip.flip_rate.value:
        return f"{move} changes none of {whose} decisions for {counted(flip.rows, 'row')}."
    alone = f" {flip.attribute} alone changes {percent(flip.direct_flip_rate.value or 0)}." if flip.moved else ""
    return (
        f"{move} changes {percent(flip.flip_rate.value)} of {whose} decisions: of {counted(flip.rows, 'row')}, "
        f"{flip.gained:,} gain {outcome} and {flip.lost:,} lose it{';' + alone if alone else '.'}{unsure}"
    )


def slice_sentence(slices: list[Slice], outcome: str | None, label: str | None) -> str:
    """`label` names the column that stands in for predictions, where there are none."""
    confirmed = [found for found in slices if found.verdict == "disparity"]
    if not confirmed:
        return "Held-out rows confirm no subgroup as faring worse than the rest."
    worst = confirmed[0]
    assert worst.value is not None and worst.rest is not None
    written = percent if worst.metric in RATES else number
    measure = f"share who miss {outcome}" if worst.metric == "unfavourable_rate" else METRIC_NAMES[worst.metric]
    measure = f"mean of {label}" if label and worst.metric not in RATES else measure
    more = f" It ranks first of {len(confirmed)} confirmed subgroups." if len(confirmed) > 1 else ""
    more += f" {OUTCOMES_CAVEAT}" if worst.metric in OUTCOMES else ""
    return (
        f"Where {worst.description}, the {measure} is {written(worst.value)}, against {written(worst.rest)} for the "
        f"rest ({counted(worst.n, 'held-out row')}).{more}"
    )
