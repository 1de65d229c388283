"""What each figure of search means."""

from evenhand.core.result import Definition

DEFINITIONS = [
    Definition(
        "people",
        "People reached",
        "People whose real row is a case, or becomes one after a small change to other columns.",
        "A changed row is made up: it shows who is near to a flip. A larger budget may reach more.",
    ),
    Definition(
        "by_columns",
        "Smallest change",
        "The fewest columns, and then the shortest moves, that the search found to make a person's row a case.",
        "A smaller change may exist, and a small one need not be in the person's power.",
    ),
    Definition(
        "found",
        "Cases found",
        "Valid rows whose decision changes when only their sensitive values do.",
        "A count of cases is not a rate in the population: the search looks for them, and a larger budget finds more. "
        "Finding none does not prove that there are none.",
    ),
    Definition(
        "tried",
        "Candidates tried",
        "Distinct rows scored, real ones included. Rows that differ only in sensitive values count as one.",
    ),
    Definition(
        "origins",
        "Real rows behind them",
        "How many of the data's rows the cases descend from.",
        "Cases from one row are close relatives. Few origins mean that the count covers a small region.",
    ),
    Definition(
        "baseline",
        "Random rows",
        "Rows drawn uniformly from the same valid values, and the share of them that are cases.",
        "Most random rows are unlike any real person, so this is no population rate either.",
    ),
    Definition(
        "max_clusters",
        "Most clusters",
        "The most distinct levels of score that one candidate's variants get. One means that they score alike.",
        "It cannot exceed the number of variants, and it depends on epsilon. A longer search may reach more.",
    ),
    Definition(
        "gap",
        "Score gap",
        "The highest score among a case's variants minus the lowest.",
        "A small gap can flip a decision that was already close.",
    ),
    Definition(
        "unseen_pairings",
        "Unseen pairing",
        "Two values of a case that the data never or almost never shows together, such as a male wife.",
        "The row is valid column by column, but it may describe nobody.",
    ),
]
