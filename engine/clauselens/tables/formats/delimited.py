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
from clauselens.tables.cells import BLOCK_CELLS, Block, Cells, Record, tidy
from clauselens.tables.formats.containers import not_a_table
from clauselens.tables.formats.decoding import TextFile
from clauselens.tables.formats.dialects import NO_SEPARATOR, Dialect, find_dialect
from clauselens.tables.layout.body import clean_blocks
from clauselens.tables.layout.header import HEAD_ROWS, find_header
from clauselens.tables.notes import Note, Remedy, Report, quoted
from clauselens.tables.options import SEPARATOR_NAMES, WHITESPACE, Limits, ReadOptions

_BLOCK_CHARACTERS = 2**21  # about what a processor's cache holds
_COLUMNS_PER_BLOCK_SIZE = 500  # wide tables get larger blocks: each column has a fixed cost
_CELL_OVERHEAD = 50  # bytes that a Python string takes beyond its text
_HEAD_BYTES = 2**24  # bounds the search for the header in a very wide table
_THREADED_LINES = 1000  # fewer are split sooner than threads start
_BYTES_PER_THREAD = 2**18  # eight pieces to a block, which keeps a few threads busy
_UNDIVIDED = 2**30  # larger than any block
_MOST_LINES = 0.7  # the share that must agree; the rest may be titles and notes
_SENTENCE_WORDS = 4  # names and levels are shorter
_SEPARATOR_LINE = re.compile(r'(?i)"?sep=([^"\0\n])"?[,;\t]*\n')  # as Excel reads it


def open_delimited(
    text: TextFile, options: ReadOptions, limits: Limits, expected: Set[str], report: Report
) -> Cells:
    declared = _SEPARATOR_LINE.match(text.start)
    if declared and options.separator is None:
        dialect = find_dialect(text.start, options.updated({"separator": declared[1]}))
    else:
        dialect = find_dialect(text.start, options)
    with text.opened() as stream:
        lines = _Lines(stream, dialect, limits)
        if declared:
            lines.skip(1)
        head = _head(lines, HEAD_ROWS + (options.header_row or 0))
    uncommented = [record for record in head if not record.cells[0].startswith("#")] or head
    if options.separator is None and options.header_row is None and not expected:
        _refuse_non_tables(uncommented)
    if options.separator is None:
        _report_separator(dialect, uncommented, report)
    if dialect.escape != options.escape:
        line = 1 + text.start.count("\n", 0, text.start.index(f"\\{dialect.quote}"))
        message = f"Line {line:,} has \\{dialect.quote} in a cell, so each backslash was read as an escape."
        report(Note(kind="ambiguous", message=message))
    header = find_header(head, options.header_row, limits, expected, report)

    def blocks(report: Report) -> Iterator[Block]:
        with text.opened() as stream:
            lines = _Lines(stream, dialect, limits)
            lines.skip(header.first_data_line - 1)
            as_split = options.updated({"separator": dialect.separator})
            yield from clean_blocks(lines.blocks(len(header.names), report), header, as_split, report)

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
            size += sum(map(len, cells)) + _CELL_OVERHEAD * len(cells)
        if len(head) >= rows or size > _HEAD_BYTES:
            break
    return head


def _report_separator(dialect: Dialect, head: list[Record], report: Report) -> None:
    """The choice, and a doubt where the lines look split too little or too much."""
    if dialect.separator not in (",", NO_SEPARATOR):
        name = SEPARATOR_NAMES.get(dialect.separator, dialect.separator)
        report(Note(kind="guess", message=f"The separator is: {name}."))
    elif all(re.fullmatch(r"-?[\d.]+(, \d+)?", row.text) for row in head[1:]):
        split = [row for row in head if row.reach > 1]
        if split and head[0].reach == 1:
            message = f"{quoted(','.join(split[0].cells))} was read as two cells, but could be one number."
            remedy = Remedy(label="Read it as one column", options={"separator": ";"})
            report(Note(kind="ambiguous", message=message, remedy=remedy))
    for mark, name in (("\t", "tab"), (";", "semicolon"), ("|", "pipe"), (" ", WHITESPACE)):
        unsplit = [record for record in head if mark in record.cells[0] and record.reach == 1]
        if len(unsplit) > _MOST_LINES * len(head):
            message = f"No separator was found, so {quoted(unsplit[-1].text)} was read as one cell."
            remedy = Remedy(label=f"Split at each {name}", options={"separator": name})
            report(Note(kind="ambiguous", message=message, remedy=remedy))
            return


