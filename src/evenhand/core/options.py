"""The options that analyses share."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from evenhand.core.option_types import (
    Cell,
    CommaList,
    Many,
    Names,
    PerColumn,
    as_list,
    comma_list,
    describe_options,
    option,
    pairs,
    split_pair,
)
from evenhand.data.binning import EACH, QUARTILES
from evenhand.data.names import match_name
from evenhand.errors import InputError
from evenhand.models.base import OutputType
from evenhand.spelling import opt

Chosen = TypeVar("Chosen", bound="Options")

_COLUMN_ROLES = (
    "sensitive",
    "text",
    "label",
    "prediction",
    "weight",
    "person",
    "given",
    "by",
    "stage",
    "time",
    "adjust",
)
_MOST_NAMES = 20


def _edge(edge: Any) -> float | str:
    text = str(edge).strip().removesuffix(" 00:00:00")
    if text in (QUARTILES, EACH):
        return text
    with suppress(ValueError):
        return date.fromisoformat(text).isoformat() if text.count("-") == 2 else float(text)
    raise ValueError(f"'{text}' is no number, no date such as 1970-01-31, and not {QUARTILES} or {EACH}")


def _edges(edges: list[float | str]) -> list[float | str]:
    dated = any(isinstance(edge, str) for edge in edges)
    keys: list[Any] = [f"{edge:.0f}-01-01" if dated and not isinstance(edge, str) else edge for edge in edges]
    if not edges or keys != sorted(set(keys)) or (len(edges) > 1 and {QUARTILES, EACH} & set(edges)):
        raise ValueError("give edges in increasing order, as in age=25,45,65")
    return edges


Edge = Annotated[float | str, BeforeValidator(_edge)]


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
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
        protected_namespaces=(),
    )

    sensitive: Names = option([], "A column that holds a sensitive attribute, such as sex.", "COL", "column")
    label: str | None = option(None, "The column that holds the true outcome.", "COL", "local")
    model: Any = option(None, "The model: a file, module:function, or hf:NAME from Hugging Face.", "FILE", "local")
    prediction: str | None = option(None, "A column of decisions or scores already made.", "COL", "column")
    person: str | None = option(
        None, "A column that tells whose row it is, where people repeat; noticed if unset, or none.", "COL", "column"
    )
    text: str | None = option(None, "A column of prose, which the model reads.", "COL", "column")
    terms: Any = option(
        None, "For text, a table of terms to swap: a column for each group, and counterparts in a row.", "FILE", "input"
    )
    threshold: float | None = option(None, "A score at or above this is a positive decision.", "T")
    positive: Cell | None = option(
        None, "The class that TPR, FPR and scores refer to; 1, true or yes if unset.", "VALUE"
    )
    favourable: Many[Cell] = option([], "An outcome that helps a person; the positive class if unset.", "VALUE")
    feature: Names = option([], "An input of the model, in order; those that it records if unset.", "COL", "column")
    exclude: Names = option([], "A column that is no input of the model.", "COL", "column")
    output_type: OutputType | None = option(None, "What the model's output is; inferred where unambiguous.")
    classes: CommaList[Cell] = option([], "The classes in the order of the model's outputs.", "A,B")
    model_output: CommaList[str] = option([], "Which of a model's outputs to audit, by name or from 0.", "NAME|N")
    max_unseen: float = option(
        0.3, "The largest share of an input that may be categories which the model never saw.", "SHARE", ge=0, le=1
    )
    bins: PerColumn[Annotated[CommaList[Edge], AfterValidator(_edges)]] = option(
        {},
        "Edges for a sensitive column of numbers or dates, as age=25,45,65 or born=1970-01-01; or quartiles; or each, "
        "for a group for each value. A bin holds its lower edge.",
        "COL=EDGES",
    )
    where: Many[str] = option(
        [], "Keep only the rows that meet this, as age>=25 or job=Sales; also !=, <, <= and >.", "CONDITION"
    )
    known: Many[str] = option([], "A value such as Unknown or Total that is a real group or outcome.", "VALUE")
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
    date_order: Literal["dmy", "mdy"] | None = option(None, "Whether dates have the day or the month first.")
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
        given = {name: value for name, value in given.items() if value is not None}
        named = [str(name) for role in ("sensitive", "given", "by", "adjust") for name in as_list(given.get(role))]
        for spec in describe_options(cls):
            if spec.metavar.startswith("COL=") and isinstance(value := given.get(spec.name), Mapping):
                given[spec.name] = {match_name(str(name), named): item for name, item in value.items()}
            elif spec.metavar.startswith("COL=") and value is not None:
                given[spec.name] = [split_pair(str(text), named) for text in as_list(value)]
            elif spec.metavar == "KEY=TEXT" and not isinstance(value := given.get(spec.name, {}), Mapping):
                given[spec.name] = [split_pair(it, [it.partition("=")[0]]) for it in map(str, as_list(value))]
        try:
            return cls(**given)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
            where = f"{opt(str(problem['loc'][0]))} is not valid: " if problem["loc"] else ""
            raise InputError(f"{where}{reason[0].lower() + reason[1:] if where else reason}.") from error

    def among(self: Chosen, columns: list[str]) -> Chosen:
        """These options with each column under the table's own name for it, which may be in another case."""
        changes: dict[str, Any] = {}
        for spec in (it for it in describe_options(type(self)) if it.name in self.model_fields_set):
            value = getattr(self, spec.name)
            if spec.metavar == "COL" and spec.name != "file_column" and value is not None:
                names = list(dict.fromkeys(match_name(name, columns) for name in as_list(value)))
                changes[spec.name] = names if spec.repeated else names[0]
            elif spec.metavar.startswith("COL="):
                changes[spec.name] = dict(_pair_among(name, item, columns) for name, item in value.items())
        for key in changes.keys() & {"encoded", "membership"}:
            changes[key] = {name: [match_name(it, columns) for it in members] for name, members in changes[key].items()}
        if estimated := changes.get("membership", {}).keys() - columns:  # A form makes users name it as sensitive, too.
            changes["sensitive"] = [it for it in changes.get("sensitive", []) if it not in estimated]
        if all(getattr(self, name) == value for name, value in changes.items()):
            return self
        return type(self).parse({name: getattr(self, name) for name in self.model_fields_set} | changes)

    def narrowed(self, kind: type[Chosen], **changes: Any) -> Chosen:
        """These options as another class takes them, with its own defaults for whatever was not set."""
        same: Any = self
        if isinstance(same, kind) and not changes:
            return same
        shared = {name: getattr(self, name) for name in self.model_fields_set if name in kind.model_fields}
        construct: Any = kind.model_construct
        return construct(**(shared | changes))


