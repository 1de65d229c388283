"""Shapley values from orders of the features, for all rows in a few large batches.

As in shap's PermutationExplainer, a row is reached from a background row a feature at a time, in an order and in its
reverse. Here each pair of rows has orders of its own, so that errors cancel, over the features in which it differs.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evenhand.analyses.explain.masker import Masker

_CELLS_A_BATCH = 1 << 18
_TRIAL_ROWS, _TRIAL_STEP = 12, 6
_WANTED_NOISE = 0.05
_ROUNDING = 1e-7
# A round costs a network far less than it costs a pipeline or a forest.
_MOST_ROUNDS, _MOST_NETWORK_ROUNDS = 2, 8
# With many features, random orders are as unalike as chosen ones.
_CANDIDATE_ORDERS, _MOST_BALANCED = 256, 32


class _Plan(NamedTuple):
    """Coalitions, from none to all. Feature f earns the steps from `before[f]` to `after[f]`, at these weights."""

    coalitions: np.ndarray
    before: np.ndarray
    after: np.ndarray
    weights: np.ndarray


def walk(
    masker: Masker, starts: np.ndarray, ends: np.ndarray, random: np.random.Generator, rounds: int = 1
) -> np.ndarray:
    """Turn each start row into its end row, a feature at a time, and credit each feature with the change that it makes.

    A round is an order and its reverse, which is exact up to interactions of two features. The credits of a pair add up
    to the difference between its outputs, and a feature that the model ignores gets none.
    """
    step = max(1, min(masker.batch_rows, _CELLS_A_BATCH // masker.width))
    batches = (slice(at, at + step) for at in range(0, len(starts), step))
    return np.concatenate([_walk_batch(masker, starts[it], ends[it], random, rounds) for it in batches])


def _walk_batch(
    masker: Masker, starts: np.ndarray, ends: np.ndarray, random: np.random.Generator, rounds: int
) -> np.ndarray:
    """Pairs that differ in as many features share a plan. Dealing them into it at random keeps it unbiased."""
    differ = masker.differ(starts, ends)
    sizes = differ.sum(axis=1)
    places = np.argsort(np.argsort(np.where(differ, random.random(differ.shape), np.inf), axis=1), axis=1)
    groups = [(np.flatnonzero(sizes == size), size) for size in np.unique(sizes[sizes > 0]).tolist()]
    outputs = masker.in_batches(
        block
        for pairs, size in groups
        for block in masker.between(starts[pairs], ends[pairs], _plan(size, rounds).coalitions[1:-1], places[pairs])
    )
    credits = np.zeros(differ.shape)
    for pairs, size in groups:
        plan = _plan(size, rounds)
        mixed, outputs = np.split(outputs, [(len(plan.coalitions) - 2) * len(pairs)])
        worth = np.concatenate([masker.own[starts[pairs]], mixed, masker.own[ends[pairs]]]).reshape(-1, len(pairs))
        for place, (before, after) in enumerate(zip(plan.before, plan.after, strict=True)):
            credits[pairs, place] = plan.weights @ (worth[after] - worth[before])
    return np.take_along_axis(credits, places, axis=1)


def _plan(size: int, rounds: int) -> _Plan:
    return _small_plan(size, rounds) if size <= _MOST_BALANCED else _along(_random_orders(size, rounds))


@lru_cache(maxsize=256)
def _small_plan(size: int, rounds: int) -> _Plan:
    if 2**size - 2 <= 2 * rounds * (size - 1):
        return _every_coalition(size)
    return _along(_balanced_orders(size, rounds))


def _every_coalition(size: int) -> _Plan:
    """Shapley's formula. Coalition c holds the features of c's bits."""
    bits = 1 << np.arange(size)
    coalitions = np.arange(2**size)[:, None] & bits > 0
    before = np.array([np.flatnonzero(~held) for held in coalitions.T])
    weights = np.array([1 / (size * math.comb(size - 1, others)) for others in range(size)])
    return _Plan(coalitions, before, before + bits[:, None], weights[coalitions[before[0]].sum(axis=1)])


def _along(orders: np.ndarray) -> _Plan:
    """The steps of these orders and their reverses. An order gives each feature its turn."""
    size = orders.shape[1]
    turns = np.concatenate([orders, size - 1 - orders])
    passed = np.packbits(turns[:, None] < np.arange(size + 1)[:, None], axis=2)
    distinct, path = np.unique(passed.view(f"V{passed.shape[2]}").ravel(), return_inverse=True)
    coalitions = np.unpackbits(distinct.view(np.uint8).reshape(len(distinct), -1), axis=1, count=size).view(bool)
    before, after = (np.take_along_axis(path.reshape(len(turns), -1), turns + it, axis=1).T for it in (0, 1))
    return _Plan(coalitions, before, after, np.full(len(turns), 1 / len(turns)))


def _random_orders(size: int, count: int) -> np.ndarray:
    return np.argsort(np.random.default_rng(0).random((count, size)), axis=1)


def _balanced_orders(size: int, count: int) -> np.ndarray:
    """A round credits an interaction of three features to the outer two. So each order puts others in the middle."""
    orders = _random_orders(size, _CANDIDATE_ORDERS)
    sides = np.sign(orders[:, :, None] - orders[:, None])
    likeness, chosen = np.zeros(len(orders)), []
    for _ in range(count):
        chosen.append(likeness.argmin())
        likeness += np.square(np.einsum("oab,ab->oa", sides, sides[chosen[-1]])).sum(axis=1)
    return orders[chosen]


def exact_values(masker: Masker, background: int) -> np.ndarray:
    """The values of the masker's rows after the first `background`, from enough rounds to pay for every coalition."""
    explained = np.arange(background, len(masker.rows))
    return _mean_walks(masker, background, explained, 2**masker.width, np.random.default_rng(0))


