"""Answers that say only that a person's group is not known."""

import re
from typing import Any

_TELL = "(self )?(answer|declare|disclose|identify|provide|report|respond|reveal|say|share|specify|state|tell)"
# Whatever follows a refusal says only what is withheld, but for "as either" and "with any gender".
_TO_TELL = rf"{_TELL}( (?!as\b|with\b).*)?"
_TOLD = (
    "answered|applicable|available|collected|declared|disclosed|given|identified|known|provided|recorded|reported"
    "|obtained|specified|stated"
)
# NA and None are left out: they may stand for Native American, and for no religion.
_MISSING = (
    "((race|sex|gender|ethnicity) )?unknown( (race|sex|gender|ethnicity))?",
    rf"un({_TOLD})|unk|missing|null|nan|blank|n a",
    rf"((?!other )\w+ )?not (self |yet )?({_TOLD})( by applicant.*)?",
    "no (answer|data|information|reply|response)|(i )?(do not|don ?t) know",
)
# Among outcomes these are no blanks: a loan can be declined.
_WITHHELD = (
    rf"(i |applicant |patient )?(decline[ds]?|refused?)|withheld|opt(ed|s)? out|(i )?(do|does|did) ?n[o ]?t {_TELL}",
    rf"(\w+ ){{0,4}}(decline[ds]?|refuse[ds]?|(do|does|did) ?n[o ]?t (wish|want|choose|care)) to {_TO_TELL}",
    rf"(\w+ ){{0,4}}(prefer(s|red)?|rather|cho+ses?|elect(s|ed)?|wish(es)?) (not|to not) (to )?{_TO_TELL}",
)
# A phrase may have a code before it, or another beside it.
_MISSING_CELL, _UNKNOWN_CELL = (
    rf"(\d+ )?({phrases})( (or )?({phrases}|invalid))*"
    for phrases in ("|".join(_MISSING), "|".join(_MISSING + _WITHHELD))
)
# HR systems add the country whose form was filled in, as in Not Declared (United Kingdom).
_QUALIFIERS = re.compile(r"(?<=\w)( *[(\[][^()\[\]]*[)\]])+$")


def says_missing(cell: Any) -> bool:
    """Whether a cell is a phrase such as "Not recorded", or only a question mark or dashes."""
    return _says(cell, _MISSING_CELL)


def says_unknown(cell: Any) -> bool:
    """The same, or an answer such as "Declined to state"."""
    return _says(cell, _UNKNOWN_CELL)


def _says(cell: Any, phrases: str) -> bool:
    if not isinstance(cell, str) or not (text := cell.strip().casefold()):
        return False
    readings = (" ".join(re.findall(r"[^\W_]+", it)) for it in {text, _QUALIFIERS.sub("", text)})
    return not text.strip("?-\u2013\u2014") or any(re.fullmatch(phrases, it) for it in readings)
