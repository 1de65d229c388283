"""Settings that users keep in a TOML or JSON file."""

import json
import sys
from pathlib import Path
from typing import Any

from evenhand.errors import InputError


def read_settings(path: Path, flag: str) -> Any:
    """JSON if the file is named so, and otherwise TOML."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        text = path.read_text(encoding="utf-8-sig")
        return json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} ({flag}): {error}. It must be TOML, or JSON named .json.") from error
