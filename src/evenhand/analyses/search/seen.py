"""Remembering which candidates have been scored, a batch at a time."""

import numpy as np

_MOST_BITS = 25
_SLOTS_A_CANDIDATE = 4


class Seen:
    """A set of hashes. A collision could skip a new candidate, but never count one twice.

    The top of a hash names its one slot in a table, which holds 32 more of its bits. The few that find their slot
    taken by another go into a Python set.
    """

    def __init__(self, width: int, expected: int) -> None:
        self._weights = np.random.default_rng(0).integers(1 << 64, size=width + 1, dtype=np.uint64)
        bits = min((_SLOTS_A_CANDIDATE * expected + 1).bit_length(), _MOST_BITS)
        self._table, self._shift = np.zeros(1 << bits, dtype=np.uint32), np.uint64(64 - bits)
        self._filled = 0
        self._displaced: set[int] = set()

    def admit(self, codes: np.ndarray, thorough: bool = True) -> np.ndarray:
        """The positions of the candidates that are new, each once. They are seen from now on.

        Unless `thorough`, new ones whose slot is taken are passed over while they are few, and stay unseen.
        """
        keys = codes.astype(np.uint64) @ self._weights[1:] + self._weights[0]
        table, slots = self._table, (keys >> self._shift).view(np.int64)
        prints = np.maximum((keys >> np.uint64(32 - _MOST_BITS)).astype(np.uint32), 1)
        # Of the candidates that want one empty slot, the last to write there takes it.
        free = np.flatnonzero(table.take(slots) == 0)
        wanted, marks = slots.take(free), free.astype(np.uint32)
        table[wanted] = marks
        won = free[table.take(wanted) == marks]
        table[slots.take(won)] = prints.take(won)
        self._filled += len(won)
        if not thorough and _SLOTS_A_CANDIDATE * self._filled <= len(table):
            return won
        displaced = np.flatnonzero(table.take(slots) != prints)
        positions = dict(zip(keys.take(displaced).tolist(), displaced.tolist(), strict=True))
        others = [position for key, position in positions.items() if key not in self._displaced]
        self._displaced.update(positions)
        return np.sort(np.concatenate([won, np.array(others, dtype=np.intp)]))