def sampled_values(masker: Masker, background: int, fewest: int, seed: int) -> tuple[np.ndarray, float]:
    """The values of the masker's rows after the first `background`, and their mean error as a share of their mean size.

    Two trial rounds on a few rows show whether `fewest` rounds are enough. Repeating those rows then gives the error.
    """
    random, explained = np.random.default_rng(seed), np.arange(background, len(masker.rows))
    trial = slice(None, None, max(_TRIAL_STEP, len(explained) // _TRIAL_ROWS))

    def values(rows: np.ndarray, rounds: int) -> np.ndarray:
        return _mean_walks(masker, background, rows, rounds, random)

    def noise(first: np.ndarray, second: np.ndarray) -> float:
        error, size = np.abs(first - second).mean() / np.sqrt(2), np.abs(first + second).mean() / 2
        return float(error / size) if size > _ROUNDING * np.abs(masker.own).max() else 0.0

    at_first = noise(*np.split(values(np.tile(explained[trial], 2), 1), 2))
    most = _MOST_NETWORK_ROUNDS if masker.output.decider.model.takes_matrix else _MOST_ROUNDS
    rounds = max(fewest, min(most, math.ceil((at_first / _WANTED_NOISE) ** 2)))
    if rounds == 1:
        return values(explained, 1), at_first
    if len(explained) == 1:  # Two halves give the error at no cost.
        first, second = np.split(values(np.tile(explained, 2), math.ceil(rounds / 2)), 2)
        return (first + second) / 2, noise(first, second) / math.sqrt(2)
    found, again = np.split(values(np.append(explained, explained[trial]), rounds), [len(explained)])
    return found, noise(found[trial], again)


def _mean_walks(
    masker: Masker, background: int, explained: np.ndarray, rounds: int, random: np.random.Generator
) -> np.ndarray:
    """Each row explained is walked to from every background row."""
    starts = np.arange(background)
    step = max(1, _CELLS_A_BATCH // masker.width // background)
    parts = []
    for at in range(0, len(explained), step):
        ends = explained[at : at + step]
        credits = walk(masker, np.tile(starts, len(ends)), np.repeat(ends, background), random, rounds)
        parts.append(credits.reshape(len(ends), background, -1).mean(axis=1))
    return np.concatenate(parts)
