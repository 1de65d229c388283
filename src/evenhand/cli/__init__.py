"""The command line. A command is a module here with `configure(parser, name)` and `run(arguments) -> exit status`."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from evenhand.core.parser import Parser, exit_status
from evenhand.core.registry import PURPOSES
from evenhand.errors import InputError
from evenhand.spelling import as_flag
from evenhand.version import __version__
from evenhand.wording import capitalised

# An analysis with no module of its own here gets the command in `analysis`.
_OWN_COMMANDS = {
    **{name: PURPOSES[name] for name in ("compare", "replay")},
    "explore": "Explore an audit in the browser.",
    "tree": "Choose metrics by answering the fairness tree's questions.",
    "bundle": "Write the plugin zip that AI Verify installs.",
    "migrate": "Make an earlier release's result into a zip that the widgets can draw.",
    "demo": "Audit synthetic loans and hiring, and Berkeley's admissions.",
}
COMMANDS = PURPOSES | _OWN_COMMANDS


class _CommandParser(Parser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{capitalised(message)}. See: {self.prog} --help")


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 a gate failed, 2 bad input, 130 interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return exit_status(lambda: _dispatch(sys.argv[1:] if argv is None else list(argv), argv is None), as_flag)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _start(argv: list[str]) -> None:
    """A search for garbage among libraries, as they load and at exit, only takes time."""
    gc.disable()
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")  # spares a search of every installed package
    if argv[:1] in (["parity"], ["monitor"]):
        importlib.import_module("evenhand.cli.head_start").begin(argv[1:])


def _dispatch(argv: list[str], own_process: bool) -> int:
    if own_process:
        _start(argv)
    parser = _CommandParser(prog="evenhand", description="Audit a machine-learning model for unfair treatment.")
    parser.add_argument("--version", action="version", version=f"evenhand {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    command = None
    for name, purpose in COMMANDS.items():
        subparser = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        subparser.formatter_class = argparse.RawDescriptionHelpFormatter  # keeps an example on one line
        if argv[:1] == [name]:
            command = importlib.import_module(f"evenhand.cli.{name if name in _OWN_COMMANDS else 'analysis'}")
            command.configure(subparser, name)
    arguments = parser.parse_args(argv)
    if command is None:
        parser.print_help()
        return 0
    if own_process:
        gc.freeze()
        gc.enable()
    return command.run(arguments)
