import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.analyses.search.seen import Seen
from evenhand.data.export import read_rows
from evenhand.report.view import blocks
from tests.dice import dice_network, dice_table
from tests.lending import applicants, lender, linear_network

TABLE = applicants()
FREE = [name for name in TABLE if name != "sex"]


def search(model=lender, table=TABLE, **options):
    return evenhand.search(table, model=model, **{"sensitive": "sex", "budget": 3000} | options)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "cases.csv"
    return search(cases=path), read_rows(path)


def test_the_file_holds_each_case_once_and_each_truly_flips(found):
    result, rows = found
    assert list(rows) == ["_case", "_origin", "_score", "_prediction", "_reading", "_smallest", *TABLE]
    assert result.tried == 3000 and len(rows) == 2 * result.found == 2 * result.rechecked
    assert len(rows[FREE].drop_duplicates()) == result.found > 2000
    assert rows.points.between(50, 55).all()
    assert (rows._prediction == (rows.sex == "male")).all() and np.allclose(rows._score, lender(rows))
    assert rows._origin.nunique() == result.origins
    assert sum(phase.found for phase in result.phases.values()) == result.history[-1].found == result.found
    assert sum(each.count for each in result.gaps) == result.found


def test_every_case_is_a_valid_row(found):
    rows = found[1]
    for name in ("branch", "region", "owner", "sex"):
        assert set(rows[name].dropna()) <= set(TABLE[name].dropna())
    assert rows.points.dtype.kind == "i" and rows.ratio.dropna().equals(rows.ratio.dropna().round(2))
    assert rows.weight.between(TABLE.weight.min(), TABLE.weight.max()).all()
    assert TABLE.ratio[rows._origin[rows.ratio.isna()]].isna().all()


def test_a_shown_case_is_its_real_row_with_its_changes(found):
    result, rows = found
    assert len({case.origin for case in result.cases}) == len(result.cases) >= 6
    for case in result.cases:
        real = json.loads(TABLE.loc[[case.origin], FREE].to_json(orient="records"))[0]
        assert case.inputs == pytest.approx(real | {it.feature: it.after for it in case.changes}, abs=1e-6)
        assert rows[rows._case == case.case].points.tolist() == [case.inputs["points"]] * 2
    assert result.cases[0].changes == [] and [it.feature for it in result.cases[1].changes] == ["points"]
    assert (
        not result.without_rows().cases
        and blocks(result.without_rows())
        and len(result.to_frame()) == 2 * len(result.cases)
    )


def test_the_baseline_is_uniform(found):
    assert found[0].baseline.tried == 3000
    assert found[0].baseline.share == pytest.approx(6 / 101, abs=0.015)
    assert "not a rate in the population" in found[0].sentences[-1]


def test_the_seed_alone_decides_the_result(found):
    assert search().history == found[0].history != search(seed=1).history


def test_a_small_domain_is_counted_exactly():
    result = search(table=TABLE[["sex", "points", "owner"]])
    assert (result.tried, result.found) == (202, 12)
    assert any("ran out" in note for note in result.notes)


def test_seen_agrees_with_a_dictionary():
    random, seen, known = np.random.default_rng(0), Seen(4), {}
    for _ in range(30):
        keys, before = random.integers(2000, size=200, dtype=np.uint64) << np.uint64(40), len(known)
        numbers, new = seen.admit(keys)
        assert numbers.tolist() == [known.setdefault(key, len(known)) for key in keys.tolist()]
        assert numbers[new].tolist() == list(range(before, len(known)))


@pytest.mark.parametrize("options", [{}, {"feature": FREE}])
def test_a_blind_model_gives_nothing(options, tmp_path):
    result = search(lambda rows: rows.points / 100, cases=tmp_path / "cases.csv", **options)
    assert (result.found, result.origins, result.max_clusters, result.cases) == (0, 0, 1, [])
    assert "found no case" in result.sentences[0] and blocks(result)
    assert evenhand.replay(tmp_path / "cases.csv", model=lender).still_flipping == 0


def test_a_pocket_that_no_real_row_shows_is_found():
    def pocket(rows):
        return (rows.points > 90) & (rows.weight > 1.5) & (rows.branch == "007")

    table = TABLE[~pocket(TABLE)]
    result = search(lambda rows: np.where(pocket(rows) & (rows.sex == "female"), 0.2, 0.8), table, budget=10_000)
    assert result.people.after_a_change > result.people.as_they_are == 0
    assert pocket(pd.DataFrame([case.inputs for case in result.cases])).all()


def test_a_model_without_scores_is_searched_by_halving():
    table = TABLE[["sex", "weight", "points"]]
    result = search(lambda rows: np.where(rows.weight > 0.3 + 0.01 * (rows.sex == "male"), "yes", "no"), table)
    assert result.people.after_a_change > 10 * result.people.as_they_are and result.share > 20 * result.baseline.share


