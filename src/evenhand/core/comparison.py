"""The one comparison that an audit follows."""

from typing import Any

from pydantic import Field

from evenhand.core.result import Record
from evenhand.data.values import Value, describe_group


class Comparison(Record):
    """Two groups, each with a value for every one of `attributes`, and what is compared between them."""

    attributes: list[str]
    group: list[Value] = Field(description="The worse off, where the outcome has a good side.")
    reference: list[Value]
    metric: str
    measure: str = Field(description="The rate or mean compared, such as selection_rate, tpr or mean_prediction.")
    by: list[str] = Field(default=[], description="The columns whose values `segment` holds.")
    segment: list[Value | None] | None = Field(default=None, description="Set if it is about one segment or stratum.")
    stage: str | None = Field(default=None, description="Set if it is about one stage, among those who reached it.")


def place_name(about: Any) -> str:
    """The segment and stage of a finding or a comparison, as a phrase. Empty if it is about the whole table."""
    segment = [] if about.segment is None else [f"within {describe_group(about.by, about.segment)}"]
    return ", ".join([*segment, *[f"at the {about.stage} stage"] * (about.stage is not None)])


def placed(about: Any, sentence: str) -> str:
    """One of our sentences, opened with that phrase."""
    return opened_with(place_name(about), sentence)


def opened_with(place: str, sentence: str) -> str:
    return f"{place[0].upper()}{place[1:]}, {sentence[0].lower()}{sentence[1:]}" if place and sentence else sentence
