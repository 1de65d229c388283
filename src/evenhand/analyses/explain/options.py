"""The options of explain."""

from evenhand.core.option_types import Cell, Many, PerColumn, option
from evenhand.core.options import SurrogateOptions


class ExplainOptions(SurrogateOptions):
    row: Many[int] = option([], "A row to explain, counted from 0; a low, middle and high scorer if unset.", "N")
    set: PerColumn[Cell] = option({}, "Edit the row before explaining it, as income=50000.", "COL=VALUE")
    reference: PerColumn[Cell] = option({}, "The group that others are compared with, as sex=male.", "COL=VALUE")
    shap_rows: int | None = option(None, "Rows behind global SHAP; 300 if unset, or fewer in a wide table.", "N", ge=1)
    lime_rows: int = option(20, "Rows over which LIME is averaged.", "N", ge=1)
    gap_rows: int | None = option(None, "The most rows of each group behind a gap; up to 5,000 if unset.", "N", ge=1)
    max_features: int | None = option(
        None,
        "Features explained singly, with the rest pooled; if unset, all of up to 60, or 24 of more.",
        "N",
        ge=1,
    )
    background: int = option(100, "Rows that SHAP compares each row with.", "N", ge=1, le=5000)
