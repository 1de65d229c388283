"""Giving up work that cannot keep a partial result, once its time is over."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_END: ContextVar[float] = ContextVar("end", default=math.inf)


class OutOfTime(BaseException):
    """Like Ctrl-C, it passes the handlers that stand around a user's model."""


@contextmanager
def giving_up_at(end: float) -> Iterator[None]:
    """`end` is a reading of `time.monotonic`."""
    token = _END.set(end)
    try:
        yield
    finally:
        _END.reset(token)


def check_time() -> None:
    """Called at each call of a model, each report of progress, and each column of a long loop."""
    if time.monotonic() > _END.get():
        raise OutOfTime
