"""The files of `audit --out`."""

import json
from pathlib import Path
from typing import Any

from evenhand.aiverify.results import write_result_zip
from evenhand.files import write_text
from evenhand.report.html import render_report

REPORT_FILE, RESULT_FILE, ZIP_FILE = "report.html", "audit.json", "aiverify-results.zip"


def write_audit(folder: Path, audit: Any, options: Any) -> None:
    """The result goes first, so that nothing later can lose it."""
    write_text(folder / RESULT_FILE, json.dumps(audit.model_dump(mode="json"), indent=2, allow_nan=False) + "\n")
    write_text(folder / REPORT_FILE, render_report(audit))
    origin = audit.provenance
    write_result_zip(
        folder / ZIP_FILE,
        audit,
        origin.data or "data",
        origin.model,
        options.label,
        origin.options,
        [folder / REPORT_FILE],
        regression=audit.parity.task == "regression",
    )