def _pair_among(name: str, item: Any, columns: list[str]) -> tuple[str, Any]:
    """`COL=VALUE` may have been cut at the wrong equals sign."""
    if match_name(name, columns) not in columns and not isinstance(item, list):
        pair = split_pair(f"{name}={item}", columns)
        name, item = pair if isinstance(pair, tuple) and pair[0] in columns else (name, item)
    return match_name(name, columns), item


class WeightOptions(Options):
    weight: str | None = option(None, "A column that says how many people each row stands for.", "COL", "column")


class ImageOptions(Options):
    annotations: Any = option(None, "For a folder of images, the table that describes them.", "FILE", "local")
    file_column: str | None = option(None, "The annotations' column of file names.", "COL", "local")
    image_size: str | None = option(None, "Resize images for a torch module, as 224 or 320x240.", "PIXELS")
    preprocess: Any = option(
        None,
        "How a network's images were prepared in training: unit (0 to 1), raw (0 to 255), imagenet, signed (-1 to 1), "
        "caffe, or module:function. If unset, the model's own way, or else the usual ones are tried.",
        "NAME",
        "local",
    )


class SampleOptions(Options):
    max_rows: int = option(
        100_000, "The most rows to hold in memory, or texts to audit; a larger table is sampled.", "N", ge=10
    )


class CaseOptions(Options):
    cases: Path | None = option(
        None, "Write every case found to this CSV or Parquet file.", "FILE", "output", "cases.csv"
    )


class SurrogateOptions(SampleOptions):
    """For analyses that need a model, and train one where there is none."""

    architecture: CommaList[str] = option(
        ["default"], "The surrogate: default, wide, deep, or sizes as 128,64.", "NAME"
    )
    epochs: int = option(50, "The most passes that the surrogate's training makes.", "N", ge=1)
    batch_size: int | None = option(None, "Rows in each of the surrogate's training steps.", "N", ge=2)
    cache_dir: Path | None = option(None, "Where trained surrogates are kept.", "DIR", "local")
    force_retrain: bool = option(False, "Train the surrogate even if it is cached.", role="local")


class ReportOptions(Options):
    """For analyses that reach a verdict and write a report."""

    about: PerColumn[str] = option(
        {},
        "A line for the report's cover, as auditor=NAME; also owner, purpose, period or any other.",
        "KEY=TEXT",
        "local",
    )
    fail_on: Literal["disparity", "inconclusive"] | None = option(
        None, "Exit with 1 if the verdict is this or worse.", role="local"
    )


class TimeOptions(Options):
    time_limit: float | None = option(
        None, "End the whole run, training included, after this many seconds, and keep what was found.", "SECONDS", gt=0
    )
