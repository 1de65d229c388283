"""The search for the subgroup whose loss most surely exceeds the rest's: a beam of conjunctions, then a polish."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from evenhand.analyses.scan.conditions import CoarseMenus, Menu
from evenhand.data.domain import WIDE
from evenhand.deadline import check_time

MOST_CONDITIONS = 3

_BEAM = 24
_POLISHED = 4
# A level that leads to the worst slice need not look the worst alone.
_LEVELS_KEPT = 4
# In a wide table, each rule is tried coarsely on all columns, and then in full on the best few.
_SHORTLIST = 16

# Pairs of a menu's position and a choice on it, in order of position.
Rule = tuple[tuple[int, int], ...]


@dataclass
class Search:
    """`bins[m]` holds each row's bin on menu m. `searched` counts the subgroups scored."""

    menus: list[Menu]
    bins: list[np.ndarray]
    loss: np.ndarray
    rate: bool
    fewest: int
    searched: int = 0
    _total: float = field(init=False)
    _variance: float = field(init=False)
    _x_log_x: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        if not self.rate:
            self.loss = self.loss - self.loss.mean()
        self._total, self._variance = float(self.loss.sum()), float(self.loss.var())
        self._x_log_x = special.xlogy(*[np.arange(len(self.loss) + 1)] * 2)

    def best(self) -> tuple[Rule, float] | None:
        """The best rule, and its evidence less its conditions' costs."""
        if not self._variance:
            return None
        scored: dict[Rule, float] = {}
        beam: list[Rule] = [()]
        for _ in range(MOST_CONDITIONS):
            found = {rule: merit for parent in beam for rule, merit in self._extensions(parent).items()}
            beam = sorted(found, key=lambda rule: -found[rule])[:_BEAM]
            scored |= found
        leaders = sorted(scored, key=lambda rule: -scored[rule])[:_POLISHED]
        polished = [self._polish(rule, scored[rule]) for rule in dict.fromkeys([*leaders, *beam[:_POLISHED]])]
        return max(polished, key=lambda pair: pair[1], default=None)

    def _polish(self, rule: Rule, merit: float) -> tuple[Rule, float]:
        """Choose each condition again, or drop it, given the others: the first was chosen without them."""
        while True:
            found = self._extensions(rule) if len(rule) < MOST_CONDITIONS else {}
            for part in rule:
                others = tuple(other for other in rule if other != part)
                found |= self._extensions(others) | ({others: self._merit(others)} if others else {})
            better = max(found, key=lambda each: found[each], default=rule)
            if found.get(better, merit) <= merit + 1e-9:
                return rule, merit
            rule, merit = better, found[better]

    def _extensions(self, parent: Rule) -> dict[Rule, float]:
        """The best further conditions from each column that the rule leaves free."""
        check_time()
        rows, spent, used = self._rows(parent), self._cost(parent), dict(parent)
        loss, found = self.loss[rows], {}
        for position in self._shortlist(rows) if len(self.menus) > WIDE else range(len(self.menus)):
            if position in used:
                continue
            menu, bins = self.menus[position], self.bins[position][rows] + 1
            counts, sums = (np.bincount(bins, weights, menu.size + 1).cumsum() for weights in (None, loss))
            counts, sums = counts[menu.stops] - counts[menu.starts], sums[menu.stops] - sums[menu.starts]
            whole_group = not parent and (menu.levels or len(menu.lows) == 2)
            most = len(rows) - self.fewest if whole_group else min(len(rows) - 1, self._most)
            choices = np.flatnonzero((counts >= self.fewest) & (counts <= most))
            self.searched += len(choices)
            if len(choices):
                merits = self._evidence(counts[choices], sums[choices]) - menu.costs[choices] - spent
                for at in np.argsort(-merits, kind="stable")[:_LEVELS_KEPT] if menu.levels else [merits.argmax()]:
                    found[tuple(sorted([*parent, (position, int(choices[at]))]))] = float(merits[at])
        return {rule: merit for rule, merit in found.items() if merit > -np.inf}

    @cached_property
    def _coarse(self) -> CoarseMenus:
        return CoarseMenus.of(self.menus, self.bins)

    def _shortlist(self, rows: np.ndarray) -> list[int]:
        """The menus with the best coarse choices among these rows, in order of position."""
        coarse = self._coarse
        counts, sums = coarse.totals(rows, self.loss[rows])
        sized = (counts >= self.fewest) & (counts < len(rows))
        self.searched += int(np.count_nonzero(sized))
        choices = np.flatnonzero(sized & (sums * len(self.loss) > self._total * counts))
        merits = np.full(len(counts), -np.inf)
        merits[choices] = self._evidence(counts[choices], sums[choices]) - coarse.costs[choices]
        return sorted(np.argsort(-np.maximum.reduceat(merits, coarse.firsts), kind="stable")[:_SHORTLIST].tolist())

    @property
    def _most(self) -> int:
        """Unless it is a whole group, a slice holds at most half of the rows: beyond that it is the norm."""
        return len(self.loss) // 2

    def _evidence(self, counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """Twice the log likelihood ratio for a higher mean inside than outside. It is about a squared z-score."""
        size, total = len(self.loss), self._total
        if self.rate:
            hits, all_hits = sums.astype(np.intp), int(total)
            evidence = 2 * (
                self._fit(hits, counts) + self._fit(all_hits - hits, size - counts) - self._fit(all_hits, size)
            )
        else:
            evidence = sums**2 / (counts * (1 - counts / size) * self._variance)
        return np.where(sums * size > total * counts, evidence, -np.inf)

    def _fit(self, hits: np.ndarray | int, size: np.ndarray | int) -> np.ndarray:
        """The log likelihood of a rate at its own estimate."""
        return self._x_log_x[hits] + self._x_log_x[size - hits] - self._x_log_x[size]

    def _merit(self, rule: Rule) -> float:
        rows = self._rows(rule)
        if len(rows) > self._most:
            return -np.inf
        return float(self._evidence(np.array([len(rows)]), np.array([self.loss[rows].sum()]))[0] - self._cost(rule))

    def _cost(self, rule: Rule) -> float:
        return sum(self.menus[position].costs[choice] for position, choice in rule)

    def _rows(self, rule: Rule) -> np.ndarray:
        inside = np.ones(len(self.loss), dtype=bool)
        for position, choice in rule:
            menu, bins = self.menus[position], self.bins[position]
            inside &= (bins >= menu.starts[choice]) & (bins < menu.stops[choice])
        return np.flatnonzero(inside)
