"""The checks that make an audit fail a build."""

from evenhand.analyses.audit.baseline import flip_rate
from evenhand.analyses.audit.options import AuditOptions
from evenhand.analyses.audit.result import AuditResult
from evenhand.core.gate import Gate, verdict_gate


def check_gate(audit: AuditResult, options: AuditOptions, half_trained: bool = False) -> Gate | None:
    """A limit that could not be measured fails, so that a broken run never passes in silence."""
    if options.fail_on is None and options.max_flip_rate is None:
        return None
    gate = verdict_gate(audit.verdict, options.fail_on)
    reasons = gate.reasons if gate else []
    if options.max_flip_rate is not None:
        rate = flip_rate(audit)
        if rate is None or rate.value is None:
            why = audit.skipped.get("qid", "The model makes no steady decisions to compare.")
            reasons.append(f"A limit is set on the flip rate, but no flip rate was measured. {why}")
        elif half_trained:
            reasons.append("A limit is set on the flip rate, but the time limit ended the surrogate's training early.")
        elif rate.value > options.max_flip_rate:
            reasons.append(f"The flip rate is {rate.value:.4g}, over the limit of {options.max_flip_rate:g}.")
    return Gate(passed=not reasons, reasons=reasons)
