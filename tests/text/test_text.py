"""Audits of text. Expected flips come from rewriting the letters by plain replacement and asking the model itself."""

import json
from collections import Counter

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evenhand
from evenhand import InputError
from evenhand.aiverify import forms
from evenhand.aiverify.job import Job
from evenhand.data.letters import reference_letters

LETTERS = reference_letters(600)
PLAIN = LETTERS["letter"].str.startswith("This")
TEXT = {"text": "letter", "sensitive": "sex"}
COUNTRIES = {"India": ["India", "Indian"], "Iraq": ["Iraq", "Iraqi"]}


def other_sex(letter):
    pairs = [("She ", "He "), ("Her ", "His ")]
    for old, new in pairs if "She " in letter else [it[::-1] for it in pairs]:
        letter = letter.replace(old, new)
    return letter


def trained(target, **options):
    return make_pipeline(TfidfVectorizer(**options), LogisticRegression(C=10)).fit(LETTERS["letter"], LETTERS[target])


@pytest.fixture(scope="module")
def biased():
    return trained("hired")


def flips_of(model):
    return model.predict(LETTERS["letter"]) != model.predict(LETTERS["letter"].map(other_sex))


@pytest.mark.parametrize("columns", [["letter", "sex"], ["letter"]], ids=["column", "terms alone"])
def test_a_planted_bias_is_found_and_texts_without_a_term_dilute_nothing(biased, columns):
    flip, qid = (run(LETTERS[columns], model=biased, **TEXT) for run in (evenhand.flip, evenhand.qid))
    assert (flip.flipped, flip.rows) == (qid.summary.flipped, qid.rows) == (flips_of(biased).sum(), (~PLAIN).sum())
    assert flip.flipped > 50
    assert flip.texts == qid.texts and flip.texts[0].without_term == PLAIN.sum()
    to_male, to_female = flip.changes
    assert (to_male.from_, to_male.lost, to_female.gained) == ("female", 0, 0)
    alone = evenhand.qid(LETTERS.loc[~PLAIN, columns], model=biased, **TEXT)
    assert qid.summary == alone.summary


def test_a_model_without_the_bias_is_not_blamed():
    assert evenhand.flip(LETTERS, model=trained("suitable"), **TEXT).flip_rate.high < 0.03
    blind = trained("suitable", stop_words=["she", "he", "her", "his"])
    audit = evenhand.audit(LETTERS, model=blind, label="suitable", **TEXT)
    assert audit.conclusion.direct is False and audit.flip.flipped == 0


@pytest.mark.parametrize(("shift", "said"), [(0.002, "changed no decision."), (0.2, "uses sex directly.")])
def test_the_headline_tells_a_moved_score_from_a_changed_decision(shift, said):
    table = pd.DataFrame({"letter": ["She is good", "He is good", "She is fair", "He is fair"] * 4 + ["She is odd"]})
    scores = {"good": 0.9, "fair": 0.3, "odd": 0.6}
    model = lambda text: scores[text.split()[-1]] - shift * text.startswith("She")  # noqa: E731
    audit = evenhand.audit(table, model=model, skip="scan", **TEXT)
    assert audit.conclusion.headline.endswith(said)
    if shift == 0.002:
        assert "by 0.002 on average" in audit.answers[2].text
    else:
        assert "1 gains the decision 1 and" in " ".join(audit.flip.sentences)


@pytest.mark.parametrize("columns", [["letter", "sex"], ["letter"]], ids=["column", "terms alone"])
def test_no_term_anywhere_is_not_measured(biased, columns):
    rows = LETTERS.loc[PLAIN, columns]
    flip, qid = (run(rows, model=biased, **TEXT) for run in (evenhand.flip, evenhand.qid))
    assert flip.flipped is flip.flip_rate.value is qid.summary.mean_shannon_bits is None
    assert all("not measured" in str(it) and "not measured" in it._repr_html_() for it in (flip, qid))
    if "sex" not in columns:
        with pytest.raises(InputError, match="No gap by sex can be measured"):
            evenhand.parity(rows, model=biased, **TEXT)
        return
    audit = evenhand.audit(rows, model=biased, max_flip_rate=0.5, **TEXT)
    assert audit.conclusion.direct is None and not audit.gate.passed


