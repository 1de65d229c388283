"""The core's messages and notes name command-line flags. A host's user knows those options by other names."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from evenhand.analyses.result import Record, Same

_FLAG = re.compile(r"(?<![^\s(])--[a-z][\w-]*")  # a whole word, and not one in quotes
_PROSE = {"sentences", "sentence", "notes", "text", "reasons", "skipped", "absent"}


def with_names(text: str, names: Mapping[str, str]) -> str:
    """Text in which the given flags go by other names."""
    return _FLAG.sub(lambda found: names.get(found[0], found[0]), text)


def reworded(result: Same, names: Mapping[str, str], columns: Iterable[str]) -> Same:
    """A copy whose prose uses those names. A flag that a column or a reported value also spells is left alone."""
    theirs = " ".join([*columns, _edited(result, lambda text: "").model_dump_json()])
    ours = {flag: name for flag, name in names.items() if flag not in theirs}
    return _edited(result, lambda text: with_names(text, ours))


def _edited(value: Any, edit: Callable[[str], str], prose: bool = False) -> Any:
    if isinstance(value, Record):
        return value.model_copy(update={key: _edited(item, edit, key in _PROSE) for key, item in value})
    if isinstance(value, list):
        return [_edited(item, edit, prose) for item in value]
    if prose and isinstance(value, dict):
        return {key: edit(item) for key, item in value.items()}
    return edit(value) if prose and isinstance(value, str) else value
