"""Measuring what a file would unpack to, before a library lays it out in memory.

Spreadsheets and Parquet store a repeated value once, so their own size says little.
"""

import re
import zipfile
from typing import IO
from xml.parsers import expat

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from clauselens.tables.options import Limits

BYTES_A_CELL = 32  # what calamine allots, filled or not

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_SHARED_CELL = re.compile(rb"""\bt=["']s["'][^<>]{0,100}>\s{0,40}<(?:\w+:)?v>(\d{1,9})<""")
_PIECE_BYTES = 2**20
_LONGEST_MATCH = 200  # longer than a cell's tag, which may span two pieces


def check_workbook(file: IO[bytes], limits: Limits) -> None:
    """Refuse a workbook whose extent, repeated cells or shared texts come to more than the limits."""
    file.seek(0)
    if file.read(2) != b"PK":
        return
    archive = zipfile.ZipFile(file)
    _check_extent(archive, limits)
    for name in archive.namelist():
        if name == "content.xml":
            _OpenDocument(limits).scan(archive, name)
        elif name.lower().endswith("sharedstrings.xml"):
            shared = _SharedTexts()
            shared.scan(archive, name)
            _check_uses(archive, shared.lengths, limits)


def check_dictionaries(file: IO[bytes], about: pyarrow.parquet.FileMetaData, limits: Limits) -> None:
    """Refuse a Parquet file whose texts, spelt out in every row, come to more than the limits."""
    columns = [about.schema.column(at) for at in range(about.num_columns)]
    texts = [each.path for each in columns if each.physical_type == "BYTE_ARRAY" and each.path == each.name]
    if not texts:
        return
    parquet = pyarrow.parquet.ParquetFile(
        file, metadata=about, read_dictionary=texts, pre_buffer=False, buffer_size=_PIECE_BYTES
    )
    size = 0
    for batch in parquet.iter_batches(columns=texts, use_threads=False):
        for column in batch.columns:
            if pa.types.is_dictionary(column.type):
                size += pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
        limits.check_bytes(size)


class _Scanner:
    """Goes through an XML part without keeping it. Names come without their prefixes."""

    def scan(self, archive: zipfile.ZipFile, name: str) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = lambda tag, attributes: self.start(_local(tag), attributes)
        parser.EndElementHandler = lambda tag: self.end(_local(tag))
        parser.CharacterDataHandler = self.text
        with archive.open(name) as part:
            while piece := part.read(_PIECE_BYTES):
                parser.Parse(piece)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        pass

    def end(self, tag: str) -> None:
        pass

    def text(self, text: str) -> None:
        pass


class _SharedTexts(_Scanner):
    def __init__(self) -> None:
        self.lengths: list[int] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "si":
            self.lengths.append(0)

    def text(self, text: str) -> None:
        if self.lengths:
            self.lengths[-1] += len(text)


class _OpenDocument(_Scanner):
    """Every sheet counts, as all are loaded together. Empty rows and cells count only before a filled one."""

    _CELLS = ("table-cell", "covered-table-cell")

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._bytes = 0  # of all text so far, and of the earlier sheets' cells
        self._height = self._width = 0  # as far as this sheet is filled
        self._row = self._column = 0  # where the present cell ends
        self._row_repeats = self._copies = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table":
            self._bytes += self._height * self._width * BYTES_A_CELL
            self._height = self._width = self._row = 0
        elif tag == "table-row":
            self._row_repeats = _count(attributes, "table:number-rows-repeated")
            self._row += self._row_repeats
            self._column = 0
        elif tag in self._CELLS:
            repeats = _count(attributes, "table:number-columns-repeated")
            self._column += repeats
            self._copies = repeats * self._row_repeats
            if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                texts = attributes.get("office:string-value", "") + attributes.get("table:formula", "")
                self._fill(len(texts))
        elif tag == "s" and self._copies:  # a run of spaces
            self._fill(_count(attributes, "text:c"))

    def end(self, tag: str) -> None:
        if tag in self._CELLS:
            self._copies = 0

    def text(self, text: str) -> None:
        if self._copies and not text.isspace():
            self._fill(len(text))

    def _fill(self, characters: int) -> None:
        self._height, self._width = self._row, max(self._width, self._column)
        self._bytes += characters * self._copies
        self._limits.check_columns(self._width)
        self._limits.check_bytes(self._bytes + self._height * self._width * BYTES_A_CELL)


def _check_uses(archive: zipfile.ZipFile, lengths: list[int], limits: Limits) -> None:
    """Each cell gets its own copy of a shared text."""
    size = 0
    for name in archive.namelist():
        with archive.open(name) as part:
            rest = b""
            while piece := part.read(_PIECE_BYTES):
                text, done = rest + piece, 0
                for use in _SHARED_CELL.finditer(text):
                    number, done = int(use[1]), use.end()
                    if number < len(lengths):
                        size += lengths[number]
                limits.check_bytes(size)
                rest = text[done:][-_LONGEST_MATCH:]


def _local(tag: str) -> str:
    return tag.rpartition(":")[2]


def _count(attributes: dict[str, str], name: str) -> int:
    return max(1, int(attributes.get(name, 1)))


def _check_extent(archive: zipfile.ZipFile, limits: Limits) -> None:
    """Calamine allots the whole rectangle of a sheet, so one far-off cell could take all memory."""
    for member in archive.infolist():
        letters: set[bytes] = set()
        height, rest = 0, b""
        with archive.open(member) as part:  # reading to the end also proves the size that the zip declares
            while piece := part.read(_PIECE_BYTES):
                found = _FILLED_CELL.findall(rest + piece)
                letters.update(column for column, _ in found)
                height = max([height, *(int(row) for _, row in found)])
                rest = piece[-_LONGEST_MATCH:]
        width = max(map(_column_number, letters), default=0)
        limits.check_columns(width)
        limits.check_bytes(width * height * BYTES_A_CELL)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
