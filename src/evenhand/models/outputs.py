"""A model's raw output as one checked matrix, and its failures as one message."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.deadline import check_time
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.wording import listed


class ModelFailure(InputError):
    """The model raised, or gave no number, for some of the rows that it was given."""


class SeveralOutputs(InputError):
    """`widths` has the number of values a row in each output, by its name or position."""

    def __init__(self, widths: Mapping[str, int]) -> None:
        super().__init__(widths)
        self.widths = dict(widths)

    def __str__(self) -> str:
        sizes = listed(f"{name} ({width} a row)" for name, width in self.widths.items())
        return f"The model has several outputs: {sizes}. Name the one to audit with {opt('model_output')}."


def one_output(output: Any, choice: Sequence[str]) -> Any:
    """The array that `choice` leads to. Each step names one of several arrays, or a column, by name or position."""
    steps = list(choice)
    while (arrays := _named_arrays(output)) is not None:
        if steps and (len(arrays) > 1 or steps[0] in arrays) and (steps[0] in arrays or "logits" not in arrays):
            output = list(arrays.values())[position_of(steps.pop(0), list(arrays))]
        elif len(arrays) == 1 or "logits" in arrays:
            output = arrays.get("logits", next(iter(arrays.values())))
        else:
            raise SeveralOutputs({name: int(np.prod(it.shape[1:])) for name, it in arrays.items()})
    if not steps:
        return output
    if isinstance(output, pd.DataFrame):
        return output.iloc[:, position_of(steps[0], [str(name) for name in output.columns])]
    matrix = output if hasattr(output, "detach") else np.asarray(output)
    matrix = matrix.reshape(len(matrix), -1)
    place = position_of(steps[0], [str(place) for place in range(matrix.shape[1])])
    return matrix[:, place : place + 1]


def position_of(step: str, names: list[str]) -> int:
    if step in names or (step.isdecimal() and int(step) < len(names)):
        return names.index(step) if step in names else int(step)
    raise InputError(f"The model has no output '{step}' ({opt('model_output')}). It has {listed(names)}.")


def _named_arrays(output: Any) -> dict[str, Any] | None:
    """None unless the output is a dictionary or a tuple of arrays."""
    output = output._asdict() if hasattr(output, "_asdict") else output
    items = output.items() if isinstance(output, Mapping) else enumerate(output) if isinstance(output, tuple) else ()
    return {str(name): item for name, item in items if getattr(item, "ndim", 0)} or None


def asking(ask: Callable[[Any], Any], rows: Any) -> Any:
    """Call the user's model, and turn its failure into one message."""
    check_time()
    try:
        return ask(rows)
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:300]
        raise ModelFailure(
            f"The model failed on the data ({type(error).__name__}: {reason}). Check that it gets the inputs that it "
            f"was trained on; {opt('feature')} lists them and {opt('exclude')} leaves one out."
        ) from error


def as_columns(output: Any, count: int) -> np.ndarray:
    """A model's output as a matrix with one row for each input row."""
    values = asking(np.asarray, output.detach().cpu() if hasattr(output, "detach") else output)
    if values.ndim == 0 and count == 1 and output is not None:
        values = values.reshape(1)
    if values.ndim == 1 and count == 1:  # a model that squeezes its output
        values = values.reshape(1, -1)
    if values.ndim == 0 or len(values) != count or sum(size != 1 for size in values.shape[1:]) > 1 or not values.size:
        raise InputError(
            f"The model returned the wrong shape, {values.shape}, for {count:,} rows. "
            "It must return one value, or one value per class, for each row."
        )
    return values.reshape(count, -1)


def as_floats(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        try:
            values = np.where(pd.isna(values), np.nan, values).astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The model returned text where scores were expected. Leave out {opt('output_type')}."
            ) from error
    if not np.isfinite(values).all():
        raise no_answer()
    return values.astype(np.float32) if values.dtype == np.float16 else values


def no_answer() -> ModelFailure:
    return ModelFailure(
        "The model returned NaN or infinity. Blank inputs are the usual cause: fill them in, or give it an imputer."
    )
