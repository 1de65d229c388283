"""What a report says, in order. The HTML report and the portal's widgets both draw these sections."""

import importlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass, replace
from functools import cache, cached_property
from typing import Any

from evenhand.analyses.parity.conclusion import Conclusion
from evenhand.analyses.parity.result import ParityResult
from evenhand.core.registry import ANALYSES
from evenhand.core.result import Definition, Result, SurrogateQuality
from evenhand.core.tree import TreeChoice
from evenhand.data.values import UNKNOWN
from evenhand.report import method, view
from evenhand.report.blocks import Bars, Block, Choice, Glossary, Label, Plot, Prose, Text, leaves, once_each
from evenhand.report.charts import COLOURS
from evenhand.report.views.conclusion import CAUTIONS, PageOne
from evenhand.report.views.parity_reading import advice
from evenhand.stats.estimate import worst
from evenhand.variants.substitutions import no_input_note
from evenhand.wording import number, percent

# The order of the argument: the gap, its cause, the remedy, and then the technical parts.
_ORDER = ("parity", "monitor", "explain", "scan", "flip", "repair", "qid", "search", "debug", "surrogate_parity")
_STEERED = ("conclusion", "tree", "parity")
_LAST = ("fitness", "ll144")
_OTHER_HEADINGS = {
    "surrogate_parity": ("Group parity of the surrogate", "Would a model trained on these labels repeat the gap?"),
    "compare": ("Model comparison", "How do accuracy and gap trade off, on the same rows?"),
    "replay": ("Replay", "Do the saved cases still flip?"),
}
# Where a surrogate stands behind only a part of the analysis.
_SURROGATE_SCOPES = {"scan": "The proxy-aware flip test"}
_ALL_DATES = "This section takes all dates together, which can dilute a gap. The next one shows an alarm."
_HOLDS_ROWS = "This report holds individuals' rows, and so do its JSON and its exported tables."


@dataclass(frozen=True)
class Section:
    """`blocks` are what is printed. `detail` is the rest, which the HTML report folds away and the portal omits."""

    name: str
    title: str
    question: str
    blocks: Sequence[Block]
    detail: Sequence[Block] = ()
    number: int | None = None


def heading(name: str) -> tuple[str, str]:
    """A result's title, and the question that it answers."""
    if name in ANALYSES:
        return ANALYSES[name].title, ANALYSES[name].question
    return _OTHER_HEADINGS.get(name, (name.replace("_", " ").capitalize(), ""))


def outline(result: Result) -> list[Section]:
    """An audit, or parity alone, opens with page one. Any other result opens with its own section."""
    return Outline(result).sections()


