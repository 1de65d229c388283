"""Debug on images, where no attribute can be changed alone: what each layer reveals, and what each channel adds."""

import numpy as np
import pandas as pd

from evenhand.analyses.debug import channels, image_sentences
from evenhand.analyses.debug.group_gap import FEWEST_PICTURES, GroupGap, NoGap, widest_pair
from evenhand.analyses.debug.options import DebugOptions
from evenhand.analyses.debug.pairs import score_name
from evenhand.analyses.debug.result import DebugResult, ImageFindings, LayerReading
from evenhand.analyses.scan.proxies import Skill, somers
from evenhand.core.focus import pair_of
from evenhand.core.images import recorded_rows, recording
from evenhand.core.subject import Subject
from evenhand.data.images import PATH_COLUMN
from evenhand.errors import InputError
from evenhand.stats.estimate import Estimate
from evenhand.wording import counted

_RIDGES = np.logspace(-2, 5, 8)


def examine(subject: Subject, options: DebugOptions) -> DebugResult:
    with subject.progress.span(0, 0.3):
        pooled = recording(subject).pooled
    if not pooled:
        raise InputError("The network has no hidden layer to debug.")
    decider, stop = subject.decider, subject.clock.stopper()
    rows, positions = recorded_rows(subject, len(next(iter(pooled.values()))))
    learnt, held = _halves(subject, rows, options.seed)
    pair = subject.focus or widest_pair(subject, rows[learnt])
    sides = pair_of(pair, subject.attributes, rows)[1]
    learnt, held = (np.flatnonzero(it & (sides < 2)) for it in (learnt, held))
    if min(np.bincount(sides[it], minlength=2).min() for it in (learnt, held)) < FEWEST_PICTURES:
        raise InputError(f"It needs {FEWEST_PICTURES} images of each group to learn from, and as many to test on.")
    layers = [
        LayerReading(name=layer.name, width=layer.width, reveals=_reveals(values[positions], sides, learnt, held))
        for layer, values in pooled.items()
    ]
    found = ImageFindings(attributes=pair.attributes, group=pair.group, reference=pair.reference, layers=layers)
    try:
        gap = GroupGap.of(subject, rows, sides, pair.measure)
        if np.ptp(np.asarray(decider.predict(rows).decisions)) == 0:
            raise NoGap("Every image gets the same decision, so the groups are treated alike.")
        places = subject.folder.places(rows[PATH_COLUMN])
        with subject.progress.span(0.4, 1), stop:
            remover = channels.Remover(decider, pooled, places, gap, stop, subject.progress)
            remover.examine(found, learnt, held, options.debug_rows, options.seed)
    except NoGap as reason:
        found.absent = str(reason)
    notes = [
        *subject.notes(decider),
        f"Each layer is read by a ridge regression on its channels' means, fitted on {counted(len(learnt), 'image')} "
        f"of the two groups and tested on {len(held):,} others. The network may have been trained on either.",
        *["The test uses one image of each person, and nobody is in both sets."] * (subject.people is not None),
        *image_sentences.notes(found),
        *stop.notes,
    ]
    return DebugResult(
        attributes=options.sensitive,
        score=score_name(decider),
        rows=len(held),
        images=found,
        stopped=stop.stopped,
        sentences=image_sentences.sentences(found),
        notes=notes,
    )


def _halves(subject: Subject, rows: pd.DataFrame, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows to learn from, and one row of each of the other people."""
    people = np.arange(len(rows)) if (clusters := subject.clusters(rows)) is None else clusters
    count = people.max(initial=0) + 1
    learnt = (np.random.default_rng(seed).permutation(count) < count // 2)[people]
    return learnt, ~learnt & ~pd.Index(people).duplicated()


def _reveals(values: np.ndarray, sides: np.ndarray, learnt: np.ndarray, held: np.ndarray) -> Estimate:
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    values = np.nan_to_num(values.astype(float), posinf=0, neginf=0)
    reader = make_pipeline(StandardScaler(), RidgeCV(_RIDGES)).fit(values[learnt], sides[learnt])
    strength, error = somers(reader.predict(values[held]), sides[held] == 1, sides[held] == 0)
    return Estimate.of(*Skill(np.array([strength]), np.array([error]), np.ones(1)).figures().values())
