"""Fixtures for what a machine may lack. Where CI=true, a missing one is a failure and not a skip."""

import gc
import os
import shutil
import signal
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# With every library in one process, the default threshold spends a twentieth of the run on collections.
gc.set_threshold(100_000)
# A suite that a script starts in the background inherits a Ctrl-C that is ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    gc.freeze()  # Or every collection, and the exit, would go through all that torch and the others have loaded.


pytest_sessionfinish = pytest_collection_finish


def unavailable(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("EVENHAND_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir():
        unavailable(f"The public data sets are not in {folder}. Point EVENHAND_DATA at them.")
    return folder


@pytest.fixture(scope="session")
def chromium():
    names = (os.environ.get("EVENHAND_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        unavailable("Browser tests need Chromium: install it (apt install chromium) or set EVENHAND_CHROMIUM.")
    return found


@pytest.fixture(scope="session")
def pdftotext():
    if shutil.which("pdftotext") is None:
        unavailable("Tests of printed pages need pdftotext: install it (apt install poppler-utils).")


@pytest.fixture(scope="session")
def node():
    found = shutil.which("node")
    if found is None or not (ROOT / "node_modules").is_dir():
        unavailable("Widget tests need Node.js 18 or later: install it (apt install nodejs npm), then run npm ci.")
    return found


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVENHAND_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def few_trees():
    from tests.trees import only_a_few

    with only_a_few():
        yield


@pytest.fixture
def command(capsys):
    """Run `evenhand` in this process, for its exit status, standard output and standard error."""
    from evenhand.cli import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