class Outline:
    """What no fairness tree changes is worked out once, since the portal needs the sections under every tree."""

    def __init__(self, result: Any) -> None:
        self.result, self.origin = result, result.provenance
        self.page = PageOne(result) if result.analysis in ("audit", "parity") else None
        found = result.parts() if result.analysis == "audit" else {result.analysis: result}
        self.parts: dict[str, Any] = {name: found[name] for name in dict.fromkeys([*_ORDER, *found]) if name in found}
        self.parts |= {"parity": self.page.parity} if self.page else {}
        self.about: dict[str, str] = self.origin.options.get("about", {}) if self.origin else {}
        self._terms_in = cache(method.terms_in)
        self._words_of = once_each(lambda block: set(_words(block)))
        self._on_metric = cache(lambda key: _coloured(view.essentials(self._decided_by([key])), self._colours))

    def sections(self) -> list[Section]:
        return self.under(self.page.parity.tree if self.page else None, self.about)

    def under(self, tree: TreeChoice | None, about: Mapping[str, str]) -> list[Section]:
        """The sections, had the run been given this tree and these lines for the cover."""
        body = self._body if self.page is None else self._argument(self.page, tree, about)
        return [it for it in [*body, self._notes, self._glossary(body), *self._ending] if it.blocks or it.detail]

    def alone(self, name: str) -> list[Block]:
        """Everything about one part, for the widgets that show it by itself."""
        part = self.parts[name]
        notes = [it for it in part.notes if it not in part.cautions]
        return [
            *self._head,
            *_opening(name, part),
            *self._place(name),
            *_cautions(list(dict.fromkeys([*self.result.cautions, *part.cautions]))),
            *self._blocks[name],
            *self._score(name),
            *([Prose("Notes and assumptions", notes, "notes", name="notes")] if notes else []),
        ]

    def _argument(self, page: PageOne, tree: TreeChoice | None, about: Mapping[str, str]) -> list[Section]:
        conclusion = page.conclusion(tree)
        first = [*self._head, *method.about(about), *_coloured(page.blocks(conclusion, tree), self._colours)]
        gaps, *rest = self._body
        if set(conclusion.metrics) != set(page.parity.metrics):
            gaps = replace(gaps, blocks=self._of_all_dates(self._gaps(conclusion)), detail=())
        return [
            Section("conclusion", "Fairness audit", "", first),
            Section("tree", "Why these metrics", "", page.grounds(tree)),
            gaps,
            *rest,
        ]

    def _gaps(self, conclusion: Conclusion) -> list[Block]:
        """Parity's essentials on other metrics than the run's, put together from those of each metric alone."""
        leader = conclusion.finding.metric if conclusion.finding else conclusion.metrics[0]
        found = [it for it in self._on_metric(leader) if it.name not in ("advice", *_LAST)]
        scoped = [
            it for key in conclusion.metrics if key != leader for it in self._on_metric(key) if it.name == "scopes"
        ]
        first = sum(it.name == "scopes" for it in found)
        found[first:first] = [it for it in scoped if it not in found]
        for own in (self._on_metric(it) for it in conclusion.metrics if it != leader):
            tabled = any(it.name == "gap_table" for it in own)
            own = [
                it
                for it in own
                if it.name not in ("scopes", "pooled", "outcomes", "adjusted", "score_gaps", "advice", *_LAST)
            ]
            found += [it for it in own if not (tabled and isinstance(it, Bars))]
        law = [it for it in self._on_metric(leader) if it.name in _LAST]
        return [*found, advice(self._decided_by(conclusion.metrics)), *law]

    def _decided_by(self, metrics: list[str]) -> ParityResult:
        parity = self.parts["parity"]
        return parity.model_copy(update={"metrics": metrics, "verdict": worst(parity.verdicts[it] for it in metrics)})

    @property
    def _is_audit(self) -> bool:
        return bool(self.result.analysis == "audit")

    @cached_property
    def _head(self) -> list[Block]:
        rows = [Text(_HOLDS_ROWS, "warning", name="holds_rows")] * bool(self.origin and self.origin.options.get("rows"))
        return [*method.audited(self.origin, self.page and self.page.parity), *rows]

    @cached_property
    def _blocks(self) -> dict[str, list[Block]]:
        return {name: _coloured(blocks, self._colours) for name, blocks in self._plain.items()}

    @cached_property
    def _plain(self) -> dict[str, list[Block]]:
        return {name: view.blocks(part) for name, part in self.parts.items()}

    @cached_property
    def _colours(self) -> dict[str, list[str]]:
        return _group_colours(block for blocks in self._plain.values() for block in blocks)

    @cached_property
    def _lines(self) -> dict[str, str]:
        """The analyses of an audit that get a line in place of a section."""
        if not self._is_audit:
            return {}
        found = {name: view.nothing_to_say(part) for name, part in self.parts.items() if name != "parity"}
        found |= {name: f"Not run. {reason}" for name, reason in self.result.skipped.items()}
        return {name: line for name in _ORDER if (line := found.get(name))}

    @cached_property
    def _body(self) -> list[Section]:
        if self.page is None:
            name = self.result.analysis
            blocks = [it for it in self.alone(name) if it.name != "notes"]
            return [Section(name, *heading(name), [*method.about(self.about), *blocks])]
        told = [name for name in self.parts if name not in self._lines]
        body = [self._section(name, number if self._is_audit else None) for number, name in enumerate(told, 1)]
        if not self._is_audit:
            return [replace(body[0], title="The gaps")]
        body = list(_surrogate_described_once(body, self.parts))
        joined: dict[str, list[str]] = {}
        for name, line in self._lines.items():
            joined.setdefault(line, []).append(heading(name)[0])
        terms = [f"{'; '.join(titles)}." for titles in joined.values()]
        lines = [Prose("", list(joined), terms=terms, name="not_run")] if joined else []
        score = [] if "qid" in told or self.result.score is None else self._score("qid")
        guessed = {
            heading(name)[0]: [*_opening(name, part), *self._blocks[name]]
            for name, part in self.parts.items()
            if view.rests_on_a_guess(part)
        }
        folded = [Choice("Analysis", dict(guessed), print_all=False)] if guessed else []
        return [
            *body,
            Section("errors", "The worst errors", "", _audit_view().worst_errors(self.result)),
            Section("quiet", "The other analyses", "", lines, [*folded, *score]),
            Section("checks", "Gate and baseline", "", _audit_view().checks(self.result)),
        ]

    def _section(self, name: str, number: int | None) -> Section:
        """Page one has the only verdict, so parity's own sentences are detail."""
        part, whole = self.parts[name], [*self._blocks[name], *self._score(name)]
        opening = [replace(it, verdict=None) if isinstance(it, Prose) else it for it in _opening(name, part)]
        essential = [*_coloured(view.essentials(part), self._colours), *self._score(name)[:1]]
        if name == "parity":
            detail = _without([*opening, *whole], essential)
            return Section(name, *heading(name), self._of_all_dates(essential), detail, number)
        return Section(
            name, *heading(name), [*opening, *self._place(name), *essential], _without(whole, essential), number
        )

    def _place(self, name: str) -> list[Block]:
        said = self.result.rows_of.get(name) if self._is_audit else None
        return [Text(f"This section covers only the rows {said}.", "aside", name="lead")] if said else []

    def _of_all_dates(self, gaps: list[Block]) -> list[Block]:
        """Beside an alarm, parity's figures must not read as an all-clear, and nor must its advice."""
        if not getattr(self.parts.get("monitor"), "alarm", None):
            return gaps
        kept = [it for it in gaps if it.name != "advice" or self.parts["parity"].verdict == "disparity"]
        return [Text(_ALL_DATES, "warning", name="all_dates"), *kept]

    def _score(self, name: str) -> list[Block]:
        return _audit_view().score(self.result) if self._is_audit and name == "qid" else []

    @cached_property
    def _notes(self) -> Section:
        """Each note once, under the analyses that make it. A caution has been said already."""
        said = self.page.conclusion(None).cautions if self.page else self.result.cautions
        if {"flip", "qid"} & self._lines.keys() & self.parts.keys():  # Their line says it.
            said = [*said, *map(no_input_note, self.parts["parity"].sensitive_feature)]
        makers: dict[str, list[str]] = {note: [] for note in self.result.notes}
        for name, part in self.parts.items() if self._is_audit else ():
            for note in dict.fromkeys(part.notes):
                makers.setdefault(note, []).append(name)
        printed, detail = dict[str, list[str]](), dict[str, list[str]]()
        for note, names in makers.items():
            told = [it for it in names if it not in self._lines]
            general = not names or len(told) > 2
            title = "" if general else "; ".join(heading(it)[0] for it in told or names)
            if note not in said:
                (printed if told or not names else detail).setdefault(title, []).append(note)
        return Section("notes", "Notes and assumptions", "", _listed_notes(printed), _listed_notes(detail))

    def _glossary(self, body: list[Section]) -> Section:
        fixed, further = self._fixed_terms
        steered = (it for it in body if it.name in _STEERED)
        printed = fixed | {term for it in steered for term in self._terms(it.name, it.blocks)}
        blocks: list[Block] = [Glossary("", _by_name(printed), name="glossary")] if printed else []
        further = {it for it in further if it.name not in {term.name for term in printed}}
        detail = [Glossary("Terms used in the details", _by_name(further), name="glossary")] if further else []
        return Section("glossary", "Terms used", "", blocks, detail)

    @cached_property
    def _fixed_terms(self) -> tuple[set[Definition], set[Definition]]:
        """The terms of what no tree changes, in print and in detail."""
        printed = {term for it in self._body if it.name not in _STEERED for term in self._terms(it.name, it.blocks)}
        return printed, {term for it in self._body for term in self._terms(it.name, it.detail)}

    def _terms(self, section: str, blocks: Sequence[Block]) -> set[Definition]:
        """A term is sought only where its analysis speaks, since many are everyday words."""
        analysis = self.parts[section].analysis if section in self.parts else "parity"
        texts = set[str]().union(*map(self._words_of, blocks))
        return {term for text in texts for term in self._terms_in(text, analysis)}

    @cached_property
    def _ending(self) -> list[Section]:
        return [
            Section("method", "Method and limits", "", method.METHOD),
            Section("record", "What was audited", "", [*method.record(self.origin), *method.SIGNATURE]),
        ]


