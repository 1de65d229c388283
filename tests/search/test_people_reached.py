"""Who a search reaches, against plain loops over the same rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evenhand
from evenhand.core.stored import load_result
from evenhand.data.export import read_rows
from evenhand.report.view import blocks, summary
from tests.dice import dice_network, dice_table
from tests.lending import applicants, lender

# A third of the rows have a twin, who differs in sex at most.
TABLE = applicants(200)[["sex", "points", "weight", "branch"]]
TABLE = pd.concat([TABLE, TABLE[:100].assign(sex="female")], ignore_index=True)
IN_BAND = TABLE.points.between(50, 55)


@pytest.fixture
def search(tmp_path):
    def searched(model=lender, table=TABLE, **options):
        """The result, its case file, and each real row's smallest change."""
        options = {"sensitive": "sex", "budget": 1500, "cases": tmp_path / "cases.csv"} | options
        result, rows = evenhand.search(table, model=model, **options), read_rows(options["cases"])
        inputs = rows.drop(columns=rows.filter(regex="^_").columns).astype(str).agg("|".join, axis=1).to_numpy()
        assert len({frozenset(pair) for pair in inputs.reshape(-1, 2)}) == result.found
        told = [(int(row), it) for cell in rows._smallest[::2].dropna() for row, it in json.loads(cell).items()]
        assert len(dict(told)) == len(told) == result.people.rows_reached
        return result, rows, dict(told)

    return searched


def unchanged(smallest):
    return sorted(row for row, change in smallest.items() if not change)


def flipping(decide, table, name, values):
    own = decide(table)
    return np.flatnonzero(np.any([decide(table.assign(**{name: it})) != own for it in values], axis=0)).tolist()


def test_each_person_has_the_smallest_change_and_few_other_cases(search, tmp_path):
    result, rows, smallest = search(budget=20_000)
    assert unchanged(smallest) == np.flatnonzero(IN_BAND).tolist()
    # By hand: only points matter, and the band lies within a standard deviation of these.
    distance = np.maximum(50 - TABLE.points, TABLE.points - 55)
    near = set(np.flatnonzero(distance <= TABLE.points.std(ddof=0)))
    assert set(smallest) <= near and len(smallest) > 0.9 * len(near)
    for row in set(smallest) - set(unchanged(smallest)):
        assert smallest[row] == {"points": [TABLE.points[row], 50 if TABLE.points[row] < 50 else 55]}
    people = result.people
    assert (people.tested, people.as_they_are, people.reached) == (300, IN_BAND.sum(), len(smallest))
    assert [it.people for it in people.by_columns] == [people.after_a_change, 0, 0]
    assert [(it.feature, it.people) for it in people.by_feature] == [("points", people.after_a_change)]
    assert rows._origin.value_counts().max() <= 2 * 52
    assert result.sentences[0].startswith(f"The search reached {len(smallest)} of 300 people")
    assert summary(result).title == "People reached"
    assert evenhand.replay(tmp_path / "cases.csv", model=lender).still_flipping == result.found == result.rechecked


def test_all_that_the_model_scores_is_counted():
    asked, searching = [], []

    def spy(rows):
        asked.extend([rows] * bool(searching))
        return lender(rows)

    result = evenhand.search(TABLE, model=spy, sensitive="sex", budget=1500, progress=lambda *it: searching.append(it))
    asked = pd.concat(asked)
    assert len(asked.drop(columns="sex").drop_duplicates()) == pytest.approx(
        result.tried + result.baseline.tried, abs=2
    )
    assert len(asked) == result.passes + 2 * (result.baseline.tried + result.rechecked + len(result.cases))


def test_every_census_row_that_flips_is_a_case(shared_data):
    pytest.importorskip("torch")
    table = dice_table(shared_data, "census")
    result = evenhand.search(table, model=dice_network(shared_data, "census"), label="label", sensitive="sex")
    assert result.people.as_they_are == 2618 and result.people.reached >= 5000 and result.share >= 0.7


def test_a_boosted_pipeline(search):
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["sex", "branch"]), remainder="passthrough"),
        HistGradientBoostingClassifier(max_iter=8, learning_rate=0.5, min_samples_leaf=2),
    ).fit(TABLE, TABLE.points > np.where(TABLE.sex == "male", 40, 60))
    expected = flipping(model.predict, TABLE, "sex", ["female", "male"])
    assert unchanged(search(model, budget=250)[2]) == expected != []


def test_bins_keep_each_row_s_own_value(search):
    table = TABLE.assign(age=np.arange(300) * 7 % 41 + 20)

    def model(rows):
        return (rows.points + rows.age / 2 + 0.25) / 140

    result, _, smallest = search(model, table, sensitive="age", bins={"age": [33, 47]})
    medians = np.array(
        [np.quantile(it, 0.5, method="lower") for _, it in table.age.groupby(np.digitize(table.age, [33, 47]))]
    )
    own = np.digitize(table.age, [33, 47])
    others = [table.assign(age=medians[(own + step) % 3]) for step in (1, 2)]
    expected = np.any([(model(it) >= 0.5) != (model(table) >= 0.5) for it in others], axis=0)
    assert unchanged(smallest) == np.flatnonzero(expected).tolist()
    assert (
        result.people.as_they_are == evenhand.flip(table, model=model, sensitive="age", bins={"age": [33, 47]}).flipped
    )


