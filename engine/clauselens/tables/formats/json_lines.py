"""JSON Lines, a JSON list of rows, and the JSON that pandas writes."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from clauselens.errors import TableError
from clauselens.tables.cells import BLOCK_CELLS, Block, Cells, Record, as_text
from clauselens.tables.formats.containers import not_a_table
from clauselens.tables.formats.decoding import TextFile
from clauselens.tables.formats.json_frames import frame_rows, may_be_frame
from clauselens.tables.layout.names import unique_names
from clauselens.tables.notes import Report, quoted
from clauselens.tables.options import Limits, ReadOptions

_REMARK = r"(?://|#|```).*"


def is_json(start: str) -> bool:
    return bool(re.match(rf'({_REMARK}\n)*\s*(\[\s*)?\{{\s*("(?:[^"\\]|\\.)*"\s*:|\}})', start))


def open_json(text: TextFile, limits: Limits, report: Report) -> Cells:
    """The file is read twice, since any row may bring a new column."""
    frame = None
    if may_be_frame(text.start):
        with text.opened() as stream:
            frame = frame_rows(stream.read(), report)

    def every_row() -> Iterator[tuple[int, dict[str, Any]]]:
        if frame is None:
            return _rows(text, limits)
        return ((number, flat_row(row, number)) for number, row in enumerate(frame, 1))

    has_floats: dict[str, bool] = {}
    for _, row in every_row():
        for name, value in row.items():
            has_floats[name] = has_floats.get(name, False) or isinstance(value, float)
        limits.check_columns(len(has_floats))
    if not has_floats:
        raise TableError("The file is empty: its JSON rows have no fields.")
    names, unnamed = unique_names([json_text(name) for name in has_floats], report)

    def blocks(report: Report) -> Iterator[Block]:
        rows = every_row()
        while some := list(islice(rows, BLOCK_CELLS // len(names) + 1)):
            records = [Record(line, [json_text(row.get(name)) for name in has_floats]) for line, row in some]
            yield Block.of_records(records, len(names))

    native = frozenset(name for name, floats in zip(names, has_floats.values(), strict=True) if floats)
    return Cells(names, blocks, ReadOptions(encoding=text.encoding), unnamed, native)


def json_text(value: object) -> str:
    """JSON can spell half of a surrogate pair, which is no character."""
    if isinstance(value, float):
        return "" if value != value else str(value)
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list) else as_text(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _rows(text: TextFile, limits: Limits) -> Iterator[tuple[int, dict[str, Any]]]:
    with text.opened() as stream:
        if text.start.lstrip().startswith("["):
            for number, row in enumerate(_parsed(stream.read(), 1), 1):
                yield number, flat_row(row, number)
            return
        if re.match(r"\s*\{\s*\n", text.start):
            raise not_a_table("a JSON document, where one row on each line or a list of rows was expected")
        for number, line in enumerate(iter(lambda: stream.readline(limits.max_row_bytes), ""), 1):
            if len(line) == limits.max_row_bytes:
                limits.check_cell(len(line), f"on line {number:,}")
            if line.strip() and not re.match(_REMARK, line):
                yield number, parse_line(line, number)


def parse_line(line: str, number: int) -> dict[str, Any]:
    return flat_row(_parsed(line, number), number)


def _parsed(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + text[: error.pos].rstrip().count("\n")
        raise TableError(f"Line {line:,} is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise TableError(f"The JSON from line {first_line:,} on is too deep or too long to read.") from None


def flat_row(row: object, number: int) -> dict[str, Any]:
    """A field of a nested object becomes the column `outer.inner`."""
    if not isinstance(row, Mapping):
        raise TableError(f"Row {number:,} should be a JSON object, but is {quoted(json_text(row))}.")
    flat = {}
    pending = list(row.items())[::-1]
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{name}.{inner}", item) for inner, item in value.items()][::-1]
        else:
            flat[name] = value
    return flat