def _opening(name: str, result: Any) -> list[Block]:
    verdict, surrogate = getattr(result, "verdict", None), getattr(result, "surrogate", None)
    lead = Prose("", result.sentences, "lead", None if surrogate else verdict, name="lead")
    if not surrogate:
        return [lead]
    return [Text(describe_surrogate(surrogate, name), "warning" if surrogate.poor else "aside", name="surrogate"), lead]


def _surrogate_described_once(sections: list[Section], parts: Mapping[str, Any]) -> Iterator[Section]:
    first: dict[str, int | None] = {}
    for section in sections:
        quality = getattr(parts[section.name], "surrogate", None)
        where = quality and first.setdefault(describe_surrogate(quality, ""), section.number)
        if where and where != section.number:
            scope = _SURROGATE_SCOPES.get(section.name, "This")
            again = f"{scope} describes the surrogate of section {where}, not the real decision maker."
            section = replace(section, blocks=[Text(again, name="surrogate"), *section.blocks[1:]])
        yield section


def _audit_view() -> Any:
    """Imported late, since it loads every analysis."""
    return importlib.import_module("evenhand.report.views.audit")


def _cautions(cautions: Sequence[str]) -> list[Block]:
    return [Prose(CAUTIONS, cautions, name="cautions")] if cautions else []


