"""The user's own Python: `module:function`, and the classes that a pickle refers to."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from evenhand.errors import InputError

# The folders that this module has put on `sys.path`, which is itself one for the process.
_folders: set[Path] = set()


def load_object(module: str, name: str) -> Any:
    """`name` in a module or a .py file. A function with no parameters is called, and gives the model."""
    try:
        if module.endswith(".py"):
            loaded = _run_file(Path(module).expanduser())
        else:
            make_importable(Path.cwd())
            loaded = importlib.import_module(module)
        try:
            found = reduce(getattr, name.split("."), loaded)
        except AttributeError as error:
            raise InputError(f"{module} defines no '{name}'. Name the function or model after the colon.") from error
        return found() if inspect.isfunction(found) and not inspect.signature(found).parameters else found
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot load {module}:{name} ({type(error).__name__}: {error}). "
            "Check that Python can import it from the current folder."
        ) from error


def make_importable(folder: Path) -> None:
    """Let a model import the files beside it, in place of namesakes from another model's folder."""
    folder = folder.resolve()
    for file in folder.glob("*.py"):
        origin = getattr(sys.modules.get(file.stem), "__file__", None)
        if origin and Path(origin).parent in _folders - {folder}:
            del sys.modules[file.stem]
    if folder in _folders or str(folder) not in sys.path:
        # Behind the installed packages, so that a stray random.py or torch.py shadows nothing.
        ours = [entry for entry in sys.path if Path(entry) in _folders - {folder}]
        sys.path[:] = [entry for entry in sys.path if Path(entry) not in _folders] + [str(folder), *ours]
        _folders.add(folder)
    importlib.invalidate_caches()


@contextmanager
def definitions_in_main(folder: Path) -> Iterator[None]:
    """A pickle made in a script or notebook looks for its classes in `__main__`. Lend it those of a folder."""
    main = vars(sys.modules["__main__"])
    lent: dict[str, Any] = {}
    for file in sorted(folder.glob("*.py")):
        lent.update({name: value for name, value in vars(_run_file(file)).items() if name not in main})
    main.update(lent)
    try:
        yield
    finally:
        for name in lent:
            del main[name]


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    make_importable(path.parent)
    spec = importlib.util.spec_from_file_location(path.stem, path.resolve())
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    earlier = sys.modules.get(path.stem)
    if earlier is None or getattr(earlier, "__file__", None) == spec.origin:
        sys.modules[path.stem] = module
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        if sys.modules.get(path.stem) is module:
            del sys.modules[path.stem]
        raise InputError(
            f"{path.name} failed on import ({type(error).__name__}: {error}). Mend it, or install what it imports."
        ) from error
    return module
