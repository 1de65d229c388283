"""Building count tables, and picking parts out of a parity result."""

import pandas as pd

import evenhand


def from_counts(counts, **options):
    """Audit `{group: (selected, people)}`."""
    rows = [(group, chosen, n) for group, (hits, size) in counts.items() for chosen, n in ((1, hits), (0, size - hits))]
    table = pd.DataFrame(rows, columns=["group", "chosen", "n"])
    return evenhand.parity(table, sensitive="group", prediction="chosen", weight="n", **options)


def group(result, *values, **more):
    (found,) = (it for it in result.groups if it.group == list(values) and _matches(it, more))
    return found


def finding(result, metric, *values, **more):
    (found,) = (it for it in result.findings if it.metric == metric and it.group == list(values) and _matches(it, more))
    return found


def _matches(item, wanted):
    return all(getattr(item, key) == value for key, value in wanted.items())


def assert_close(left, right, where="result"):
    """Equal JSON, but for the last digits of floats."""
    if isinstance(left, dict):
        assert left.keys() == right.keys(), where
        for key in left:
            assert_close(left[key], right[key], f"{where}.{key}")
    elif isinstance(left, list):
        assert len(left) == len(right), where
        for position, (one, other) in enumerate(zip(left, right, strict=True)):
            assert_close(one, other, f"{where}[{position}]")
    elif isinstance(left, float) and right is not None:
        assert abs(left - right) <= 1e-9 * max(1, abs(left)), where
    else:
        assert left == right, where


def figures(result):
    """A result without its wording."""
    dumped = result.model_dump(mode="json", exclude={"notes", "sentences"})
    for each in dumped["findings"]:
        del each["sentence"]
    return dumped
