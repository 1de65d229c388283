"""A search in plain words."""

import math

import numpy as np

from evenhand.analyses.search.ledger import PASSES_A_CANDIDATE
from evenhand.analyses.search.result import People, SearchResult
from evenhand.analyses.search.scoring import Scorer
from evenhand.analyses.search.space import MOST_CHANGES
from evenhand.spelling import opt
from evenhand.wording import counted, listed, number, percent

_WORDS = ("no", "one", "two", "three")

SIZE = (
    f"A change is small if it alters at most {MOST_CHANGES} columns, and moves no number by more than a standard "
    "deviation, unless only to its next value. Of two changes, the smaller alters fewer columns, or "
    "else moves them fewer standard deviations, with another category or a filled blank counting as one. Each is the "
    "smallest found: a smaller may exist."
)


def sentences(result: SearchResult, scorer: Scorer) -> list[str]:
    if result.chance is not None:
        return [result.chance.sentence, "No search was made, since its cases would not replay.", result.chance.remedy]
    assert result.people is not None
    attributes = listed(result.attributes, "or")
    model = "model" if result.surrogate is None else "surrogate"
    if not result.taken:
        return [
            f"The search found no case, and none can exist, since the {model} does not take {attributes}.",
            f"That does not show it to be fair: proxies may still carry {attributes}.",
        ]
    effect = (
        "decision changes"
        if result.criterion == "decision"
        else f"prediction moves by over {number(scorer.clustering.width)}"
    )
    flip = f"the {model}'s {effect} with {attributes} alone"
    among, baseline, lines = counted(result.tried, "candidate"), result.baseline, []
    random = f"{percent(baseline.share or 0)} of {counted(baseline.tried, 'uniform random row')}"
    if result.found:
        lines += _people(result.people, flip)
        lines.append(
            f"In all, the search found and re-checked {counted(result.found, 'case')} among {among}: "
            f"{percent(result.share or 0)}{f', against {random}' * bool(baseline.tried)}."
        )
    else:
        lines.append(f"The search found no case in which {flip}, among {among}.")
        lines += [f"Yet it does in {random}."] * bool(baseline.found)
    if result.stopped:
        cause = "The time limit" if result.stopped == "time_limit" else "An interruption"
        lines.insert(1, f"{cause} ended the search early, so it may have missed people that a whole one would reach.")
    lines += _worst(result, scorer, attributes)
    if result.found:
        return [
            *lines,
            "Changed rows are made up, and a larger budget may find more, so their count is not a rate in the "
            "population: flip measures that, on real rows.",
        ]
    return [*lines, f"Finding none does not prove that there are none, and proxies may still carry {attributes}."]


def _people(people: People, flip: str) -> list[str]:
    tested = f"{counted(people.tested, 'person', 'people')} tested"
    if people.rows_tested != people.tested:
        tested += f" (in {people.rows_tested:,} rows)"
    if not people.reached:
        return [f"The search reached none of {tested}: {flip} only in rows far from any that it started from."]
    own, later = (f"{it:,}" if it else "none" for it in (people.as_they_are, people.after_a_change))
    lines = [
        f"The search reached {people.reached:,} of {tested}: {flip} for {own} as they are, and for {later}"
        f"{' more' * bool(people.as_they_are)} after a small change to other columns."
    ]
    if people.after_a_change:
        (columns, count), *more = [(it.columns, it.people) for it in people.by_columns if it.people]
        first = f"{_WORDS[columns]} column{'s' * (columns > 1)} for {counted(count, 'person', 'people')}"
        sizes = listed([first, *(f"{_WORDS[columns]} for {count:,}" for columns, count in more)])
        commonest = listed(f"{it.feature} ({it.people:,})" for it in people.by_feature[:3])
        lines.append(f"The smallest change found alters {sizes}. It is most often to {commonest}.")
    return lines


def _worst(result: SearchResult, scorer: Scorer, attributes: str) -> list[str]:
    if result.largest_gap is None or scorer.decider.head == "labels":
        return []
    if not result.largest_gap:
        return [f"No candidate's score moved at all when {attributes} changed."]
    count = f"{result.combinations:,} " * (result.combinations == scorer.groups)
    return [
        f"At the worst seen, the scores of one candidate's {count}variants lie "
        f"{number(result.largest_gap)} apart, and they form up to {counted(result.max_clusters or 0, 'cluster')}."
    ]


def notes(result: SearchResult, scorer: Scorer, failed: int) -> list[str]:
    """`failed` cases did not flip when scored again."""
    if (people := result.people) is None or not result.taken:
        return []
    space = scorer.space
    found = [
        "Each candidate holds only categories that the data shows, and numbers within its range and precision. "
        "Its values are valid one by one, and may be unlikely together."
    ]
    found += [SIZE] * bool(people.after_a_change)
    if result.criterion == "gap":
        found.append("Without a threshold, a regression makes no decisions, so a case is a gap wider than one cluster.")
    if len(result.taken or ()) > 1:
        found.append("The attributes change together too, so more people may flip as they are than flip counts.")
    if people.rows_tested < len(space.rows) and result.stopped is None:
        needed = -(-len(space.distinct) * max(scorer.variants.count, PASSES_A_CANDIDATE) // PASSES_A_CANDIDATE)
        found.append(
            f"The budget does not cover every real row, so the search tested a random {people.rows_tested:,} of "
            f"{len(space.rows):,}. Testing them all takes {needed:,} of {opt('budget')}, before any is changed."
        )
    everyone = np.arange(len(space.rows))
    if outside := np.count_nonzero(space.changes(space.starts(everyone), everyone)):
        found.append(
            f"The domain excludes {counted(outside, 'real row')} as they are. Each starts from the nearest row inside "
            "it, which counts as a change."
        )
    if result.tried < result.budget and result.stopped is None:
        found.append(_unspent(result, scorer))
    if result.surrogate is not None and result.found:
        found.append("The cases are the surrogate's. To learn whether the real model shares them, give it to replay.")
    if failed:
        found.append(f"{counted(failed, 'case')} did not flip when scored again, and so did not count.")
    return found


def _unspent(result: SearchResult, scorer: Scorer) -> str:
    used = f"{result.tried:,} of its budget of {result.budget:,}"
    if (result.passes or 0) + scorer.variants.count > PASSES_A_CANDIDATE * result.budget:
        return f"The search ran out of its {result.passes:,} scorings of a variant after {used}."
    if scorer.space.complete and result.tried >= math.prod(scorer.space.sizes.tolist()):
        return f"The search ran out of candidates to try after {used}."
    return (
        f"The search used {used}, since reaching people gets only a share of it, and each person few further cases. "
        "A larger budget may still reach more."
    )
