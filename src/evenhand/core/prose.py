"""Editing the prose of a result, and nothing else in it."""

from collections.abc import Callable, Collection
from operator import is_
from typing import Any

from evenhand.core.result import Record

_NESTED = (list, Record)


def edited(value: Any, keys: Collection[str], edit: Callable[[str], str], prose: bool = False) -> Any:
    """A copy in which `edit` has replaced each text under one of the `keys`, at any depth.

    It shares the records in which nothing changes.
    """
    if isinstance(value, Record):
        fields = ((key, it) for key, it in vars(value).items() if key in keys or isinstance(it, _NESTED))
        changed = {key: new for key, it in fields if (new := edited(it, keys, edit, key in keys)) is not it}
        return value.model_copy(update=changed) if changed else value
    if isinstance(value, list):
        items = [edited(item, keys, edit, prose) for item in value]
        return value if all(map(is_, items, value)) else items
    if prose and isinstance(value, dict):
        return {key: edit(item) for key, item in value.items()}
    return edit(value) if prose and isinstance(value, str) else value