def _backslash_note(line: int, quote: str) -> Note:
    message = (
        f"Line {line:,} has \\{quote} inside a cell. The backslash was kept, but may only guard the quote."
    )
    return Note(kind="ambiguous", message=message, remedy=Remedy(label="Remove it", options={"escape": "\\"}))


def _refuse_non_tables(head: list[Record]) -> None:
    if not head:
        return
    opens_like_json = re.match(r"\[[\[\d]|[\[{][\]}]?$", head[0].cells[0])
    if opens_like_json and head[-1].text.endswith(("]", "}")):
        raise not_a_table("JSON that is not a list of rows")
    widths = Counter(record.reach for record in head)
    usual_width, count = widths.most_common(1)[0]
    if usual_width == 1 and len(head) > 1:
        _refuse_quoted_lines(head)
    is_even = usual_width > 1 and count >= _MOST_LINES * len(head)
    is_padded = len({len(record.cells) for record in head}) == 1 and max(widths) > 1
    if not (is_even or is_padded) and _is_prose(head):
        raise not_a_table("text with no separator that splits its lines evenly. If it has one, set it")


def _refuse_quoted_lines(head: list[Record]) -> None:
    for mark in ",;\t":
        counts = {record.cells[0].count(mark) for record in head}
        if len(counts) == 1 and counts != {0}:
            raise TableError(
                f"Each line is a single cell that holds several, such as {quoted(head[0].text)}. "
                "Set the separator, or remove the quotes around whole lines."
            )


def _is_prose(head: list[Record]) -> bool:
    """At least half of the lines hold a sentence, and under a third a number."""
    sentences = sum(len(max(record.cells, key=len).split()) >= _SENTENCE_WORDS for record in head)
    with_numbers = sum(bool(re.search(r"(^|\s)-?\d", record.text)) for record in head)
    return sentences >= len(head) / 2 and with_numbers < len(head) / 3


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

    def blocks(self, width: int, report: Report) -> Iterator[Block]:
        has_warned = False
        characters = _BLOCK_CHARACTERS * (1 + width // _COLUMNS_PER_BLOCK_SIZE)
        slow_rows = BLOCK_CELLS // max(width, 8) + 1  # a row itself weighs as much as a few cells
        while text := self._stream.read(characters):
            text = _without_debris(text) + self.next()
            if not text.endswith("\n"):
                text += "\n"
            if not has_warned and (at := self._dialect.stray_backslash(text)) is not None:
                report(_backslash_note(self._done + 1 + text.count("\n", 0, at), self._dialect.quote))
                has_warned = True
            block = self._regular_block(text, width)
            if block is not None:
                self._done += len(block)
                yield block
                continue
            records = self.records(io.StringIO(text))
            while some := list(islice(records, slow_rows)):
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
        use_threads = count >= _THREADED_LINES and dialect.quote not in text and not dialect.escape
        share = _BYTES_PER_THREAD if use_threads else _UNDIVIDED
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text.encode(errors="replace")),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=use_threads, block_size=share),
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
        if may_be_padded:
            columns = [tidy(column) for column in columns]
        return Block.of_columns(columns, self._done + 1)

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
        if self._dialect.separator != " ":
            lines = [re.sub(f"{quote} +", quote, line) for line in lines]
        try:
            list(self._dialect.split(lines, strict=True))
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
        text = text.replace(mark, "")
    return text