def test_many_classes_need_no_favourable_one():
    def grades(rows):
        points = rows.points.to_numpy() + 4 * (rows.sex == "male").to_numpy()
        return -np.abs(points[:, None] - [20.25, 50, 80.25])

    result = search(grades, output_type="categorical")
    assert result.share > 0.6
    assert {case.inputs["points"] for case in result.cases} <= {*range(32, 36), *range(62, 66)}


def test_regression_with_and_without_a_threshold():
    def price(rows):
        return 10.0 * rows.points + 100 * ((rows.sex == "male") & (rows.points > 80))

    gaps = search(price, output_type="regression")
    assert gaps.criterion == "gap" and gaps.largest_gap == 100
    assert all(case.inputs["points"] > 80 for case in gaps.cases)
    cut = search(price, output_type="regression", threshold=950)
    assert cut.found and all(85 <= case.inputs["points"] < 95 for case in cut.cases)


def test_one_hot_blocks_and_bins_stay_valid(tmp_path):
    table = pd.get_dummies(TABLE[["sex", "points", "branch", "weight"]])
    table["age"] = np.arange(len(table)) % 50 + 20

    def model(rows):
        return (rows.points + 5 * rows.sex_male + 3 * rows.branch_007 + (rows.age > 40) + 0.5) / 110

    search(model, table, sensitive=["sex", "age"], bins={"age": [40]}, cases=tmp_path / "cases.csv")
    rows = read_rows(tmp_path / "cases.csv")
    assert len(rows) and all((rows.filter(like=block).sum(axis=1) == 1).all() for block in ("sex_", "branch_"))
    assert (rows.age.isin([29, 54]) | (rows.age == table.age[rows._origin].to_numpy())).all()


def test_numbers_that_may_be_codes_take_only_values_seen(tmp_path):
    search(table=TABLE.assign(job=np.resize([1, 2, 100], len(TABLE))), cases=tmp_path / "cases.csv")
    assert set(read_rows(tmp_path / "cases.csv").job) == {1, 2, 100}


def test_a_pairing_that_the_data_never_shows_is_noted():
    table = TABLE[["sex", "points"]].assign(role=np.where(TABLE.sex == "male", "husband", "wife"))
    for case in search(table=table).cases:
        (pairing,) = case.unseen_pairings
        assert pairing.values in (["male", "wife"], ["female", "husband"]) and pairing.rows == 0


DOMAINS = {
    "domain.json": '{"points": [52, 70], "branch": ["007"], "ratio": {"high": 0.25}, "weight": "frozen"}',
    "domain.toml": 'points = [52, 70]\nbranch = {values = ["007"]}\nratio = {max = 0.25}\nweight = "frozen"',
    "domain.csv": "column,low,high,frozen\npoints,52,70,\nbranch,7,7,\nratio,,0.25,\nweight,,,true\n",
}


@pytest.mark.parametrize("name", DOMAINS)
def test_a_domain_narrows_and_freezes(name, tmp_path):
    (tmp_path / name).write_text(DOMAINS[name])
    search(domain=tmp_path / name, cases=tmp_path / "cases.csv", budget=1000)
    rows = read_rows(tmp_path / "cases.csv")
    assert set(rows.points) == {52, 53, 54, 55} and set(rows.branch) == {"007"} and (rows.ratio <= 0.25).all()
    assert (rows.weight == TABLE.weight[rows._origin].to_numpy()).all()


def test_with_everything_frozen_only_real_rows_are_tried():
    result = search(domain=dict.fromkeys(FREE, "frozen"))
    assert (result.tried, result.found) == (len(TABLE), TABLE.points.between(50, 55).sum())


def test_a_domain_narrows_the_groups_compared():
    table = TABLE.assign(sex=np.resize(["female", "male", "other"], len(TABLE)))
    result = search(table=table, domain={"sex": ["male", "other"]}, budget=500)
    assert (result.found, result.combinations) == (0, 2)
    assert not any("possible variants" in note for note in result.notes)


@pytest.mark.parametrize(
    ("domain", "message"),
    [
        ({"pionts": [1, 2]}, "Did you mean 'points'"),
        ({"points": [9, 2]}, "low is above high"),
        ({"points": [200, 300]}, "no valid value"),
        ({"points": {"values": [500]}}, "never shows|no valid value"),
        ({"points": {"step": 2}}, "step"),
        ({"region": ["Mars"]}, "never shows"),
        ({"region": {"low": 1}}, "holds no numbers"),
        ({"sex": "frozen"}, "fewer than two groups"),
        ("absent.json", "Cannot read"),
    ],
)
def test_a_bad_domain_is_explained(domain, message):
    with pytest.raises(evenhand.InputError, match=message):
        search(domain=domain)