def table_pipeline(*further):
    steps = make_column_transformer((TfidfVectorizer(), "letter"), *further)
    return make_pipeline(steps, LogisticRegression(C=10)).fit(LETTERS[["letter", "sex"]], LETTERS["hired"])


def test_a_model_of_prose_is_never_cleared_without_the_option(biased):
    table = LETTERS[["letter", "sex"]]
    readers = [table_pipeline(), lambda rows: biased.predict(rows["letter"])]
    for model in [biased, lambda text: float("she" in text.lower()), *readers]:
        with pytest.raises(InputError, match='text="letter"'):
            evenhand.flip(table, model=model, sensitive="sex")
    audit = evenhand.audit(table, model=readers[0], sensitive="sex", skip=["explain", "debug"])
    assert audit.conclusion.direct is None
    assert any('text="letter"' in it for it in audit.conclusion.cautions)


def test_prose_that_the_model_ignores_changes_nothing():
    table = LETTERS.assign(years=np.arange(len(LETTERS)) % 7)
    result = evenhand.flip(table, model=lambda rows: rows["years"] / 7, sensitive="sex", exclude="sex")
    assert result.texts == [] and not result.by_attribute[0].is_input


@pytest.mark.parametrize("takes_sex", [True, False])
def test_a_pipeline_of_a_table_gets_the_text_and_the_column_changed_together(takes_sex):
    model, table = table_pipeline(*[(OneHotEncoder(), ["sex"])] * takes_sex), LETTERS[["letter", "sex"]]
    swapped = table.assign(
        letter=table["letter"].map(other_sex), sex=table["sex"].map({"male": "female", "female": "male"})
    )
    result = evenhand.flip(table, model=model, **TEXT)
    assert result.flipped == (model.predict(table) != model.predict(swapped)).sum()
    assert result.rows == (len(table) if takes_sex else (~PLAIN).sum())


def test_an_attribute_without_terms_is_asked_about_or_left_unmeasured(biased):
    table = LETTERS.assign(race=np.resize(["a", "b"], len(LETTERS)))
    with pytest.raises(InputError, match="No terms are known for race"):
        evenhand.flip(table, model=biased, text="letter", sensitive="race")
    audit = evenhand.audit(table, model=biased, text="letter", sensitive=["sex", "race"])
    for part in (audit.flip, audit.qid):
        assert [it.flipped for it in part.by_attribute] == [flips_of(biased).sum(), None]
    assert any("No terms for race" in it for it in audit.conclusion.cautions)


def test_codes_for_the_sexes_are_read_from_the_pronouns(biased):
    result = evenhand.flip(LETTERS.assign(sex=LETTERS["sex"].map({"male": 1, "female": 2})), model=biased, **TEXT)
    assert [(it.from_, it.gained > 0) for it in result.changes] == [(1, False), (2, True)]


def test_texts_that_name_both_groups_or_only_the_other():
    seen = []

    def model(text: str):
        seen.append(text)
        return 0.1 if "she" in text.lower() else 0.9

    table = pd.DataFrame({"letter": ["He thanked her.", "She left.", "We met Mr. Li.", None]})
    result = evenhand.flip(table, model=model, text="letter")
    assert {"She thanked her.", "He thanked him."} < set(seen)
    assert {(it.from_, it.to): it.flipped for it in result.changes} == {
        ("female", "male"): 1,
        ("male", "female"): 0,
        ("mixed", "female"): 1,
        ("mixed", "male"): 0,
    }
    stated = evenhand.flip(table.assign(sex=["M", "F", "F", "M"]), model=model, text="letter")
    assert (stated.rows, stated.flipped, stated.texts[0].other_group, stated.texts[0].without_term) == (2, 2, 1, 1)


