"""The run: choose a network and people, test each neuron a batch at a time, then draw the layers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.analyses.debug import pictures, ranking
from evenhand.analyses.debug.options import DebugOptions
from evenhand.analyses.debug.pairs import encode_pairs, score_name
from evenhand.analyses.debug.probing import Probe, Sums
from evenhand.analyses.debug.result import DebugResult
from evenhand.analyses.debug.sentences import sentences
from evenhand.core.chance import find_chance
from evenhand.core.progress import Progress
from evenhand.core.stopping import Stopper
from evenhand.core.subject import Subject
from evenhand.core.surrogate.intervals import drop_intervals
from evenhand.errors import InputError
from evenhand.models.decider import Decider
from evenhand.models.layers import Layer, find_layers
from evenhand.models.network import Network
from evenhand.stats.intervals import mean_estimate
from evenhand.variants.engine import Variants
from evenhand.variants.mimic import mimic
from evenhand.wording import listed

_USUAL_ROWS = 2000
_FEWEST_ROWS = 200
# Multiplications that the default number of rows may cost: a few seconds on one core.
_WORK = 6e10
# A small first batch gives every neuron a figure soon, in case the run is stopped.
_FIRST_BATCH = 100
_BATCH = 1000


def locate(subject: Subject, options: DebugOptions) -> DebugResult:
    variants, rows = Variants.of(subject), subject.sample.at_most(_USUAL_ROWS).rows
    rows = rows[subject.one_each(rows)]
    decider = variants.decider
    notes = [*subject.notes(decider), *variants.notes]
    result = DebugResult(attributes=options.sensitive, score=score_name(decider), notes=notes)
    result.taken = [it.attribute.name for it in variants.substitutions if it.columns]
    if chance := find_chance(decider, rows):
        return result.model_copy(update={"chance": chance, "sentences": [chance.sentence, chance.remedy]})
    if (network := decider.model.traceable) is not None:
        decider, result.surrogate = replace(decider, model=network), subject.surrogate
    elif _moves_scores(variants, rows):
        decider, result.surrogate = mimic(subject)
        result.notes = [*subject.notes(decider), *variants.notes]
    else:
        # A mimic's neurons would show nothing but its own errors.
        result.rows, result.score_change = len(rows), mean_estimate(np.zeros(len(rows)))
        result.sentences = [*sentences(result), "There is nothing to locate, so no mimic was trained."]
        return result
    _examine(result, subject, options, replace(variants, decider=decider))
    return result


def _moves_scores(variants: Variants, rows: pd.DataFrame) -> bool:
    """Whether any row's variants differ by more than rounding."""
    scores = (outputs.values for _, outputs in variants.batches(rows))
    return any(not np.allclose(each, each[:, :1], rtol=1e-6, atol=1e-10 * np.abs(each).max()) for each in scores)


def _examine(result: DebugResult, subject: Subject, options: DebugOptions, variants: Variants) -> None:
    decider, network = variants.decider, variants.decider.model.traceable
    stop, random = subject.clock.stopper(), np.random.default_rng(options.seed)
    layers = find_layers(network, network.encode(subject.sample.rows[decider.features].iloc[:5]))
    if not layers:
        raise InputError("The network has no hidden layer to debug. Use explain to see what each input does.")
    each = replace(subject.sample, rows=subject.sample.rows[subject.one_each(subject.sample.rows)])
    rows = each.at_most(options.debug_rows or _affordable_rows(network, layers)).rows
    rows = rows.iloc[random.permutation(len(rows))]
    people, others = encode_pairs(variants, rows, random)
    with subject.progress.span(0.3, 0.7):
        sums, changes = _measure(decider, layers, people, others, stop, subject.progress)

    def carry_on(share: float) -> bool:
        subject.progress(0.7 + 0.3 * share, "Drawing the layers")
        return not stop.due()

    with stop:
        shown = slice(options.picture_rows)
        result.pictures = pictures.draw(network, layers, rows.iloc[shown], people[shown], subject.attributes, carry_on)
    result.rows, result.score_change, result.stopped = len(changes), mean_estimate(changes), stop.stopped
    if (result.score_change.low or 0) < 0:
        result.score_change = result.score_change.model_copy(update={"low": 0.0})
    result.layers = [ranking.describe_layer(*each, len(changes)) for each in zip(layers, sums, strict=True)]
    result.strongest = ranking.strongest(result.layers)
    scale = float(np.ptp(decider.predict_matrix(people).values)) if decider.regression else 1
    drop_intervals(result)
    result.sentences = sentences(result, scale, mimic=subject.model is not None and result.surrogate is not None)
    result.notes += ["Nobody has more than one row among those tested."] * bool(subject.people)
    result.notes += [*_notes(result, variants, subject.sample.total, options.seed), *stop.notes]


def _affordable_rows(network: Network, layers: list[Layer]) -> int:
    cost = sum(layer.width for layer in layers) * sum(weights.numel() for weights in network.module.parameters())
    return int(np.clip(_WORK // max(cost, 1), _FEWEST_ROWS, _USUAL_ROWS))


def _measure(
    decider: Decider, layers: list[Layer], people: np.ndarray, others: np.ndarray, stop: Stopper, progress: Progress
) -> tuple[list[Sums], np.ndarray]:
    """Sums for each layer, and each person's change in score. Of unfinished batches, only the first is kept."""
    edges = range(_FIRST_BATCH, len(people) - 1, _BATCH)
    first, *later = zip(np.split(people, edges), np.split(others, edges), strict=True)
    probe = Probe(decider, layers, *first)
    measured = probe.sums, probe.changes
    done, total = 0, len(people) * sum(layer.width for layer in layers)

    def carry_on() -> bool:
        nonlocal done
        progress(done / total, "Testing neurons")
        done += len(probe.changes)
        return not stop.due()

    with stop:
        for batch in later if probe.test_neurons(carry_on) else ():
            probe = Probe(decider, layers, *batch)
            if not probe.test_neurons(carry_on):
                break
            sums = [so_far + more for so_far, more in zip(measured[0], probe.sums, strict=True)]
            measured = sums, np.concatenate([measured[1], probe.changes])
    return measured


def _notes(result: DebugResult, variants: Variants, total: int, seed: int) -> list[str]:
    notes = []
    if result.rows < total:
        notes.append(f"Neurons are tested on a random {result.rows:,} of the {total:,} rows (seed {seed}).")
    if variants.count > 2:
        notes.append("Each person is set beside one of their variants, drawn at random.")
    if wide := [layer.name for layer in result.layers if len(layer.neurons) < layer.width]:
        notes.append(
            f"Every neuron is tested, but only the strongest {ranking.MOST_LISTED} of {listed(wide)} are listed."
        )
    if result.pictures and len(result.layers) > pictures.MOST_LAYERS:
        notes.append(f"At most {pictures.MOST_LAYERS} layers are pictured, evenly spaced.")
    return notes
