"""The zip against the checks that the host makes on upload, some of which it fails in silence."""

import json
import re
import zipfile

import pytest

from evenhand.core.registry import ANALYSES
from evenhand.core.settings_file import read_settings
from tests.aiverify.host import declared

ID = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9-._]{0,127}")
SOUGHT = ("algo.py", "algo.meta.json", "input.schema.json", "output.schema.json")
# The longest name, author and description that the host takes.
LIMITS = {
    "plugin.meta.json": (256, 245, 4096),
    "algorithms/*/*/algo.meta.json": (256, 256, 4096),
    "widgets/*.meta.json": (128, 128, 256),
    "inputs/*.meta.json": (256, 256, 4096),
    "templates/*.meta.json": (256, 256, 4096),
}


def metas(plugin, pattern):
    found = {path: json.loads(path.read_text()) for path in plugin.glob(pattern)}
    assert found
    return found


@pytest.mark.parametrize("pattern", LIMITS)
def test_meta_files_keep_to_the_limits(plugin, pattern):
    for path, meta in metas(plugin, pattern).items():
        assert ID.fullmatch(meta.get("cid") or meta["gid"]), path
        assert meta["name"], path
        for key, most in zip(("name", "author", "description"), LIMITS[pattern], strict=True):
            assert len(meta.get(key, "")) <= most, (path, key)


@pytest.mark.parametrize("name", ANALYSES)
def test_the_host_finds_each_algorithm(plugin, name):
    folder = plugin / "algorithms" / f"evenhand_{name}"
    package = folder / read_settings(folder / "pyproject.toml", "the project")["project"]["name"]
    meta = json.loads((package / "algo.meta.json").read_text())

    assert (meta["gid"], meta["cid"]) == (json.loads((plugin / "plugin.meta.json").read_text())["gid"], folder.name)
    assert ("regression" in meta["modelType"]) == ANALYSES[name].regression
    for file in SOUGHT:
        assert [*folder.glob(file), *folder.glob(f"*/{file}")] == [package / file]
    assert (folder / "evenhand" / "core" / "registry.py").is_file()


@pytest.mark.parametrize("name", ANALYSES)
def test_an_algorithm_declares_the_engine_and_only_its_own_extras(plugin, name):
    libraries = {re.match(r"[\w-]+", text)[0] for text in declared(plugin / "algorithms" / f"evenhand_{name}")}
    extras = ANALYSES[name].extras
    assert "aiverify-test-engine" in libraries
    assert ("torch" in libraries, "shap" in libraries) == ("torch" in extras, "explain" in extras)
    assert ("plotly" in libraries) == (name == "audit")
    assert not libraries & {"evenhand", "xgboost", "dask", "fastapi"}


def test_widgets_and_templates_refer_only_to_what_is_bundled(plugin):
    parts = {meta["cid"] for pattern in list(LIMITS)[1:] for meta in metas(plugin, pattern).values()}
    for path, meta in metas(plugin, "widgets/*.meta.json").items():
        assert (plugin / "widgets" / f"{meta['cid']}.mdx").is_file()
        assert {it["cid"] for it in meta.get("dependencies", [])} <= parts, path
        assert all((plugin / "widgets" / it["datapath"]).is_file() for it in meta.get("mockdata", [])), path
    for path, template in metas(plugin, "templates/*.data.json").items():
        used = {widget["widgetGID"] for page in template["pages"] for widget in page["reportWidgets"]}
        assert used <= {f"evenhand:{part}" for part in parts}, path


def test_the_root_schemas_are_the_audits(plugin):
    for file in ("input.schema.json", "output.schema.json"):
        assert (plugin / file).read_bytes() == (plugin / "algorithms/evenhand_audit/evenhand_audit" / file).read_bytes()


def test_the_zip_is_the_same_each_time_and_holds_no_litter(command, bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("bundle")[0] == 0
    assert (tmp_path / "evenhand-plugin.zip").read_bytes() == bundle.read_bytes()
    with zipfile.ZipFile(bundle) as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
        assert not [name for name in archive.namelist() if re.search(r"__pycache__|/\.|/assets/|widgets/pages", name)]


def test_only_leaves_other_analyses_out(command, tmp_path):
    command("bundle", "--only", "flip", "--out", tmp_path / "flip.zip")
    with zipfile.ZipFile(tmp_path / "flip.zip") as archive:
        names = archive.namelist()
    assert {name.split("/")[1] for name in names if name.startswith("algorithms/")} == {"evenhand_flip"}
    assert not [name for name in names if name.startswith(("widgets/parity_", "templates/parity_"))]


def test_a_path_that_cannot_serve_is_refused_and_nothing_is_left(command, tmp_path):
    (tmp_path / "folder.zip").mkdir()
    for name, message in {"plugin.tar": "ends in .zip", "folder.zip": "Cannot write"}.items():
        status, _, error = command("bundle", "--only", "parity", "--out", tmp_path / name)
        assert (status, message in error) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["folder.zip"]
