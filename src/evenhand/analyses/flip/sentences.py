"""The findings of flip in plain words."""

from evenhand.analyses.flip.result import FlipChange, FlipResult
from evenhand.data.groups import MAX_PAIRED_GROUPS
from evenhand.data.values import show
from evenhand.variants.scoring import ScoringPass, flip_sentence
from evenhand.wording import counted, listed, number, the_decision


def sentences(result: FlipResult, scoring: ScoringPass) -> list[str]:
    if scoring.chance is not None:
        return [scoring.chance.sentence, "No flips are counted; only mean scores, in which chance averages out."]
    features = scoring.variants.decider.features
    shifts = [change for change in result.changes if change.shift is not None and change.attribute in features]
    names = [entry.attribute for entry in result.by_attribute if entry.is_input and entry.rows]
    names = list(dict.fromkeys([*names, *(change.attribute for change in shifts)]))
    if not names:
        return [*scoring.unseen_sentences, *scoring.text_sentences]
    told = leading_changes(result)
    told = [*told[: max(1, 3 - len(shifts))], *(change for change in shifts if change.rows)]
    found = [change_sentence(change, result.favourable, scoring.who) for change in told]
    if result.flipped is not None:
        what = f"{listed(names, 'or')}{', one at a time,' if len(names) > 1 else ''}"
        found.insert(0, flip_sentence(what, scoring.who, result.flipped, result.rows, result.flip_rate))
    elif not found:
        found = [f"Changing only {listed(names, 'or')} does not move {scoring.who}'s mean prediction."]
    return [*found[: 4 - len(scoring.unseen_sentences)], *scoring.unseen_sentences, *scoring.text_sentences]


def leading_changes(result: FlipResult) -> list[FlipChange]:
    """Each attribute's strongest change, or the two strongest of a lone attribute."""
    swaps = [result.changes[at] for at in result.strongest if result.changes[at].shift is None]
    moving = [change for change in swaps if change.flipped or (result.flipped is None and change.mean_score_change)]
    first: dict[str, FlipChange] = {}
    for change in moving:
        first.setdefault(change.attribute, change)
    return list(first.values()) if len(first) > 1 else moving[:2]


def change_sentence(change: FlipChange, favourable: str | None, who: str) -> str:
    if change.shift is None:
        action = f"changes from its real value '{show(change.from_)}' to '{show(change.to)}'"
    else:
        action = f"{'falls' if change.shift < 0 else 'rises'} by {show(abs(change.shift))}"
    start = f"When {change.attribute} {action} in {counted(change.rows, 'row')}"
    if change.gained is not None:
        counts = sorted({"gain": change.gained, "lose": change.lost or 0}.items(), key=lambda item: -item[1])
        more, fewer = (f"{f'{count:,}' if count else 'none'} {verb}{'s' * (count == 1)}" for verb, count in counts)
        return f"{start}, {more} {the_decision(favourable)} and {fewer} it."
    if change.flipped is not None:
        return f"{start}, {who}'s decision changes for {change.flipped:,}."
    amount = change.mean_score_change or 0
    return f"{start}, {who}'s mean score {'falls' if amount < 0 else 'rises'} by {number(abs(amount))}."


def result_notes(result: FlipResult, scoring: ScoringPass) -> list[str]:
    """Which rows and figures are absent, and why."""
    decider = scoring.variants.decider
    tried = {entry.attribute: entry.rows for entry in result.by_attribute}
    tried |= {change.attribute: change.rows for change in result.changes if change.shift is not None}
    notes = [
        f"{name} is blank in {counted(scoring.rows - rows, 'row')}, which its changes leave out."
        for name, rows in tried.items()
        if 0 < rows < scoring.rows and not any(it.attribute == name and it.swapped for it in result.texts)
    ]
    if result.changes_tried:
        notes.append(
            f"All {result.changes_tried:,} changes were tried, and count in the totals. Of an attribute with over "
            f"{MAX_PAIRED_GROUPS} groups, only the strongest are listed: overall, from each group and to each."
        )
    if decider.outcomes is None:
        notes.append("Without a threshold, a regression makes no decisions, so nothing flips, is gained or is lost.")
    elif result.favourable is None:
        notes.append("Gains, losses and scores need a favourable outcome, and none is named.")
    elif not decider.outcomes.binary:
        notes.append("A flip is any change of class, so there can be more flips than gains and losses.")
    if decider.head == "labels":
        notes.append("The model gives only hard labels, so a score is 1 for the favourable outcome and 0 otherwise.")
    return notes
