"""From real rows to cases: reaching each by a small change, shrinking that change, and stepping on from it."""

from functools import cached_property

import numpy as np

from evenhand.analyses.search.ledger import Ledger, Phase
from evenhand.analyses.search.moves import Moves, Proposals, Steps, Urn
from evenhand.analyses.search.space import MOST_CHANGES

MOST_FURTHER_CASES = 50

# A call of the model costs much the same for one row as for hundreds, so little work is done in few rounds.
_REACHING_ROUNDS = 3, 10
_SMALLEST_REACHING_ROUND = 100
_SPREADING_ROUNDS = 10, 70
_SMALLEST_SPREADING_ROUND = 500
_GOING_ON = 0.75
_CONSIDERED = 2
_DRAWS = 4
_REACHING_GREED = 2
_HALVINGS = 5
_SPREADING_GREED = 16
_LIKELY = 0.55
_KEPT_DEPTH = 0.7


class Reacher:
    """Each array has a place for each real row, and holds candidates' numbers in the ledger, or -1.

    `base` is the row as it stands, `nearest` its closest miss, and `smallest` its case with the smallest change.
    """

    def __init__(self, ledger: Ledger, random: np.random.Generator) -> None:
        self._ledger, self._space, self._random = ledger, ledger.space, random
        self.base, self._nearest, self.smallest = np.full((3, len(self._space.rows)), -1, dtype=np.int32)
        self._sizes = np.full(len(self.base), np.inf)
        self._urns = {
            "global": Urn(self._space, _REACHING_GREED, random),
            "local": Urn(self._space, _SPREADING_GREED, random),
        }

    @cached_property
    def _moves(self) -> Moves:
        return Moves(self._space)

    def test(self, rows: np.ndarray) -> None:
        """Score every variant of real rows."""
        scored, numbers = self._ledger.attempt(self._space.starts(rows), rows, "global")
        self.base[rows[scored]] = self._nearest[rows[scored]] = numbers
        self.offer(rows[scored], numbers)

    def offer(self, rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Each candidate that flips becomes its row's smallest, if it is. Returns which of them flip."""
        flips = self._ledger.scored.flips.take(numbers)
        rows, numbers = rows[flips], numbers[flips]
        sizes = self._space.size_of_change(self._ledger.scored.codes.take(numbers, axis=0), rows)
        better = sizes <= self._sizes[rows]
        self.smallest[rows[better]], self._sizes[rows[better]] = numbers[better], sizes[better]
        return flips

    def reach(self, rows: np.ndarray, allowance: int) -> None:
        """Spend about so many candidates on rows that have no case, the likeliest changes first."""
        ledger, space, random = self._ledger, self._space, self._random
        end, overshot = ledger.tried + allowance, np.full((3, len(self.base)), -1)
        # Of a large table, only the rows nearest to a flip have a chance.
        rows = rows[_highest(ledger.scored.nearness(self.base[rows]), _CONSIDERED * allowance)]
        rounds = int(np.clip(allowance // _SMALLEST_REACHING_ROUND, *_REACHING_ROUNDS))
        for turn in range(rounds if len(space.movable) else 0):
            rows = rows[self.smallest[rows] < 0]
            count = -((ledger.tried - end) // (rounds - turn))
            if not len(rows) or count <= 0:
                break
            onward = random.random(len(rows)) < (turn >= rounds // 3) * _GOING_ON
            parents = np.where(onward, self._nearest[rows], self.base[rows])
            near = _highest(ledger.scored.nearness(parents) * random.random(len(rows)), _CONSIDERED * count)
            some, parents, tickets = rows[near], parents[near], self._urns["global"].draw(_DRAWS, len(near))
            moved = self._moves.best(ledger.scored, parents, tickets, space.starts(some))
            going = _highest(moved.chances, count)
            going, numbers, _ = self._try(some, parents, moved, going[moved.chances[going] >= 0], "global")
            some, parents, columns, scored = some[going], parents[going], moved.columns[going], ledger.scored
            self.offer(some, numbers)
            crossed = (scored.decision[numbers] != scored.decision[parents]) & space.ordered[columns]
            overshot[:, some[crossed]] = columns[crossed], parents[crossed], numbers[crossed]
            closer = scored.nearness(numbers) > scored.nearness(self._nearest[some])
            closer &= space.changes(self._codes(numbers), some) < MOST_CHANGES
            self._nearest[some[closer]] = numbers[closer]
        rows = rows[(self.smallest[rows] < 0) & (overshot[0, rows] >= 0)]
        self._halve(rows, *overshot[:, rows])

    def shrink(self, rows: np.ndarray) -> None:
        """Undo each change that a row's smallest case does not need, and move each number back as far as it can go."""
        rows = rows[(self.smallest[rows] >= 0) & (self.smallest[rows] != self.base[rows])]
        self._prune(rows)
        rows = rows[self._space.changes(self._codes(self.smallest[rows]), rows) <= MOST_CHANGES]
        before = self.smallest[rows]
        changed = (self._codes(before) != self._space.starts(rows)) & self._space.ordered
        while len(some := np.flatnonzero(changed.any(axis=1))):
            columns = changed[some].argmax(axis=1)
            changed[some, columns] = False
            self._halve(rows[some], columns, self.base[rows[some]], self.smallest[rows[some]])
        self._prune(rows[self.smallest[rows] != before])

    def spread(self, rows: np.ndarray, effort: float) -> None:
        """Give every row with a case the same few turns at further ones, each a step on from an earlier one."""
        ledger, rows = self._ledger, rows[self.smallest[rows] >= 0]
        if not len(rows) or not len(self._space.movable):
            return
        turns = int(min(_SPREADING_ROUNDS[1] * effort, 3 * ledger.left() / len(rows) + 1))
        rounds = min(turns, int(np.clip(turns * len(rows) // _SMALLEST_SPREADING_ROUND, *_SPREADING_ROUNDS)))
        rows = np.tile(rows, lines := turns // max(rounds, 1))
        parents, cases = self.smallest[rows], np.zeros(len(rows), dtype=int)
        last = Steps(np.full(len(rows), -1), *np.zeros((2, len(rows)), dtype=np.float32))
        for _ in range(rounds):
            moved = self._moves.best(ledger.scored, parents, self._urns["local"].draw(_DRAWS, len(rows)), last=last)
            first, going = (
                ledger.tried,
                np.flatnonzero((moved.chances > _LIKELY) & (cases < MOST_FURTHER_CASES // lines)),
            )
            going, numbers, steps = self._try(rows, parents, moved, going, "local")
            ledger.keep(np.arange(first, ledger.tried))
            flips, new = ledger.scored.flips.take(numbers), numbers >= first
            cases[going] += flips & new
            # A row keeps to the middle of the region that flips, where its next step is least likely to leave it.
            onward = flips & (ledger.scored.depth(numbers) >= _KEPT_DEPTH * ledger.scored.depth(parents.take(going)))
            parents[going[onward]] = numbers[onward]
            # What a number's step did tells what it would do again or, if it led the wrong way, in reverse.
            told, way = new & self._space.ordered.take(moved.columns.take(going)), np.where(onward, 1, -1)
            last.tickets[:] = -1
            last.tickets[going] = np.where(told, steps.tickets ^ ~onward, -1)
            last.high[going], last.low[going] = steps.high * way, steps.low * way

    def _try(
        self, rows: np.ndarray, parents: np.ndarray, moved: Proposals, going: np.ndarray, phase: Phase
    ) -> tuple[np.ndarray, np.ndarray, Steps]:
        """Score the moves at `going`, and learn from them. Returns those that were scored, and their numbers."""
        first, pairs = self._ledger.tried, self._pairs(parents.take(going))
        done, numbers = self._ledger.attempt(moved.codes.take(going, axis=0), rows.take(going), phase, pairs)
        going, scored = going.take(done), self._ledger.scored
        steps = Steps(moved.tickets.take(going), *scored.shifts(parents.take(going), numbers))
        self._moves.learn(moved.kinds.take(going), steps.high, steps.low)
        self._urns[phase].learn(steps.tickets, scored.flips.take(numbers) & (numbers >= first))
        return going, numbers, steps

    def _prune(self, rows: np.ndarray) -> None:
        """Try undoing each change in turn, and again for as long as that leaves a case with few."""
        while len(rows):
            starts, before = self._space.starts(rows), self.smallest[rows]
            untried = self._codes(before) != starts
            while len(some := np.flatnonzero(untried.any(axis=1))):
                columns, cases = untried[some].argmax(axis=1), self.smallest[rows[some]]
                untried[some, columns] = False
                codes = self._codes(cases)
                codes[np.arange(len(some)), columns] = starts[some, columns]
                done, numbers = self._ledger.attempt(codes, rows[some], "global", self._pairs(cases))
                self.offer(rows[some[done]], numbers)
            rows = rows[self.smallest[rows] != before]
            rows = rows[self._space.changes(self._codes(self.smallest[rows]), rows) <= 2 * MOST_CHANGES]

    def _halve(self, rows: np.ndarray, columns: np.ndarray, nears: np.ndarray, fars: np.ndarray) -> None:
        """Close in on where the decision turns, between two candidates' values of a number. This needs no scores."""
        codes, each, pairs = self._codes(fars), np.arange(len(rows)), self._pairs(fars)
        near, far = self._codes(nears)[each, columns], codes[each, columns]
        decision, going = self._ledger.scored.decision[nears], np.flatnonzero(near < self._space.sizes[columns])
        for _ in range(_HALVINGS):
            if not len(going := going[np.abs(near[going] - far[going]) > 1]):
                break
            middle = codes[going, columns[going]] = (near[going] + far[going]) // 2
            done, numbers = self._ledger.attempt(codes[going], rows[going], "global", pairs[going])
            going, middle = going[done], middle[done]
            turned = self.offer(rows[going], numbers) | (self._ledger.scored.decision[numbers] != decision[going])
            far[going[turned]], near[going[~turned]] = middle[turned], middle[~turned]

    def _codes(self, numbers: np.ndarray) -> np.ndarray:
        return self._ledger.scored.codes.take(numbers, axis=0)

    def _pairs(self, parents: np.ndarray) -> np.ndarray:
        """The two variants that lay furthest apart. Where all scored alike, a pair that differed elsewhere, or any."""
        scored, count = self._ledger.scored, self._ledger.scorer.groups
        pairs = scored.pair.take(parents, axis=0)
        if self._ledger.scorer.variants.count > 2 and len(level := np.flatnonzero(scored.gap.take(parents) == 0)):
            first = self._random.integers(count, size=len(level))
            drawn = np.column_stack([first, (first + self._random.integers(1, count, size=len(level))) % count])
            pairs[level] = drawn + self._ledger.scorer.variants.count - count
            if len(apart := np.flatnonzero(scored.gap[: self._ledger.tried])):
                level = level[self._random.random(len(level)) < 0.75]
                pairs[level] = scored.pair[self._random.choice(apart, len(level))]
        return pairs


def _highest(merit: np.ndarray, count: int) -> np.ndarray:
    return np.arange(len(merit)) if count >= len(merit) else np.sort(np.argpartition(-merit, count)[:count])
