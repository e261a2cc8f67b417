"""One JSON object that holds a whole table, as `DataFrame.to_json` writes it."""

import io
import json
import re
from typing import Any, Literal

import pandas as pd

from clauselens.errors import TableError
from clauselens.tables.notes import Note, Report, listed, quoted

Orient = Literal["columns", "index", "split", "table"]


def may_be_frame(start: str) -> bool:
    """An object that opens with a nested value, and has no second object on a line below it."""
    opens_nested = re.match(r'\s*\{\s*"(?:[^"\\]|\\.)*"\s*:\s*[\[{]', start)
    return bool(opens_nested) and not re.search(r"\}[ \t]*\n\s*\{", start)


def frame_rows(content: str, report: Report) -> list[dict[str, Any]] | None:
    """None if the text is something else, such as a single row."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return None
    orient = _orient(document, report)
    if orient is None:
        return None
    # Without the table's own schema nothing is inferred, so that the text "007" stays text.
    as_written: dict[str, Any] = {} if orient == "table" else {"dtype": False, "convert_axes": False}
    try:
        frame = pd.read_json(io.StringIO(content), orient=orient, precise_float=True, **as_written)
        if not all(re.fullmatch(r"\d{1,9}", str(label)) for label in frame.index):
            named = [name or "" for name in frame.index.names]
            frame = frame.reset_index(names=named)
        if not frame.columns.is_unique:
            raise ValueError("two columns have the same name")
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, NotImplementedError) as error:
        raise TableError(f"The JSON cannot be read as a table: {quoted(error, 120)}.") from None
    return [{str(name): value for name, value in row.items()} for row in rows]


def _orient(document: dict[str, Any], report: Report) -> Orient | None:
    if document.keys() == {"schema", "data"}:
        return "table"
    if document.keys() - {"index"} == {"columns", "data"}:
        _refuse_uneven(document["data"])
        return "split"
    parts = list(document.values())
    if all(isinstance(part, list) and len(part) == len(parts[0]) > 1 for part in parts) and len(parts) > 1:
        return "columns"
    if not all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        return None
    if all(map(str.isdecimal, parts[0])):
        return "columns"
    if all(map(str.isdecimal, document)):
        return "index"
    # Rows have names too. A column's values are of one type, which a row's seldom are.
    if any(len({isinstance(v, str) for v in part.values() if v is not None}) > 1 for part in parts):
        return "index"
    if len({isinstance(v, str) for part in parts for v in part.values() if v is not None}) == 1:
        message = f"{listed(document, 3)} were read as columns, as pandas writes them. They could be rows."
        report(Note(kind="ambiguous", message=message))
    return "columns"


def _refuse_uneven(rows: object) -> None:
    """pandas would fill up a short row, whichever of its cells is the missing one."""
    if isinstance(rows, list) and len({len(row) for row in rows if isinstance(row, list)}) > 1:
        raise TableError("The JSON cannot be read as a table: its rows differ in length.")
