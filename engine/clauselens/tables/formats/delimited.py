"""Separated text, a block at a time: pyarrow splits regular blocks, and the csv module the others."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Set
from itertools import chain, islice
from typing import IO

import pyarrow as pa
import pyarrow.csv

from clauselens.errors import TableError
from clauselens.tables.cells import Block, Cells, Record, tidy
from clauselens.tables.formats.containers import not_a_table
from clauselens.tables.formats.decoding import Text
from clauselens.tables.formats.dialects import NO_SEPARATOR, Dialect, find_dialect
from clauselens.tables.layout.body import clean_blocks
from clauselens.tables.layout.header import HEAD_ROWS, find_header
from clauselens.tables.notes import Note, Report, quoted
from clauselens.tables.options import SEPARATOR_NAMES, WHITESPACE, Limits, ReadOptions

_BLOCK_CHARACTERS = 2**21  # about what a processor's cache holds
_SLOW_BLOCK_CELLS = 2**19
_SEPARATOR_LINE = re.compile(r'(?i)"?sep=(.)"?[,;\t]*\n')


def open_delimited(
    text: Text, options: ReadOptions, limits: Limits, expected: Set[str], report: Report
) -> Cells:
    declared = _SEPARATOR_LINE.match(text.start)
    stated = declared and declared[1] not in '"\0' and declared[1]
    dialect = find_dialect(
        text.start[declared.end() if declared else 0 :], options.separator or stated or None
    )
    with text.opened() as stream:
        lines = _Lines(stream, dialect, limits)
        lines.skip(1 if declared else 0)
        head = _head(lines, HEAD_ROWS + (options.header_row or 0))
    if options.separator is None and options.header_row is None and not expected:
        _refuse_non_tables(head)
    if options.separator is None and dialect.separator not in (",", NO_SEPARATOR):
        name = SEPARATOR_NAMES.get(dialect.separator, dialect.separator)
        report(Note(kind="guess", message=f"The separator is: {name}."))
    header = find_header(head, options.header_row, limits, expected, report)

    def blocks(report: Report) -> Iterator[Block]:
        with text.opened() as stream:
            lines = _Lines(stream, dialect, limits)
            lines.skip(header.first_data_line - 1)
            is_aligned = dialect.separator == WHITESPACE
            yield from clean_blocks(lines.blocks(len(header.names)), header, is_aligned, report)

    separator = None if dialect.separator == NO_SEPARATOR else dialect.separator
    found = ReadOptions(separator=separator, encoding=text.encoding, header_row=header.line)
    return Cells(header.names, blocks, found, header.unnamed)


def _head(lines: "_Lines", rows: int) -> list[Record]:
    """The first rows that are not empty, as many as are cheap to look at."""
    head: list[Record] = []
    size = 0
    for record in lines.records(iter(lines.next, "")):
        cells = [cell.strip() for cell in record.cells]
        if any(cells):
            head.append(Record(record.line, cells))
            size += sum(map(len, cells)) + 50 * len(cells)
        if len(head) >= rows or size > 2**24:
            break
    return head


def _refuse_non_tables(head: list[Record]) -> None:
    reaches = Counter(record.reach for record in head)
    usual, count = reaches.most_common(1)[0] if head else (0, 0)
    is_even = usual > 1 and count >= 0.7 * len(head)
    if head and re.match(r"\[[\[\d]|[\[{][\]}]?$", head[0].cells[0]) and head[-1].text.endswith(("]", "}")):
        raise not_a_table("JSON that is not a list of rows")
    for mark in ",;\t" if usual == 1 < len(head) else "":
        if len(counts := {record.cells[0].count(mark) for record in head}) == 1 and counts != {0}:
            raise TableError(
                f"Each line is a single cell that holds several, such as {quoted(head[0].text)}. "
                "Remove the quotes around whole lines, or save the table again from its source."
            )
    sentences = sum(len(max(record.cells, key=len).split()) >= 4 for record in head)
    have_numbers = sum(any(cell.lstrip("-")[:1].isdecimal() for cell in record.cells) for record in head)
    is_padded = len({len(record.cells) for record in head}) == 1 and max(reaches) > 1
    if not (is_even or is_padded) and 2 * sentences >= len(head) > 3 * have_numbers:
        raise not_a_table("text with no separator that splits its lines evenly")


class _Lines:
    """Reads on through the text, counts its lines, and never holds more than a row's limit past a block."""

    def __init__(self, stream: IO[str], dialect: Dialect, limits: Limits) -> None:
        self._stream = stream
        self._dialect = dialect
        self._limits = limits
        self._done = 0

    def next(self) -> str:
        line = self._stream.readline(self._limits.max_row_bytes)
        if len(line) == self._limits.max_row_bytes:
            self._refuse_long_row(line, self._done + 1)
        return _without_debris(line)

    def skip(self, count: int) -> None:
        for _ in range(count):
            self.next()
            self._done += 1

    def blocks(self, width: int) -> Iterator[Block]:
        while text := self._stream.read(_BLOCK_CHARACTERS * (1 + width // 500)):
            text = _without_debris(text) + self.next()
            text += "" if text.endswith("\n") else "\n"
            block = self._regular_block(text, width)
            if block is not None:
                self._done += len(block)
                yield block
                continue
            records = self.records(io.StringIO(text))
            while some := list(islice(records, _SLOW_BLOCK_CELLS // max(width, 8) + 1)):
                yield Block.of_records(some, width)

    def _regular_block(self, text: str, width: int) -> Block | None:
        """None unless every line is one row of `width` cells."""
        dialect = self._dialect
        if dialect.separator == WHITESPACE:
            text = "".join(map(dialect.prepared, io.StringIO(text)))
        has_padded_quotes = dialect.quote in text and f"{dialect.delimiter} {dialect.quote}" in text
        count = text.count("\n")
        if has_padded_quotes or not dialect.delimiter.isascii() or count * width > len(text):
            return None
        names = [str(at) for at in range(width)]
        # Threads share the text out at line ends, which is only safe where none can be inside quotes.
        share = 2**30 if dialect.quote in text or dialect.escape or count < 1000 else 2**18
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text.encode(errors="replace")),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=count >= 1000, block_size=share),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char=dialect.quote,
                    escape_char=dialect.escape or False,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != count or "\n" in (table.column(width - 1)[-1].as_py() or ""):
            return None
        columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
        may_be_padded = not text.isascii() or any(c in text for c in " \t\v\f" if c != dialect.delimiter)
        return Block.of_columns([tidy(c) for c in columns] if may_be_padded else columns, self._done + 1)

    def records(self, lines: Iterator[str]) -> Iterator[Record]:
        """The rows that begin in `lines`. The last one may run on into the rest of the text."""
        held: list[str] = []

        def feed() -> Iterator[str]:
            size = 0
            for line in chain(lines, iter(lambda: self.next() if held else "", "")):
                size = len(line) + (size if held else 0)
                held.append(line)
                if size > self._limits.max_row_bytes:
                    self._refuse_long_row("".join(held), self._done + 1)
                yield line

        for cells in self._dialect.split(feed()):
            if len(held) > 1 or (cells and cells[-1].endswith("\n")):
                self._check_quotes(held)
            record = Record(self._done + 1, cells)
            self._done += len(held)
            held.clear()
            yield record

    def _check_quotes(self, lines: list[str]) -> None:
        """A stray quote swallows the rows after it, so a row of several lines must be quoted correctly."""
        quote = self._dialect.quote
        unpadded = [re.sub(f"{quote} +", quote, x) if self._dialect.separator != " " else x for x in lines]
        try:
            list(self._dialect.split(unpadded, strict=True))
        except csv.Error:
            raise TableError(
                f"A quote opens on line {self._done + 1:,} and is not closed where its cell ends. "
                "Remove it, or double it and put the cell in quotes."
            ) from None

    def _refuse_long_row(self, start: str, line: int) -> None:
        limits = self._limits
        cells = next(self._dialect.split([start[: 2 * limits.max_cell_bytes + 2].replace("\n", " ")]))
        limits.check_cell(max(map(len, cells), default=0), f"on line {line:,} or soon after")
        limits.check_columns(start.count(self._dialect.delimiter) + 1)
        raise TableError(
            f"A row on line {line:,} or soon after is longer than the limit of {limits.max_row_bytes:,} "
            "characters. Raise CLAUSELENS_MAX_CELL_BYTES, which sets it."
        )


def _without_debris(text: str) -> str:
    """Byte-order marks of joined files, padding, and the end-of-file mark of DOS."""
    for mark in "\ufeff\0\x1a":
        text = text.replace(mark, "") if mark in text else text
    return text
