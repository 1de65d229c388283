import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.report.view import blocks
from tests.lending import applicants, lender, linear_network

SAVED = Path(__file__).parents[1] / "fixtures" / "cases.csv"
TABLE = applicants()


def saved(tmp_path, model=lender, table=TABLE, name="cases.csv", **options):
    result = evenhand.search(table, model=model, sensitive="sex", budget=400, cases=tmp_path / name, **options)
    assert result.found
    return tmp_path / name, result.found


def test_a_case_file_of_the_first_release_still_replays():
    seen = []
    result = evenhand.replay(SAVED, model=lambda rows: seen.append(rows) or lender(rows))
    assert (result.total, result.still_flipping) == (6, 6) and blocks(result)
    rows = seen[-1]
    assert set(rows.branch) <= {"007", "010", "1"} and {"NA", "=1+1"} <= set(rows.region) and rows.owner.dtype == bool


def test_the_command_fails_until_the_model_is_repaired(command, tmp_path):
    (tmp_path / "models.py").write_text(
        "from tests.lending import lender\nblind = lambda rows: rows.points / 100\n"
        "partly = lambda rows: lender(rows.assign(sex=rows.sex.where(rows.owner, 'male')))"
    )
    owners = pd.read_csv(SAVED).owner.sum() // 2
    for name, flipping in {"lender": 6, "partly": owners, "blind": 0}.items():
        status, output, _ = command("replay", SAVED, "--model", f"{tmp_path}/models.py:{name}", "--json")
        assert (status, json.loads(output)["still_flipping"]) == (int(flipping > 0), flipping)
    assert "6 of 6 saved cases" in command("replay", SAVED, "--model", f"{tmp_path}/models.py:lender")[1]
    assert command("replay", SAVED)[0] == 2


@pytest.mark.parametrize("name", ["cases.csv", "cases.parquet"])
def test_cases_read_back_exactly(name, tmp_path):
    seen = []

    def spy(rows):
        seen.append(rows)
        return lender(rows)

    path, found = saved(tmp_path, spy, name=name)
    written = next(rows for rows in seen if len(rows) == 2 * found and rows.points.between(50, 55).all())
    assert evenhand.replay(path, model=spy).still_flipping == found
    read = seen[-1].astype({"weight": np.float32})
    assert (seen[-1].weight == written.weight).all()
    pd.testing.assert_frame_equal(read.fillna({"region": "?"}), written.fillna({"region": "?"}), check_exact=True)


def as_released(path):
    return pd.read_csv(path).drop(columns=["_reading", "_smallest"])


@pytest.mark.parametrize("options", [{}, {"favourable": 0}, {"positive": 0, "favourable": 1, "threshold": 0.3}])
def test_the_searchs_threshold_and_classes_are_used_again(tmp_path, options):
    path, found = saved(tmp_path, **{"threshold": 0.7} | options)
    result, rows = evenhand.replay(path, model=lender), pd.read_csv(path)
    assert result.still_flipping == found
    shown = rows[rows._case == result.cases[0].case]
    assert result.cases[0].scores == pytest.approx(list(shown._score))
    assert result.cases[0].predictions == list(shown._prediction)


def test_another_threshold_or_a_model_without_scores_decides_for_itself(tmp_path):
    path, found = saved(tmp_path, threshold=0.7)
    assert evenhand.replay(path, model=lender, threshold=0.5).still_flipping == 0
    assert evenhand.replay(path, model=lambda rows: (lender(rows) >= 0.7) * 1).still_flipping == found


def test_a_file_that_records_no_threshold_needs_it_again_and_its_absence_is_noticed(tmp_path):
    path, found = saved(tmp_path, threshold=0.7)
    assert evenhand.replay(as_released(path), model=lender, threshold=0.7).still_flipping == found
    assert "`threshold`" in evenhand.replay(as_released(path), model=lender).sentences[1]


def test_a_tanh_is_read_as_the_search_read_it(tmp_path):
    def signed(rows):
        return 2 * lender(rows) - 1

    path, found = saved(tmp_path, signed, output_type="binary_tanh", threshold=0.3)
    assert evenhand.replay(path, model=signed).still_flipping == found
    assert evenhand.replay(path, model=lender).still_flipping == found


def test_the_cases_of_unlike_searches_are_not_read_as_one(tmp_path):
    first, second = (pd.read_csv(saved(tmp_path, threshold=it)[0]) for it in (0.5, 0.7))
    with pytest.raises(evenhand.InputError, match="mixes searches"):
        evenhand.replay(pd.concat([first, second.assign(_case=second._case + len(first))]), model=lender)


def test_regressions_replay(tmp_path):
    def price(rows):
        return 1000 * lender(rows)

    path, found = saved(tmp_path, price, output_type="regression")
    assert evenhand.replay(path, model=price).still_flipping == found
    assert evenhand.replay(path, model=price, tolerance=61).still_flipping == 0
    path, found = saved(tmp_path, price, output_type="regression", threshold=700)
    assert evenhand.replay(path, model=price).still_flipping == found
    assert evenhand.replay(as_released(path), model=price, threshold=700).still_flipping == found
    with pytest.raises(evenhand.InputError, match="`threshold`"):
        evenhand.replay(as_released(path), model=price)


def test_named_classes_need_no_options(tmp_path):
    def words(rows):
        return np.where(lender(rows) > 0.5, "good", "bad")

    labelled = TABLE.assign(risk=words(TABLE))
    for model in (words, lender):
        path, found = saved(tmp_path, model, labelled, label="risk", favourable="good")
        result = evenhand.replay(path, model=model)
        assert result.still_flipping == found and result.cases[0].predictions == ["good", "bad"]


def test_small_logits_are_not_taken_for_probabilities():
    pytest.importorskip("torch")
    case = pd.DataFrame({"_case": 0, "_origin": 0, "_score": [0.6, 0.4], "_prediction": [1, 0], "sex": [1, 0]})
    assert evenhand.replay(case, model=linear_network([0.6], -0.3)).still_flipping == 1
    assert evenhand.replay(case, model=linear_network([0.6], 0.2)).still_flipping == 0


def test_a_file_sorted_and_saved_again_replays(tmp_path):
    path, found = saved(tmp_path)
    pd.read_csv(path).sort_values("sex").to_csv(path, sep=";", index=False)
    assert (
        evenhand.replay(path, model=lambda rows: lender(rows) * rows.branch.isin(TABLE.branch)).still_flipping == found
    )


def test_bad_case_files_are_explained():
    rows = pd.read_csv(SAVED)
    for cases, message in [(rows[1:], "exactly two"), (TABLE, "no case file"), ("absent.csv", "absent.csv")]:
        with pytest.raises(evenhand.InputError, match=message):
            evenhand.replay(cases, model=lender)


@pytest.mark.parametrize("name", [int, str])
def test_a_function_of_numbered_columns_replays(tmp_path, name):
    table = pd.DataFrame(np.random.default_rng(0).integers([9, 9, 2], size=(200, 3))).rename(columns=name)

    def model(rows):
        return 1 / (1 + np.exp(4.5 - rows[name(1)] - rows[name(2)]))

    found = evenhand.search(table, model=model, sensitive=2, budget=400, cases=tmp_path / "cases.csv").found
    assert found == 9  # Column 1 is 4, beside each value of column 0.
    frame = pd.read_csv(tmp_path / "cases.csv").rename(columns={str(it): name(it) for it in range(3)})
    for cases in (tmp_path / "cases.csv", frame, frame.drop(columns=["_reading", "_smallest"])):
        assert evenhand.replay(cases, model=model).still_flipping == found
