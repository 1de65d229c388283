"""One run of an analysis on what a host provides. The worker's algorithm and the stock command line both end here."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonschema

from evenhand.aiverify.gathering import Dataset, Gathering
from evenhand.aiverify.plausibility import WARNING, labels_look_unrelated
from evenhand.aiverify.rewording import reworded
from evenhand.aiverify.schemas import output_schema
from evenhand.analyses.option_types import describe_options
from evenhand.analyses.progress import Listener
from evenhand.analyses.registry import ANALYSES
from evenhand.analyses.subject import Subject
from evenhand.files import write_text


@dataclass(frozen=True)
class Job:
    analysis: str
    data: Dataset
    truth: Dataset
    label: str
    model: Any
    regression: bool
    flag_names: Mapping[str, str]
    model_file: Path | None = None  # where the host loaded `model` from

    def run(self, chosen: Mapping[str, Any], folder: Path, listener: Listener | None = None) -> dict[str, Any]:
        """The validated output. `chosen` holds the analysis's options and the host's; artifacts go to `folder`."""
        module = ANALYSES[self.analysis].module
        given = dict(chosen)
        annotations, file_column = (_unless_na(given.pop(name, None)) for name in ("annotations", "file_column"))
        model = None if given.pop("placeholder_model", False) else self.model
        with tempfile.TemporaryDirectory() as cache:
            defaults = self._defaults(folder, Path(cache))
            options = module.Options.parse(defaults | given | {"label": self.label, "model": model})
            gathering = Gathering(options, file_column)
            data = gathering.gather(self.data, self.truth, Path(annotations) if annotations else None)
            if borrowed := [name for name in gathering.borrowed if name != self.label]:
                options = options.model_copy(update={"exclude": [*options.exclude, *borrowed]})
            subject = Subject(data, options, listener)
            result = module.run(subject, options)
            if gathering.order_unchecked and labels_look_unrelated(subject):
                result = result.model_copy(update={"sentences": [WARNING, *result.sentences]})
            result = reworded(result, self.flag_names, subject.source.columns)
            if self.analysis == "audit" and model is not None and self.model_file:
                result.provenance = _naming_upload(result.provenance, self.model_file)
        output = result.model_dump(mode="json")
        jsonschema.validate(output, output_schema(self.analysis))
        if self.analysis == "audit":
            _write_report(folder, result, options)
        return output

    def _defaults(self, folder: Path, cache: Path) -> dict[str, Any]:
        """Every output file becomes an artifact, and nothing learnt from the data stays on the host."""
        options = ANALYSES[self.analysis].module.Options
        defaults: dict[str, Any] = {
            it.name: str(folder / it.artifact) for it in describe_options(options) if it.artifact
        }
        if "cache_dir" in options.model_fields:
            defaults["cache_dir"] = cache
        if self.regression:
            defaults["output_type"] = "regression"
        return defaults


def _naming_upload(provenance: Any, model_file: Path) -> Any:
    """A report names and hashes the uploaded model, not its copy in memory. The import loads every analysis."""
    from evenhand.analyses.audit.provenance import about_model

    return provenance.model_copy(update=about_model(model_file))


def _write_report(folder: Path, audit: Any, options: Any) -> None:
    """Imported late, since only the audit's algorithm installs the report's libraries."""
    from evenhand.aiverify.outputs import REPORT_FILE, write_audit
    from evenhand.report.html import render_report

    write_text(folder / REPORT_FILE, render_report(audit))
    if options.out is not None:
        write_audit(options.out, audit, options)


def _unless_na(text: str | None) -> str | None:
    """FMT's form has its users write NA where a field does not apply."""
    return None if text is None or text.strip().upper() in ("", "NA", "N/A") else text
