"""The network that stands in for a missing model."""

from evenhand.core.subject import Subject
from evenhand.errors import InputError
from evenhand.models.decider import Decider
from evenhand.spelling import opt


def prepare_decider(subject: Subject) -> Decider:
    """The user's model or, where there is none, a surrogate trained at the first call. Only that loads torch."""
    if subject.model is not None:
        return subject.decider
    if subject.kind == "text":
        raise InputError(f"No surrogate is trained on text, so this needs the model. Pass it with {opt('model')}.")
    if subject.stand_in is None:
        _ = subject.attributes  # Too many groups are refused before torch is loaded.
        from evenhand.core.surrogate.table import stand_in

        subject.stand_in = stand_in(subject)
    return subject.stand_in[0]
