"""Graduate admissions to the six largest departments at Berkeley in 1973.

Source: Bickel, Hammel and O'Connell, "Sex Bias in Graduate Admissions: Data from Berkeley", Science, 1975, as
tabulated in R's UCBAdmissions.
"""

import pandas as pd

# Admitted, then rejected.
_COUNTS = {
    "A": {"male": (512, 313), "female": (89, 19)},
    "B": {"male": (353, 207), "female": (17, 8)},
    "C": {"male": (120, 205), "female": (202, 391)},
    "D": {"male": (138, 279), "female": (131, 244)},
    "E": {"male": (53, 138), "female": (94, 299)},
    "F": {"male": (22, 351), "female": (24, 317)},
}


def admissions() -> pd.DataFrame:
    """A row for each department, sex and decision, with the number of `applicants`."""
    rows = [
        (department, sex, decision, count)
        for department, by_sex in _COUNTS.items()
        for sex, counts in by_sex.items()
        for decision, count in zip(("admitted", "rejected"), counts, strict=True)
    ]
    return pd.DataFrame(rows, columns=["department", "sex", "decision", "applicants"])