def _listed_notes(notes: Mapping[str, list[str]]) -> list[Block]:
    ordered = sorted(notes.items(), key=lambda it: bool(it[0]))
    return [Prose(title and f"{title}.", said, "inline", name="notes") for title, said in ordered]


def _by_name(terms: set[Definition]) -> list[Definition]:
    """Where analyses share a term, its fullest definition."""
    return list({it.name: it for it in sorted(terms, key=lambda it: (it.name, len(it.meaning), it.meaning))}.values())


def _words(thing: Any) -> Iterator[str]:
    """The text of a block as it is printed."""
    if isinstance(thing, str):
        yield thing
    elif isinstance(thing, Choice):
        shown = list(thing.alternatives.items())
        yield from _words(shown if thing.print_all else shown[:1])
    elif is_dataclass(thing):
        yield from _words(
            [it for key, it in vars(thing).items() if key not in ("name", "image", "x", "y", "values", "shade")]
        )
    elif isinstance(thing, list | tuple | dict):
        for it in thing:
            yield from _words(it)


def _without(blocks: Sequence[Block], shown: Sequence[Block]) -> list[Block]:
    """The blocks that are not among those shown, inside a choice or out of one."""
    known, found = list(leaves(shown)), list[Block]()
    for block in blocks:
        if isinstance(block, Choice):
            rest = {key: left for key, it in block.alternatives.items() if (left := _without(it, known))}
            found += [replace(block, alternatives=dict(rest))] if rest else []
        elif block not in known:
            found.append(block)
    return found


def _group_colours(blocks: Iterable[Block]) -> dict[str, list[str]]:
    """Each attribute's groups, in the order of their colours."""
    groups: dict[str, set[str]] = {}
    for block in leaves(blocks):
        if isinstance(block, Plot) and block.groups_of:
            groups.setdefault(block.groups_of, set()).update(series.name for series in block.series)
        elif isinstance(block, Bars) and block.groups_of:
            groups.setdefault(block.groups_of, set()).update(it.label for it in block.labels if isinstance(it, Label))
    return {attribute: sorted(names, key=lambda it: (it == UNKNOWN, it)) for attribute, names in groups.items()}


def _coloured(blocks: Sequence[Block], colours: dict[str, list[str]]) -> list[Block]:
    found = []
    for block in blocks:
        if isinstance(block, Choice):
            block = replace(block, alternatives={key: _coloured(it, colours) for key, it in block.alternatives.items()})
        elif isinstance(block, Plot) and block.groups_of:
            places = _places(colours[block.groups_of])
            block = replace(block, series=[replace(it, colour=places.get(it.name)) for it in block.series])
        elif isinstance(block, Bars) and (places := _places(colours.get(block.groups_of, []))):
            labels = [it for it in block.labels if isinstance(it, Label)]
            block = replace(block, labels=[replace(it, colour=places.get(it.group or it.label)) for it in labels])
        found.append(block)
    return found


def _places(groups: list[str]) -> dict[str, int]:
    """None if two groups would share a colour."""
    return {name: at for at, name in enumerate(groups)} if len(groups) <= COLOURS else {}


def describe_surrogate(quality: SurrogateQuality, analysis: str) -> str:
    scope = _SURROGATE_SCOPES.get(analysis, "This")
    figures = [
        f"{name} {form(value)}"
        for name, value, form in [
            # A mimic is measured against the real decisions, not against the labels.
            ("accuracy", quality.accuracy if quality.agreement is None else None, percent),
            ("agreement with the real decisions", quality.agreement, percent),
            ("always guessing the commonest outcome", quality.majority_accuracy, percent),
            ("AUC", quality.auc, number),
            ("R²", quality.r2, number),
        ]
        if value is not None
    ]
    return " ".join(
        [
            f"{scope} describes a surrogate, a network trained to stand in for the real decision maker.",
            *([f"On rows that it never saw: {'; '.join(figures)}."] if figures else []),
            *(["It barely beats guessing, so findings about it say little."] if quality.poor else []),
        ]
    )
