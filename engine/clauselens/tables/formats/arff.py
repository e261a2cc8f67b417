"""Weka's ARFF, read by liac-arff."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

import arff

from clauselens.errors import TableError
from clauselens.tables.cells import BLOCK_CELLS, Block, Cells, Record, as_text
from clauselens.tables.formats.decoding import TextFile
from clauselens.tables.layout.names import unique_names
from clauselens.tables.notes import Report, quoted
from clauselens.tables.options import Limits, ReadOptions

_DECLARATION = re.compile(r"(?i)\s*(@relation|@attribute)\s+(.*)")
# The library knows no dates, and would cut the decimals off a value that is declared an integer.
_READ_AS_TEXT = re.compile(r"""(?i)('[^']*'|"[^"]*"|\S+)\s+date\b.*""")
_INTEGER = re.compile(r"(?i)\sinteger$")


def is_arff(start: str) -> bool:
    lines = (line.strip() for line in start.split("\n"))
    first = next((line for line in lines if line and not line.startswith("%")), "")
    return bool(re.match(r"(?i)@relation\s", first))


def open_arff(text: TextFile, limits: Limits, report: Report) -> Cells:
    with _decoded(text) as (attributes, _):
        limits.check_columns(len(attributes))
    names, unnamed = unique_names([name for name, _ in attributes], report)

    def blocks(report: Report) -> Iterator[Block]:
        with _decoded(text) as (_, rows):
            records = (Record(number, [as_text(v) for v in row]) for number, row in enumerate(rows, 1))
            is_empty = True
            while some := list(islice(records, BLOCK_CELLS // len(names) + 1)):
                is_empty = False
                yield Block.of_records(some, len(names))
        if is_empty:
            raise TableError("The ARFF file has no rows of data.")

    native = frozenset(
        n for n, (_, kind) in zip(names, attributes, strict=True) if kind in ("NUMERIC", "REAL")
    )
    return Cells(names, blocks, ReadOptions(encoding=text.encoding), unnamed, native)


@contextmanager
def _decoded(text: TextFile) -> Iterator[tuple[list[tuple[str, object]], Iterator[list[object]]]]:
    """The attributes with their types, and the rows."""
    with text.opened() as stream:
        try:
            content = arff.load(_in_plain_spelling(stream), return_type=arff.DENSE_GEN)
            if not content["attributes"]:
                raise TableError("The ARFF file has no @attribute.")
            yield content["attributes"], content["data"]
        except (TableError, UnicodeError):
            raise
        except (arff.ArffException, ValueError, LookupError, OverflowError) as error:
            raise TableError(f"The ARFF file cannot be read: {_cause(error)}.") from None


def _cause(error: Exception) -> str:
    """The library's message is a template, which a % in the file's own text breaks."""
    try:
        return quoted(re.sub(r",? (at|in) line -1", "", str(error)), 160)
    except (TypeError, ValueError):
        return type(error).__name__


def _in_plain_spelling(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        declared = _DECLARATION.fullmatch(line.rstrip())
        if declared is None:
            yield line.strip()
        elif dated := _READ_AS_TEXT.fullmatch(declared[2]):
            yield f"{declared[1]} {dated[1]} string"
        else:
            yield f"{declared[1]} {_INTEGER.sub(' numeric', declared[2])}"
