"""Getting a trained surrogate, from the cache if it is there."""

from dataclasses import dataclass, replace

from evenhand.core.options import SurrogateOptions
from evenhand.core.subject import Subject
from evenhand.errors import InputError
from evenhand.models.surrogate import cache
from evenhand.models.surrogate.encoding import MAX_LEVELS, Levels
from evenhand.models.surrogate.network import Surrogate, hidden_sizes
from evenhand.models.surrogate.training import Examples, Recipe, train
from evenhand.spelling import opt
from evenhand.wording import Caution, listed

MIN_ROWS = 30

# Of the time left, so that some remains to study the network.
_TRAINING_SHARE = 0.5
_CUT_SHORT = Caution(
    "The time limit ended the surrogate's training early, so it may miss patterns, and a rerun may differ."
)


@dataclass(frozen=True)
class Fitted:
    model: Surrogate
    cached: bool
    notes: list[str]


def fit(subject: Subject, examples: Examples, noisy: bool = True) -> Fitted:
    options = subject.options.narrowed(SurrogateOptions)
    if (people := examples.inputs.index.nunique()) < MIN_ROWS:
        raise InputError(
            f"Training a surrogate needs at least {MIN_ROWS} rows with a known outcome, but there are {people}. Give "
            f"more rows, or a PyTorch module with {opt('model')}."
        )
    if subject.people is not None:
        clusters = subject.people.clusters(subject.sample.rows.loc[examples.inputs.index.unique().sort_values()])
        if clusters.max() + 1 < MIN_ROWS:
            raise InputError(
                f"Training a surrogate needs at least {MIN_ROWS} people, but {subject.person} shows "
                f"{clusters.max() + 1}. Give more people, or a PyTorch module with {opt('model')}."
            )
        examples = replace(examples, clusters=clusters)
    sensitive = tuple(sorted(options.sensitive))
    recipe = Recipe(
        hidden_sizes(options.architecture), options.epochs, options.batch_size, options.seed, sensitive, noisy
    )
    folder, key = cache.cache_folder(options.cache_dir), cache.fingerprint(examples, recipe)
    if folder is not None and not options.force_retrain and (model := cache.load(folder, key, options.device)):
        return Fitted(model, True, _encoding_notes(model))
    with subject.progress.span(0, 0.3), subject.clock.share(_TRAINING_SHARE):
        stop = subject.clock.stopper()
        model = train(examples, recipe, lambda share: subject.progress(share, "Training the surrogate"), stop.due)
    notes = _encoding_notes(model)
    if stop.stopped:  # It is not cached, since a later run would take it for the whole.
        subject.clock.cut_training = True
        notes.append(_CUT_SHORT)
    elif folder is None or not cache.store(folder, key, model):
        notes.append(
            f"The surrogate could not be cached, so the next run trains it again; {opt('cache_dir')} names a folder."
        )
    return Fitted(Surrogate(model.module, model.encoding, model.held_out, options.device), False, notes)


def _encoding_notes(model: Surrogate) -> list[str]:
    pooled = [part for part in model.encoding.parts if isinstance(part, Levels) and part.pooled]
    notes = [
        f"The surrogate tells apart the {MAX_LEVELS} commonest values of {listed(part.name for part in pooled)}, "
        "and pools the rest."
    ] * bool(pooled)
    for part in pooled:
        if sum(isinstance(level, int | float) for level in part.levels) >= 0.9 * MAX_LEVELS:
            notes.append(
                f"{part.name} is read as text but holds mostly numbers. {opt('missing')} names a mark for blanks."
            )
    return notes
