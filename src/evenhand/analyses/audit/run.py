"""An audit: parity first, then every other analysis that applies, on one shared subject."""

from collections.abc import Callable
from functools import partial
from typing import Any

from evenhand.analyses.audit.baseline import compare_with, open_baseline
from evenhand.analyses.audit.chaining import Chain, agreement, follows_focus, has_two_deciders
from evenhand.analyses.audit.conclusion import with_conclusion
from evenhand.analyses.audit.gate import check_gate
from evenhand.analyses.audit.held_out import surrogate_parity
from evenhand.analyses.audit.images import worst_errors
from evenhand.analyses.audit.options import AuditOptions
from evenhand.analyses.audit.parts import PARTS
from evenhand.analyses.audit.result import PART_NAMES, AuditResult
from evenhand.analyses.audit.schedule import OUT_OF_TIME, analyses_share, time_for, turn
from evenhand.analyses.audit.score import compute_score
from evenhand.analyses.audit.timing import with_timing
from evenhand.analyses.parity.conclusion import Concluder, Conclusion
from evenhand.core.images import begin_pass
from evenhand.core.progress import tell
from evenhand.core.provenance import record
from evenhand.core.redaction import without_people
from evenhand.core.registry import ANALYSES
from evenhand.core.subject import Subject
from evenhand.data.values import show
from evenhand.deadline import OutOfTime
from evenhand.errors import InputError, MissingExtra
from evenhand.stats.estimate import Verdict
from evenhand.wording import listed

_INTERRUPTED = "The audit was interrupted before this finished."


def run(subject: Subject, options: AuditOptions) -> AuditResult:
    earlier = None if options.baseline is None else open_baseline(options.baseline)
    _ = subject.model  # An unreadable model is bad input, not a reason to skip.
    provenance = record(subject)
    if subject.kind == "images":
        with subject.progress.span(0, 0.1):
            begin_pass(subject, with_layers=not all(_ruled_out(it, subject, options) for it in ("debug", "repair")))
    with subject.clock.share(analyses_share(subject.clock)):
        parts, skipped, interrupted = _run_parts(subject, options)
    short = any(getattr(it, "stopped", None) for it in parts.values())
    late = short or subject.clock.cut_training or OUT_OF_TIME in skipped.values()
    verdict: Verdict = "disparity" if getattr(parts.get("monitor"), "alarm", None) else parts["parity"].verdict
    score, detail = compute_score(
        getattr(parts.get("qid"), "summary", None),
        parts.get("surrogate_parity", parts["parity"]),
        verdict,
    )
    audit = AuditResult(
        **parts,
        verdict=verdict,
        people=parts["parity"].people,
        focus=subject.focus,
        agreement=agreement(subject) if has_two_deciders(options) else None,
        score=score,
        score_detail=detail,
        skipped=skipped,
        stopped="interrupted" if interrupted else "time_limit" if late else None,
        provenance=provenance,
        notes=[*([subject.filtered.note] if subject.filtered else []), *_notes(parts, options)],
    )
    audit.data_kind = subject.kind
    if options.rows and subject.kind == "images" and not interrupted:
        audit.worst_errors = worst_errors(Chain(subject, options, parts).given_to("scan")[0])
    if not options.rows:
        audit, earlier = without_people(audit, subject), earlier and earlier.without_rows()
    audit.gate = check_gate(audit, options, subject.clock.cut_training and options.model is None)
    audit.baseline = None if earlier is None else compare_with(earlier, audit)
    return with_conclusion(audit)


def for_passing_on(audit: AuditResult, subject: Subject) -> AuditResult:
    """Its answers quote its parts, so they are written again once those hold no person."""
    return with_conclusion(without_people(audit, subject))


