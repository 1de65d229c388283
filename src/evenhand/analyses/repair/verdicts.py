"""Asking parity itself: what lies behind its verdict on the model, and what it says of each remedy."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses import parity
from evenhand.analyses.parity.conclusion import Concluder
from evenhand.analyses.parity.options import ParityOptions
from evenhand.analyses.repair.figures import People
from evenhand.core.comparison import Comparison
from evenhand.core.subject import Subject
from evenhand.errors import InputError

_SHARED = ("metric", "tree", "ratio_tolerance", "difference_tolerance", "confidence")


class _ForVerdicts(ParityOptions):
    verdicts_only = True


def parity_of(subject: Subject, people: People, decisions: np.ndarray, kind: type[ParityOptions] = _ForVerdicts) -> Any:
    """On these rows, with groups and classes under their positions. None where parity has nothing to compare."""
    own, outcomes = subject.options.narrowed(ParityOptions), people.outcomes
    columns = {f"attribute{at}": groups for at, groups in enumerate(people.groups) if len(set(groups) - {-1}) > 1}
    given: dict[str, Any] = {name: getattr(own, name) for name in _SHARED if name in own.model_fields_set}
    given |= {"sensitive": list(columns), "prediction": "decision", "person": "none"}
    given["reference"] = {
        f"attribute{at}": f"c{it.find(own.reference[it.name], 'the reference')}"
        for at, it in enumerate(subject.attributes)
        if it.name in own.reference and f"attribute{at}" in columns
    }
    given["favourable"] = [f"c{it}" for it in outcomes.favourable]
    given["positive"] = None if outcomes.positive is None else f"c{outcomes.positive}"
    columns["decision"] = decisions
    for role, codes in (("label", people.labels), ("person", people.clusters)):
        if codes is not None:
            columns[role], given[role] = codes, role
    table = pd.DataFrame({name: _named(codes) for name, codes in columns.items()})
    try:
        rows = Subject(table, kind.parse(given))
        return parity.run(rows, rows.options)  # type: ignore[arg-type]
    except InputError:
        return None


def _named(codes: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, [f"c{it}" for it in range(codes.max() + 1)]).remove_unused_categories()


def followed(subject: Subject, people: People) -> Comparison | None:
    """The comparison behind the verdict on the original model, of which only the metric has meaning here."""
    result = parity_of(subject, people, people.original, ParityOptions)
    return result and Concluder(result).conclude().comparison