def test_cases_never_replace_the_data(tmp_path):
    TABLE.to_csv(path := tmp_path / "data.csv", index=False)
    with pytest.raises(evenhand.InputError, match="Name a new file"):
        search(table=path, cases=path)


def test_a_random_model_is_not_searched():
    random = np.random.default_rng(0)
    result = search(lambda rows: random.random(len(rows)))
    assert result.found == 0 and "at random" in result.sentences[0]


def test_a_case_that_fails_its_second_check_is_dropped():
    finished = []

    def fickle(rows):
        return lender(rows.assign(sex=rows.sex.where(rows.owner, "male")) if finished else rows)

    result = search(fickle, progress=lambda share, activity: finished.extend([share] * (share == 1)))
    assert result.found and all(case.inputs["owner"] for case in result.cases)
    assert any("did not flip when scored again" in note for note in result.notes)
    assert result.found == result.history[-1].found < result.rechecked


def test_a_time_limit_holds_off_the_main_thread():
    def slow(rows):
        time.sleep(0.01)
        return lender(rows)

    with ThreadPoolExecutor() as pool:
        result = pool.submit(search, slow, budget=10**8, time_limit=0.2).result()
    assert result.stopped == "time_limit" and 0 < result.tried < 10**8


@pytest.mark.parametrize("by_signal", [True, False])
def test_ctrl_c_keeps_what_was_found(by_signal, tmp_path):
    pressed = []

    def press(share, activity):
        if share > 0.3 and not pressed:
            pressed.append(share)
            os.kill(os.getpid(), signal.SIGINT) if by_signal else signal.default_int_handler(signal.SIGINT, None)

    result = search(progress=press, cases=tmp_path / "cases.csv")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert result.stopped == "interrupted" and result.tried < 3000
    assert len(read_rows(tmp_path / "cases.csv")) == 2 * result.found > 0


def test_a_thin_band_of_a_network_is_found():
    torch = pytest.importorskip("torch")
    table = TABLE[["points", "weight"]].assign(sex=(TABLE.sex == "male") * 1)
    network = linear_network([0.1, 0.02, 0.05], -5.0, torch.nn.Sigmoid())
    result = search(network, table)
    assert result.people.after_a_change > result.people.as_they_are and result.share > 20 * result.baseline.share
    assert network.training


def test_census_cases_flip_in_double_precision(shared_data, tmp_path):
    pytest.importorskip("torch")
    table, weights = dice_table(shared_data, "census"), np.load(shared_data / "dice" / "census.npz")
    bounds = pd.read_csv(shared_data / "dice" / "bounds.csv").query("dataset == 'census'")
    options = {"label": "label", "domain": bounds, "budget": 20_000, "cases": tmp_path / "cases.parquet"}
    result = search(dice_network(shared_data, "census"), table, **options)
    hidden = pd.read_parquet(options["cases"]).iloc[:, 6:].to_numpy(dtype=float)
    for layer in range(6):
        hidden = (np.maximum(hidden, 0) if layer else hidden) @ weights[f"W{layer}"] + weights[f"b{layer}"]
    assert (hidden[::2].argmax(axis=1) != hidden[1::2].argmax(axis=1)).all()
    assert result.share > 0.7 and result.baseline.share == pytest.approx(0.0309, abs=0.006)


def test_with_many_variants_a_case_is_counted_whichever_two_differ():
    table = TABLE[["points", "branch", "ratio"]].dropna().assign(race=lambda rows: np.resize(list("abcd"), len(rows)))

    def model(rows):
        penalised = rows.branch.map({"007": "a", "010": "b", "1": "c"})
        return (rows.points + 0.5 - 6 * (rows.race == penalised)).clip(0, 100) / 100

    result = search(model, table, sensitive="race", domain={"ratio": {"values": [0.1, 0.2, 0.3]}})
    assert (result.tried, result.found, result.max_clusters) == (101 * 3 * 3, 6 * 3 * 3, 2)
    assert all(case.variants[0].prediction != case.variants[1].prediction for case in result.cases)


def test_an_example_keeps_the_real_rows_own_values_apart_from_its_variants():
    table = TABLE.assign(faith=np.where(TABLE.points % 2, "a", "b"))
    result = evenhand.search(table, model=lender, sensitive=["sex", "faith"], feature=["sex", "points"], budget=300)
    assert result.cases
    for case in result.cases:
        assert case.origin_inputs == {"sex": table.sex[case.origin]}
        assert [it.group for it in case.variants] == [[sex, table.faith[case.origin]] for sex in ("male", "female")]


def test_a_difference_in_the_last_digits_is_none():
    result = evenhand.search(
        TABLE, model=lambda rows: (rows.points + 0.5) / 102 + 1e-12 * (rows.sex == "male"), sensitive="sex", budget=300
    )
    assert (result.found, result.largest_gap) == (0, 0) and "e-12" not in str(result)
