"""Any callable that takes a DataFrame."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from evenhand.models.base import Answer, Model


class FunctionModel(Model):
    def __init__(self, function: Callable[[pd.DataFrame], Any]) -> None:
        self.original = function

    def answer(self, rows: pd.DataFrame) -> Answer:
        # A copy, since user code may write to its argument.
        return Answer(self.original(rows.reset_index(drop=True)))
