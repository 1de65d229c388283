"""Ending a long run early, at its time limit or on Ctrl-C, with what it has found so far."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

Stopped = Literal["time_limit", "interrupted"] | None

STOPPED_FIELD = "Why the run ended early, if it did. Its figures then cover only the work done."


class Clock:
    """A whole run's time limit, from the moment that its data is opened. `end` is when the work in hand must stop."""

    def __init__(self, time_limit: float | None) -> None:
        self.time_limit = time_limit
        self.end = time.monotonic() + (time_limit or math.inf)
        self.cut_training = False

    @contextmanager
    def share(self, share: float) -> Iterator[None]:
        """Inside the block, the end comes after this share of the time that is left."""
        end, now = self.end, time.monotonic()
        self.end = min(end, now + share * (end - now))
        try:
            yield
        finally:
            self.end = end

    def stopper(self) -> "Stopper":
        return Stopper(self.time_limit, self.end)


class Stopper:
    """Wraps a run that asks `due()` between its steps, and has from now until `end`.

    Inside the block, the first Ctrl-C only makes `due()` true, so that the step in hand finishes. A second one
    raises KeyboardInterrupt as usual. One that code in the block raises by itself ends the block quietly. The block
    may be entered again.
    """

    def __init__(self, time_limit: float | None, end: float) -> None:
        self.time_limit = time_limit
        self.stopped: Stopped = None
        self._start = time.monotonic()
        self._allowed = end - self._start
        self._replaced: list[Any] = []
        self._signals = 0

    def __enter__(self) -> "Stopper":
        # Only the main thread gets signals. A program that handles Ctrl-C itself keeps its handler.
        handler = signal.getsignal(signal.SIGINT)
        ours = handler is signal.default_int_handler or isinstance(getattr(handler, "__self__", None), Stopper)
        listens = ours and threading.current_thread() is threading.main_thread()
        self._replaced.append(signal.signal(signal.SIGINT, self._on_signal) if listens else None)
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: Any) -> bool:
        if (handler := self._replaced.pop()) is not None:
            signal.signal(signal.SIGINT, handler)
        if kind is not KeyboardInterrupt or self._signals > 1:
            return False
        self.stopped = "interrupted"
        return True

    def _on_signal(self, *details: Any) -> None:
        self._signals += 1
        self.stopped = "interrupted"
        if self._signals > 1:
            raise KeyboardInterrupt

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    @property
    def spent(self) -> float:
        """The share of its time that has gone, and 0 if there is no limit."""
        return self.seconds / self._allowed if self._allowed > 0 else 1

    def due(self, share: float = 1) -> bool:
        """Whether to stop now. Ask only when work remains: a true answer marks the run as cut short.

        A `share` below 1 ends a stage early, to leave time for the stages after it.
        """
        if self.stopped == "interrupted":
            return True
        if self.spent < share:
            return False
        self.stopped = "time_limit"
        return True

    @property
    def notes(self) -> list[str]:
        if self.stopped is None:
            return []
        cause = "was interrupted" if self.stopped == "interrupted" else f"had a time limit of {self.time_limit:g} s"
        return [f"The run {cause} and ended early, so its figures cover only the work done, and a rerun may differ."]