def test_two_attributes_change_in_one_text():
    table = pd.DataFrame({"letter": ["She is an Indian cook.", "He cooks.", "Iraq is far."]})
    model = lambda texts: [0.2 if it == "He is an Iraqi cook." else 0.8 for it in texts]  # noqa: E731
    result = evenhand.qid(table, model=model, text="letter", sensitive=["sex", "country"], terms=COUNTRIES)
    assert [(it.tested, it.flipped) for it in (result.summary, *result.by_attribute)] == [(3, 1), (2, 0), (2, 0)]


def chance(text):
    return 0.2 if "she " in text.lower() or "poor" in text else 0.9


def word(text):
    return "hire" if chance(text) > 0.5 else "reject"


def likeliest(text):
    return {"label": word(text), "score": max(chance(text), 1 - chance(text))}


def every_label(text):
    return [{"label": "hire", "score": chance(text)}, {"label": "reject", "score": 1 - chance(text)}]


ANSWERS = {
    "score": (chance, True),
    "truth": (lambda text: chance(text) > 0.5, False),
    "pair": (lambda text: [1 - chance(text), chance(text)], True),
    "word": (word, False),
    "likeliest": (likeliest, True),
    "every label": (every_label, True),
    "mapping": (lambda text: {"reject": 1 - chance(text), "hire": chance(text)}, True),
}
FORMS = {
    "one": lambda ask: lambda x: ask(x),
    "one, named": lambda ask: lambda text: ask(text),
    "list": lambda ask: lambda x: [ask(it) for it in x],
    "series": lambda ask: lambda x: x.map(ask),
    "table": lambda ask: lambda x: [ask(it) for it in x["letter"]],
}


@pytest.mark.parametrize(
    ("answer", "form"),
    [*((it, "one") for it in ANSWERS), *((it, "list") for it in ANSWERS), *(("score", it) for it in list(FORMS)[1:])],
)
def test_any_function_of_strings(answer, form):
    (ask, scored), rows = ANSWERS[answer], LETTERS[["letter", "sex"]].head(60)
    named = {} if answer in ("score", "truth", "pair") else {"favourable": "hire"}
    result = evenhand.flip(rows, model=FORMS[form](ask), **TEXT, **named)
    movable = rows[~PLAIN[:60] & (rows["sex"] == "female")]
    gains = ~movable["letter"].str.contains("poor")
    assert result.changes[0].gained == gains.sum()
    assert result.changes[0].mean_score_change == pytest.approx(gains.mean() * (0.7 if scored else 1))


@pytest.mark.parametrize("form", ["one, named", "list", "table"])
def test_a_whole_audit_asks_once_for_each_text_within_the_limit(form):
    calls = Counter()

    def ask(text):
        calls[text] += 1
        return chance(text)

    audit = evenhand.audit(LETTERS, model=FORMS[form](ask), label="suitable", max_rows=100, **TEXT)
    assert set(calls.values()) == {1} and 100 < len(calls) <= 200
    assert audit.parity.n == 100 and audit.conclusion.direct and {"qid", "flip", "scan"} < audit.parts().keys()
    assert any("sample of 100 of the 600" in it for it in audit.conclusion.cautions)


@pytest.mark.parametrize("ask", [word, likeliest])
def test_a_label_that_only_a_variant_gets(ask):
    table = pd.DataFrame({"letter": [f"He did {it} things." for it in range(6)]})
    assert evenhand.flip(table, model=ask, text="letter", favourable="hire").changes[0].lost == 6


@pytest.mark.parametrize("form", ["one, named", "list"])
@pytest.mark.parametrize("fatal", ["He did 41 things.", "She did 41 things."])
def test_a_failure_names_its_row(form, fatal):
    def ask(text):
        if text == fatal:
            raise ConnectionError("quota")
        return chance(text)

    table = pd.DataFrame({"letter": [f"He did {it} things." for it in range(70)]})
    with pytest.raises(InputError, match=r"Row 41 .*ConnectionError: quota"):
        evenhand.flip(table, model=FORMS[form](ask), text="letter")


