"""Finding the header among the first rows."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass

from clauselens.errors import TableError
from clauselens.tables.cells import Record
from clauselens.tables.layout.cell_types import CellType, FirstRows
from clauselens.tables.layout.names import unique_names
from clauselens.tables.notes import Note, Remedy, Report, counted, listed, quoted
from clauselens.tables.options import Limits
from clauselens.tables.values.levels import name_key

HEAD_ROWS = 300
"""How many rows are looked at to find the header."""

_TOO_FEW_TO_GUESS = 5  # rows, as in a file with one case to predict
_MOST_TITLE_ROWS = 12  # further down, a row with a number in it is data
_JSON_OBJECT = re.compile(r"""\{\s*["'].*\}""")
_UNIT = re.compile(r"[(\[].*[)\]]|[-%$€£]|°[CF]|[kmc]?[gmls]|km/h|m/s|years?|days?|USD|EUR|GBP")


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    unnamed: frozenset[str]
    cells: tuple[str, ...]
    """The header as it stands in the file; empty if there is none."""

    line: int
    """0 if there is none."""

    first_data_line: int


def find_header(
    rows: Sequence[Record], header_row: int | None, limits: Limits, expected: Set[str], report: Report
) -> Header:
    """`rows` are the first that are not empty. `expected` are the names that a model looks for, if any."""
    if not rows:
        raise TableError("The file is empty: it has no filled cell.")
    head = FirstRows(rows, limits)
    if uncommented := _with_header_uncommented(head):
        rows = uncommented
        head = FirstRows(rows, limits)
    if header_row is None:
        at, first = _by_names(rows, expected) or _guess(head)
    else:
        at, first = _as_told(head, header_row)
    at, first = _around_import_ids(rows, at, first, is_told=header_row is not None)
    if first >= len(rows):
        raise TableError(f"The file has a header ({quoted(rows[-1].text)}) but no rows of data.")
    _report_skipped(rows, at, first, report)
    if at is None:
        return _numbered(rows[first], head.width, report if header_row is None else None)
    if header_row is None and not head.typed and not expected:
        message = (
            f"No column holds numbers or dates, so it is a guess that line {rows[at].line} is the header."
        )
        report(
            Note(kind="guess", message=message, remedy=Remedy(label="It is data", options={"header_row": 0}))
        )
    cells = _over_every_column(rows[at], rows[first:], head.width)
    if len(cells) > len(rows[at].cells) and cells[1:] == list(rows[at].cells):
        message = (
            f"The header has {counted(len(cells) - 1, 'name')}, but the rows have {len(cells):,} cells. "
            f"The first cell was taken for the row's name, so {quoted(cells[1])} is the second. "
            "If it is another name that is missing, add it to the file."
        )
        report(Note(kind="ambiguous", message=message))
    limits.check_cell(max(map(len, cells)), "in the header")
    group = rows[at - 1].cells if at > 0 and len(rows[at - 1].filled) > 1 else ()
    names, unnamed = unique_names(cells, report, group)
    return Header(names, unnamed, tuple(cells), rows[at].line, rows[first].line)


def _around_import_ids(
    rows: Sequence[Record], at: int | None, first: int, is_told: bool
) -> tuple[int | None, int]:
    """A survey's export has a row of codes, one of questions, and one of JSON for the survey's own tool."""
    for position, row in enumerate(rows[1:_MOST_TITLE_ROWS], 1):
        is_json = all(_JSON_OBJECT.fullmatch(cell) for cell in row.filled)
        if is_json and len(row.filled) > 1:
            following = rows[position + 1 : position + 2]
            if any(_JSON_OBJECT.fullmatch(other.filled[0]) for other in following) or (
                is_told and at is None
            ):
                break
            if is_told:
                return at, max(first, position + 1)
            return position - 1, position + 1
    return at, first


def _numbered(first: Record, width: int, report: Report | None) -> Header:
    if report is not None:
        message = f"There is no header: line {first.line} looks like data. Columns are numbered."
        remedy = Remedy(label="Use it as the header", options={"header_row": first.line})
        report(Note(kind="guess", message=message, remedy=remedy))
    names = tuple(f"column {number}" for number in range(1, max(width, first.reach) + 1))
    return Header(names, frozenset(names), (), 0, first.line)


def _with_header_uncommented(head: FirstRows) -> list[Record] | None:
    """NumPy and gnuplot write the header as the last comment above the numbers."""
    rows = list(head.rows)
    first = next((at for at, row in enumerate(rows) if not f"{row.cells[0]} ".startswith("# ")), 0)
    if first == 0 or head.values(first) == 0 or head.names_over_values(first) > 0:
        return None
    comment = rows[first - 1]
    opening = comment.cells[0][1:].strip()
    cells = [opening, *comment.cells[1:]] if opening else comment.cells[1:]
    if len(cells) != len(rows[first].cells):
        return None
    return [*rows[: first - 1], Record(comment.line, cells), *rows[first:]]


def _by_names(rows: Sequence[Record], expected: Set[str]) -> tuple[int, int] | None:
    """A row with every expected name, where there are too few rows below it for a guess."""
    wanted = {name_key(name) for name in expected}
    if wanted and len(rows) <= _TOO_FEW_TO_GUESS:
        for at, row in enumerate(rows):
            if wanted <= {name_key(cell) for cell in row.cells}:
                return at, at + 1
    return None


def _as_told(head: FirstRows, line: int) -> tuple[int | None, int]:
    if line == 0:
        return None, 0
    for at, row in enumerate(head.rows):
        if row.line == line:
            return at, at + 1
    raise TableError(f"Line {line:,} cannot be the header: it is empty, or past the end of the table.")


def _guess(head: FirstRows) -> tuple[int | None, int]:
    """The positions of the header, if there is one, and of the first row of data."""
    rows = head.rows
    full = [at for at in range(len(rows)) if head.is_full(at)] or [0]
    if len(rows) == 1 or not head.lower:
        is_data = (head.types[full[0]] == CellType.NUMBER).all() and len(rows) == 1
        return (None, 0) if is_data else (full[0], full[0] + 1)
    if len(head.typed) == 0:
        return _guess_among_words(head, full)
    above = _rows_of_names(head, full)
    if not above:
        first = next(at for at in range(len(rows)) if head.values(at) or at == full[0])
        return (first, first + 1) if _has_marks_for_names(head, first) else (None, first)
    named = [at for at in above if not _are_units(rows[at])] or above[:1]
    best = max(named, key=lambda at: (_fits(head, at), len(set(rows[at].filled)), _nearness(rows, at)))
    first = best + 1
    while first < len(rows) - 1 and head.values(first) == 0 and not any(head.recurs(first)):
        if not (_are_units(rows[first]) or _is_rule(rows[first]) or head.names_over_values(first) > 1):
            break
        first += 1
    return best, first


def _rows_of_names(head: FirstRows, full: list[int]) -> list[int]:
    """The rows above the data that could be its header. One sign is enough for the first of them."""
    above: list[int] = []
    for at in full:
        names, values = head.names_over_values(at), head.values(at)
        recurs = head.recurs(at) if values and not above else []
        if values and not above and not any(recurs):
            is_header = names > 0 or len(recurs) > 1 or head.numbers_its_columns(at)
        else:
            is_header = names > values and not (above and _is_stray_data(head, at))
        if is_header:
            above.append(at)
        elif values and not _is_fact_above_header(head, at, full):
            break
    return above


def _has_marks_for_names(head: FirstRows, at: int) -> bool:
    """Whether the row is a header whose columns of numbers are called `missing`, or nothing."""
    filled = head.rows[at].filled
    are_words = all(re.search(r"\w", cell) and cell.upper() not in ("NA", "N/A", "NAN") for cell in filled)
    over_index = not head.rows[at].cells[0]  # pandas leaves that name out
    is_full = len(filled) + over_index >= head.most_filled
    return are_words and is_full and head.values(at) == 0 and not any(head.recurs(at))


def _is_stray_data(head: FirstRows, at: int) -> bool:
    """Whether a row under a header is data with a word for a number, as in `about 3, red`."""
    words = [head.rows[at].cells[c] for c in head.typed if head.types[at, c] == CellType.WORD]
    return any(head.recurs(at)) or (len(words) == 1 and bool(re.search(r"(^|[\s<>~])\d", words[0])))


def _fits(head: FirstRows, at: int) -> bool:
    """A title that happens to hold separators can be wider than the table."""
    return head.rows[at].reach <= max(len(head.rows[other].cells) for other in head.lower) + 1


def _nearness(rows: Sequence[Record], at: int) -> int:
    """Of two equal rows the lower is the header, unless it repeats the upper."""
    return -at if at > 0 and rows[at].cells == rows[at - 1].cells else at


def _is_fact_above_header(head: FirstRows, at: int, full: list[int]) -> bool:
    """Whether a row with a number in it is only a line such as `Year:, 2024` among the titles."""
    rows = head.rows
    if at > _MOST_TITLE_ROWS or len(rows[at].filled) > 2:
        return False
    later = [other for other in full[: _MOST_TITLE_ROWS + 3] if other > at and head.values(other) == 0]
    is_set_apart = rows[at].cells[0].endswith(":") or len(rows[at].filled) < head.most_filled
    return is_set_apart and any(
        head.names_over_values(other) == len(head.typed) and rows[other].cells != rows[0].cells
        for other in later
    )


def _guess_among_words(head: FirstRows, full: list[int]) -> tuple[int | None, int]:
    """With no numbers to go by, a header is a row whose words do not come again in their columns."""
    rows = head.rows
    at = full[0]
    for following in full[1:4]:
        is_set_apart = rows[following].line > rows[at].line + 1 and _are_close(rows, following)
        is_index_header = not rows[at].cells[0] and len(rows[at].filled) == head.width - 1
        is_sparser = len(set(rows[at].filled)) < len(set(rows[following].filled)) and not is_index_header
        recurs = head.recurs(following)
        if not ((is_set_apart or is_sparser) and recurs and not any(recurs)):
            break
        at = following
    recurs = head.recurs(at)
    return (None, at) if 2 * sum(recurs) > len(recurs) else (at, at + 1)


def _are_close(rows: Sequence[Record], at: int) -> bool:
    return at + 1 < len(rows) and rows[at + 1].line == rows[at].line + 1


def _are_units(row: Record) -> bool:
    marked = sum(bool(_UNIT.fullmatch(cell)) for cell in row.filled)
    dashes = row.filled.count("-")  # these alone could as well be missing values beside a label
    return marked == len(row.filled) or (2 * marked > len(row.filled) and marked > dashes)


def _is_rule(row: Record) -> bool:
    return all(re.fullmatch(r"[-=:+]{3,}", cell) for cell in row.filled)


def _over_every_column(header: Record, data: Sequence[Record], width: int) -> list[str]:
    """The header's cells. R leaves out the one above its row names; trailing separators add empty ones."""
    cells = list(header.cells)
    longer = [row for row in data if row.reach > len(cells)]
    if 2 * len(longer) > len(data) and width == len(cells) + 1:
        firsts = [row.cells[0] for row in data]
        is_count = not all(first.isdecimal() for first in firsts) or firsts[0] in ("0", "1")
        if len(set(firsts)) == len(firsts) and is_count:
            return ["", *cells]
    if longer:
        return cells
    return cells + [""] * (width - len(cells))


def _report_skipped(rows: Sequence[Record], at: int | None, first: int, report: Report) -> None:
    above = rows[: first if at is None else at]
    if above:
        message = (
            f"Skipped {counted(len(above), 'line')} above the table: {listed((r.text for r in above), 2)}."
        )
        report(Note(kind="dropped", message=message))
    if at is not None and first > at + 1:
        below = listed((row.text for row in rows[at + 1 : first]), 2)
        report(Note(kind="dropped", message=f"Skipped what stands between header and data: {below}."))
