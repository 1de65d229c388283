"""The files of a run: which they are, how they are put in place together, and what `audit --out` holds."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from evenhand.core.option_types import describe_options
from evenhand.core.options import Options
from evenhand.core.output_files import OutputFile, check_outputs, inputs_of
from evenhand.core.progress import tell
from evenhand.core.result import Same
from evenhand.core.subject import Subject
from evenhand.files import Staging, replacing, together, write_text
from evenhand.spelling import opt
from evenhand.wording import listed

AUDIT_FILES = REPORT_FILE, RESULT_FILE, ZIP_FILE = "report.html", "audit.json", "aiverify-results.zip"
_PREVIOUS = "audit.previous.json"


@contextmanager
def run_files(
    options: Options, inputs: Sequence[Any], others: Sequence[OutputFile] = (), owned: Collection[Path] = ()
) -> Iterator[Staging]:
    """Check the outputs that the options name, and any `others`. What the block writes then appears all at once.

    The `owned` outputs were named by us and not by the user, so they may be replaced under any suffix.
    """
    outputs, baseline = [*_outputs(options), *others], getattr(options, "baseline", None)
    previous = _previous(baseline, getattr(options, "out", None))
    if previous is not None:
        outputs.append(OutputFile(opt("out"), previous))
    read = [*inputs, *inputs_of(options), None if previous else baseline]
    partial = [OutputFile(flag, partial_path(path)) for flag, path in outputs if path.name]
    check_outputs([*outputs, *partial], read, getattr(options, "cache_dir", None))
    for spec in describe_options(type(options)):
        if spec.artifact.endswith(".pt") and (path := getattr(options, spec.name)) and path not in owned:
            from evenhand.analyses.repair.saving import check_destination

            check_destination(opt(spec.name), path, options)
    with together() as staging:
        yield staging


def _outputs(options: Options) -> Iterator[OutputFile]:
    for spec in describe_options(type(options)):
        if spec.role != "output" or (path := getattr(options, spec.name)) is None:
            continue
        if spec.metavar == "DIR":
            yield from (OutputFile(opt(spec.name), path / name) for name in AUDIT_FILES)
        elif spec.artifact.endswith(".pt") and path.name:
            from evenhand.analyses.repair.saving import possible_paths

            yield from (OutputFile(opt(spec.name), each) for each in possible_paths(path))
        else:
            yield OutputFile(opt(spec.name), path)


def _previous(baseline: Any, folder: Path | None) -> Path | None:
    """Where the baseline is kept, if it is the very result that this audit replaces."""
    if folder is None or not isinstance(baseline, str | Path):
        return None
    with suppress(OSError):
        return folder / _PREVIOUS if Path(baseline).samefile(folder / RESULT_FILE) else None
    return None


def partial_path(path: Path) -> Path:
    return path.with_suffix(f".partial{path.suffix}")


def is_interrupted(result: Any) -> bool:
    return getattr(result, "stopped", None) == "interrupted"


def spare_complete_files(staging: Staging) -> None:
    """After Ctrl-C, put the run's files beside any that they would replace, and say where."""
    spared = any(path.exists() for path in staging.files)
    if spared:
        staging.files = {partial_path(path): scratch for path, scratch in staging.files.items()}
    kept = f" It is saved in {listed(staging.files)}." if staging.files else ""
    tell(f"Interrupted, so the result is partial.{kept}{' The earlier files are unchanged.' * spared}")


def write_report(path: Path, result: Same, subject: Subject) -> Same:
    """Write one analysis's report, which holds no person unless `rows` is set. The result gains its provenance."""
    from evenhand.core.provenance import record
    from evenhand.core.redaction import without_people
    from evenhand.report.html import render_ll144, render_report  # only the audit's algorithm installs its libraries

    result, rows = result.model_copy(update={"provenance": record(subject)}), getattr(subject.options, "rows", False)
    if getattr(result, "ll144", None):
        write_text(path, render_ll144(result, rows), rows)
    else:
        write_text(path, render_report(result if rows else without_people(result, subject)), rows)
    return result


def write_audit(folder: Path, audit: Any, options: Any) -> None:
    from evenhand.aiverify.results import write_result_zip
    from evenhand.report.html import render_report  # only the audit's algorithm installs its libraries

    report, origin, private = render_report(audit), audit.provenance, options.rows
    if not is_interrupted(audit) and (previous := _previous(options.baseline, folder)):
        with replacing(previous, private=True) as scratch:
            scratch.write_bytes((folder / RESULT_FILE).read_bytes())
    stored = json.dumps(audit.model_dump(mode="json"), indent=2, allow_nan=False)
    write_text(folder / RESULT_FILE, stored + "\n", private)
    write_text(folder / REPORT_FILE, report, private)
    write_result_zip(
        folder / ZIP_FILE,
        audit,
        origin.data or "data",
        origin.model,
        options.label,
        origin.options,
        {REPORT_FILE: report.encode()},
        regression=audit.parity.task == "regression",
        private=private,
    )
