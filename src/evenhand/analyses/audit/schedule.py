"""How an audit's time limit is shared among its analyses."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from evenhand.core.stopping import Clock
from evenhand.deadline import giving_up_at

OUT_OF_TIME = "The time limit came before it could finish."

# The most that one analysis may take of the time left.
_SHARE = 2 / 3
_WRITING_SECONDS = 3
_VERDICT = ("parity", "monitor")
# These keep what they have when told to stop, so they take what time the others leave. Page one needs repair most.
_STOPPABLE = ("repair", "search", "debug")


def analyses_share(clock: Clock) -> float:
    """The rest is for the conclusion and the files: a tenth, or a few seconds if the limit can spare them."""
    return 1 - min(max(0.1, _WRITING_SECONDS / (clock.time_limit or math.inf)), 1 / 3)


def turn(name: str) -> int:
    """A key to sort by, under a time limit. The others keep their order, with explain, the slowest, after them."""
    later = ("explain", *_STOPPABLE)
    return later.index(name) if name in later else -1


@contextmanager
def time_for(name: str, clock: Clock, last: bool) -> Iterator[None]:
    """Raises OutOfTime in an analysis that overruns. The verdict needs every row, so those that give it never do."""
    if name in _VERDICT:
        yield
        return
    whole = clock.end
    stoppable = name in _STOPPABLE
    with clock.share(1 if last and not stoppable else _SHARE), giving_up_at(whole if stoppable else clock.end):
        yield
