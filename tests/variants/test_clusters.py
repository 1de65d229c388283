import itertools

import numpy as np
import pytest
from scipy.stats import entropy

from evenhand.models.decider import Outputs
from evenhand.variants.clusters import Clustering, Extent


def clusters(scores, **settings):
    counts, shannon = Clustering(**settings).of_scores(np.array([scores]))
    return counts[0], shannon[0]


def fewest_intervals(scores, width):
    for count in range(1, len(scores) + 1):
        for starts in itertools.combinations(scores, count):
            if all(any(start <= score <= start + width for start in starts) for score in scores):
                return count
    raise AssertionError


def test_cover_needs_no_more_intervals_than_an_exhaustive_search():
    scores = np.random.default_rng(0).random((200, 7)) * 0.15
    assert Clustering().of_scores(scores).counts.tolist() == [fewest_intervals(row, 0.025) for row in scores]


def test_grid_matches_the_entropy_of_the_bins():
    scores = np.random.default_rng(0).random((100, 30)) ** 4
    sizes = [np.unique(np.minimum(row // 0.025, 39), return_counts=True)[1] for row in scores]
    found = Clustering("grid").of_scores(scores)
    assert found.counts.tolist() == [len(row) for row in sizes]
    np.testing.assert_allclose(found.shannon, [entropy(row, base=2) for row in sizes], atol=1e-12)


@pytest.mark.parametrize(
    ("scores", "cover", "grid"),
    [
        ([0.4999, 0.5001], (1, 0), (2, 1)),
        ([0.5, 0.525], (1, 0), (2, 1)),
        ([0.99, 1.0], (1, 0), (1, 0)),
        ([0.301, 0.32, 0.34, 0.9], (3, 1.5), (3, 1.5)),
        ([0.7], (1, 0), (1, 0)),
    ],
)
def test_edges(scores, cover, grid):
    assert clusters(scores) == cover
    assert clusters(scores, method="grid") == grid


@pytest.mark.parametrize("method", ["cover", "grid"])
def test_a_regression_scales_the_width_and_may_leave_its_range(method):
    assert clusters([1000.0, 1020, 2100, 2300], method=method, extent=Extent(1000, 2000)) == (3, 1.5)
    assert clusters([5.0, 5, 6, 6], method=method, extent=Extent(5, 5)) == (2, 1)


def test_multiclass_takes_the_worst_class():
    values = np.array([[[0.5, 0.1, 0.4], [0.5, 0.4, 0.1]], [[0.2, 0.3, 0.5], [0.2, 0.3, 0.5]]])
    assert Clustering(columns=(0, 1, 2))(Outputs(values, None)).counts.tolist() == [2, 1]


@pytest.mark.parametrize("variants", [1, 2, 3, 7, 16, 33, 90])
def test_many_rows_at_once_are_counted_as_numpy_counts_each(variants):
    scores = np.random.default_rng(variants).random((13 * variants, variants))
    expected = [len(np.unique(row // 0.025)) for row in scores]
    assert Clustering("grid").of_scores(scores).counts.tolist() == expected
