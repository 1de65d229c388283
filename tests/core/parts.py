import operator
from functools import reduce

from evenhand.data.source import FrameSource


class InParts(FrameSource):
    """A table that is summarised a few rows at a time, as a file or a cluster would give it."""

    def __init__(self, frame, rows):
        super().__init__(frame)
        self.rows = rows

    def reduce(self, summarise, columns, compact=False):
        wanted = self.frame[list(dict.fromkeys(columns))]
        parts = (wanted.iloc[start : start + self.rows] for start in range(0, len(wanted), self.rows))
        return reduce(operator.add, map(summarise, parts))
