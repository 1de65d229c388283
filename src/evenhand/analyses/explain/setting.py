"""What every part of an explanation shares: the output, the features, and the rows that others are compared with."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.analyses.explain.masker import Masker, Pool, with_pool
from evenhand.analyses.explain.options import ExplainOptions
from evenhand.analyses.explain.output import Output
from evenhand.analyses.explain.screening import Screening
from evenhand.core.focus import pair_of
from evenhand.core.subject import Subject
from evenhand.core.surrogate import prepare_decider
from evenhand.data.domain import WIDE, Domain, Feature
from evenhand.data.groups import Attribute
from evenhand.errors import InputError, require
from evenhand.variants.substitutions import find_substitution

_POOL_ROWS = 2000
_LEADING = 24


@dataclass(frozen=True)
class Setting:
    """`pool` is a random sample, whose values LIME draws on. SHAP's `background` is spread evenly over its outputs.

    In a wide table, only the features named in `leading` are explained one by one.
    """

    output: Output
    domain: Domain
    pool: pd.DataFrame
    pool_outputs: np.ndarray
    background: pd.DataFrame
    seed: int
    pool_clusters: np.ndarray | None = None
    leading: frozenset[str] | None = None

    @classmethod
    def of(cls, subject: Subject, options: ExplainOptions) -> "Setting":
        require("lime.lime_base", "explain")
        decider = prepare_decider(subject)
        wanted = max(_POOL_ROWS, options.background, options.shap_rows or 0)
        drawn = subject.sample.at_most(wanted).rows
        pool = drawn[decider.features]
        output = Output.of(decider, pool)
        outputs = output(pool)
        domain = Domain.of(subject.sample.rows[decider.features], list(subject.blocks.values()))
        background = pool.iloc[spread(outputs, options.background, np.random.default_rng(options.seed))]
        width = len(domain.features)
        most = options.max_features or (_LEADING if width > WIDE else width)
        leading = _leading(subject, output, domain, most) if width > most else None
        return cls(output, domain, pool, outputs, background, options.seed, subject.clusters(drawn), leading)

    def also_leading(self, names: Collection[str]) -> "Setting":
        return self if self.leading is None else replace(self, leading=self.leading | set(names))

    @property
    def lesser(self) -> Pool | None:
        """A lone one needs no pool."""
        rest = [it for it in self.domain.features if self.leading is not None and it.name not in self.leading]
        return Pool(rest) if len(rest) > 1 else None

    @property
    def features(self) -> list[Feature | Pool]:
        return with_pool(self.domain, self.lesser)

    def masker(self, *parts: pd.DataFrame) -> Masker:
        return Masker(self.output, self.domain, pd.concat(parts, ignore_index=True), self.lesser)


def _leading(subject: Subject, output: Output, domain: Domain, most: int) -> frozenset[str]:
    """The inputs that carry an attribute always lead, so that direct use is never lost in the pool."""
    subject.progress(1, "Screening the features")
    rows, attributes, features = subject.sample.rows, subject.attributes, output.decider.features
    coded = [pair_of(subject.focus, attributes, rows)] if subject.focus else []
    coded += [(it, it.codes(rows[it.name])) for it in attributes]
    divisions = [np.where(codes < len(it.known), codes, -1) for it, codes in coded]
    screening = Screening.of(output, domain, rows[features], divisions, subject.options.seed)
    direct = {column for it in attributes for column in own_inputs(subject, it, features)}
    names = [domain.features[at].name for at in screening.leading(most)]
    return frozenset([*names, *(it.name for it in domain.features if not direct.isdisjoint(it.columns))])


def own_inputs(subject: Subject, attribute: Attribute, features: list[str]) -> list[str]:
    try:
        return find_substitution(subject, attribute, features).columns
    except InputError:  # It is one level of a one-hot block, which is explained as a whole.
        return [attribute.name]


def spread(outputs: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """The positions of at most `count` rows, at even steps from the lowest output to the highest."""
    shuffled = random.permutation(len(outputs))
    order = shuffled[np.argsort(outputs[shuffled], kind="stable")]
    return order if len(order) <= count else order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]
