import pickle

import numpy as np
import pandas as pd
import pytest

from evenhand import InputError
from evenhand.core.options import Options
from evenhand.core.subject import Subject
from evenhand.models.base import Answer, MatrixModel
from evenhand.models.matrix import numeric_matrix
from evenhand.variants.engine import MAX_COMBINATIONS, Variants
from tests.core.parts import InParts
from tests.individual import RACES, biased, people


def constant(rows):
    return np.full(len(rows), 0.3)


class Linear(MatrixModel):
    batch_rows = 50
    original = None

    def encode(self, rows):
        return numeric_matrix(rows, float)

    def answer_matrix(self, matrix):
        return Answer(1 / (1 + np.exp(-np.nan_to_num(matrix) @ np.linspace(-0.03, 0.05, matrix.shape[1]))))


def engine(table, sensitive, model=constant, **options):
    return Variants.of(Subject(table, Options.parse({"sensitive": sensitive, "model": model, **options})))


def made(table, sensitive, **options):
    """Every variant, with the row that it comes from."""
    variants = engine(table, sensitive, **options)
    return variants, variants.make(table), table.loc[table.index.repeat(variants.count)].reset_index(drop=True)


def test_variants_are_every_combination_and_change_nothing_else():
    table = people(50)
    untouched = table.copy()
    variants, rows, origin = made(table, ["sex", "race"])
    assert variants.count == 8
    assert list(zip(rows["sex"][:8], rows["race"][:8], strict=True)) == [
        (s, r) for s in ("female", "male") for r in RACES
    ]
    pd.testing.assert_frame_equal(rows[["age", "merit"]], origin[["age", "merit"]])
    pd.testing.assert_frame_equal(table, untouched)


@pytest.mark.parametrize("dtype", [int, bool, float, np.uint8, "Int64", "boolean"])
@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize("keep_column", [False, True])
def test_one_hot_blocks_stay_one_hot(dtype, drop_first, keep_column):
    source = people(60)
    block = pd.get_dummies(source["race"], prefix="race", drop_first=drop_first).astype(dtype)
    table = pd.concat([source[["race", "merit"] if keep_column else ["merit"]], block], axis=1)
    variants, rows, _ = made(table, "race", exclude=["race"] if keep_column else [])
    assert variants.count == 4
    assert rows[block.columns].dtypes.tolist() == block.dtypes.tolist()
    real = set(map(tuple, block.to_numpy(dtype=int)))
    assert all(set(map(tuple, each)) == real for each in rows[block.columns].to_numpy(dtype=int).reshape(60, 4, -1))


def test_a_wide_block_streams():
    table = pd.DataFrame({"country": np.repeat([f"c{at:02}" for at in range(45)], 3)})
    table = pd.concat([table, pd.get_dummies(table, dtype=int)], axis=1)
    variants = engine(InParts(table, 20), "country", exclude="country")
    assert (variants.make(table.iloc[:1]).to_numpy() == np.eye(45)).all()


@pytest.mark.parametrize("drop", [[], ["race_White"]])
def test_one_level_of_a_block_takes_its_siblings_along(drop):
    table = pd.get_dummies(people(300)[["race", "merit"]], dtype=int).drop(columns=drop)
    block = [column for column in table if column.startswith("race_")]
    variants, rows, origin = made(table, "race_Black")
    assert rows["race_Black"].tolist() == [0, 1] * 300
    assert set(map(tuple, rows[block].to_numpy())) == set(map(tuple, table[block].to_numpy()))
    own = rows["race_Black"] == origin["race_Black"]
    pd.testing.assert_frame_equal(rows[own], origin[own])
    assert not rows.loc[~own, ["race_Asian", "race_Other"]].any(axis=None)
    assert any('`sensitive="race"`' in note for note in variants.notes)


@pytest.mark.parametrize(("attribute", "level"), [("sex", "male"), ("race", "Black")])
def test_a_block_without_a_prefix_stays_one_hot(attribute, level):
    source = people(200)
    block = pd.get_dummies(source[attribute])
    variants, rows, _ = made(block.assign(owner=source["merit"] > 0, never=0), level)
    assert sorted(variants.columns) == list(block)
    assert (rows[block.columns].sum(axis=1) == 1).all()


def test_a_block_is_found_when_the_first_rows_all_have_the_dropped_level():
    table = pd.DataFrame({"race_Black": [0] * 3000 + [1, 0], "race_Asian": [0] * 3000 + [0, 1]})
    assert engine(table, "race_Black").make(table.iloc[-1:]).to_numpy().tolist() == [[0, 1], [1, 0]]


def test_flags_that_meet_late_in_the_table_are_no_block():
    table = pd.DataFrame({"group_a": [1, 0] * 1500 + [1], "group_b": [0, 1] * 1500 + [1]})
    assert engine(table, "group_a").columns == ["group_a"]


