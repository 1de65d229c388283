"""The result of `audit`."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, create_model, model_serializer

from evenhand.analyses.audit.parts import PARTS
from evenhand.analyses.parity.conclusion import Conclusion, QuestionAnswer
from evenhand.analyses.parity.result import ParityResult
from evenhand.core.comparison import Comparison, place_name
from evenhand.core.gate import Gate
from evenhand.core.result import Provenance, Record, Result
from evenhand.core.stopping import Stopped
from evenhand.data.source import Kind
from evenhand.data.values import Value
from evenhand.stats.estimate import Verdict

PART_NAMES = list(dict.fromkeys(["parity", "monitor", "surrogate_parity", *PARTS]))


class Deduction(Record):
    key: str
    name: str
    value: float | None = Field(description="The figure that the deduction is computed from.")
    rule: str
    points: float | None


class ScoreDetail(Record):
    band: Literal["high", "middle", "low"] | None = Field(
        description="From 80, from 60, or below; none beside a disparity."
    )
    deductions: list[Deduction]
    sentence: str


class BaselineChange(Record):
    figure: str
    before: float | None
    after: float | None
    verdict_before: Verdict | None = None
    verdict_after: Verdict | None = None
    worse: bool
    beyond_chance: bool | None = Field(default=None, description="By a test over all the changes; null if untested.")


class Baseline(Record):
    verdict: Verdict = Field(description="The earlier audit's.")
    changes: list[BaselineChange] = Field(description="Every figure that moved, those that got worse first.")
    differing: list[str] = Field(default=[], description="The options in which the two audits differ.")
    sentences: list[str]


class WorstError(Record):
    file: str
    groups: dict[str, Value | None]
    label: Value
    decision: Value
    probability: float | None = Field(description="What the model gave to its decision.")
    thumbnail: str = Field(description="A JPEG, in base64.")


class _OwnResult(Result):
    analysis = "audit"
    row_fields = ("worst_errors",)

    verdict: Verdict = Field(description="Parity's verdict, or a disparity if monitor raised an alarm.")
    people: int | None = Field(default=None, description="With `person`, how many distinct people there are.")
    conclusion: Conclusion | None = Field(default=None, description="Null only in a result of the first release.")
    focus: Comparison | None = Field(
        default=None, description="The comparison that explain, scan and repair worked on."
    )
    agreement: float | None = Field(default=None, description="With a model and a column, the share decided alike.")
    answers: list[QuestionAnswer] = Field(default=[], description="The conclusion's.")
    score: int | None = Field(default=None, description="A heuristic from 0 to 100; null if a part of it is missing.")
    score_detail: ScoreDetail
    gate: Gate | None = None
    baseline: Baseline | None = None
    data_kind: Kind = "table"
    worst_errors: list[WorstError] = Field(default=[], description="For images, with rows.")
    skipped: dict[str, str]
    stopped: Stopped = Field(default=None, description="Set if Ctrl-C or the time limit left the audit partial.")
    provenance: Provenance
    parity: ParityResult
    surrogate_parity: ParityResult | None = Field(default=None, description="With labels alone, on held-out rows.")

    @property
    def rows_of(self) -> dict[str, str]:
        """For the analyses that followed the conclusion into a segment or a stage, which that is."""
        return dict.fromkeys(("explain", "scan", "repair"), place_name(self.focus) if self.focus else "")

    def parts(self) -> dict[str, Any]:
        """The result of each analysis that ran."""
        return {name: part for name in PART_NAMES if (part := getattr(self, name)) is not None}

    @model_serializer(mode="wrap")
    def _only_what_ran(self, serialize: Any):  # type: ignore[no-untyped-def]  # an annotation would replace the schema
        return {key: value for key, value in serialize(self).items() if value is not None or key not in PART_NAMES}


if TYPE_CHECKING:
    from evenhand.analyses.debug.result import DebugResult
    from evenhand.analyses.explain.result import ExplainResult
    from evenhand.analyses.flip.result import FlipResult
    from evenhand.analyses.monitor.result import MonitorResult
    from evenhand.analyses.qid.result import QidResult
    from evenhand.analyses.repair.result import RepairResult
    from evenhand.analyses.scan.result import ScanResult
    from evenhand.analyses.search.result import SearchResult

    class AuditResult(_OwnResult):
        monitor: MonitorResult | None = None
        qid: QidResult | None = None
        flip: FlipResult | None = None
        search: SearchResult | None = None
        debug: DebugResult | None = None
        repair: RepairResult | None = None
        explain: ExplainResult | None = None
        scan: ScanResult | None = None

else:
    _results = {name: (module.Result | None, None) for name, module in PARTS.items() if name != "parity"}
    AuditResult = create_model("AuditResult", __base__=_OwnResult, __module__=__name__, **_results)
