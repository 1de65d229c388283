"""The options that analyses share."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from evenhand.analyses.option_types import (
    Cell,
    CommaList,
    Many,
    Names,
    PerColumn,
    as_list,
    comma_list,
    flag,
    option,
    pairs,
)
from evenhand.errors import InputError
from evenhand.models.base import OutputType

Chosen = TypeVar("Chosen", bound="Options")

_COLUMN_ROLES = ("sensitive", "label", "prediction", "weight", "given")
_MOST_NAMES = 20


def _edges(edges: list[float]) -> list[float]:
    if not edges or edges != sorted(set(edges)):
        raise ValueError("give edges in increasing order, as in age=25,45,65")
    return edges


def _pools(value: Any) -> dict[str, list[list[Any]]]:
    found: dict[str, list[list[Any]]] = {}
    for name, members in pairs(value):
        nested = all(isinstance(member, list | tuple) for member in as_list(members))
        found.setdefault(name, []).extend(map(comma_list, as_list(members) if nested else [members]))
    if any(len(pool) < 2 for pools in found.values() for pool in pools):
        raise ValueError("name at least two groups, as in race=Asian,Other")
    return found


class Options(BaseModel):
    """What every analysis takes."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    sensitive: Names = option([], "A column that holds a sensitive attribute, such as sex.", "COL", "column")
    label: str | None = option(None, "The column that holds the true outcome.", "COL", "local")
    model: Any = option(None, "The model: a file, or module:function.", "FILE", "local")
    prediction: str | None = option(None, "A column of decisions or scores already made.", "COL", "column")
    threshold: float | None = option(None, "A score at or above this is a positive decision.", "T")
    positive: Cell | None = option(
        None, "The class that TPR, FPR and scores refer to; 1, true or yes if unset.", "VALUE"
    )
    favourable: Many[Cell] = option([], "An outcome that helps a person; the positive class if unset.", "VALUE")
    feature: Names = option([], "An input of the model, in order; those that it records if unset.", "COL", "column")
    exclude: Names = option([], "A column that is no input of the model.", "COL", "column")
    output_type: OutputType | None = option(None, "What the model's output is; inferred where unambiguous.")
    classes: CommaList[Cell] = option([], "The classes in the order of the model's outputs.", "A,B")
    bins: PerColumn[Annotated[CommaList[float], AfterValidator(_edges)]] = option(
        {}, "Edges for a numeric sensitive column, as age=25,45,65. A bin holds its lower edge.", "COL=EDGES"
    )
    merge: Annotated[dict[str, list[list[Cell]]], BeforeValidator(_pools)] = option(
        {}, "Pool groups of a sensitive column, as race=Asian,Other.", "COL=A,B"
    )
    encoded: PerColumn[CommaList[str]] = option(
        {}, "The columns that encode a sensitive attribute, where their names do not show it.", "COL=A,B"
    )
    seed: int = option(0, "The seed of every random choice.", "N", ge=0, lt=2**32)
    missing: Many[str] = option([], "Text that marks a blank cell, such as ?.", "TEXT")
    columns: CommaList[str] = option([], "The column names of a file that has no header.", "A,B", "local")
    encoding: str = option("utf-8-sig", "The encoding of a text file.", "NAME", "local")
    delimiter: str | None = option(None, "The character between cells, where it is ambiguous.", "CHAR", "local")
    decimal: str | None = option(None, "The decimal mark, where it is ambiguous.", "CHAR", "local")
    sheet: str | None = option(None, "The sheet of a workbook.", "NAME", "local")
    device: str | None = option(None, "Where a network runs: cpu, cuda, or auto for a GPU if any.", "NAME", "local")
    scheduler: str | None = option(None, "The address of a Dask scheduler that shares the work.", "ADDRESS", "local")

    @classmethod
    def parse(cls: type[Chosen], given: Mapping[str, Any]) -> Chosen:
        """Check the user's options. None means unset."""
        for name in given.keys() - cls.model_fields.keys():
            nearest = difflib.get_close_matches(name, cls.model_fields, n=1)
            raise InputError(f"There is no option '{name}'." + (f" Did you mean '{nearest[0]}'?" if nearest else ""))
        for name in _COLUMN_ROLES:
            most = _MOST_NAMES if getattr(given.get(name), "name", None) is None else 0
            if isinstance(value := given.get(name), pd.Series | pd.DataFrame | np.ndarray) and len(value) > most:
                raise InputError(f"{name} takes a column's name, not its values. Put them in the data, and name that.")
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
            where = f"{flag(str(problem['loc'][0]))} is not valid: " if problem["loc"] else ""
            raise InputError(f"{where}{reason[0].lower() + reason[1:] if where else reason}.") from error

    def narrowed(self, kind: type[Chosen], **changes: Any) -> Chosen:
        """These options as another class takes them, with its own defaults for whatever was not set."""
        same: Any = self
        if isinstance(same, kind) and not changes:
            return same
        shared = {name: getattr(self, name) for name in self.model_fields_set if name in kind.model_fields}
        construct: Any = kind.model_construct
        return construct(**(shared | changes))


class WeightOptions(Options):
    weight: str | None = option(None, "A column that says how many people each row stands for.", "COL", "column")


class ImageOptions(Options):
    annotations: Any = option(None, "For a folder of images, the table that describes them.", "FILE", "local")
    file_column: str | None = option(None, "The annotations' column of file names.", "COL", "local")
    image_size: str | None = option(None, "Resize images for a torch module, as 224 or 320x240.", "PIXELS")


class SurrogateOptions(Options):
    """For analyses that need a model, and train one where there is none."""

    max_rows: int = option(100_000, "The most rows to hold in memory; a larger table is sampled.", "N", ge=10)
    architecture: CommaList[str] = option(
        ["default"], "The surrogate: default, wide, deep, or sizes as 128,64.", "NAME"
    )
    epochs: int = option(50, "The most passes that the surrogate's training makes.", "N", ge=1)
    batch_size: int | None = option(None, "Rows in each of the surrogate's training steps.", "N", ge=2)
    cache_dir: Path | None = option(None, "Where trained surrogates are kept.", "DIR", "local")
    force_retrain: bool = option(False, "Train the surrogate even if it is cached.", role="local")


class TimeOptions(Options):
    time_limit: float | None = option(
        None,
        "Stop after this many seconds, not counting a surrogate's training, and keep what was found.",
        "SECONDS",
        gt=0,
    )
