"""The public functions. Each analysis takes a DataFrame or a path, and the options of its command as keywords."""

from collections.abc import Callable
from typing import Any

from evenhand.analyses.progress import Listener
from evenhand.analyses.registry import ANALYSES
from evenhand.analyses.subject import Subject


def run(name: str, data: Any, *, progress: Listener | None = None, **options: Any) -> Any:
    """Run an analysis by name. `progress(share, activity)` is told how far it has come."""
    module = ANALYSES[name].module
    checked = module.Options.parse(options)
    return module.run(Subject(data, checked, progress), checked)


def _function(name: str) -> Callable[..., Any]:
    def analyse(data: Any, **options: Any) -> Any:
        return run(name, data, **options)

    analyse.__name__ = analyse.__qualname__ = name
    analyse.__doc__ = f"{ANALYSES[name].question}\n\nTakes the options of `evenhand {name} --help` as keywords."
    return analyse


globals().update({name: _function(name) for name in ANALYSES})
