"""Findings: every group against the reference on every metric, with intervals that hold for all of them at once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.analyses.parity.gaps import Gaps, best_in_blocks
from evenhand.analyses.parity.metrics import ERRORS, METRICS, RATE_CELLS, Metric, benefit_frame
from evenhand.analyses.parity.options import ParityOptions
from evenhand.analyses.parity.result import Classes, Finding, count
from evenhand.analyses.parity.sentences import Context, finding_sentence, overlap_sentence
from evenhand.analyses.parity.splits import Split
from evenhand.analyses.parity.unknown_bounds import add_unknown_bounds
from evenhand.core.tree import read_choice
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.stats.estimate import WORST_FIRST, finite
from evenhand.stats.intervals import Bounds
from evenhand.stats.measures import Measure
from evenhand.wording import listed


@dataclass(frozen=True)
class Comparer:
    """Alpha is divided among the `splits` (and classes), so that many intersections do not drown a single attribute.

    Each split divides its part among all its pairs of groups, which is what lets the data pick the reference.
    A difference's tolerance is in units of `scale`. With `low_is_good`, people gain from a low prediction or a
    negative decision.
    """

    options: ParityOptions
    chosen: Sequence[str]
    splits: float
    scale: float = 1.0
    low_is_good: bool = False
    error_rates: bool = False

    def findings(
        self, split: Split, measures: Mapping[str, Measure], context: Context, class_: Classes
    ) -> list[Finding]:
        found = []
        for metric in (it for it in METRICS.values() if it.key in self.chosen or not self.options.verdicts_only):
            if set(metric.measures) <= measures.keys() and (gaps := self._gaps(metric, split, measures)):
                found += (own := self._describe(gaps, split, measures, context, class_))
                add_unknown_bounds(gaps, split, measures, own)
        return found

    def _gaps(self, metric: Metric, split: Split, measures: Mapping[str, Measure]) -> Gaps | None:
        pairs = max(split.pairs, 1)
        (reference,) = self.references(metric, split, measures, np.zeros(len(split), dtype=np.intp), pairs).tolist()
        return None if reference < 0 else self.against(reference, metric, measures, pairs)

    def against(self, reference: Any, metric: Metric, measures: Mapping[str, Measure], pairs: Any) -> Gaps:
        levels = [measures[name].against(reference) for name in metric.measures]
        return Gaps(metric, reference, levels, self.alpha(metric, pairs), self.tolerance(metric))

    def references(
        self, metric: Metric, split: Split, measures: Mapping[str, Measure], block: np.ndarray, pairs: Any
    ) -> np.ndarray:
        """Each block's best-off group, or -1. A small group that leads by luck would leave open a gap that is certain
        between two large ones, so the best of those twice as large takes over if that confirms a disparity.
        """
        metric = next(METRICS[it] for it in [*self.chosen, *METRICS] if METRICS[it].measures == metric.measures)
        used, merits = [measures[name] for name in metric.measures], self.merits(metric, measures)
        sizes, own = np.min([it.people() for it in used], axis=0), np.arange(len(split))

        def larger(than: np.ndarray) -> np.ndarray:
            return split.allowed & ((than >= 0)[block] & (sizes >= 2 * np.fmax(sizes[than], 1)[block]))

        def found(tried: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Whether each block has a disparity, and whether it has an open verdict."""
            each = np.where(tried[block] < 0, own, tried[block])
            gaps = self.against(each if len(tried) > 1 else int(tried[0]), metric, measures, pairs)
            verdicts = np.where(split.known & (own != each), gaps.verdicts(self.bounds(gaps, split)), 2)
            return np.bincount(block, verdicts == 0) > 0, np.bincount(block, verdicts == 1) > 0

        best = tried = best_in_blocks(used, merits, split.allowed, block)
        # A lone rival of the best off makes the same pair again.
        rivals = np.bincount(block, split.known) > 2
        if not (larger(best) & rivals[block]).any():
            return best
        confirmed, open_ = found(best)
        while (allowed := larger(np.where(rivals & open_ & ~confirmed, tried, -1))).any():
            if (tried := best_in_blocks(used, merits, allowed, block)).max() >= 0:
                confirms = found(tried)[0]
                best, confirmed = np.where(confirms, tried, best), confirmed | confirms
        return best

    def merits(self, metric: Metric, measures: Mapping[str, Measure]) -> list[np.ndarray]:
        merits = [self._merit(name, measures[name].standardised.value) for name in metric.measures]
        # By custom the reference has the fewest false positives, though those help a person.
        return [-merits[0]] if metric.key in ("fpr", "tnr") and not self.low_is_good else merits

    def alpha(self, metric: Metric, pairs: Any) -> Any:
        splits = self.splits + len(self.options.membership)
        return (1 - self.options.confidence) / (splits * pairs * self._tests(metric))

    @staticmethod
    def bounds(gaps: Gaps, split: Split) -> Bounds:
        waits = split.pending is not None and gaps.metric.measures == ("selection_rate",)
        return gaps.widened(gaps.bounds(), split.pending) if waits else gaps.bounds()  # type: ignore[arg-type]

    def _tests(self, metric: Metric) -> int:
        """Unless --metric fixes them, a tree may pick selection and up to four error rates, even after the run.

        Selection then has a third of alpha. The rest goes to equalized odds' two rates, or to a tree's four.
        """
        if self.options.metric or not self.error_rates:
            return max(sum(len(METRICS[name].measures) for name in self.chosen), len(metric.measures))
        return 3 if metric.key == "equalized_odds" or metric.measures == ("selection_rate",) else 6

    def _merit(self, measure: str, values: np.ndarray) -> np.ndarray:
        """The best off get the good outcome most. Where a rate does not show that, they have the fewest errors."""
        if measure == "mean_prediction":
            return -values if self.low_is_good else values
        if measure in RATE_CELLS and (counts := benefit_frame(measure, self.low_is_good)[1]) in ("granted", "refused"):
            return values if counts == "granted" else -values
        return -np.abs(values) if measure in ERRORS or measure == "mean_error" else values

    def tolerance(self, metric: Metric) -> tuple[float, float]:
        if metric.form == "ratio":
            return self.options.ratio_tolerance, 1 / self.options.ratio_tolerance
        limit = self.options.difference_tolerance * self.scale
        return (0.0 if metric.form == "largest gap" else -limit), limit

    def _people(self, measure: Measure, reference: int) -> dict[str, Any]:
        if measure.repeats is None or self.options.sampled:
            return {}
        shared = ((measure.totals > 0) & (measure.totals[reference] > 0)) | (measure.totals.shape[1] == 1)
        return {"people": measure.people(shared), "reference_people": measure.people(shared, reference)}

    def _describe(
        self, gaps: Gaps, split: Split, measures: Mapping[str, Measure], context: Context, class_: Classes
    ) -> list[Finding]:
        others = np.flatnonzero(np.arange(len(split)) != gaps.reference)
        return self.describe(gaps, self.bounds(gaps, split), others, split, measures, context, class_)

    def describe(
        self,
        gaps: Gaps,
        bounds: Bounds,
        rows: np.ndarray,
        split: Split,
        measures: Mapping[str, Measure],
        context: Context,
        class_: Classes,
    ) -> list[Finding]:
        """The findings on the groups at these `rows`."""
        reference, verdicts = gaps.reference, gaps.verdicts(bounds)
        references = np.broadcast_to(reference, len(split)).tolist()
        others = np.bincount(rows, minlength=len(split)) > 0
        heads = split.heads(self.options.sampled)
        people, compared = split.total(heads), np.add(*split.shared(heads, reference))
        needed = (people + people[reference]) * gaps.growth_to_settle(
            others & (verdicts == 1) & ~np.isnan(bounds.value) & (split.pending is None)
        )
        sizes, reference_sizes = split.shared(split.tally.weights, reference)
        denominators = {name: measures[name].denominators(reference) for name in gaps.metric.measures}
        behind = {name: self._people(measures[name], reference) for name in gaps.metric.measures}
        widest = np.argmax(
            [np.nan_to_num(np.abs(one.value - other.value), nan=-1) for one, other in gaps.levels], axis=0
        )
        # As lists, since reading an array one number at a time is slow.
        values = [[level.value.tolist() for level in pair] for pair in gaps.levels]
        ahead = [
            (self._merit(name, one.value) > self._merit(name, other.value)).tolist()
            for name, (one, other) in zip(gaps.metric.measures, gaps.levels, strict=True)
        ]
        totals = {name: [it.tolist() for it in pair] for name, pair in denominators.items()}
        columns = (it[rows].tolist() for it in (widest, verdicts, needed, sizes, reference_sizes, *bounds))
        found = []
        for group, wider, verdict, need, size, reference_size, gap, low, high in zip(
            rows.tolist(), *columns, strict=True
        ):
            mine, theirs = values[wider][0][group], values[wider][1][group]
            # Rounded, so that 8 in 12 over 10 in 12 is 0.8 and not a hair less.
            quotient = round(mine / theirs, 14) if theirs else np.nan
            measure = gaps.metric.measures[wider]
            finding = Finding(
                **split.about(group),
                class_=class_,
                metric=gaps.metric.key,
                reference=split.groups[references[group]],
                value=finite(quotient if gaps.metric.form == "ratio" else gap),
                low=finite(low),
                high=finite(high),
                tolerance=list(gaps.tolerance),
                verdict=WORST_FIRST[verdict],
                sentence="",
                measure=measure,
                group_value=finite(mine),
                reference_value=finite(theirs),
                n=count(size),
                reference_n=count(reference_size),
                denominator=count(totals[measure][0][group]),
                reference_denominator=count(totals[measure][1][group]),
                **{key: round(it[group]) for key, it in behind[measure].items()},
                ratio=finite(quotient) if min(mine, theirs) >= 0 else None,
                better_off=ahead[wider][group],
                rows_to_settle=None if math.isnan(need) else int(float(f"{need * 1.05:.2g}")),
                by=[],
            )
            finding.sentence = finding_sentence(finding, context, split.pending is None)
            if 0 < compared[group] < (both := people[group] + people[references[group]]):
                finding.sentence += f" {overlap_sentence(compared[group], both, split.unit)}"
            found.append(finding)
        return found


def choose_metrics(
    options: ParityOptions, measures: Sequence[str], defaults: Sequence[str], harmful: bool = False
) -> dict[str, Any]:
    """The result's `metrics` and `tree`. A tree's metric that this input does not allow is left out."""
    computable = [key for key, metric in METRICS.items() if set(metric.measures) <= set(measures)]
    if beyond := [key for key in options.metric if key not in computable]:
        raise InputError(
            f"{opt('metric', beyond[0])} cannot be computed from this input, which allows "
            f"{listed(computable, most=20)}. Error rates need both {opt('label')} and decisions, and means need a "
            "regression."
        )
    tree = None if options.tree is None else read_choice(options.tree, harmful)
    picked = [it.metric for it in tree.picks if it.metric in computable] if tree else []
    metrics = options.metric or picked or [key for key in defaults if key in computable]
    return {"metrics": metrics, "metrics_fixed": bool(options.metric or picked), "tree": tree}
