"""Tallies, quantiles and samples do not depend on how a table is cut."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.data import ranks, tally
from evenhand.data.ranks import Ranks
from evenhand.data.sampling import draw_sample
from evenhand.data.tally import Tally
from evenhand.data.values import plain
from tests.core.parts import InParts

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
rows = st.tuples(
    st.sampled_from(["a", "b", None]), st.sampled_from([-128, 0, 127]), st.booleans(), st.sampled_from([0.5, None])
)


@quick
@given(st.lists(rows, min_size=1, max_size=30), st.integers(0, 30), st.sampled_from([2, 1 << 20]))
def test_the_tallies_of_two_halves_add_up_to_the_count_of_the_whole(cells, cut, dense_cells):
    table = pd.DataFrame(cells, columns=list("wxyz")).astype({"x": "int8", "z": float})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tally, "_DENSE_CELLS", dense_cells)
        merged = Tally.of(dict(table[:cut].items())) + Tally.of(dict(table[cut:].items()))
    keys = [tuple(map(plain, entry)) for entry in zip(*merged.keys.values(), strict=True)]
    assert len(keys) == len(set(keys))
    assert dict(zip(keys, merged.weights, strict=True)) == Counter(cells)


@pytest.mark.parametrize("seed", range(5))
def test_quantiles_are_exact_though_values_are_rounded_to_fit(seed, monkeypatch):
    monkeypatch.setattr(ranks, "MAX_ENTRIES", 200)
    random = np.random.default_rng(seed)
    values = np.concatenate([random.normal(size=2000 + seed), 1e6 + random.random(900), np.zeros(300), [np.nan]])
    source = InParts(pd.DataFrame({"x": random.permutation(values)}), 450)
    ranked, ordered = Ranks.of(source, ["x"], lambda part: (part.x.to_numpy(), None)), np.sort(values)[:-1]
    assert ranked.median() == np.nanmedian(values)
    for rank in (0, 1100, 2900, len(ordered) - 1):
        place = ranked.at(rank)
        assert (place.value, place.below) == (ordered[rank], (ordered < ordered[rank]).sum())


def test_a_sample_is_uniform_and_the_same_however_the_table_is_cut():
    table = pd.DataFrame({"x": np.arange(20_000)})
    first, second = (draw_sample(InParts(table, rows), ["x"], 2000, seed=3) for rows in (999, 20_000))
    assert first.rows.equals(second.rows)
    assert first.rows.index.tolist() == first.rows.x.tolist()
    assert np.bincount(first.rows.x // 5000) == pytest.approx([500] * 4, abs=70)
    assert not first.rows.equals(draw_sample(InParts(table, 999), ["x"], 2000, seed=4).rows)
    assert "2,000 of the 20,000" in first.notes[0]


@pytest.mark.parametrize("kind", [object, "category"])
def test_a_long_column_of_few_objects_is_tallied_by_value(kind):
    twin = "".join(["a", "b"])
    cells = pd.Series(np.array(["ab", twin, "c", None, float("nan")], dtype=object)[np.arange(50_000) % 5], dtype=kind)
    tally = Tally.of({"cell": cells})
    found = dict(zip(pd.Series(tally.keys["cell"]).fillna("blank"), tally.weights, strict=True))
    assert found == {"ab": 20_000, "c": 10_000, "blank": 20_000}
