"""How numbers and lists are written in sentences."""

import re
from collections.abc import Iterable, Sequence


class Caution(str):
    """A note that could change the conclusion, and so belongs on the first page."""


def percent(share: float) -> str:
    """A share as a percentage that never rounds to a false 0% or 100%."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    if 0.9995 <= share < 1:
        return "over 99.9%"
    return f"{share:.1%}"


def number(value: float) -> str:
    """Three significant digits, or all the whole digits of a larger number."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def capitalised(text: str) -> str:
    """Only the first letter changes, so that names keep their case."""
    return text[0].upper() + text[1:]


def the_decision(outcome: str | None) -> str:
    """An outcome such as "hired = 1". One that no label names is called a decision already."""
    return "the decision " + re.sub(r"(^|, | or )decision = ", r"\1", str(outcome))


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], joiner: str = "and", most: int = 8) -> str:
    words = [str(item) for item in items]
    if len(words) > most:
        return f"{', '.join(words[:most])} and {len(words) - most:,} more"
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}"


def ratio(value: float, tolerance: Sequence[float] = (0.8, 1.25)) -> str:
    return f"{value:,.{_decimals(value, 2, *tolerance)}f}"


def points(gap: float, tolerance: float = 0.1, signed: bool = True) -> str:
    """A difference of two shares, in percentage points."""
    return f"{100 * gap:{'+' * signed}.{_decimals(100 * gap, 1, -100 * tolerance, 100 * tolerance)}f}"


def _decimals(value: float, fewest: int, low: float, high: float) -> int:
    """The fewest decimals, or as many more as keep a value on its own side of the tolerance."""
    if min(abs(value - low), abs(value - high)) > 10.0**-fewest:
        return fewest

    def within(figure: float) -> bool:
        return low - 1e-10 <= figure <= high + 1e-10

    return next((it for it in range(fewest, 6) if within(round(value, it)) == within(value)), 6)


def printable(text: str) -> str:
    """Text that cannot steer a terminal: control characters are spelt out."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found.group())[1:-1], text)


def p_value(value: float) -> str:
    return "p < 0.0001" if value < 1e-4 else f"p = {value:.3g}"
