"""The fairness tree: questions that lead to the metrics which suit a use. The input block reads the same file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evenhand.core.result import Record
from evenhand.core.settings_file import read_settings
from evenhand.errors import InputError
from evenhand.spelling import as_flag, opt

SOURCE = resources.files("evenhand.core") / "tree.json"


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class ContextQuestion(_Part):
    """A free-text question about the decision."""

    key: str
    name: str
    text: str
    example: str


class Option(_Part):
    """An answer, which leads to the `next` question or to a `metric`."""

    key: str
    text: str
    next: str | None = None
    metric: str | None = None


class Question(_Part):
    text: str
    help: str
    many: bool
    options: list[Option]


class Leaf(_Part):
    """A leaf. It takes the benefit as the positive class; `mirror` measures the same when the other class is."""

    name: str
    aim: str
    mirror: str


class Tree(_Part):
    context: list[ContextQuestion]
    start: str
    questions: dict[str, Question]
    metrics: dict[str, Leaf]

    def asked(self, answers: Mapping[str, Sequence[str]], key: str | None = None) -> Iterator[str]:
        """The questions that the answers lead to, in order. An answer may be added as its question is yielded."""
        key = key or self.start
        yield key
        for option in self._chosen(answers, key):
            if option.next:
                yield from self.asked(answers, option.next)

    def leaves(self, answers: Mapping[str, Sequence[str]]) -> list[str]:
        """Every metric that the answers lead to, as `parity` names it."""
        return [metric for metric, _ in self.paths(answers, {})]

    def paths(
        self, answers: Mapping[str, Sequence[str]], reasons: Mapping[str, str], key: str | None = None
    ) -> Iterator[tuple[str, list[Step]]]:
        """Each metric that the answers lead to, with the steps to it."""
        key = key or self.start
        for option in self._chosen(answers, key):
            step = Step(question=self.questions[key].text, answer=option.text, reason=reasons.get(key, "").strip())
            ends = [(option.metric, [])] if option.metric else self.paths(answers, reasons, option.next)
            yield from ((metric, [step, *rest]) for metric, rest in ends)

    def every_pick(self, key: str | None = None) -> set[frozenset[str]]:
        """Each set of metrics that some answers lead to."""
        question = self.questions[key or self.start]
        each = [{frozenset([it.metric])} if it.metric else self.every_pick(it.next) for it in question.options]
        if not question.many:
            return set().union(*each)
        none: frozenset[str] = frozenset()
        return {none.union(*parts) for parts in product(*({none, *it} for it in each))} - {none}

    def _chosen(self, answers: Mapping[str, Sequence[str]], key: str) -> list[Option]:
        return [option for option in self.questions[key].options if option.key in answers.get(key, ())]


def load_tree() -> Tree:
    return Tree.model_validate_json(SOURCE.read_bytes())


class Step(Record):
    question: str
    answer: str
    reason: str = ""


class Pick(Record):
    """A leaf that the answers lead to. `metric` measures it, and is its mirror where the positive class is a harm."""

    metric: str
    name: str
    aim: str
    steps: list[Step]


class TreeChoice(Record):
    picks: list[Pick]
    context: dict[str, str] = Field(description="The free-text answers, by what they describe.")
    outcome_name: str | None


class _Block(_Part):
    """What the input block keeps, and `evenhand tree --json` prints."""

    model_config = ConfigDict(extra="allow")

    answers: dict[str, list[str]] = {}
    reasons: dict[str, str] = {}
    metrics: list[str] = []


def read_choice(given: Mapping[str, Any] | str | Path, harmful: bool) -> TreeChoice:
    tree, stored = load_tree(), given if isinstance(given, Mapping) else read_settings(Path(given), opt("tree"))
    try:
        block = _Block.model_validate(stored)
    except ValidationError:
        block = _Block()
    paths = dict(tree.paths(block.answers, block.reasons))
    picks = [
        Pick(metric=leaf.mirror if harmful else key, name=leaf.name, aim=leaf.aim, steps=paths.get(key, []))
        for key, leaf in tree.metrics.items()
        if (key in paths if block.answers else leaf.name in block.metrics)
    ]
    if not picks:
        raise InputError(
            f"{opt('tree')} holds no answers that lead to a metric. Make the file with: evenhand tree {as_flag('json')}"
        )
    texts = {it.key: str(getattr(block, it.key, None) or "").strip() for it in tree.context}
    context = {it.name: texts[it.key] for it in tree.context if texts[it.key]}
    return TreeChoice(picks=picks, context=context, outcome_name=texts["favourableOutcomeName"] or None)