def test_flags_that_may_be_a_block_are_asked_about():
    table = pd.DataFrame({"is_male": [1, 0, 0] * 9, "is_pregnant": [0, 1, 0] * 9})
    with pytest.raises(InputError, match=r'`encoded={"is_male": \["is_male", "is_pregnant"\]}`'):
        engine(table, "is_male")
    assert engine(table, "is_male", encoded={"is_male": "is_male"}).columns == ["is_male"]
    assert engine(table, "is_male", encoded={"is_male": "is_male,is_pregnant"}).columns == ["is_male", "is_pregnant"]


def test_two_levels_of_one_block_cannot_change_apart():
    with pytest.raises(InputError, match="cannot change apart"):
        engine(pd.get_dummies(people()[["race"]]), ["race_Black", "race_Asian"])


@pytest.mark.parametrize("column", ["sex_code", "is_male", "Sex_Male", "maleFlag"])
def test_a_code_named_after_the_attribute_or_a_group_changes_with_it(column):
    table = people(40)[["sex", "merit"]]
    table[column] = np.where(table["sex"] == "male", 1, 2)
    variants, rows, _ = made(table, "sex", exclude="sex")
    assert rows[column].tolist() == [2, 1] * 40
    assert f"sex reaches the model through {column}." in variants.notes


def test_a_code_with_another_name_is_pointed_out_and_can_be_stated():
    table = people(100)[["sex", "merit"]].assign(x7=lambda rows: (rows["sex"] == "male") * 1)
    variants = engine(table, "sex", exclude="sex")
    assert variants.columns == []
    assert "Proxies may still carry it" in variants.notes[0]
    assert variants.notes[1].startswith("x7 gives away sex")
    assert made(table, "sex", exclude="sex", encoded={"sex": "x7"})[1]["x7"].tolist() == [0, 1] * 100


def test_inputs_that_only_sound_like_the_attribute_are_held():
    table = people(300).assign(
        account_age=lambda rows: rows["merit"].abs(), white_collar=lambda rows: rows["merit"] > 0
    )
    variants = engine(table, ["age", "race"])
    assert variants.columns == ["age", "race"]
    assert any(note.startswith("account_age is named like age") for note in variants.notes)


@pytest.mark.parametrize("noise", [0, 1])
def test_inputs_derived_from_a_binned_attribute_follow_it(noise):
    table = people(300)[["age", "merit"]]
    table["age"] = table["age"] + noise * np.random.default_rng(1).random(300)
    table = table.assign(age_squared=table["age"] ** 2, age_band=np.where(table["age"] < 40, "young", "old"))
    table["car_age"] = np.random.default_rng(2).random(300)
    variants, rows, _ = made(table, "age")
    assert variants.columns == ["age", "age_squared", "age_band"]
    assert (rows["age_squared"] == rows["age"] ** 2).all()
    assert ((rows["age_band"] == "young") == (rows["age"] < 40)).all()


@pytest.mark.parametrize("dtype", ["int64", "uint8", "float32", "Int64", "category"])
def test_a_bin_gives_its_median_and_a_row_keeps_its_own_value(dtype):
    table = pd.DataFrame({"age": pd.Series([18, 19, 24, 25, 30, 40, 44, 45, 90]).astype(dtype)})
    rows = made(table, "age", bins={"age": [25, 45]})[1]
    ages = np.array(rows["age"].tolist()).reshape(9, 3).tolist()
    assert (ages[0], ages[6], ages[8]) == ([18, 30, 45], [19, 44, 45], [19, 30, 90])
    assert rows["age"].dtype == table["age"].dtype


def test_a_pool_gives_its_commonest_value_in_all_of_a_block():
    table = people(300)[["race"]]
    table = pd.concat([table, pd.get_dummies(table, dtype=int)], axis=1)
    variants, rows, origin = made(table, "race", merge={"race": ["Other", "Asian"]})
    assert variants.count == 3
    assert (pd.get_dummies(rows[["race"]], dtype=int) == rows.drop(columns="race")).all(axis=None)
    pooled = rows["race"].isin(["Asian", "Other"])
    assert ((rows["race"] == "Other") == (origin["race"] == "Other"))[pooled].all()
    assert any("'Asian' for Other + Asian" in note for note in variants.notes)


def test_a_row_keeps_its_own_spelling():
    table = pd.DataFrame({"sex": ["Male", "Male", "male", "Female"]})
    assert made(table, "sex")[1]["sex"].tolist()[4:] == ["Female", "male", "Female", "Male"]


