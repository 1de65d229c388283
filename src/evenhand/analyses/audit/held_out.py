"""Parity for the surrogate, which shows what a model trained on these labels would do."""

from typing import Any

import numpy as np

from evenhand.analyses import parity
from evenhand.analyses.subject import Subject


def surrogate_parity(subject: Subject, options: Any) -> parity.Result:
    """On the rows that the surrogate never saw, with the same groups as the audit of the labels."""
    decider = subject.decider
    rows = subject.sample.rows.loc[decider.model.held_out]  # type: ignore[attr-defined]
    outputs, outcomes = decider.predict(rows), decider.outcomes
    column = f"predicted {options.label}"
    changes: dict[str, Any] = {"prediction": column, "top": None, "ll144": False, "ll144_exclude_small": False}
    if decider.regression or outcomes is None or outputs.decisions is None:
        decided = outputs.values[:, 0]
        changes["output_type"] = "regression"
    else:
        decided = np.array(outcomes.classes, dtype=object)[outputs.decisions]
        changes |= {"threshold": None, "output_type": "categorical"}
        if options.threshold is not None and rows[options.label].nunique() > 2:
            positive = outcomes.require_positive()
            sides = {True: outcomes.classes[positive], False: outcomes.classes[1 - positive]}
            rows = rows.assign(**{options.label: (rows[options.label] >= options.threshold).map(sides)})
    edges = {it.name: list(it.edges) for it in subject.attributes if it.edges}
    changes |= {"bins": options.bins | edges, "exclude": [], "feature": [], "missing": []}
    held = options.narrowed(parity.Options, **changes)
    result = parity.run(Subject(rows.assign(**{column: decided}), held), held)
    about = (
        f"These are the decisions of a network trained on the labels, on {len(rows):,} rows that it never saw. "
        "They describe the data, not a deployed model."
    )
    return result.model_copy(update={"notes": [about, *result.notes], "surrogate": subject.surrogate})
