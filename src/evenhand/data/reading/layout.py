"""Where the table starts in a file's first rows, and what its columns are called."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

from evenhand.data.reading.columns import PADDING
from evenhand.data.reading.forms import NUMBERS, form_of, marks_in_use
from evenhand.data.reading.options import ReadOptions
from evenhand.errors import InputError
from evenhand.spelling import opt
from evenhand.wording import counted

HEAD_ROWS = 200
Row = list[str]


@dataclass
class Layout:
    """The table within a grid of cells."""

    places: dict[str, int]  # each column's name and position
    width: int  # cells in a row, empty columns included
    start: int  # rows above the first row of data
    header: Row | None
    sample: list[Row]
    notes: list[str] = field(default_factory=list)

    @cached_property
    def distinct(self) -> list[int]:
        """How many different cells the sample has in each place."""
        return [len(set(cells)) for cells in zip(*self.sample, strict=True)]

    @cached_property
    def decimal_marks(self) -> set[str]:
        return marks_in_use(zip_longest(*self.sample, fillvalue=""))


def trimmed(row: Row) -> Row:
    """The row without padding, and without empty cells at its end."""
    cells = [cell.strip(PADDING) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def commonest_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, the larger in a tie, and how many rows have it."""
    counts = Counter(len(row) for row in rows)
    return max(counts.items(), key=lambda item: (item[0] > 1, item[1], item[0]), default=(0, 0))


def find_layout(head: list[Row], options: ReadOptions, file: str, banners: int = 0) -> Layout:
    """The first `banners` rows are known to lie above the header."""
    filled = [index for index, row in enumerate(head) if trimmed(row)]
    if not filled:
        raise InputError(f"{file} is empty. Export the table again.")
    width, _ = commonest_width([head[index] for index in filled])
    rows = [_fitted(head[index], width) for index in filled]
    used = [place for place in range(width) if any(row[place] for row in rows)]
    top = sum(index < banners for index in filled)
    top += _top([head[index] for index in filled[top:]], width, used, headed=not options.columns)
    top += _banners(rows[top:], used, options)
    has_header = _has_header(rows[top:], options, file)
    header, body = (rows[top], rows[top + 1 :]) if has_header else (None, rows[top:])
    layout = Layout({}, width, filled[top] + has_header, header, body)
    if top:
        layout.notes.append(f"Skipped {counted(top, 'line')} above the table.")
    if options.columns:
        _name_as_told(layout, used, options.columns, file)
    else:
        _name_from_header(layout, rows[top])
    if len(body) > 2 and _words_over_numbers(body, options) > 1:
        raise InputError(
            f"Row {filled[top + has_header] + 1} of {file} has words where the rows below it have numbers, like a row "
            f"of units or a second header. Delete it, or name the words with {opt('missing')} if it is data."
        )
    return layout


def _fitted(row: Row, width: int) -> Row:
    return (trimmed(row) + [""] * width)[:width]


def _top(rows: list[Row], width: int, used: list[int], headed: bool) -> int:
    """The first row that spans the table. A title is shorter, or leaves most of its cells empty."""
    for index, row in enumerate(rows):
        cells = trimmed(row)
        if len(row) <= used[-1] or len(cells) > width:
            continue
        if sum(map(bool, cells)) > len(used) // 2:
            return index
        if not headed and (len(cells) > 1 or form_of(row[0]) != "word" or row[0] in (r[0] for r in rows[index + 1 :])):
            return index  # a person with many blanks
    return 0


def numeric_places(rows: list[Row], options: ReadOptions) -> list[int]:
    """The columns in which these rows hold numbers and nothing else."""

    def is_numeric(cells: tuple[str, ...]) -> bool:
        forms = {form_of(cell) for cell in set(cells).difference(("", "?", *options.missing))} - {"gap"}
        return bool(forms) and forms - {"code"} <= NUMBERS

    return [place for place, cells in enumerate(zip(*rows[:30], strict=True)) if is_numeric(cells)]


def _is_gap(cell: str, options: ReadOptions) -> bool:
    return cell in ("", "?", *options.missing) or form_of(cell) == "gap"


def _words_over_numbers(rows: list[Row], options: ReadOptions) -> int:
    """How many numeric columns the first row has a word in, or 0 if it has a number in any."""
    if not any(cell and form_of(cell) == "word" for cell in rows[0]):
        return 0
    cells = [rows[0][place] for place in numeric_places(rows[1:], options)]
    forms = [form_of(cell) for cell in cells if not _is_gap(cell, options)]
    return len(forms) if set(forms) == {"word"} else 0


def _banners(rows: list[Row], used: list[int], options: ReadOptions) -> int:
    """How many rows only group the columns or describe the export, above the one that names every column."""
    for index, row in enumerate(rows[:10]):
        if len({row[place] for place in used} - {""}) == len(used):
            return index if index and _words_over_numbers(rows[index:], options) else 0
    return 0


def _has_header(rows: list[Row], options: ReadOptions, file: str) -> bool:
    first = rows[0]
    if options.columns:
        same_names = [cell.casefold() for cell in first if cell] == [name.casefold() for name in options.columns]
        return same_names or _words_over_numbers(rows, options) > 1
    if _looks_like_data(first, [row for row in rows[1:] if row != first], options):
        raise InputError(
            f"{file} seems to have no header: its first row ({', '.join(first[:4])}, ...) looks like data. Name its "
            f"{len(trimmed(first))} columns in order with {opt('columns')}."
        )
    return True


def _looks_like_data(first: Row, others: list[Row], options: ReadOptions) -> bool:
    names = [cell for cell in first if cell]
    if names == [str(number) for number in range(len(names))] and len(names) > 2:
        return False  # the names that pandas gives to the columns of an array
    numeric = numeric_places(others, options)
    if any(form_of(first[place]) == "word" and not _is_gap(first[place], options) for place in numeric):
        return False
    texts = [place for place, cell in enumerate(first) if cell and place not in numeric]
    recurring = sum(any(row[place] == first[place] for row in others) for place in texts)
    return (recurring > 0 or not texts) and len(numeric) + recurring > len(names) / 2


def _name_as_told(layout: Layout, used: list[int], names: tuple[str, ...], file: str) -> None:
    if not used[-1] < len(names) <= layout.width:
        raise InputError(
            f"{opt('columns')} gives {counted(len(names), 'name')}, but {file} has {used[-1] + 1} columns."
        )
    layout.places = {name: place for place, name in enumerate(names)}
    if layout.header:
        layout.notes.append("The file has a header; the column names that were given replaced it.")


def _name_from_header(layout: Layout, header: Row) -> None:
    """Blank and repeated names are completed as pandas does it, so that they match what a model recorded."""
    for place, cell in enumerate(header):
        if not cell and not any(row[place] for row in layout.sample):
            layout.notes.append(f"Column {place + 1} has no name and starts empty, so it was left out.")
            continue
        name, copy = cell or f"Unnamed: {place}", 0
        while name in layout.places or (copy and name in header):
            copy += 1
            name = f"{cell}.{copy}"
        if name != cell:
            problem = f"repeats the name {cell!r}" if cell else "has no name"
            layout.notes.append(f"Column {place + 1} {problem}, so it is called {name!r}.")
        layout.places[name] = place
