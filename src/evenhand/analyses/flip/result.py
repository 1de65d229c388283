"""The result of flip."""

from pydantic import Field

from evenhand.core.chance import Chance
from evenhand.core.result import Record, Result, SurrogateQuality
from evenhand.data.values import Value, show
from evenhand.stats.estimate import Estimate
from evenhand.variants.text import TextCounts


class FlipSide(Record):
    """The model's answers for a change's rows, before or after it."""

    mean_score: float | None = None
    min_score: float | None = None
    max_score: float | None = None
    decisions: list[int] = Field(default=[], description="The rows that get each of the result's classes.")


class FlipMove(Record):
    """One attribute goes from one value to another. A shift of age by 5 goes from `age` to `age + 5`."""

    attribute: str
    from_: Value = Field(alias="from")
    to: Value
    shift: float | None = None

    @property
    def title(self) -> str:
        return show(self.to) if self.shift is not None else f"{self.attribute}: {show(self.from_)} → {show(self.to)}"


class FlipChange(FlipMove):
    """What a move does to the rows whose real value is `from`."""

    rows: int
    people: int | None = Field(default=None, description="Where some repeat, the distinct people in those rows.")
    flipped: int | None = Field(description="Rows whose decision changes in any way.")
    gained: int | None = Field(description="Rows that get the favourable outcome only after the change.")
    lost: int | None = Field(description="Rows that get the favourable outcome only before the change.")
    flip_rate: Estimate
    mean_score_change: float | None
    mean_absolute_score_change: float | None
    before: FlipSide
    after: FlipSide


class FlipAttribute(Record):
    """The rows whose decision changes with at least one other value of the attribute."""

    attribute: str
    is_input: bool
    rows: int
    people: int | None = Field(default=None, description="Where some repeat, the distinct people in those rows.")
    flipped: int | None
    flip_rate: Estimate


class FlipRow(FlipMove):
    row: int = Field(description="Its number in the table, from 0.")
    score_before: float | None
    score_after: float | None
    decision_before: Value | None
    decision_after: Value | None
    values: dict[str, Value | None]
    text_after: str | None = Field(default=None, description="Its text with the terms swapped.")


class FlipResult(Result):
    analysis = "flip"

    rows: int = Field(description="The rows that the figures cover.")
    people: int | None = Field(default=None, description="Where some repeat, the distinct people in those rows.")
    classes: list[Value] = Field(description="The decisions that the model can make.")
    favourable: str | None = Field(default=None, description="The outcome that is gained or lost.")
    flipped: int | None = Field(default=None, description="Rows whose decision changes with at least one change.")
    flip_rate: Estimate = Estimate()
    by_attribute: list[FlipAttribute]
    changes: list[FlipChange]
    changes_tried: int | None = Field(default=None, description="Set where `changes` lists only the strongest.")
    strongest: list[int] = Field(default=[], description="Positions in changes, the largest sure effect first.")
    worst: list[FlipRow] = Field(default=[], description="The flips in which the score moves most, one for each row.")
    texts: list[TextCounts] = Field(default=[], description="For a model that reads prose, the texts that changed.")
    chance: Chance | None = Field(default=None, description="Set if the model answers at random.")
    surrogate: SurrogateQuality | None = None
