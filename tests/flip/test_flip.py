import itertools
import json

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.data.export import read_rows
from evenhand.report.view import blocks
from tests.core.parts import InParts
from tests.dice import dice_network, dice_table
from tests.individual import RACES, biased, blind, coin, logit, people, three_classes


def by_pair(result):
    return {(change.from_, change.to): change for change in result.changes}


def test_every_ordered_pair_against_a_plain_loop():
    table = people()
    changes = by_pair(evenhand.flip(table, model=biased, sensitive="race"))
    assert list(changes) == list(itertools.permutations(RACES, 2))
    for (first, second), change in changes.items():
        rows = table[table["race"] == first]
        before, after = biased(rows), biased(rows.assign(race=second))
        gained, lost = ((before < 0.5) & (after >= 0.5)).sum(), ((before >= 0.5) & (after < 0.5)).sum()
        assert (change.rows, change.gained, change.lost) == (len(rows), gained, lost)
        assert change.flip_rate.value == (gained + lost) / len(rows)
        assert change.mean_score_change == pytest.approx((after - before).mean())
        for side, scores in ((change.before, before), (change.after, after)):
            assert [side.mean_score, side.min_score, side.max_score] == pytest.approx(
                scores.agg(["mean", "min", "max"]).tolist()
            )
            assert side.decisions == [(scores < 0.5).sum(), (scores >= 0.5).sum()]


def test_opposite_flips_do_not_cancel():
    table = pd.DataFrame({"sex": ["f"] * 10 + ["m"] * 10, "kind": [0, 1] * 10})
    result = evenhand.flip(
        table, model=lambda it: np.where((it["sex"] == "m") == it["kind"], 0.9, 0.1), sensitive="sex"
    )
    change = result.changes[0]
    assert (change.gained, change.lost, change.flip_rate.value, change.mean_score_change) == (5, 5, 1, 0)
    assert change.mean_absolute_score_change == pytest.approx(0.8)


def test_census_network(shared_data):
    pytest.importorskip("torch")
    table, network = dice_table(shared_data, "census"), dice_network(shared_data, "census")
    result = evenhand.flip(table, model=network, label="label", sensitive=["sex", "race", "age"])
    assert [entry.flipped for entry in result.by_attribute] == [2618, 5276, 9944]
    assert sum(change.gained + change.lost for change in result.changes[:2]) == 2618
    assert len(result.changes) == 2 + 20 + 72


@pytest.mark.parametrize(
    ("output_type", "model", "options"),
    [
        ("binary_sigmoid", biased, {}),
        ("binary_tanh", lambda rows: np.tanh(logit(rows) / 2), {}),
        ("binary_with_logits", logit, {}),
        ("categorical", lambda rows: np.column_stack([0 * logit(rows), logit(rows)]), {}),
        ("categorical", lambda rows: np.where(logit(rows) >= 0, "good", "bad"), {"favourable": "good"}),
        ("regression", logit, {"threshold": 0}),
        ("binary_sigmoid", lambda rows: biased(rows) / 2, {"threshold": 0.25}),
    ],
)
def test_output_types_agree(output_type, model, options):
    table = people()
    women = table[table["sex"] == "female"]
    change = evenhand.flip(table, model=model, sensitive="sex", output_type=output_type, **options).changes[0]
    assert (change.gained, change.lost) == (((logit(women) < 0) & (logit(women.assign(sex="male")) >= 0)).sum(), 0)


def test_gains_follow_the_favourable_outcome_and_it_is_never_guessed():
    usual, reverse = (evenhand.flip(people(), model=biased, sensitive="sex", favourable=it).changes[0] for it in (1, 0))
    assert (reverse.gained, reverse.lost) == (0, usual.gained)
    assert reverse.mean_score_change == pytest.approx(-usual.mean_score_change)
    with pytest.raises(evenhand.InputError, match="`favourable`"):
        evenhand.flip(people(), model=lambda rows: np.where(logit(rows) > 0, "a", "b"), sensitive="sex")


def test_multiclass():
    table = people()
    women = table[table["sex"] == "female"]
    before, after = (three_classes(rows).argmax(axis=1) for rows in (women, women.assign(sex="male")))
    unnamed = evenhand.flip(table, model=three_classes, sensitive="sex").changes[0]
    assert (unnamed.flipped, unnamed.gained, unnamed.mean_score_change) == ((before != after).sum(), None, None)
    change = evenhand.flip(table, model=three_classes, sensitive="sex", favourable=[1, 2]).changes[0]
    assert change.gained == ((before == 0) & (after > 0)).sum() < change.flipped


