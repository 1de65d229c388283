"""`evenhand demo`."""

import argparse
import pickle
from pathlib import Path
from typing import Any

from evenhand import api
from evenhand.aiverify.bundle import DEFAULT_NAME, write_bundle
from evenhand.cli.output import working
from evenhand.data.berkeley import admissions
from evenhand.data.synthetic import LOAN_FEATURES, loan_book
from evenhand.files import replacing
from evenhand.wording import printable


def configure(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--out", type=Path, default="evenhand-demo", metavar="DIR", help="Default: %(default)s.")


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.out
    data, model = _write_loan_book(folder)
    _berkeley()
    write_bundle(folder / DEFAULT_NAME)
    _section("A synthetic loan book: repayment does not depend on sex, but the model learnt a lender's bias")
    with working() as progress:
        audit = api.run("audit", data, model=model, label="repaid", sensitive="sex", out=folder, progress=progress)
    _say([*audit.sentences, *(f"Skipped {name}: {reason}" for name, reason in audit.skipped.items())])
    _section("Files")
    _say(
        [
            f"The plugin for AI Verify is {folder / DEFAULT_NAME}. Try it on {data} and {model}.",
            f"The full report is {folder / 'report.html'}",
        ]
    )
    return 0


def _write_loan_book(folder: Path) -> tuple[Path, Path]:
    """Write the table and the model as the portal takes them: it wants a pipeline in a folder."""
    from evenhand.models.lender import loan_pipeline

    book = loan_book()
    data, model = folder / "loans.csv", folder / "loan_model"
    with replacing(data) as scratch:
        book[[*LOAN_FEATURES, "repaid"]].to_csv(scratch, index=False)
    with replacing(model / "pipeline.sav") as scratch:
        scratch.write_bytes(pickle.dumps(loan_pipeline(book)))
    return data, model


def _berkeley() -> None:
    options: dict[str, Any] = {
        "label": "decision",
        "favourable": "admitted",
        "sensitive": "sex",
        "weight": "applicants",
    }
    _section("Berkeley's graduate admissions, 1973 (Bickel, Hammel and O'Connell, 1975)")
    _say(api.run("parity", admissions(), **options).sentences)
    _section("The same counts, with the department held fixed")
    _say(api.run("parity", admissions(), given="department", **options).sentences)


def _section(title: str) -> None:
    print(f"\n{title}\n{'-' * len(title)}")


def _say(sentences: list[str]) -> None:
    print("\n".join(map(printable, sentences)), flush=True)
