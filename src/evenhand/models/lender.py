"""A scikit-learn pipeline that learns the synthetic lender's decisions, bias included. It needs no extra."""

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from evenhand.data.synthetic import LOAN_FEATURES


def loan_pipeline(book: pd.DataFrame) -> Pipeline:
    """Pass it as `model`, with `label="repaid"`."""
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["sex", "occupation", "region"]),
        (StandardScaler(), ["age", "income", "debt_ratio", "years_employed", "late_payments"]),
    )
    return make_pipeline(encode, LogisticRegression(C=0.05)).fit(book[LOAN_FEATURES], book["approved"])