def test_a_function_that_would_take_a_list_for_one_text_is_refused():
    with pytest.raises(InputError, match="annotate its parameter as str"):
        evenhand.flip(LETTERS, model=lambda x: [chance(f"Rate this: {x}")], **TEXT)


def test_scan_finds_the_planted_words_and_no_rare_name():
    table = LETTERS.copy()
    table.loc[table.index[table["sex"] == "female"][:40], "letter"] = "Zenobia Quill was a clerk."
    (proxy,) = evenhand.scan(table[["letter", "sex"]], **TEXT).proxies
    marks = {it.term: it.group for it in proxy.terms}
    female, male = dict.fromkeys(["she", "her", "netball"], "female"), dict.fromkeys(["he", "his", "rugby"], "male")
    assert proxy.strength > 0.9 and marks == female | male
    (defined,) = evenhand.scan(LETTERS[["letter"]], **TEXT).proxies
    # Pastimes alone: the AUC of the planted shares is 0.79 by hand.
    assert defined.low < 0.58 < defined.high and {it.term for it in defined.terms} == {"netball", "rugby"}


def test_scan_sees_nothing_in_repeated_texts_that_say_nothing():
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{it}" for it in random.integers(300, size=12)) for _ in range(200)]
    table = pd.DataFrame({"letter": texts, "sex": random.choice(["F", "M"], 200)}).loc[np.arange(800) % 200]
    (proxy,) = evenhand.scan(table, **TEXT).proxies
    assert not proxy.evident and proxy.terms == []


def test_the_command_shows_texts_only_with_rows_and_its_cases_replay(biased, command, tmp_path, monkeypatch):
    LETTERS.assign(letter="=<b>" + " " + LETTERS["letter"]).to_csv(tmp_path / "letters.csv", index=False)
    joblib.dump(biased, model := tmp_path / "model.joblib")
    audit = ["audit", tmp_path / "letters.csv", "--model", model, "--text", "letter", "--sensitive", "sex"]
    cases = tmp_path / "cases.csv"
    monkeypatch.setattr("evenhand.aiverify.results.write_result_zip", lambda *_, **__: None)  # slow, and not read here
    assert command(*audit, "--out", tmp_path / "passed", "--cases", cases)[0] == 0
    assert command(*audit, "--out", tmp_path / "kept", "--rows")[0] == 0
    for name in ("report.html", "audit.json"):
        assert "with us for" not in (tmp_path / "passed" / name).read_text()
        assert "with us for" in (tmp_path / "kept" / name).read_text()
    assert "=<b>" not in (tmp_path / "kept" / "report.html").read_text()
    result = json.loads((tmp_path / "kept" / "audit.json").read_text())
    assert result["conclusion"]["direct"] and set(result["skipped"]) == {"search", "debug", "repair", "explain"}
    worst = result["flip"]["worst"][0]
    assert worst["text_after"] == other_sex(worst["values"]["letter"])
    replayed = evenhand.replay(cases, model=model)
    assert replayed.total == replayed.still_flipping == flips_of(biased).sum()
    assert evenhand.replay(cases, model=lambda text: 0.3 + 0.4 * ("poor" in text.lower())).still_flipping == 0


def test_the_portals_form_takes_the_text_and_its_terms(tmp_path):
    fields = forms.input_schema("flip")["properties"]
    assert (fields["text"]["ui:widget"], fields["terms"]["ui:widget"]) == (forms.COLUMN_PICKER, "selectDataset")
    pd.DataFrame(COUNTRIES).to_csv(tmp_path / "terms.csv", index=False)
    table = pd.DataFrame({"review": [f"Film {it} is from India." for it in range(20)], "good": [0, 1] * 10})
    form = {"sensitive_feature": ["country"], "text": "review", "terms": str(tmp_path / "terms.csv")}
    job = Job("flip", table, table, "good", lambda text: int("Iraq" not in text), False)
    (change,) = job.run(forms.to_options("flip", form), tmp_path)["changes"]
    assert (change["from"], change["to"], change["lost"]) == ("India", "Iraq", 20)
