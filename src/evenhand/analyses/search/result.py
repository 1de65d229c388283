"""What a search reports."""

from typing import Literal

from pydantic import Field

from evenhand.analyses.result import Definition, Record, Result, SurrogateQuality
from evenhand.analyses.steadiness import Chance
from evenhand.analyses.stopping import STOPPED_FIELD, Stopped
from evenhand.data.values import Value

Reason = Literal["widest_gap", "most_clusters", "fewest_changes"]


class Yield(Record):
    tried: int = Field(description="Distinct candidates scored. Those that differ only in sensitive values are one.")
    found: int = Field(description="Those with two variants that get different decisions.")
    share: float | None = Field(description="Found over tried.")

    @classmethod
    def of(cls, tried: int, found: int) -> "Yield":
        return cls(tried=tried, found=found, share=found / tried if tried else None)


class Variant(Record):
    group: list[Value | None] = Field(description="Its group in each sensitive attribute.")
    inputs: dict[str, Value | None] = Field(description="Its values in the model inputs that carry the attributes.")
    score: float
    prediction: Value


class Change(Record):
    feature: str
    before: Value | None = Field(alias="from")
    after: Value | None = Field(alias="to")


class Pairing(Record):
    """Two values of a case that the data never, or almost never, shows together."""

    features: list[str]
    values: list[Value | None]
    rows: int = Field(description="Real rows that hold both.")
    expected: float = Field(description="How many would, if the two were unrelated.")


class Case(Record):
    case: int = Field(description="Its number in the case file.")
    reason: Reason = Field(description="Why it is shown.")
    origin: int = Field(description="The real row that it descends from, counted from 0.")
    changes: list[Change] = Field(description="How it differs from that row, sensitive values aside.")
    inputs: dict[str, Value | None] = Field(description="The model inputs that its variants share.")
    variants: list[Variant] = Field(description="Two variants that are decided differently, the higher score first.")
    gap: float = Field(description="The range of its variants' scores.")
    clusters: int
    unseen_pairings: list[Pairing]


class Bin(Record):
    low: float
    high: float
    count: int


class FeatureShare(Record):
    feature: str
    share: float


class SearchResult(Result):
    analysis = "search"

    attributes: list[str]
    combinations: int = Field(description="Variants of each candidate.")
    criterion: Literal["decision", "gap"] = Field(
        description="What makes a case. A regression with no threshold has no decisions, so a gap over epsilon does."
    )
    method: Literal["gradient", "gradient_free"]
    budget: int
    tried: int = Field(description="Distinct candidates scored, in every phase.")
    found: int = Field(
        description="Those with two variants that get different decisions. Not a rate in the population."
    )
    share: float | None = Field(description="Found over tried.")
    origins: int = Field(description="Real rows that the cases descend from.")
    max_clusters: int | None = Field(description="The most clusters seen among one candidate's variants.")
    largest_gap: float | None = Field(description="The widest range of scores seen among one candidate's variants.")
    cases: list[Case] = Field(description="The most telling few.")
    baseline: Yield = Field(description="Uniform random rows from the same domain.")
    phases: dict[str, Yield] = Field(description="The global and the local phase.")
    history: list[Yield] = Field(description="The counts as the search went on.")
    gaps: list[Bin] = Field(description="A histogram of the score gap between each case's two variants.")
    changed: list[FeatureShare] = Field(description="How often each feature differs from the real row, over the cases.")
    rechecked: int = Field(description="Cases that were rebuilt as table rows and scored a second time.")
    stopped: Stopped = Field(default=None, description=STOPPED_FIELD)
    chance: Chance | None = Field(default=None, description="Set if the model answers at random; nothing is searched.")
    surrogate: SurrogateQuality | None = None

    def without_rows(self) -> "SearchResult":
        return self.model_copy(update={"cases": []})


DEFINITIONS = [
    Definition(
        "found",
        "Cases found",
        "Valid rows whose decision changes when only their sensitive values do.",
        "A count of cases is not a rate in the population: the search looks for them, and a larger budget finds more. "
        "Finding none does not prove that there are none.",
    ),
    Definition(
        "tried",
        "Candidates tried",
        "Distinct rows that the search scored. Rows that differ only in sensitive values count as one.",
    ),
    Definition(
        "origins",
        "Real rows behind them",
        "How many of the data's rows the cases descend from.",
        "Cases from one row are close relatives. Few origins mean that the count covers a small region.",
    ),
    Definition(
        "baseline",
        "Random rows",
        "Rows drawn uniformly from the same valid values, and the share of them that are cases.",
        "Most random rows are unlike any real person, so this is no population rate either.",
    ),
    Definition(
        "max_clusters",
        "Most clusters",
        "The most distinct levels of score that one candidate's variants get. One means that they score alike.",
        "It cannot exceed the number of variants, and it depends on epsilon. A longer search may reach more.",
    ),
    Definition(
        "gap",
        "Score gap",
        "The highest score among a case's variants minus the lowest.",
        "A small gap can flip a decision that was already close.",
    ),
    Definition(
        "unseen_pairings",
        "Unseen pairing",
        "Two values of a case that the data never or almost never shows together, such as a male wife.",
        "The row is valid column by column, but it may describe nobody.",
    ),
]
