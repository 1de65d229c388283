import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.data.domain import Domain
from tests.lending import applicants, lender

TABLE = applicants(300)[["sex", "points"]]
COUNT = np.arange(len(TABLE))
COLUMNS = {
    "dates": pd.Timestamp("2020-01-01") + pd.to_timedelta(COUNT % 40, unit="D"),
    "categories": pd.Categorical(np.resize(["b", "a", None], len(TABLE)), categories=["z", "b", "a"]),
    "nullable": pd.array(np.where(COUNT % 9, COUNT * 3, None), dtype="Int64"),
    "truth": pd.array(np.resize([True, False, None], len(TABLE)), dtype="boolean"),
    "strings": pd.array(np.resize(["x", None], len(TABLE)), dtype="string"),
    "huge": COUNT + 2**60,
    "bytes": (COUNT % 256).astype(np.uint8),
    "tenths": (COUNT / 10).astype(np.float32),
    "infinite": np.where(COUNT % 7, COUNT / 3, np.inf),
    "constant": 3.5,
    "blank": np.nan,
}
AWKWARD = TABLE.assign(**COLUMNS)


def test_real_rows_survive_their_coding():
    domain = Domain.of(AWKWARD)
    pd.testing.assert_frame_equal(domain.decode(domain.encode(AWKWARD)), AWKWARD, check_exact=True)


def test_the_model_always_gets_the_data_s_own_types(tmp_path):
    def strict(rows):
        assert rows.dtypes.equals(AWKWARD.dtypes) and rows.huge.isin(AWKWARD.huge).all()
        return lender(rows)

    options = {"model": strict, "sensitive": "sex"}
    result = evenhand.search(AWKWARD, budget=1000, cases=tmp_path / "cases.parquet", **options)
    assert result.found > 500 and result.model_dump_json()
    assert evenhand.replay(tmp_path / "cases.parquet", model=lender).still_flipping == result.found
    assert evenhand.repair(AWKWARD, attack_budget=100, **options).after.flip_rate == 0


def test_a_model_of_the_attribute_alone_has_one_case():
    result = evenhand.search(TABLE[["sex"]], model=lambda rows: rows.sex == "male", sensitive="sex")
    assert (result.tried, result.found) == (1, 1)


@pytest.mark.parametrize("budget", [1, 2, 7])
def test_a_tiny_budget_is_kept(budget):
    assert evenhand.search(TABLE, model=lender, sensitive="sex", budget=budget).tried == budget


@pytest.mark.parametrize("dtype", ["float64", "bfloat16"])
def test_a_network_in_training_mode_and_another_precision(dtype):
    torch = pytest.importorskip("torch")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        parts = torch.nn.BatchNorm1d(2), torch.nn.Linear(2, 4), torch.nn.Dropout(), torch.nn.Linear(4, 2)
    network = torch.nn.Sequential(*parts).to(getattr(torch, dtype))
    table = pd.DataFrame({"sex": COUNT % 2, "amount": COUNT / 15 - 10})
    assert evenhand.search(table, model=network, sensitive="sex", budget=300).found
    result = evenhand.repair(table, model=network, sensitive="sex", tuning_steps=5, attack_budget=50)
    assert result.candidates[0].flip_rate == 0 < result.before.flip_rate
    assert network.training and network[0].num_batches_tracked == 0
