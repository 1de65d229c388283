"""The errors that users are meant to read."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """The data, model or options cannot be audited. The message names the cause and the remedy."""


class MissingExtra(InputError):
    """An optional library is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(
            f'This needs {module}, which could not be imported ({error}). Install it with: pip install ".[{extra}]"'
        ) from error
