"""The result of explain."""

from typing import ClassVar

from pydantic import Field

from evenhand.analyses.explain.output import Scale
from evenhand.analyses.explain.shapley import Explainer
from evenhand.core.chance import Chance
from evenhand.core.comparison import Comparison
from evenhand.core.result import Record, Result, SurrogateQuality
from evenhand.core.surrogate.giveaways import Giveaway
from evenhand.data.values import Value
from evenhand.stats.estimate import Estimate

_NOISE = "The mean error that random orders leave in a SHAP value, as a share of the values' mean size."
_POOLED = "In a wide table, how many lesser features this last entry stands for."


class Importance(Record):
    name: str
    mean_abs: float
    pooled: int = Field(default=0, description=_POOLED)


class Swarm(Record):
    """One feature over the rows plotted, which run from the lowest output to the highest."""

    name: str
    numeric: bool
    values: list[Value | None]
    shap: list[float] = Field(description="Rounded to four significant digits.")
    shade: list[float | None] = Field(description="A number's rank among the rows, from 0 to 1.")
    offset: list[float] = Field(description="From -1 to 1: the point's distance from its line in a beeswarm.")


class ShapBin(Record):
    value: Value | None = Field(description="A category, null for blanks, or the rounded median of a run of numbers.")
    n: int
    shap: float = Field(description="The median.")
    shade: float | None = Field(description="A number's rank among the bins, from 0 to 1.")


class FeatureBins(Record):
    name: str
    numeric: bool
    bins: list[ShapBin]


class GlobalShap(Record):
    features: list[Importance] = Field(description="The most important first.")
    explainer: Explainer
    noise: float = Field(description=_NOISE)
    base_value: float = Field(description="The mean output over the background.")
    n: int = Field(description="Rows explained.")
    background: int = Field(description="Rows that each was compared with.")
    background_rows: list[int]
    plotted_rows: list[int]
    swarms: list[Swarm] = Field(default=[], description="The leading features, row by row.")
    binned: list[FeatureBins] = Field(default=[], description="Without rows: the same features, in bins of people.")


class GlobalLime(Record):
    features: list[Importance] = Field(description="The most important first.")
    n: int = Field(description="Rows explained.")
    mean_r2: float | None = Field(description="Null if the output is flat around every row.")
    poor_fits: int


class Contribution(Record):
    name: str
    contribution: float
    direct: bool = Field(description="The user's own model takes the attribute, or an encoding of it, as this feature.")
    restates: str | None = Field(default=None, description="The attribute that it is in another form, or nearly so.")
    pooled: int = Field(default=0, description=_POOLED)


class GapSide(Record):
    rows: int = Field(description="The group's rows in memory.")
    measured: int = Field(description="Those behind the split, spread evenly over the group's outputs.")
    mean: float = Field(description="The mean output of the rows measured.")
    mean_score: float = Field(description="The mean probability, or prediction, of all the group's rows.")
    people: int | None = Field(default=None, description="Where some repeat, the people among those measured.")


class Gap(Record):
    """For an intersection, the attribute and the groups are those of its parts, joined by commas."""

    attribute: str
    group: Value | None
    reference: Value | None
    total: float = Field(description="The group's mean output minus the reference's, on the rows measured.")
    features: list[Contribution] = Field(description="The largest first. They add up to the total.")
    all_rows: Estimate = Field(description="The same gap on all rows in memory, with a simultaneous 95% interval.")
    group_rows: GapSide
    reference_rows: GapSide
    focus: bool = Field(default=False, description="It is between the two groups that the audit follows.")
    among: str | None = Field(default=None, description="If set, only rows with this recorded outcome are compared.")
    as_decided: bool = Field(default=True, description="False if the gap in decisions runs the other way.")
    of_surrogate: bool = False


class RowExplanation(Record):
    row: int
    log_odds: float = Field(description="The output explained. For a regression it is the prediction.")
    base_value: float
    score: float = Field(description="The outcome's probability, or the prediction.")
    shap: dict[str, float] = Field(description="With the base value, they add up to the output.")
    lime: dict[str, float]
    lime_r2: float | None = Field(description="The local model's weighted fit. Null if the output is flat nearby.")
    lime_prediction: float = Field(description="The local model's output at the row.")
    lime_poor: bool
    explainer: Explainer
    noise: float = Field(description=_NOISE)
    values: dict[str, Value | None] = Field(description="The row as explained, after any edits.")
    edits: dict[str, Value | None]
    unedited_score: float | None
    decision_only: bool = Field(default=False, description="The model gives no probability: a score is 1 or 0.")
    notes: list[str]


class ExplainResult(Result):
    analysis: ClassVar[str] = "explain"

    scale: Scale = Field(description="The unit of every value, weight and gap.")
    outcome: str | None = Field(description="The outcome whose log-odds are explained.")
    shap: GlobalShap
    lime: GlobalLime
    gap: list[Gap] = Field(description="Attribute by attribute: the focus, or else the surest wide gap, first.")
    rows: list[RowExplanation]
    chance: Chance | None = Field(default=None, description="Set if the model answers at random.")
    surrogate: SurrogateQuality | None = None
    focus: Comparison | None = Field(default=None, description="In an audit, the comparison that it follows.")
    giveaways: list[Giveaway] = Field(default=[], description="IDs, and copies of other columns.")
