"""The four questions that an audit opens with, answered from its parts' own sentences."""

from evenhand.analyses.audit.result import Answer, AuditResult
from evenhand.analyses.parity.sentences import worst_findings


def answer_questions(audit: AuditResult) -> list[Answer]:
    parts = audit.parts()

    def lead(*names: str) -> list[str]:
        return [parts[name].sentences[0] for name in names if name in parts and parts[name].sentences]

    def absent(name: str) -> list[str]:
        return [f"This was not examined. {audit.skipped.get(name, '')}".strip()]

    worst = worst_findings(audit.parity)
    hit = [it.sentence for it in worst if it.verdict == "disparity"][:1]
    hit = hit or ["No group is shown to be beyond the tolerance.", *(it.sentence for it in worst[:1])]
    stands_in = any(getattr(parts.get(name), "surrogate", None) for name in ("qid", "flip", "explain"))
    about = ["There is no model, so what follows describes a network trained on the data."] if stands_in else []
    texts = {
        "Is there a gap?": lead("parity"),
        "Who is hit?": [*hit, *about, *lead("flip" if "flip" in parts else "qid")],
        "Why?": lead("explain", "scan") or absent("explain"),
        "What fixes it?": lead("repair") or absent("repair"),
    }
    return [Answer(question=question, text=" ".join(sentences)) for question, sentences in texts.items()]
