import numpy as np
import pandas as pd
import pytest

import evenhand


@pytest.fixture
def explain():
    """`evenhand.explain` on small samples."""
    pytest.importorskip("shap")
    pytest.importorskip("lime")

    def run(data, **options):
        return evenhand.explain(
            data, **{"sensitive": "sex", "shap_rows": 20, "lime_rows": 2, "background": 20} | options
        )

    return run


@pytest.fixture
def people():
    """`hours` and `job` differ by sex; `age`, `debt`, `town` and `noise` do not."""
    random = np.random.default_rng(0)
    female = random.random(600) < 0.4
    table = pd.DataFrame(
        {
            "sex": np.where(female, "female", "male"),
            "age": random.integers(20, 70, 600),
            "hours": random.normal(40 - 8 * female, 6).round(1),
            "debt": random.random(600).round(2),
            "job": np.where(random.random(600) < 0.2 + 0.5 * female, "care", random.choice(["desk", "trade"], 600)),
            "town": random.choice(["east", "west"], 600),
            "noise": random.normal(size=600),
        }
    )
    return table.assign(y=(random.normal(table.hours - 37 - 10 * (table.debt - 0.5), 4) > 0).astype(int))