def test_regression_has_score_changes_and_no_flips():
    result = evenhand.flip(people(), model=lambda it: 1e4 * logit(it), sensitive="sex", output_type="regression")
    assert [change.mean_score_change for change in result.changes] == pytest.approx([8000, -8000])
    assert result.flipped is result.changes[0].gained is result.changes[0].flip_rate.value is None
    assert "rises by 8,000" in " ".join(result.sentences)


@pytest.mark.parametrize(
    ("dtype", "amount"), [("int64", 10), ("int64", -2.5), ("uint8", 200), ("uint8", -30), ("Int64", 7)]
)
def test_shift(dtype, amount):
    table = people()
    result = evenhand.flip(
        table.astype({"age": dtype}),
        model=lambda it: biased(it.astype({"age": float})),
        sensitive="sex",
        shift={"age": amount},
    )
    before, after = biased(table), biased(table.assign(age=table["age"] + amount))
    change = result.changes[-1]
    assert (change.attribute, change.shift, change.rows) == ("age", amount, 400)
    assert change.gained - change.lost == (after >= 0.5).sum() - (before >= 0.5).sum()
    assert change.mean_score_change == pytest.approx((after - before).mean())
    outside = (~(table["age"] + amount).between(table["age"].min(), table["age"].max())).sum()
    assert any(f"outside the range that the data has in {outside} rows" in note for note in result.notes)


def test_a_shift_needs_no_sensitive_column_but_needs_numbers():
    assert evenhand.flip(people(), model=biased, shift={"age": 5}).changes[-1].to == "age + 5"
    for shift, message in (
        ({"race": 1}, "column of numbers"),
        ({"agee": 1}, "Did you mean 'age'"),
        ("age", "COLUMN=VALUE"),
    ):
        with pytest.raises(evenhand.InputError, match=message):
            evenhand.flip(people(), model=biased, sensitive="sex", shift=shift)


def test_columns_that_are_no_inputs_are_said_to_be_so():
    result = evenhand.flip(people(), model=blind, sensitive="sex", feature="merit", shift={"age": 5})
    assert [change.flipped for change in result.changes] == [0, 0, 0]
    assert result.sentences == [
        "sex and age are no inputs of the model, so changing them changes nothing; proxies may still carry them."
    ]


def test_blanks_are_left_out_and_counted():
    table = people()
    table.loc[:9, "sex"] = None
    table.loc[5:7, "age"] = np.nan
    result = evenhand.flip(table, model=lambda it: biased(it.fillna({"age": 40})), sensitive="sex", shift={"age": 1})
    assert [change.rows for change in result.changes] == [*table["sex"].value_counts().sort_index(), 397]
    assert "sex is blank in 10 rows, which its changes leave out." in result.notes
    assert "age is blank in 3 rows, which its changes leave out." in result.notes


def test_a_binned_row_is_compared_with_itself():
    table = pd.DataFrame({"age": [20, 21, 29, 50, 60, 70]})
    result = evenhand.flip(table, model=lambda it: it["age"] / 100, sensitive="age", bins={"age": [30]})
    assert [change.mean_score_change for change in result.changes] == pytest.approx([0.6 - 0.7 / 3, 0.21 - 0.6])


def test_every_exported_row_replays_and_stays_text(tmp_path):
    table = people().replace({"race": {"Asian": "=1+1"}})
    result = evenhand.flip(table, model=biased, sensitive=["sex", "race"], flipped_rows=tmp_path / "flips.csv")
    rows = read_rows(tmp_path / "flips.csv")
    assert len(rows) == sum(change.flipped for change in result.changes)
    assert rows["_row"].nunique() == result.flipped
    assert ",=1+1" not in (tmp_path / "flips.csv").read_text()
    pd.testing.assert_frame_equal(rows[table.columns], table.iloc[rows["_row"]].reset_index(drop=True))
    changed = rows.assign(
        **{name: rows[name].mask(rows["_attribute"] == name, rows["_to"]) for name in ("sex", "race")}
    )
    np.testing.assert_allclose([biased(rows), biased(changed)], rows[["_score_before", "_score_after"]].T)
    assert ((biased(changed) >= 0.5) == rows["_decision_after"]).all()
    assert (rows["_decision_before"] != rows["_decision_after"]).all()
    largest = (rows["_score_after"] - rows["_score_before"]).abs().groupby(rows["_row"]).max().nlargest(10)
    assert [row.row for row in result.worst] == largest.index.tolist()