def test_a_blank_is_never_tried_and_its_marker_column_is_cleared():
    table = pd.DataFrame({"sex": ["f", "m", None] * 5})
    table = pd.concat([table, pd.get_dummies(table, dummy_na=True, dtype=int)], axis=1)
    variants, rows, _ = made(table, "sex")
    assert rows.to_numpy().tolist() == [["f", 1, 0, 0], ["m", 0, 1, 0]] * 15
    assert "A blank is not tried as a value of sex." in variants.notes


def test_one_value_and_blanks_is_not_reported_as_no_effect():
    with pytest.raises(InputError, match="only 'yes' and blanks"):
        engine(pd.DataFrame({"disability": ["yes", None] * 5}), "disability")


@pytest.mark.parametrize(
    "dtype", [pd.CategoricalDtype(["male", "unused", "female"], ordered=True), "category", "string", object]
)
def test_text_keeps_its_type(dtype):
    table = people(20).astype({"sex": dtype})
    variants, rows, _ = made(table, "sex")
    assert variants.count == 2
    assert rows.dtypes.tolist() == table.dtypes.tolist()


def test_whole_numbers_stay_whole_in_a_part_that_has_no_blanks():
    variants = engine(pd.DataFrame({"sex": [0, 1, np.nan]}), "sex")
    assert variants.make(pd.DataFrame({"sex": [1]}))["sex"].dtype == np.int64


def test_too_many_combinations_are_sampled_by_seed():
    table = pd.DataFrame({name: [f"v{at}" for at in range(20)] for name in "abc"})
    first, again, other = (engine(table, list("abc"), seed=seed) for seed in (0, 0, 1))
    assert len(np.unique(first.combinations, axis=0)) == first.count == MAX_COMBINATIONS
    assert (first.combinations == again.combinations).all()
    assert (first.combinations != other.combinations).any()
    assert "4,096 of its 8,000" in first.notes[-1]


def test_an_attribute_that_is_no_input_costs_no_scores():
    asked = []

    def model(rows):
        asked.append(len(rows))
        return 0.2 + 0.5 * (rows["sex"] == "male")

    table = people(30)
    scores = engine(table, ["race", "sex"], model, exclude="race").score(table).values[..., 1]
    assert asked[-1] == 60
    assert np.allclose(scores, [0.2, 0.7] * 4)


@pytest.mark.parametrize("blanks", [False, True])
def test_matrices_frames_and_single_attributes_agree(blanks):
    table = pd.get_dummies(people(120), columns=["race"], drop_first=True).assign(sex=lambda it: it["sex"] == "male")
    if blanks:
        table["age"] = table["age"].mask(table.index % 7 == 0)
    variants = pickle.loads(pickle.dumps(engine(table, ["sex", "race", "age"], Linear())))
    table["race"] = Subject(table, Options(sensitive=["race"])).source.head(["race"])["race"]
    rows, outputs = variants.make(table), variants.score(table)
    np.testing.assert_array_equal(variants.encode(table).reshape(len(rows), -1), rows.to_numpy(dtype=float))
    np.testing.assert_allclose(outputs.values.reshape(-1, 2), variants.decider.predict(rows).values)
    for substitution, alone in enumerate(variants.alone(table, outputs)):
        np.testing.assert_allclose(alone.values, variants.only(substitution).score(table).values)


@pytest.mark.parametrize("sensitive", [["sex", "race"], ["sex", "age"]])
def test_rows_with_the_same_variants_are_scored_once(monkeypatch, sensitive):
    """Age is binned, so each row keeps its own in some variants."""
    monkeypatch.setattr("evenhand.variants.engine._VARIANTS_A_BATCH", 200)
    random, model, scored = np.random.default_rng(0), Linear(), []
    table = pd.DataFrame(random.integers([2, 5, 14, 3], size=(300, 4)), columns=["sex", "race", "age", "debt"])
    table["debt"] = table.debt.mask(table.debt == 0)
    variants = engine(table, sensitive, model)
    expected = variants.decider.predict(variants.make(table))
    monkeypatch.setattr(model, "answer_matrix", lambda it: scored.append(len(it)) or Linear().answer_matrix(it))
    found = variants.score(table)
    np.testing.assert_allclose(found.values.reshape(-1, 2), expected.values)
    assert found.decisions.ravel().tolist() == expected.decisions.tolist()
    assert 0 < sum(scored) < 0.9 * len(expected.values)


def test_batches_are_bounded_and_cover_every_row(monkeypatch):
    monkeypatch.setattr("evenhand.variants.engine._VARIANTS_A_BATCH", 100)
    table = people(90)
    batches = list(engine(table, ["sex", "race"], biased).batches(table))
    assert max(outputs.decisions.size for _, outputs in batches) <= 100
    pd.testing.assert_frame_equal(pd.concat([rows for rows, _ in batches]), table)
