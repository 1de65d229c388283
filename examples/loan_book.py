"""Audit a scikit-learn pipeline on a synthetic loan book with a planted bias, and write its report."""

import evenhand
from evenhand.data.synthetic import LOAN_FEATURES, loan_book
from evenhand.models.lender import loan_pipeline

book = loan_book(rows=2000)
model = loan_pipeline(book)
applicants = book[[*LOAN_FEATURES, "repaid"]]

slow = ["search", "debug", "repair", "explain"]
result = evenhand.audit(applicants, model=model, label="repaid", sensitive="sex", skip=slow, out="evenhand-demo")
print(result)
print("Verdict:", result.verdict)
