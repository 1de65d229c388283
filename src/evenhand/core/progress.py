"""Progress as a share from 0 to 1, which an audit divides among its analyses."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evenhand.deadline import check_time
from evenhand.wording import printable

Listener = Callable[[float, str], None]


def tell(message: str) -> None:
    """Say on standard error what must not go unnoticed, in place of any line of progress."""
    print("\r\x1b[K" * sys.stderr.isatty() + printable(message), file=sys.stderr, flush=True)


class Progress:
    def __init__(self, listener: Listener | None = None) -> None:
        self._listener = listener
        self._start, self._width, self._reached = 0.0, 1.0, 0.0

    def __call__(self, share: float, activity: str) -> None:
        """Report how far the current span has come. The overall figure never goes back."""
        check_time()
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
