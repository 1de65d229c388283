"""A synthetic loan book with a planted bias, for the demo, the widgets' sample data and tests."""

import numpy as np
import pandas as pd

LOAN_FEATURES = ["sex", "age", "income", "debt_ratio", "years_employed", "late_payments", "occupation", "region"]


def loan_book(rows: int = 8000, seed: int = 0) -> pd.DataFrame:
    """Applicants whose repayment does not depend on sex, and a lender who marks women down.

    `occupation` is a proxy for sex, `repaid` is the truth, and `approved` is `score >= 0.5`.
    """
    random = np.random.default_rng(seed)
    female = random.random(rows) < 0.45
    age = random.integers(21, 71, rows)
    income = np.round(random.lognormal(10.7, 0.4, rows), -2).astype(int)
    debt_ratio = np.round(random.beta(2, 5, rows), 2)
    years_employed = np.minimum(random.poisson(6, rows), age - 18)
    late_payments = random.poisson(0.7, rows)
    occupations = ["care", "education", "office", "trades", "transport"]
    occupation = np.where(
        female,
        random.choice(occupations, rows, p=[0.38, 0.28, 0.26, 0.04, 0.04]),
        random.choice(occupations, rows, p=[0.04, 0.10, 0.26, 0.36, 0.24]),
    )
    merit = (
        0.6
        + 2.2 * (np.log(income) - 10.7)
        - 5.0 * (debt_ratio - 0.29)
        + 0.12 * (years_employed - 6)
        - 0.8 * (late_payments - 0.7)
    )
    score = 1 / (1 + np.exp(-(merit - 1.1 * female + random.normal(0, 0.3, rows))))
    return pd.DataFrame(
        {
            "sex": np.where(female, "female", "male"),
            "age": age,
            "income": income,
            "debt_ratio": debt_ratio,
            "years_employed": years_employed,
            "late_payments": late_payments,
            "occupation": occupation,
            "region": random.choice(["east", "north", "south", "west"], rows),
            "repaid": (random.random(rows) < 1 / (1 + np.exp(-merit))).astype(int),
            "score": score.round(4),
            "approved": (score.round(4) >= 0.5).astype(int),
        }
    )