def test_chance_is_never_called_discrimination(tmp_path):
    result = evenhand.flip(people(), model=coin(), sensitive="sex", flipped_rows=tmp_path / "flips.csv")
    assert "answers at random" in result.sentences[0]
    assert {(it.gained, it.lost, it.flip_rate.value) for it in result.changes} == {(None, None, None)}
    assert (result.flipped, result.worst) == (None, [])
    assert read_rows(tmp_path / "flips.csv").empty
    assert blocks(result)


@pytest.mark.parametrize(
    "options", [{"model": biased}, {"model": three_classes}, {"model": logit, "output_type": "regression"}]
)
def test_parts_give_exactly_the_result_of_the_whole(options, tmp_path):
    table = people(200)
    table.loc[:70, "race"] = None
    options = options | {"sensitive": ["sex", "race", "age"], "shift": {"merit": 0.3}}
    whole = evenhand.flip(table, flipped_rows=tmp_path / "whole.csv", **options)
    assert whole == evenhand.flip(InParts(table, 67), flipped_rows=tmp_path / "parts.csv", **options)
    assert (tmp_path / "whole.csv").read_bytes() == (tmp_path / "parts.csv").read_bytes()
    assert blocks(whole) and blocks(whole.without_rows())
    assert len(whole.to_frame()) == len(whole.changes)


def test_values_that_no_row_has():
    table = people()
    table = table[table["race"] != "Black"]
    changes = by_pair(evenhand.flip(table, model=biased, sensitive="race", extra_values={"race": "Black,white"}))
    assert len(changes) == 12
    assert changes["White", "Black"].lost > 0
    assert (changes["Black", "White"].rows, changes["Black", "White"].flip_rate.value) == (0, None)
    for name, message in (("age", "not binned"), ("sex", "not a sensitive column")):
        with pytest.raises(evenhand.InputError, match=message):
            evenhand.flip(table, model=biased, sensitive="age", extra_values={name: [99]})


def test_of_many_groups_every_pair_counts_and_the_strongest_are_listed(tmp_path):
    rng = np.random.default_rng(0)
    bonus = pd.Series(rng.normal(size=45), [f"t{at:02}" for at in range(45)])
    table = pd.DataFrame({"town": [*bonus.index.repeat(12), *["Declined"] * 9], "merit": rng.normal(size=549)})

    def model(rows):
        return (rows.merit + rows.town.map(bonus).fillna(0) > 0) * 1

    result = evenhand.flip(table, model=model, sensitive="town", flipped_rows=tmp_path / "flips.csv")
    moved = pd.DataFrame({it: model(table.assign(town=it)) != model(table) for it in bonus.index})
    flips, changes = moved.groupby(table.town.replace("Declined", "unknown")).sum(), by_pair(result)
    assert (result.flipped, result.changes_tried) == (moved.any(axis=1).sum(), 45 * 45)
    assert len(changes) <= 2 * 46 + 20
    assert all(it.flipped == flips.loc[pair] for pair, it in changes.items())
    listed = pd.Series({pair: it.flipped for pair, it in changes.items()})
    assert listed.groupby(level=0).max().to_dict() == flips.max(axis=1).to_dict()
    known = flips.drop("unknown").stack().nlargest(20).tolist()
    assert [result.changes[at].flipped for at in result.strongest] == known
    saved = read_rows(tmp_path / "flips.csv").groupby(["_from", "_to"]).size()
    assert saved.to_dict() == flips.stack().loc[lambda it: it > 0].to_dict()


def test_the_command(command, tmp_path):
    people().to_csv(tmp_path / "people.csv", index=False)
    arguments = "flip", tmp_path / "people.csv", "--model", "tests.individual:biased", "--sensitive", "sex"
    printed = json.loads(command(*arguments, "--shift", "age=-5", "--json")[1])
    assert printed == evenhand.flip(people(), model=biased, sensitive="sex", shift={"age": -5}).model_dump(mode="json")
    assert (printed["changes"][0]["from"], printed["changes"][0]["to"]) == ("female", "male")
    assert "When sex changes from" in command(*arguments)[1]
