"""Which of the model's inputs carry a sensitive attribute, and so must change with it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.core.subject import Subject
from evenhand.data.columns import is_number
from evenhand.data.groups import Attribute
from evenhand.data.names import words
from evenhand.data.onehot import OneHot, binary_columns, find_blocks
from evenhand.data.source import Source
from evenhand.data.summaries import Patterns
from evenhand.data.tally import TooManyValues
from evenhand.data.values import meaning, recode
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.wording import listed

# Unrelated flags share these prefixes, and may happen never to be set together.
_FLAG_PREFIXES = frozenset({"flag", "has", "is"})
_ROWS_A_VALUE = 10


@dataclass(frozen=True)
class AttributeInputs:
    """`blocks` are one-hot blocks of which the attribute is only a part."""

    columns: list[str]
    blocks: list[OneHot]
    notes: list[str]


def find_inputs(subject: Subject, attribute: Attribute, features: list[str]) -> AttributeInputs:
    """The attribute's column, inputs that are stated or shown to encode it, and their one-hot siblings."""
    key = "inputs", attribute.name, *features
    return subject.remembered(key, attribute, lambda: _find(subject, attribute, features))


def _find(subject: Subject, attribute: Attribute, features: list[str]) -> AttributeInputs:
    ignored = subject.model.ignored if subject.model else set()
    features = [it for it in features if it not in ignored]
    name, source = attribute.name, subject.source
    stated = subject.blocks[name].columns if name in subject.blocks else subject.options.encoded.get(name)
    others = [column for column in features if column not in subject.options.sensitive]
    named = stated or _fixed_by(source, attribute, _named_alike(attribute, others, subject.options.sensitive))
    columns = [column for column in dict.fromkeys([name, *named]) if column in features]
    blocks = _wider_blocks(source, name, columns, features, bool(stated))
    if columns == [name] and not blocks and not stated:
        blocks = _unnamed_block(source, name, features)
    columns = list(dict.fromkeys([*columns, *(column for block in blocks for column in block.columns)]))
    held = [column for column in others if column not in columns]
    return AttributeInputs(columns, blocks, [] if stated else _doubts(source, attribute, held))


def follows(column: pd.Series, leader: pd.Series) -> bool:
    """Whether a column of numbers is named after another, or looks computed from it."""
    if _mentions(str(column.name), str(leader.name)):
        return True
    codes, distinct = pd.factorize(leader, sort=True)
    column, codes = column[codes >= 0], codes[codes >= 0]
    if column.nunique() < 2 or not _fixes(codes, column):
        return False
    return len(codes) >= 2 * len(distinct) or _is_orderly(column.iloc[np.argsort(codes)])


def _named_alike(attribute: Attribute, inputs: list[str], sensitive: list[str]) -> list[str]:
    """Inputs named after the attribute or one of its groups. `age_band_old` is left to a sensitive `age_band`."""
    longer = [other for other in sensitive if other != attribute.name and _mentions(other, attribute.name)]
    names = [attribute.name, *(group for group in attribute.known if isinstance(group, str))]
    wanted = [set(found) for found in map(words, names) if found]
    alike = [column for column in inputs if any(map(set(words(column)).issuperset, wanted))]
    return [column for column in alike if not any(_mentions(column, other) for other in longer)]


def _mentions(column: str, name: str) -> bool:
    return bool(words(name)) and set(words(name)) <= set(words(column))


def _fixed_by(source: Source, attribute: Attribute, columns: list[str]) -> list[str]:
    """The columns that vary, yet hold one value for each value of the attribute."""
    if not columns:
        return []
    name = attribute.name
    head = source.head([name, *columns])
    columns = [column for column in columns if _fixes(_meanings(head[name]), head[column])]
    found = _patterns(source, [name, *columns])
    values = _meanings(found.rows[name])
    columns = [it for it in columns if _fixes(values, found.rows[it]) and found.rows[it].nunique(dropna=False) > 1]
    # Measurements that hardly repeat fix any column, so only a column that follows their order counts.
    if attribute.edges and found.counts[values >= 0].sum() < 2 * (values.max() + 1):
        order = np.argsort(attribute.notation.floats(found.rows[name]))[: np.count_nonzero(values >= 0)]
        return [column for column in columns if _is_orderly(found.rows[column].iloc[order])]
    return columns


def _patterns(source: Source, columns: list[str]) -> Patterns:
    """Those of the whole table, or of its first rows where it has too many."""
    try:
        return source.reduce(lambda part: Patterns.of(part[columns]), columns)
    except TooManyValues:
        return Patterns.of(source.head(columns)[columns])


