"""No output takes an input's place, and a run's files arrive together or not at all."""

import errno
import json
import os
import signal
from pathlib import Path

import pytest

import evenhand
from evenhand import api
from evenhand.analyses.audit.parts import PARTS
from evenhand.data.synthetic import loan_book

pytestmark = pytest.mark.usefixtures("few_trees")

ROLES = "--sensitive sex --label repaid"
MODEL = f"{ROLES} --model rule.py:decide"
QUICK = f"book.csv {MODEL} " + " ".join(f"--skip {it}" for it in ("search", "debug", "repair", "explain", "scan"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A user's folder. Its model leaves a trace once it is loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    book = loan_book(300)
    for folder in ("parts", "kept", "model"):
        Path(folder).mkdir()
    book.to_csv("book.csv", index=False)
    book.to_parquet("parts/0.parquet")
    book.to_json("kept/audit.json", orient="records", lines=True)
    Path("rule.py").write_text("def decide(rows):\n    return (rows.debt_ratio < 0.3) | (rows.sex == 'male')\n")
    Path("model/m.pkl").write_text("never opened")
    Path("limits.json").write_text("{}")
    Path("options.toml").write_text("seed = 1")
    Path("link.csv").symlink_to("book.csv")
    Path("shortcut").symlink_to("parts")
    os.link("book.csv", "twin.csv")
    os.mkfifo("pipe")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"compare book.csv {ROLES} --prediction approved --prediction repaid --out link.csv", "this run reads"),
        (f"compare book.csv {ROLES} --prediction approved --model rule.py:decide --out rule.py", "this run reads"),
        (f"flip book.csv {MODEL} --flipped-rows twin.csv", "this run reads"),
        (f"flip link.csv {MODEL} --flipped-rows parts/../book.csv", "this run reads"),
        (f"qid book.csv {ROLES} --model rule:decide --qid-rows rule.py", "this run reads"),
        (f"qid parts {MODEL} --qid-rows shortcut/new/rows.csv", "inside parts"),
        (f"search book.csv {MODEL} --domain limits.json --cases limits.json", "this run reads"),
        (f"repair book.csv {ROLES} --model model --out model/new.pkl", "inside model"),
        (f"audit book.csv {MODEL} --domain limits.json --repaired limits.pt", "limits.json, which this run reads"),
        (f"audit kept/audit.json {MODEL} --out kept", "this run reads"),
        (f"audit parts {MODEL} --out parts", "inside parts"),
        (f"audit parts {MODEL} --cache-dir parts/cache", "inside parts"),
        (f"audit book.csv {MODEL} --config options.toml --cases options.toml", "this run reads"),
        (f"audit book.csv {MODEL} --baseline limits.json --cases limits.json", "this run reads"),
        (f"audit parts {ROLES} --annotations book.csv --file-column id --cases book.csv", "this run reads"),
        (f"audit book.csv {MODEL} --cases a.csv --qid-rows ./a.csv", "both lead to"),
        (f"audit book.csv {MODEL} --out new --flipped-rows new/report.html", "both lead to"),
        (f"audit book.csv {MODEL} --out new --cases new", "both lead to"),
        (f"audit book.csv {MODEL} --out new --repaired new/audit.pt", "both lead to"),
        (f"audit book.csv {MODEL} --cache-dir new --cases new", "both lead to"),
        (f"audit book.csv {MODEL} --out options.toml", "is no folder"),
        (f"audit book.csv {MODEL} --cases kept", "it is a folder"),
        (f"repair book.csv {MODEL} --out .", "it is a folder"),
        (f"search book.csv {MODEL} --cases pipe", "it is a device"),
        (f"search book.csv {MODEL} --cases {'x' * 300}.csv", "too long"),
        ("bundle --out book.csv/plugin.zip", "is no folder"),
        ("demo --out kept", "not the demo's own file"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(command, monkeypatch, line, cause):
    monkeypatch.setattr("evenhand.core.subject.Subject.__init__", lambda *_: pytest.fail("the work began"))
    before = contents()
    status, _, error = command(*line.split())
    assert (status, cause in error) == (2, True), error
    assert contents() == before


@pytest.mark.parametrize(
    "line",
    [
        f"parity book.csv {ROLES} --label approved",
        f"audit book.csv {ROLES} --rows --no-rows",
        f"audit book.csv {ROLES} --out a --out=b",
        f"compare book.csv {ROLES} --out a --out b",
        "replay cases.csv --model a --model b",
        "explore book.csv --port 0 --port 0",
        "bundle --out a.zip --out b.zip",
        "demo --out a --out b",
    ],
)
def test_a_repeated_flag_is_an_error(command, line):
    status, _, error = command(*line.split())
    assert (status, "more than once" in error) == (2, True)


@pytest.mark.parametrize(("step", "failing"), [("write_text", "report.html"), ("replace", "aiverify-results.zip")])
def test_a_full_disk_leaves_the_earlier_audit_whole(command, monkeypatch, step, failing):
    line = f"audit {QUICK} --out out --flipped-rows out/flips.csv"
    command(*line.split())
    Path("out/mine.txt").write_text("mine")
    before, real, failures = contents(), getattr(Path, step), [OSError(errno.ENOSPC, "No space left on device")]

    def full(path, *arguments, **settings):
        if path.name.startswith(".") and path.name.endswith(failing) and failures:
            raise failures.pop()
        return real(path, *arguments, **settings)

    monkeypatch.setattr(Path, step, full)
    again = [*line.split(), "--shift", "debt_ratio=0.2"]
    status, _, error = command(*again)
    assert (status, "No space left" in error, contents()) == (2, True, before)
    assert command(*again)[0] == 0
    changed = {path.name for path, content in contents().items() if content != before.get(path)}
    assert changed == {"audit.json", "report.html", "aiverify-results.zip", "flips.csv"}


def test_ctrl_c_keeps_a_partial_audit_beside_the_complete_one(command, monkeypatch):
    line = f"audit {QUICK} --out out --fail-on disparity".split()
    assert command(*line)[0] == 1
    before = contents()
    monkeypatch.setattr(PARTS["flip"], "run", lambda *_: signal.default_int_handler(signal.SIGINT, None))
    status, _, error = command(*line)
    assert status == 130 and "out/audit.partial.json" in error
    assert before.items() <= contents().items()
    partial = evenhand.load_result("out/audit.partial.json")
    assert (list(partial.parts()), partial.stopped) == (["parity", "qid"], "interrupted")
    assert "so it is partial" in Path("out/report.partial.html").read_text("utf-8")


def test_ctrl_c_in_a_search_spares_its_earlier_cases(command):
    Path("cases.csv").write_text("earlier")
    Path("slow.py").write_text(
        "import signal\n"
        "def decide(rows):\n"
        "    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler and not sent:\n"
        "        sent.append(signal.raise_signal(signal.SIGINT))\n"
        "    return rows.sex == 'male'\n"
        "sent = []\n"
    )
    status, _, error = command(*f"search book.csv {ROLES} --model slow.py:decide --cases cases.csv".split())
    assert (status, Path("cases.csv").read_text(), "cases.partial.csv" in error) == (130, "earlier", True)
    assert Path("cases.partial.csv").read_text().startswith("_case")


def test_an_audit_that_succeeds_its_baseline_keeps_it(command):
    command(*f"audit {QUICK} --out out".split())
    earlier = Path("out/audit.json").read_bytes()
    assert command(*f"audit {QUICK} --out out --baseline out/audit.json".split())[0] == 0
    assert Path("out/audit.previous.json").read_bytes() == earlier
    assert json.loads(Path("out/audit.json").read_text())["baseline"]["changes"] == []


def test_the_demo_writes_over_its_own_files_alone(command, monkeypatch):
    audit, quick = api.audit, {"skip": [it for it in PARTS if it != "parity"]}
    monkeypatch.setattr(api, "audit", lambda *data, **options: audit(*data, **options | quick))
    assert [command("demo", "--out", ".")[0] for _ in range(2)] == [0, 0]
    for name in ("loans.csv", "loan_model/pipeline.sav", "report.html", "evenhand-plugin.zip"):
        own = Path(name).read_bytes()
        Path(name).write_text("mine")
        assert (command("demo", "--out", ".")[0], Path(name).read_text()) == (2, "mine")
        Path(name).write_bytes(own)
