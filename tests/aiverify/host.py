"""An unzipped algorithm in a process like the worker's, which can import only what the algorithm declares."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from evenhand.core.settings_file import read_settings

# The worker's environment cannot carry these, and threads only slow tests that run side by side.
ONE_THREAD = "import os; os.environ.update(OMP_NUM_THREADS='1', OPENBLAS_NUM_THREADS='1'); "
FEW_COLLECTIONS = "import gc; gc.set_threshold(100_000); "


def declared(folder):
    return read_settings(folder / "pyproject.toml", "the project")["project"]["dependencies"]


@cache
def _distribution(name):
    """Its requirements, and the files and folders that it puts in site-packages."""
    found = metadata.distribution(name)
    tops = {line.split(",")[0].split("/")[0] for line in found.read_text("RECORD").splitlines()}
    return found.requires or [], [Path(found.locate_file(top)) for top in tops - {"..", "__pycache__"}]


def link_libraries(requirements, folder):
    """Fill a folder with links to the installed copies of these requirements and of all that they require."""
    waiting, seen = [(Requirement(text), {""}) for text in requirements], set()
    while waiting:
        requirement, extras = waiting.pop()
        name = canonicalize_name(requirement.name)
        if name in seen or (requirement.marker and not any(requirement.marker.evaluate({"extra": e}) for e in extras)):
            continue
        seen.add(name)
        requires, tops = _distribution(name)
        waiting += [(Requirement(text), {"", *requirement.extras}) for text in requires]
        for top in tops:
            if not (folder / top.name).is_symlink():
                (folder / top.name).symlink_to(top)


def share_bytecode(copies, scratch):
    """Let identical copies of a package be compiled once. Python reuses bytecode for a source of one size and date."""
    for copy in copies:
        for source in list(copy.rglob("*.py")):
            os.utime(source, (0, 0))
            if not (link := source.with_name("__pycache__")).exists():
                (shared := scratch / source.parent.relative_to(copy) / link.name).mkdir(parents=True, exist_ok=True)
                link.symlink_to(shared)


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str
    folder: Path

    @property
    def record(self):
        assert self.status == 0, self.stderr
        return json.loads((self.folder / "results.json").read_text())

    @property
    def output(self):
        return self.record["output"]


@dataclass
class Host:
    plugin: Path
    scratch: Path

    def folder(self, name):
        return self.plugin / "algorithms" / f"evenhand_{name}"

    def python(self, name, arguments, cwd, preinstalled=(), with_algorithm=True):
        """With -S, Python reads no .pth file, so an editable install of the checkout does not exist for it."""
        libraries = self.scratch / "-".join(["libraries", name, *preinstalled])
        if not libraries.exists():
            libraries.mkdir()
            link_libraries([*declared(self.folder(name)), *preinstalled], libraries)
        path = f"{self.folder(name)}:{libraries}" if with_algorithm else str(libraries)
        command = [sys.executable, "-S", *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, env={"PYTHONPATH": path}, capture_output=True, text=True, check=False)
        return Finished(done.returncode, done.stdout, done.stderr, cwd / "output")

    def run(self, name, data, model, label, form, truth=None, model_type="classification", preinstalled=()):
        folder = self.folder(name)
        shutil.rmtree(folder / "output", ignore_errors=True)
        script = self.scratch / "worker.py"
        script.write_text(ONE_THREAD + FEW_COLLECTIONS + Path(__file__).with_name("worker.py").read_text())
        flags = {
            "algo_path": folder,
            "data_path": data,
            "model_path": model,
            "ground_truth_path": truth or data,
            "ground_truth": label,
            "model_type": model_type,
            "algorithm_args": json.dumps(self.defaults(name) | form),
        }
        return self.python(name, [script, *(f"--{k}={v}" for k, v in flags.items())], folder, preinstalled)

    def defaults(self, name):
        """What the portal adds to a form."""
        schema = json.loads((self.folder(name) / f"evenhand_{name}" / "input.schema.json").read_text())
        return {key: field["default"] for key, field in schema["properties"].items() if "default" in field}