def test_those_who_declined_are_tested_and_blanks_are_not(search):
    table = TABLE.assign(sex=np.resize(np.array(["female", "male", "Declined", None], dtype=object), 300))

    def model(rows):
        return lender(rows.assign(points=rows.points - 20 * ~rows.sex.isin(["female", "male"])))

    result, rows, smallest = search(model, table)
    expected = flipping(lambda it: model(it) >= 0.5, table, "sex", ["female", "male"])
    assert unchanged(smallest) == [it for it in expected if it % 4 != 3]
    assert result.people.as_they_are == evenhand.flip(table, model=model, sensitive="sex").flipped
    assert (table.sex[rows._origin[rows.sex == "Declined"]] == "Declined").all()
    # Such a row has its own value and both groups, so three scores.
    assert result.max_clusters <= result.combinations == 3 and "one candidate's variants" in str(result)
    assert any("keeps that value as one more variant" in it for it in result.notes)


def test_a_search_says_why_it_ended(search):
    unspent = search(budget=20_000)[0]
    assert unspent.tried < 20_000 and "A larger budget may still reach more" in unspent.notes[-1]
    assert "The time limit ended the search early" in search(time_limit=1e-9)[0].sentences[1]


def test_an_attribute_that_a_pipeline_drops_needs_no_search():
    model = make_pipeline(
        make_column_transformer(("passthrough", ["points"])), HistGradientBoostingClassifier(max_iter=2)
    )
    result = evenhand.search(TABLE, model=model.fit(TABLE[["sex", "points"]], IN_BAND), sensitive="sex")
    assert "none can exist" in result.sentences[0] and "proxies" in result.sentences[1]
    assert "The model's inputs are points. It is also given sex, which it drops unread." in result.notes
    assert not any("budget" in it for it in result.notes)


def test_many_groups_are_all_tried_on_real_rows_within_a_bound(search):
    table = TABLE.assign(sex=[f"g{it % 100}" for it in range(300)])

    def model(rows):
        return lender(rows.assign(sex=np.where(rows.sex == "g57", "female", "male")))

    result, _, smallest = search(model, table)
    assert unchanged(smallest) == np.flatnonzero(IN_BAND).tolist() and result.people.after_a_change
    assert result.passes <= 20 * 1500 and search(model, table, budget=300)[0].passes <= 20 * 300


def test_a_regression(search):
    def price(rows):
        return 10.0 * rows.points + 100 * ((rows.sex == "male") & (rows.points > 80))

    for options, low, high in (({}, 81, 100), ({"threshold": 950}, 85, 94)):
        smallest = search(price, output_type="regression", budget=500, **options)[2]
        assert unchanged(smallest) == np.flatnonzero(TABLE.points.between(low, high)).tolist()


def test_a_row_outside_the_domain_is_reached_only_by_a_small_change(search):
    result, _, smallest = search(domain={"points": [53, 70], "branch": "frozen"})
    assert unchanged(smallest) == np.flatnonzero(TABLE.points.between(53, 55)).tolist()
    assert set(smallest) >= set(np.flatnonzero(TABLE.points.between(30, 52))) and TABLE.points[[*smallest]].min() > 20
    assert any("domain excludes" in it for it in result.notes)


def test_a_budget_below_the_table_says_how_many_rows_it_tested(search):
    result, _, smallest = search(budget=199)
    assert result.people.tested < 300 and set(unchanged(smallest)) <= set(np.flatnonzero(IN_BAND))
    assert any(f"a random {result.people.tested} of 300. Testing them all takes 200" in it for it in result.notes)
    assert search(budget=200)[0].people.as_they_are == IN_BAND.sum()


def test_a_person_with_several_rows_counts_once(search):
    table = TABLE.assign(id=np.arange(300) // 3, sex=np.repeat(TABLE.sex[:100].to_numpy(), 3))
    result, _, smallest = search(table=table, person="id")
    assert (result.people.tested, result.people.rows_tested) == (100, 300)
    assert result.people.as_they_are == table.id[IN_BAND].nunique() < result.people.rows_as_they_are
    assert result.people.reached == table.id[[*smallest]].nunique()


def test_a_wide_table_moves_the_columns_that_matter(search):
    noise = pd.DataFrame(np.random.default_rng(0).integers(5, size=(300, 80))).add_prefix("x")
    result, _, smallest = search(table=pd.concat([noise, TABLE[["sex", "points"]]], axis=1), budget=800)
    assert unchanged(smallest) == np.flatnonzero(IN_BAND).tolist()
    assert [it.feature for it in result.people.by_feature] == ["points"]
    assert any("Of 81 columns, the search moves the 32" in it for it in result.notes)


def test_a_stored_result_claims_no_people():
    stored = load_result(Path(__file__).parents[1] / "fixtures" / "results" / "search.json")
    assert (
        stored.people is None
        and "eople reached" not in str(blocks(stored))
        and "Real rows behind" in str(blocks(stored))
    )
