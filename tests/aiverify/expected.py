"""Confusion counts worked out apart from the code under test."""

import pandas as pd


def counted_by_hand(groups, labels, decisions):
    rows = pd.DataFrame({"group": list(groups), "label": list(labels), "decision": list(decisions)})
    cells = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
    return {
        group: {cell: int(((part.label == y) & (part.decision == d)).sum()) for cell, (y, d) in cells.items()}
        for group, part in rows.groupby("group")
    }


def counts_in(output):
    return {group["group"][0]: group["counts"] for group in output["groups"]}
