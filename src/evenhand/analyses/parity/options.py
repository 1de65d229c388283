"""The options of `parity`."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, model_validator

from evenhand.analyses.parity.metrics import METRICS
from evenhand.analyses.parity.population import read_shares
from evenhand.core.option_types import Cell, CommaList, Many, Names, PerColumn, option
from evenhand.core.options import ImageOptions, ReportOptions, SampleOptions, WeightOptions
from evenhand.data.probabilities import MOST_COLUMNS
from evenhand.spelling import opt

_ALIASES = {"equal_opportunity": "tpr", "selection_rate": "demographic_parity"}

MetricName: Any = Literal[(*METRICS, *_ALIASES)]


def _metrics(names: list[str]) -> list[str]:
    return list(dict.fromkeys(_ALIASES.get(name, name) for name in names))


def _top(text: str) -> str:
    found = re.fullmatch(r"\s*(?:(\d+)|(\d*\.?\d+)\s*%)\s*", text)
    if found is None or not float(found[1] or found[2]) > 0 or float(found[2] or 0) > 100:
        raise ValueError("give a number of people, as 200, or a share of them, as 10%")
    return text.strip()


def _probabilities(columns: list[str]) -> list[str]:
    if not all(columns) or not 0 < len(set(columns)) == len(columns) <= MOST_COLUMNS:
        raise ValueError(f"name 1 to {MOST_COLUMNS} different columns, as in race=p_white,p_black")
    return columns


class ParityOptions(SampleOptions, WeightOptions, ImageOptions):
    # For a caller that reads only the verdicts on the metrics that decide.
    verdicts_only: ClassVar[bool] = False

    metric: Annotated[Many[MetricName], AfterValidator(_metrics)] = option(
        [], "A metric that decides the verdict; disparate_impact, and equalized_odds with labels, if unset.", "METRIC"
    )
    tree: Any = option(None, "The fairness tree's answers, which choose the metrics.", "FILE", "input")
    outcome_name: str | None = option(None, "Your words for the favourable outcome, as in: a loan.", "TEXT")
    reference: PerColumn[Cell] = option(
        {}, "The group to compare with, as sex=male; the best-off on each metric if unset.", "COL=VALUE"
    )
    given: Names = option([], "A column to hold fixed, such as the department applied to.", "COL", "column")
    by: Names = option([], "Also give a verdict for each value of this column, such as each job.", "COL", "column")
    stage: Names = option([], "A stage of a funnel, in order: a column that says who passed it.", "COL", "column")
    adjust: Names = option([], "A factor to hold fixed by regression, beside the plain gap.", "COL", "column")
    membership: PerColumn[Annotated[CommaList[str], AfterValidator(_probabilities)]] = option(
        {},
        "For an attribute that was never recorded, the columns of each group's probability, as race=p_white,p_black. "
        "Where a form needs a sensitive feature, name that attribute.",
        "COL=A,B",
    )
    weight_kind: Literal["count", "sampling"] = option("count", "Whether weights count people or come from a survey.")
    ratio_tolerance: float = option(0.8, "Ratios from this to its inverse are within tolerance.", "R", gt=0, le=1)
    difference_tolerance: float = option(0.1, "Differences up to this are within tolerance.", "D", ge=0, lt=1)
    confidence: float = option(0.95, "The confidence of the intervals.", "C", ge=0.5, lt=1)
    top: Annotated[str, AfterValidator(_top)] | None = option(
        None, "Select the highest scores, as 200 or 10%, in place of a threshold.", "N|P%"
    )
    population: PerColumn[Annotated[dict[str, float], BeforeValidator(read_shares)]] = option(
        {}, "The groups' shares of a population, as sex=Female:0.51,Male:0.49; or percentages, or counts.", "COL=SHARES"
    )
    ll144: bool = option(False, "Add the tables of New York City's Local Law 144, and its summary to publish.")
    ll144_exclude_small: bool = option(False, "Give no Local Law 144 ratio to categories under 2% of the data.")

    @model_validator(mode="after")
    def _agree(self) -> "ParityOptions":
        if self.top is not None and self.threshold is not None:
            raise ValueError(f"{opt('top')} and {opt('threshold')} both say who is selected. Give one of them")
        if self.metric and self.tree is not None:
            raise ValueError(f"{opt('metric')} and {opt('tree')} both choose the metrics. Give one of them")
        if self.weight_kind == "sampling" and self.weight is None:
            raise ValueError(
                f"{opt('weight_kind', 'sampling')} needs the column of weights. Name it with {opt('weight')}"
            )
        for name in (
            self.reference.keys() - {*self.sensitive, *self.membership} if self.sensitive or self.membership else ()
        ):
            raise ValueError(f"{opt('reference')} names '{name}', which is not a sensitive column")
        for name in self.population.keys() - set(self.sensitive) if self.sensitive or self.membership else ():
            raise ValueError(f"{opt('population')} names '{name}', which is not a column given to {opt('sensitive')}")
        for name in set(self.given) & set(self.sensitive):
            raise ValueError(
                f"'{name}' is both sensitive and held fixed by {opt('given')}, which leaves nothing to compare"
            )
        for name in set(self.by) & {*self.sensitive, *self.given}:
            other = opt("given" if name in self.given else "sensitive")
            raise ValueError(f"'{name}' is named by both {opt('by')} and {other}. Choose one role for it")
        for name in set(self.adjust) & set(self.sensitive):
            raise ValueError(
                f"'{name}' is named by both {opt('adjust')} and {opt('sensitive')}. Leave it out of {opt('adjust')}: "
                "every sensitive column is in the regression already"
            )
        return self

    @model_validator(mode="after")
    def _allow_estimates(self) -> "ParityOptions":
        among_some = "probabilities that hold for everyone need not hold among some of them"
        reasons = dict.fromkeys(["given", "adjust", "stage", "by"], among_some)
        reasons |= dict.fromkeys(["ll144", "ll144_exclude_small"], "its tables count people of known categories")
        for name in (it for it in reasons if self.membership and getattr(self, it)):
            raise ValueError(f"{opt(name)} cannot be used with {opt('membership')}, since {reasons[name]}")
        return self

    @property
    def sampled(self) -> bool:
        return self.weight_kind == "sampling"


class ParityRunOptions(ParityOptions, ReportOptions):
    out: Path | None = option(
        None, "Write the report to this file, or with ll144 the summary to publish.", "FILE.html", "output"
    )
    rows: bool = option(False, "In the report, also show the figures of fewer than 5 people.")
