"""Numbering candidates by their hashes, a batch at a time, so that none is scored twice."""

import numpy as np

_SLOTS_A_KEY = 4
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


def weights(count: int) -> np.ndarray:
    """Random multipliers. The sum of codes times these is a row's hash."""
    return np.random.default_rng(0).integers(1 << 64, size=count, dtype=np.uint64)


class Seen:
    """A hash table with open addressing, which gives keys the numbers from 0 in the order of their first coming."""

    def __init__(self, expected: int) -> None:
        self.count = 0
        self._allot(expected)

    def _allot(self, expected: int) -> None:
        bits = (_SLOTS_A_KEY * expected + 1).bit_length()
        self._table, self._shift = np.full(1 << bits, -1, dtype=np.int32), np.uint64(64 - bits)
        self._keys = np.empty(len(self._table) // 2, dtype=np.uint64)

    def admit(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each key's number, and the positions of those that are new, each once."""
        if self.count + len(keys) > len(self._keys):
            old, self.count = self._keys[: self.count], 0
            self._allot(len(old) + len(keys))
            self.admit(old)
        table, known = self._table, self.count
        marks = np.arange(known, known + len(keys), dtype=np.int32)
        self._keys[known : known + len(keys)] = keys
        slots, waiting = ((keys * _SPREAD) >> self._shift).view(np.int64), np.arange(len(keys))
        while len(waiting):
            # Of the keys that want one empty slot, the last to write there takes it.
            wanted = slots.take(waiting)
            free = np.flatnonzero(table.take(wanted) < 0)[::-1]
            table[wanted.take(free)] = marks.take(waiting.take(free))
            waiting = waiting[self._keys.take(table.take(wanted)) != keys.take(waiting)]
            slots[waiting] = (slots[waiting] + 1) % len(table)
        new = np.flatnonzero(table.take(slots) == marks)
        self.count += len(new)
        table[slots.take(new)], self._keys[known : self.count] = marks[: len(new)], keys.take(new)
        return table.take(slots), new
