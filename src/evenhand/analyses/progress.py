"""Progress as a share from 0 to 1, which an audit divides among its analyses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Listener = Callable[[float, str], None]


class Progress:
    def __init__(self, listener: Listener | None = None) -> None:
        self._listener = listener
        self._start, self._width, self._reached = 0.0, 1.0, 0.0

    def __call__(self, share: float, activity: str) -> None:
        """Report how far the current span has come. The overall figure never goes back."""
        self._reached = max(self._reached, self._start + self._width * min(share, 1))
        if self._listener is not None:
            self._listener(min(self._reached, 1), activity)

    @contextmanager
    def span(self, start: float, end: float) -> Iterator[None]:
        """Map the shares reported inside the block onto this part of the current span."""
        outer = self._start, self._width
        self._start, self._width = outer[0] + outer[1] * start, outer[1] * (end - start)
        try:
            yield
        finally:
            self._start, self._width = outer
