"""Remembering which candidates have been scored, a batch at a time."""

import numpy as np

_EMPTY = np.uint64(0)


class Seen:
    """An open-addressed set of 64-bit hashes. A collision could skip a new candidate, but never count one twice."""

    def __init__(self, width: int, expected: int) -> None:
        self._weights = np.random.default_rng(0).integers(1 << 64, size=width + 1, dtype=np.uint64)
        self._count = 0
        self._reserve(min(expected, 1 << 20))

    def admit(self, codes: np.ndarray) -> np.ndarray:
        """The positions of the candidates that are new, each once. They are seen from now on."""
        if 2 * (self._count + len(codes)) > len(self._keys):
            held = self._keys[self._keys != _EMPTY]
            self._reserve(2 * (self._count + len(codes)))
            self._insert(held)
        keys = np.einsum("nw,w->n", codes.astype(np.uint64), self._weights[1:]) + self._weights[0]
        new = np.flatnonzero(self._insert(np.maximum(keys, np.uint64(1))))
        self._count += len(new)
        return new

    def _reserve(self, count: int) -> None:
        bits = (2 * count).bit_length()
        self._keys = np.zeros(1 << bits, dtype=np.uint64)
        self._shift = np.uint64(64 - bits)

    def _insert(self, keys: np.ndarray) -> np.ndarray:
        table, new = self._keys, np.zeros(len(keys), dtype=bool)
        waiting, slots = np.arange(len(keys)), (keys >> self._shift).view(np.int64)
        while len(waiting):
            # Of the candidates that want one empty slot, the last to write there takes it.
            free = np.flatnonzero(table.take(slots) == _EMPTY)
            wanted, marks = slots.take(free), free.view(np.uint64)
            table[wanted] = marks
            won = free[table.take(wanted) == marks]
            table[slots.take(won)] = keys.take(won)
            new[waiting.take(won)] = True
            left = np.flatnonzero(table.take(slots) != keys)
            waiting, keys, slots = waiting.take(left), keys.take(left), (slots.take(left) + 1) & (len(table) - 1)
        return new
