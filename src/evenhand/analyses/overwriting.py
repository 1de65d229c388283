"""Keeping an output file from taking the place of an input."""

from pathlib import Path
from typing import Any

from evenhand.analyses.subject import Subject
from evenhand.errors import InputError


def require_new_file(output: Path | None, option: str, subject: Subject, *other_inputs: Any) -> None:
    """Refuse a folder, or a file that the run reads, before any work is done."""
    if output is None or not output.exists():
        return
    if output.is_dir():
        raise InputError(f"{option} names the folder {output}. Name a file.")
    named = [each for each in (subject.data, subject.options.model, *other_inputs) if isinstance(each, str | Path)]
    # A model may be named as file.py:function, or by its folder.
    paths = [Path(name).expanduser() for each in named for name in (each, str(each).rpartition(":")[0]) if name]
    files = [file for path in paths for file in (path.iterdir() if path.is_dir() else [path]) if file.exists()]
    if any(output.samefile(file) for file in files):
        raise InputError(f"{option} names {output}, which this run reads and never changes. Name a new file.")
