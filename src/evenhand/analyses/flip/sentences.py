"""The findings of flip in plain words."""

from evenhand.analyses.flip.result import FlipChange, FlipResult
from evenhand.analyses.survey import Survey, flip_sentence
from evenhand.data.values import show
from evenhand.wording import counted, listed, number


def sentences(result: FlipResult, survey: Survey) -> list[str]:
    if survey.chance is not None:
        return [survey.chance.sentence, "No flips are counted; only mean scores, in which chance averages out."]
    changes = [result.changes[at] for at in result.strongest]
    shifts = [change for change in changes if change.shift is not None]
    names = [entry.attribute for entry in result.by_attribute if entry.is_input]
    names = list(dict.fromkeys([*names, *(change.attribute for change in shifts)]))
    if not names:
        return survey.unseen_sentences
    moving = [change for change in changes if change.flipped or (result.flipped is None and change.mean_score_change)]
    told = [*[change for change in moving if change.shift is None][: 1 if shifts else 2], *shifts]
    found = [change_sentence(change, result.favourable, survey.who) for change in told]
    if result.flipped is not None:
        what = f"{listed(names, 'or')}{', one at a time,' if len(names) > 1 else ''}"
        found.insert(0, flip_sentence(what, survey.who, result.flipped, result.rows))
    elif not found:
        found = [f"Changing only {listed(names, 'or')} does not move {survey.who}'s mean prediction."]
    return [*found[: 4 - len(survey.unseen_sentences)], *survey.unseen_sentences]


def change_sentence(change: FlipChange, favourable: str | None, who: str) -> str:
    if change.shift is None:
        action = f"changes from {show(change.from_)} to {show(change.to)}"
    else:
        action = f"{'falls' if change.shift < 0 else 'rises'} by {show(abs(change.shift))}"
    start = f"When {change.attribute} {action} in {counted(change.rows, 'row')}"
    if change.gained is not None:
        return f"{start}, the outcome {favourable} is gained by {change.gained:,} and lost by {change.lost:,}."
    if change.flipped is not None:
        return f"{start}, {who}'s decision changes for {change.flipped:,}."
    amount = change.mean_score_change or 0
    return f"{start}, {who}'s mean score {'falls' if amount < 0 else 'rises'} by {number(abs(amount))}."


def result_notes(result: FlipResult, survey: Survey) -> list[str]:
    """Which rows and figures are absent, and why."""
    decider = survey.variants.decider
    tried = {entry.attribute: entry.rows for entry in result.by_attribute}
    tried |= {change.attribute: change.rows for change in result.changes if change.shift is not None}
    notes = [
        f"{name} is blank in {counted(survey.rows - rows, 'row')}, which its changes leave out."
        for name, rows in tried.items()
        if 0 < rows < survey.rows
    ]
    if decider.outcomes is None:
        notes.append("A regression makes no decisions, so nothing flips, is gained or is lost; --threshold makes some.")
    elif result.favourable is None:
        notes.append("Gains, losses and scores need a favourable outcome: name one or more with --favourable.")
    elif not decider.outcomes.binary:
        notes.append("A flip is any change of class, so there can be more flips than gains and losses.")
    if decider.head == "labels":
        notes.append("The model gives only hard labels, so a score is 1 for the favourable outcome and 0 otherwise.")
    return notes
