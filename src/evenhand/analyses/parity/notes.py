"""What a reader of a parity result must know about weights, blanks, strata and intervals."""

from collections.abc import Sequence

import numpy as np

from evenhand.analyses.parity.options import Options
from evenhand.analyses.parity.splits import Split
from evenhand.wording import counted, listed


def method_notes(splits: Sequence[Split], options: Options, undecided: float, unlabelled: float) -> list[str]:
    """`undecided` and `unlabelled` count the rows with a blank decision and a blank label."""
    notes = []
    if options.sampled:
        notes.append(
            f"{options.weight} holds sampling weights. Intervals use the effective sample size and ignore any "
            "clustering in the survey. Fisher's test needs counts, so it is absent."
        )
    elif options.weight:
        notes.append(f"{options.weight} is read as counts: each row stands for that many people.")
    if undecided:
        notes.append(f"{counted(undecided, 'row')} with a blank decision had to be left out.")
    if unlabelled:
        notes.append(f"Error figures leave out {counted(unlabelled, 'row')} with a blank label; the others count them.")
    for split in splits[: len(options.sensitive)]:
        if blank := split.total(split.tally.sums["rows"])[~split.known].sum():
            name = split.attributes[0]
            notes.append(f"{name} is blank in {counted(blank, 'row')}, shown as unknown and never the reference.")
    if options.given:
        notes += _strata_notes(splits, options)
    if options.reference.keys() != set(options.sensitive):
        notes.append(
            "Unless --reference names it, the reference is the best-off group on each metric, among those with a "
            "denominator of 30 or more if there are any: the highest rate, the lowest error or, for equalized odds, "
            "the group that the gap favours."
        )
    notes.append(
        f"The findings' {100 * options.confidence:g}% intervals hold for all comparisons at once, so they are wider "
        "than each group's own. They cover sampling error only, and take rows to be independent people."
    )
    return notes


def _strata_notes(splits: Sequence[Split], options: Options) -> list[str]:
    notes = [
        f"Findings are standardised over the {splits[0].strata:,} strata of {listed(options.given)}, each weighted by "
        "its size in the whole table; the groups' own rates and the four-fifths rule are not. Holding a column fixed "
        "also hides any unequal treatment that acts through it."
    ]
    if any(np.any(split.by_stratum(split.tally.weights) == 0) for split in splits):
        notes.append("Some groups are absent from some strata. Each comparison uses the strata that its groups share.")
    return notes
