"""The rows under the header, without the empty ones, repeated headers, comments, totals and footnotes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from clauselens.arrays import Array, Bools
from clauselens.errors import TableError
from clauselens.tables.cells import Block, Record, matches, truths
from clauselens.tables.layout.cell_types import CellType, cell_types, usual_types
from clauselens.tables.layout.header import Header
from clauselens.tables.layout.sums import KEEP_TOTALS
from clauselens.tables.notes import Note, Report, counted, listed
from clauselens.tables.options import WHITESPACE, ReadOptions
from clauselens.tables.values import numbers

_FOOT_ROWS = 60  # more than the footnotes of a statistics office fill
_TAIL_ROWS = 2 * _FOOT_ROWS  # the foot, and as much data to compare it with
_MOST_HELD_ROWS = 6000  # keeps memory flat while small blocks are joined
_LINES_NAMED = 5  # in a note
_LINES_OF_A_NOTE = 6  # further below an empty line, rows are data again
_TOTAL_WORD = (
    r"(grand[ -]|sub[ -]?)?totals?|sum|summe|gesamt(summe)?|insgesamt|totaal|totale|total général|suma"
)
_TOTAL = re.compile(rf"(?i)({_TOTAL_WORD}|average|mean|median|overall)( ?\(.*\))?:?")
_NOTE = re.compile(
    r"(?i)(sources?|notes?|quelle|fuente|legend|created|generated|exported|downloaded|last updated)\b.*:"
    r"|(generated|exported|created|downloaded|printed) (on|at|by|from) |copyright|\(c\) "
    r"|[©*†#]|[-_=]{4,}$|```|\(?\d+ (rows?|records?)\b|end of (report|file|data)"
)


class _LineLog:
    """Which lines something was done to. It keeps the first few, so its size is bounded."""

    def __init__(self) -> None:
        self.count = 0
        self._first: list[int] = []

    def add(self, lines: Array) -> None:
        self.count += len(lines)
        self._first += lines[: _LINES_NAMED - len(self._first)].tolist()

    def __str__(self) -> str:
        lines = ", ".join(map(str, self._first))
        if self.count > len(self._first):
            lines += ", …"
        return f"line {lines}" if self.count == 1 else f"lines {lines}"


def clean_blocks(
    blocks: Iterable[Block], header: Header, options: ReadOptions, report: Report
) -> Iterator[Block]:
    """The last rows are held back until it is known whether they are the foot."""
    dropped: dict[str, _LineLog] = defaultdict(_LineLog)
    short = _LineLog()
    is_aligned = options.separator == WHITESPACE
    held: Block | None = None
    is_whole = True
    for block in blocks:
        block = _without_clutter(block, header, options.keep_totals, dropped)
        if held is not None and len(block) > _TAIL_ROWS:
            yield _checked(held, is_aligned, short)
            held, is_whole = None, False
        held = block if held is None else Block.joined([held, block])
        if len(held) > _MOST_HELD_ROWS and len(held) > len(block):
            yield _checked(held[:-_TAIL_ROWS], is_aligned, short)
            held, is_whole = held[-_TAIL_ROWS:], False
    if held is None or len(held) == 0:
        raise TableError("The file has a header but no rows of data.")
    yield _checked(_without_foot(held, is_whole, options.keep_totals, report), is_aligned, short)
    for what, log in dropped.items():
        report(Note(kind="dropped", message=f"Dropped {counted(log.count, what)} ({log})."))
    if short.count:
        message = f"Filled up {counted(short.count, 'short row')} with missing values at the end ({short})."
        report(Note(kind="guess", message=message))


def _without_clutter(block: Block, header: Header, keep_totals: bool, dropped: dict[str, _LineLog]) -> Block:
    first = block.columns[0]
    empty = truths(first.is_null()) & (block.widths <= len(block.columns))
    for column in block.columns[1:]:
        if empty.any():
            empty &= truths(column.is_null())
    clutter = {"empty row": empty, "repeated header": _repeats(block, header)}
    if len(block.columns) > 1:
        remarks = matches(first, "#.*")
        if remarks.any() and remarks.mean() < 0.5:
            is_split = matches(first, "#") & (block.widths != len(block.columns))  # at its spaces
            clutter["comment"] = remarks & (matches(first, r"# \D.*") | (block.widths == 1) | is_split)
        clutter["subtotal"] = matches(first, "(?i:sub[ -]?total|zwischensumme)(?:[ :].*)?")
        clutter["subtotal"] &= clutter["subtotal"].mean() < 0.5 and not keep_totals
    unwanted = np.zeros(len(block), bool)
    for what, rows in clutter.items():
        if rows.any():
            dropped[what].add(block.lines[rows])
            unwanted |= rows
    return block.where(~unwanted) if unwanted.any() else block


def _repeats(block: Block, header: Header) -> Bools:
    """The rows that equal the header, as where files were joined."""
    named = [(column, cell) for column, cell in zip(block.columns, header.cells, strict=False) if cell]
    same = np.full(len(block), len(named) > 1)
    for column, cell in named:
        if same.any():
            same &= truths(pc.equal(column, cell))
    return same


def _checked(block: Block, is_aligned: bool, short: _LineLog) -> Block:
    """A row with too many cells is refused, since nothing says which of them belong together."""
    width = len(block.columns)
    wrong = (block.widths != width) if is_aligned else (block.widths > width)
    if wrong.any():
        at = wrong.argmax()
        advice = (
            "In text separated by spaces, a missing value needs a mark, and one with a space, quotes."
            if is_aligned
            else "Put quotes around a cell that holds the separator, or set the separator or the header row."
        )
        raise TableError(
            f"Line {block.lines[at]:,} has {counted(int(block.widths[at]), 'cell')}, "
            f"but the table has {counted(width, 'column')}. {advice}"
        )
    short.add(block.lines[block.widths < width])
    return block


def _without_foot(block: Block, is_whole: bool, keep_totals: bool, report: Report) -> Block:
    """`is_whole` says that the block is the whole table, so that a total can be checked by adding up."""
    rows = block[-_TAIL_ROWS:].records()
    types = cell_types(rows, len(block.columns))
    usual = usual_types(types[: max(1, len(rows) * 2 // 3)])
    end, remedy = len(rows), None
    while end > max(1, len(rows) - _FOOT_ROWS):
        above = block[: len(block) - len(rows) + end - 1]
        if not _is_note(rows, end - 1, types[end - 1], usual):
            if keep_totals or not _is_total(rows[end - 1], types[end - 1], usual, above, is_whole):
                break
            remedy = KEEP_TOTALS
        end -= 1
    if end == len(rows):
        return block
    foot = listed((row.text for row in rows[end:]), 2)
    message = (
        f"Dropped {counted(len(rows) - end, 'row')} of totals or notes from line {rows[end].line:,}: {foot}."
    )
    report(Note(kind="dropped", message=message, remedy=remedy))
    return block[: len(block) - len(rows) + end]


def _is_note(rows: list[Record], at: int, types: Array, usual: Array) -> bool:
    row, width = rows[at], len(usual)
    typed = usual != CellType.BLANK
    values = int((typed & (types == usual)).sum())
    misfits = int((typed & (types != usual) & (types != CellType.BLANK)).sum())
    is_sparse = 2 * len(row.filled) <= width or len(row.filled) == 1
    starts_like_note = bool(_NOTE.match(row.text)) and not _NOTE.match(rows[0].text)
    if starts_like_note:
        return misfits > 0 or (values == 0 and (is_sparse or typed.any() or len(row.cells) < width))
    if width == 1:
        return False
    gaps = [b.line - a.line > 1 for a, b in pairwise(rows[: at + 1])]
    is_set_apart = (
        any(gaps[-_LINES_OF_A_NOTE:]) and not any(gaps[:-_LINES_OF_A_NOTE]) and sum(gaps) < max(2, at / 2)
    )
    if values:
        return is_set_apart and gaps[-1] and misfits >= values and (is_sparse or len(row.cells) != width)
    if misfits:
        return is_sparse or is_set_apart or len(row.cells) != width or misfits > 1
    longest_above = max(len(other.cells[0].split()) for other in rows[: max(1, at // 2)] if other.cells)
    is_sentence = len(row.text.split()) > max(3, longest_above + 1) and len(row.filled) == 1
    stands_out = is_sentence and (longest_above < 4 or len(row.cells) < width)
    return stands_out or (is_set_apart and (len(row.filled) == 1 or len(row.cells) < width))


def _is_total(row: Record, types: Array, usual: Array, above: Block, is_whole: bool) -> bool:
    words = [at for at, cell_type in enumerate(types) if cell_type == CellType.WORD]
    if len(words) > 2 or len(above) < 2:
        return False
    if not words:
        lacks_label = not row.cells[0] and above.columns[0].null_count == 0
        return lacks_label and is_whole and _adds_up(row, above)
    label, column = row.cells[words[0]], above.columns[words[0]]
    if truths(pc.equal(column, label)).any():
        return False
    if _TOTAL.fullmatch(label) and len(words) == 1:
        return True
    if not re.search(rf"(?i)\b({_TOTAL_WORD}|all)\b", label):
        return False
    return usual[words[0]] != CellType.BLANK or (is_whole and _adds_up(row, above))


def _adds_up(row: Record, above: Block) -> bool:
    """Whether most of the row's numbers are the sums of their columns."""
    agree = []
    for cell, column in zip(row.cells, above.columns, strict=False):
        texts = pc.coalesce(column, "").to_pylist() if cell else []
        cells = pc.cast([*texts, cell], "string")
        spellings = numbers.Spellings.of(cells)
        values = numbers.parse(cells, spellings, "," if spellings.evidence == {","} else ".")
        values[np.abs(values) > 1e100] = np.nan  # so that the sum cannot overflow
        if np.count_nonzero(np.nan_to_num(values[:-1])) > 1 and np.isfinite(values[-1]):
            agree.append(bool(np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3, atol=0)))
    return 2 * sum(agree) >= len(agree) > 0