def _run_parts(subject: Subject, options: AuditOptions) -> tuple[dict[str, Any], dict[str, str], bool]:
    """Parity and monitor give the verdict, so their errors end the audit. Any other's is only a reason to skip."""
    labels_alone = options.model is None and options.prediction is None and not options.for_part("parity").stage
    names = [name for name in PART_NAMES if name != "surrogate_parity" or labels_alone]
    names = [name for name in names if name != "monitor" or options.time is not None]
    names = names if subject.clock.time_limit is None else sorted(names, key=turn)
    parts: dict[str, Any] = {}
    skipped: dict[str, str] = {}
    chain, interrupted = Chain(subject, options, parts), False
    conclusion: Conclusion | None = None
    for position, name in enumerate(names):
        if reason := _INTERRUPTED if interrupted else _ruled_out(name, subject, options):
            skipped[name] = reason
            continue
        last = all(it in options.skip for it in names[position + 1 :])
        span = subject.progress.span(position / len(names), (position + 1) / len(names))
        try:
            with span, time_for(name, subject.clock, last):
                subject.progress(0, f"Starting {name.replace('_', ' ')}")
                its_subject, its_options = chain.given_to(name)
                step = _step(name, conclusion)
                parts[name] = step(its_subject, its_options.for_part(name if name in PARTS else "parity"))
            if name == "parity":
                conclusion = Concluder(parts[name] if options.rows else parts[name].without_rows()).conclude()
            if conclusion and name in ("parity", "monitor"):
                subject.focus = with_timing(conclusion, parts["parity"], parts.get("monitor")).comparison
            interrupted = getattr(parts[name], "stopped", None) == "interrupted"
        except OutOfTime:
            skipped[name] = OUT_OF_TIME
        except (Exception, KeyboardInterrupt) as error:
            if name == "parity" or (name == "monitor" and not isinstance(error, KeyboardInterrupt)):
                raise
            interrupted = isinstance(error, KeyboardInterrupt)
            skipped[name] = _INTERRUPTED if interrupted else _reason(error)
            if not interrupted and _is_crash(error):
                tell(f"The analysis {name} crashed, and the audit goes on without it. {skipped[name]}")
    return parts, skipped, interrupted


def _is_crash(error: BaseException) -> bool:
    """As opposed to an analysis that does not apply, or lacks an extra. The model's own failure is one."""
    return not isinstance(error, InputError) or (error.__cause__ is not None and not isinstance(error, MissingExtra))


def _step(name: str, conclusion: Conclusion | None) -> Callable[[Subject, Any], Any]:
    if name == "monitor":
        return partial(PARTS[name].run, in_audit=True, follow=conclusion and conclusion.finding)
    return surrogate_parity if name == "surrogate_parity" else PARTS[name].run


def _ruled_out(name: str, subject: Subject, options: AuditOptions) -> str | None:
    if name == "parity":
        return None
    if name in options.skip:
        return "It was left out on request."
    if subject.membership and (not options.sensitive or name == "surrogate_parity"):
        return f"It needs each person's group, and {listed(subject.membership)} is known only as probabilities."
    follows = name == "monitor" or follows_focus(name, subject)
    if follows and subject.focus and subject.focus.attributes[0] in subject.membership:
        return f"It follows the gap in {subject.focus.attributes[0]}, and nobody's group is known for that."
    # The surrogate is trained on what the analyses of individuals can take.
    return ANALYSES["qid" if name == "surrogate_parity" else name].unsuited(subject)


def _reason(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"It failed with {type(error).__name__}: {error}"


def _notes(parts: dict[str, Any], options: AuditOptions) -> list[str]:
    notes = []
    if "surrogate_parity" in parts:
        notes.append("With labels alone, the verdict is about the labels, and the score is about the surrogate.")
    if (top := parts["parity"].top) is not None and len(parts) > 1:
        used = "Scan uses" if has_two_deciders(options) else "The other analyses use"
        notes.append(f"{used} the score at which the ranking is cut, {show(top.threshold)}, as a fixed threshold.")
    return notes
