"""Which inputs a repair tries to do without."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from evenhand.analyses.repair.features import carriers
from evenhand.analyses.repair.options import RepairOptions
from evenhand.analyses.repair.splitting import DataSplit
from evenhand.core.subject import Subject
from evenhand.variants.engine import Variants


@pytest.mark.parametrize("seed", range(4))
def test_what_carries_a_gap_among_a_rare_label_is_found_among_many_inputs(seed):
    """Every input weighs the same. Only three differ by sex, and only among the tenth who are good."""
    random = np.random.default_rng(seed)
    inputs = pd.DataFrame(random.normal(size=(20_000, 60))).add_prefix("x")
    men, good = random.random(len(inputs)) < 0.5, random.random(len(inputs)) < 0.1
    inputs.loc[men & good, planted := ["x7", "x31", "x58"]] += 0.6
    model = LogisticRegression().fit(inputs[:200], good[:200])
    model.coef_[:], model.intercept_[:] = 0.1, 0
    table = inputs.assign(sex=np.where(men, "M", "F"), good=good)
    subject = Subject(table, RepairOptions.parse({"model": model, "sensitive": "sex", "label": "good"}))
    training = DataSplit.of(subject, Variants.of(subject), seed).training
    assert set(carriers(training, list(inputs), by_label=True)[:3]) == set(planted)
