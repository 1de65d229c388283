"""What a search reports."""

from typing import Literal

from pydantic import Field

from evenhand.core.chance import Chance
from evenhand.core.result import Record, Result, SurrogateQuality
from evenhand.core.stopping import STOPPED_FIELD, Stopped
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
    group: list[Value | None] = Field(
        description="The group that it is given in each attribute; for one that is no input, the real row's."
    )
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
    origin_inputs: dict[str, Value | None] = Field(
        default={}, description="That row's own values in the inputs that carry the attributes."
    )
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


class ColumnsChanged(Record):
    columns: int
    people: int


class FeatureChanged(Record):
    feature: str
    people: int


class People(Record):
    """Those from whose real row a case is no change, or a small one. With several rows, a person counts once."""

    tested: int = Field(description="People from whose rows the search started.")
    reached: int
    as_they_are: int = Field(description="Those with a real row that is itself a case.")
    after_a_change: int = Field(description="The others that were reached. A larger budget may reach more.")
    by_columns: list[ColumnsChanged] = Field(description="Those, by the columns that their smallest change alters.")
    by_feature: list[FeatureChanged] = Field(description="The features that the most of those changes alter.")
    rows_tested: int
    rows_reached: int
    rows_as_they_are: int


class SearchResult(Result):
    analysis = "search"
    row_fields = ("cases",)

    attributes: list[str]
    taken: list[str] | None = Field(default=None, description="Those that are inputs of the model.")
    people: People | None = Field(default=None, description="Who is reached. Null if nothing was searched.")
    combinations: int = Field(description="The most variants that a candidate has.")
    criterion: Literal["decision", "gap"] = Field(
        description="What makes a case. A regression with no threshold has no decisions, so a gap over epsilon does."
    )
    method: Literal["gradient", "gradient_free"]
    budget: int
    tried: int = Field(description="Distinct candidates scored, real rows included. The baseline's are apart.")
    found: int = Field(
        description="Those kept as cases: two of their variants get different decisions. Not a rate in the population."
    )
    share: float | None = Field(description="Found over tried.")
    passes: int | None = Field(default=None, description="Variants of them that the model scored, the re-check aside.")
    origins: int = Field(description="Real rows that the cases descend from, however far. See `people` for the near.")
    max_clusters: int | None = Field(description="The most clusters seen among one candidate's variants.")
    largest_gap: float | None = Field(description="The widest range of scores seen among one candidate's variants.")
    cases: list[Case] = Field(description="The most telling few.")
    baseline: Yield = Field(description="Uniform random rows from the same domain.")
    phases: dict[str, Yield] = Field(description="The global phase reaches people, and the local finds more cases.")
    history: list[Yield] = Field(description="The counts as the search went on.")
    gaps: list[Bin] = Field(description="A histogram of the score gap between each case's two variants.")
    changed: list[FeatureShare] = Field(description="How often each feature differs from the real row, over the cases.")
    rechecked: int = Field(description="Cases that were rebuilt as table rows and scored a second time.")
    stopped: Stopped = Field(default=None, description=STOPPED_FIELD)
    chance: Chance | None = Field(default=None, description="Set if the model answers at random; nothing is searched.")
    surrogate: SurrogateQuality | None = None
