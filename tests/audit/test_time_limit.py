"""An audit's time limit, on a clock that only the model and the training move."""

import time

import numpy as np
import pytest
from scipy.special import expit

import evenhand
from evenhand.data.synthetic import loan_book
from evenhand.models.adam import Adam

BOOK = loan_book(400)
GIVEN = {"sensitive": "sex", "label": "repaid", "feature": ["sex", "income", "debt_ratio"]}


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    return now


def lender(clock):
    def model(rows):
        clock[0] += len(rows) / 1000
        return expit(np.log(rows.income / 45_000) - 2 * rows.debt_ratio + 2 * (rows.sex == "male"))

    return model


def test_the_limit_covers_every_analysis_together_and_page_one_names_what_it_cost(clock):
    audit = evenhand.audit(BOOK, model=lender(clock), **GIVEN, time_limit=200, budget=10**7, skip=["debug"])
    assert clock[0] <= 200 and audit.stopped == "time_limit"
    assert audit.verdict == evenhand.parity(BOOK, model=lender(clock), **GIVEN).verdict == "disparity"
    assert audit.flip and audit.scan and audit.repair.chosen and "time limit" in audit.skipped["explain"]
    assert audit.search.stopped == "time_limit" and audit.search.found
    assert "left out 'Explanations', and cut short 'Worst cases'" in audit.conclusion.cautions[0]


def test_the_verdict_outlasts_any_limit(clock):
    audit = evenhand.audit(BOOK, model=lender(clock), **GIVEN, time_limit=0.01, max_flip_rate=1)
    assert [*audit.parts()] == ["parity"] and audit.verdict == "disparity" and not audit.gate.passed


def test_a_limit_that_is_not_reached_changes_nothing(clock):
    given = GIVEN | {"model": lender(clock), "skip": ["debug", "explain", "search"], "attack_budget": 0}
    limited, free = (evenhand.audit(BOOK, **given, time_limit=it) for it in (1e9, None))
    assert limited.stopped is None and limited.conclusion == free.conclusion


def test_training_counts_and_a_half_trained_surrogate_passes_no_gate(clock, monkeypatch, tmp_path):
    def slow_step(*arguments, step=Adam.step):
        clock[0] += 1
        return step(*arguments)

    monkeypatch.setattr(Adam, "step", slow_step)
    given = GIVEN | {"time_limit": 20, "cache_dir": tmp_path}
    assert evenhand.search(BOOK, **given, budget=1000).stopped == "time_limit" and clock[0] <= 10
    audit = evenhand.audit(BOOK, **given, max_flip_rate=1, skip=["debug", "explain", "search", "repair", "scan"])
    assert audit.stopped == "time_limit" and "training early" in audit.gate.reasons[0]
