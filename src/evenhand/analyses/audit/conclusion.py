"""The audit's conclusion: parity's, with the cause and the remedy of that same comparison."""

from evenhand.analyses.audit.images import worst_subgroup
from evenhand.analyses.audit.result import AuditResult
from evenhand.analyses.audit.schedule import OUT_OF_TIME
from evenhand.analyses.audit.sentences import cause, direct_use, remedy, reservation, uses_attribute
from evenhand.analyses.audit.timing import with_timing
from evenhand.analyses.parity.conclusion import Concluder, Conclusion, QuestionAnswer
from evenhand.core.registry import ANALYSES
from evenhand.wording import listed


def with_conclusion(audit: AuditResult) -> AuditResult:
    conclusion = completed(Concluder(audit.parity).conclude(), audit)
    since = audit.baseline.sentences if audit.baseline else []
    sentences = [conclusion.headline, *(it.text for it in conclusion.answers), *since]
    return audit.model_copy(update={"conclusion": conclusion, "answers": conclusion.answers, "sentences": sentences})


def completed(conclusion: Conclusion, audit: AuditResult) -> Conclusion:
    """Parity's conclusion, on any metrics, with what the other analyses add."""
    conclusion = with_timing(conclusion, audit.parity, audit.monitor)
    names = conclusion.comparison.attributes if conclusion.comparison else audit.parity.sensitive_feature
    direct = uses_attribute(audit, names)
    texts = {"Why?": cause(audit, conclusion, names), "What fixes it?": remedy(audit, conclusion)}
    answers = [*conclusion.answers, *(QuestionAnswer(question=key, text=" ".join(it)) for key, it in texts.items())]
    if audit.data_kind == "images":
        answers[1] = answers[1].model_copy(update={"text": " ".join([answers[1].text, *worst_subgroup(audit)])})
    used = [name for name in audit.parity.sensitive_feature if uses_attribute(audit, [name])]
    unsaid = [it for name in used if name not in names for it in direct_use(audit, [name])]
    cautions = list(dict.fromkeys([*_cautions(audit), *unsaid, *conclusion.cautions, *_of_parts(audit)]))
    but = f" {reservation(audit, used)}" if used and conclusion.verdict != "disparity" else ""
    changes = {"headline": conclusion.headline + but, "direct": direct, "answers": answers, "cautions": cautions}
    return conclusion.model_copy(update=changes)


def _cautions(audit: AuditResult) -> list[str]:
    cautions = [*audit.cautions, *_partial(audit)]
    options = audit.provenance.options
    column = (audit.focus and audit.focus.stage) or options.get("stage", [options.get("prediction")])[-1]
    if audit.provenance.model is not None and audit.agreement is None and column:
        cautions.append(
            f"The gap is measured on the column {column}, but its cause and remedy on the model. They belong together "
            "only if the model made that column."
        )
    return cautions


def _partial(audit: AuditResult) -> list[str]:
    if audit.stopped != "time_limit":
        return ["The audit was interrupted, so it is partial."] * bool(audit.stopped)
    lost = [name for name, reason in audit.skipped.items() if reason == OUT_OF_TIME]
    short = [name for name, part in audit.parts().items() if getattr(part, "stopped", None)]
    fates = {"left out": lost, "cut short": short}
    ended = [f"{fate} {listed(map(_title, names))}" for fate, names in fates.items() if names]
    effect = f"The time limit {', and '.join(ended) or 'cut training short'}."
    return [f"{effect} The verdict is not affected, but causes and remedies may have been missed."]


def _title(name: str) -> str:
    return f"'{ANALYSES[name].title}'" if name in ANALYSES else "the surrogate's parity"


def _of_parts(audit: AuditResult) -> list[str]:
    return [it for name, part in audit.parts().items() if "parity" not in name for it in part.cautions]