def _meanings(cells: pd.Series) -> np.ndarray:
    """A code for each cell that its spellings share, and -1 for a blank."""
    codes: dict[object, int] = {}
    return recode(cells, lambda key: -1 if key is None else codes.setdefault(key, len(codes)))


def _fixes(codes: np.ndarray, cells: pd.Series | np.ndarray) -> bool:
    """Whether rows with the same code always have the same cell. Code -1 is left out."""
    found = pd.factorize(cells)[0][codes >= 0]
    codes = codes[codes >= 0]
    example = np.zeros(codes.max(initial=0) + 1, dtype=np.intp)
    example[codes] = found
    return bool((example[codes] == found).all())


def _is_orderly(cells: pd.Series) -> bool:
    """Whether the cells only rise, only fall, or form a few bands."""
    if is_number(cells) and (cells.is_monotonic_increasing or cells.is_monotonic_decreasing):
        return True
    codes, distinct = pd.factorize(cells)
    runs = 1 + np.count_nonzero(np.diff(codes))
    return bool(runs <= max(3, len(distinct)) and 4 * runs <= len(cells))


def _wider_blocks(source: Source, name: str, carriers: list[str], features: list[str], stated: bool) -> list[OneHot]:
    """One-hot blocks that hold a carrier and other inputs too. Setting a level alone would set two at once."""
    stems = {tuple(words(column)[:1]) for column in carriers}
    related = [column for column in features if tuple(words(column)[:1]) in stems]
    if set(related) <= set(carriers):
        return []
    related = binary_columns(source.head(related), related)
    if set(related) <= set(carriers) or set(related).isdisjoint(carriers):
        return []
    wider = []
    for block in find_blocks(_patterns(source, related).rows):
        if set(block.columns) <= set(carriers) or set(block.columns).isdisjoint(carriers):
            continue
        if not block.dropped or meaning(block.name) not in _FLAG_PREFIXES:
            wider.append(block)
        elif not stated:
            whole, apart = (opt("encoded", {name: list(it)}) for it in (block.columns, carriers))
            raise InputError(
                f"{listed(block.columns)} are never set together, so they may be levels of one attribute. If they are, "
                f"pass {whole}; if not, {apart}."
            )
    return wider


def _unnamed_block(source: Source, name: str, features: list[str]) -> list[OneHot]:
    """A block with no prefix, such as `male` and `female`. It shows by exactly one column being set in every row."""
    head = source.head(features)
    if not binary_columns(head, [name]):
        return []
    is_set = head[name].astype(float) == 1
    apart = [column for column in binary_columns(head, features) if not head[column][is_set].any()]
    if not is_set.any() or not apart:
        return []
    columns = [column for column in features if column == name or column in apart]
    found = _patterns(source, columns)
    if binary_columns(found.rows, columns) != columns:
        return []
    cells = found.rows.astype(float)
    columns = [column for column in columns if cells[column].any()]
    sizes = [found.counts[cells[name] == value].sum() for value in (0, 1)]
    whole = (cells.dropna().sum(axis=1) == 1).all() and min(sizes) >= _ROWS_A_VALUE
    return [OneHot("", columns)] if whole else []


def _doubts(source: Source, attribute: Attribute, held: list[str]) -> list[str]:
    """Notes on inputs that stay as they are in every variant, although they look like the attribute."""
    name = attribute.name
    head = source.head([name, *held])
    groups = attribute.codes(head[name])
    known = (groups >= 0) & (groups < len(attribute.known))
    telling = []
    if np.count_nonzero(np.bincount(groups[known]) >= _ROWS_A_VALUE) > 1:
        for column in held:
            codes, distinct = pd.factorize(head[column])
            codes = np.where(known, codes, -1)
            repeats = len(distinct) * _ROWS_A_VALUE <= len(head)
            if repeats and _fixes(codes, groups) and len(np.unique(groups[codes >= 0])) > 1:
                telling.append(column)
    alike = [column for column in held if _mentions(column, name) and column not in telling]
    reasons = {f"gives away {name} in the first {len(head):,} rows": telling, f"is named like {name}": alike}
    return [
        f"{'Each of ' * (len(columns) > 1)}{listed(columns)} {reason}, but is the same in all of a row's variants. If "
        f"it is a code for {name}, name it with {opt('encoded')}."
        for reason, columns in reasons.items()
        if columns
    ]
