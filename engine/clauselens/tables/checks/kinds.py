"""Finding the kind of each column."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from clauselens.arrays import Ints
from clauselens.errors import TableError
from clauselens.schema import Kind
from clauselens.tables.cells import is_text, matches
from clauselens.tables.checks.prose import label_kind, mean_words
from clauselens.tables.notes import Note, counted, quoted
from clauselens.tables.values import clocks, levels, missing, numbers
from clauselens.tables.values.columns import RawColumn, TypedColumn
from clauselens.tables.values.dates import look_like_dates

UNUSED_KINDS: tuple[Kind, ...] = ("identifier", "constant", "empty")
"""Columns of these kinds are left out of training unless the user keeps them."""

TEXT_COLUMNS = "clauselens.text"
"""In a DataFrame's `attrs`: for each column whose kind is known, whether it is text."""

NOUNS = {"number": "a number", "date": "a date", "boolean": "true or false", "time": "a time"}

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)($|[\W_]))|[a-z](ID|Id)$|(?i:^unnamed: ?0$)")
_ID_WITHIN_NAME = re.compile(r"(?i)[a-z][\W_]+id[\W_]+[a-z]")  # as in "Days since ID check"
_SERIAL_NAME = re.compile(r"(?i)(^|[\W_])(key|code|no|nr|number)\.?$|^(#|index|idx|row|rownames?|serial)$")
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum|dob)($|[\W_]))|[a-z]Date$")
_DATE_IN_DIGITS = r"(?:19|20)\d\d[01]\d[0-3]\d|[1-5]\d{4}(?:\.\d+)?"  # 20240131, or a spreadsheet's 45322

_FEW_STRAYS = 0.05  # of the values; so few words among numbers are slips
FEWEST_MEASUREMENTS = 8  # different values; fewer beside a word are levels, as in 1, 2, 3, 4+
_FEW_SPELLINGS = 30  # so few are quick to look at one by one
_NEARLY_UNIQUE = 0.9  # different values for each filled cell; such a column has no levels to learn from
_MOST_LEVELS = 254  # that a model can tell apart; of more phrases than that, it had better learn the words
# The least number and share of different values. The more there are, the more they must repeat to be levels.
_HARDLY_REPEATING = ((12, _NEARLY_UNIQUE), (51, 0.6))
_FEWEST_REMARKS = 100  # different ones; fewer phrases are as well learnt as levels
_UNIQUE_REMARKS = 0.4  # lower than for identifiers, since stock phrases do repeat
_PHRASE_WORDS = 3  # on average
_SENTENCE_WORDS = 8  # on average; values so long are prose however often they repeat
_UNIQUE_UNDER_ID_NAME = 0.5  # the name says much, and one customer may have a few rows
_UNIQUE_UNDER_SERIAL_NAME = 0.98  # "number" or "code" could as well be a count or a level


def read_as(column: RawColumn, kind: Kind, lines: Ints) -> TypedColumn:
    """As the kind that the user chose. Cells that do not suit it become missing."""
    if kind in ("constant", "empty"):
        return read_freely(column, lines)
    if kind not in NOUNS:
        return column.as_words(fold=kind == "category")
    values = typed(column, kind)
    if len(values.strays) and values.series.isna().all():
        example = quoted(column.texts[values.strays[0]])
        raise TableError(f"No cell of {quoted(column.name)} is {NOUNS[kind]}: the first is {example}.")
    return with_strays_noted(column, values, kind, lines)


def typed(column: RawColumn, kind: Kind) -> TypedColumn:
    readers = {
        "number": column.as_numbers,
        "date": column.as_dates,
        "boolean": column.as_booleans,
        "time": column.as_times,
    }
    return readers[kind]()


def read_freely(column: RawColumn, lines: Ints) -> TypedColumn:
    """As the kind that the cells look like."""
    if not is_text(column.cells):
        if pa.types.is_boolean(column.cells.type):
            return column.as_booleans()
        if pa.types.is_integer(column.cells.type) and column.cells.null_count:
            as_floats = column.as_numbers()
            return column.as_words() if (as_floats.series.abs() >= 2**53).any() else as_floats  # long codes
        return column.as_dates() if pa.types.is_timestamp(column.cells.type) else column.as_numbers()
    sample = column.sample.filter(~column.sampled_marks)
    if len(sample) == 0:
        sample = column.distinct.filter(~missing.among_values(column.distinct))
    if len(sample) == 0:
        words = column.as_words()
        return words if words.series.notna().any() else column.as_numbers()
    if _DATE_NAME.search(column.name) and matches(sample, _DATE_IN_DIGITS).all():
        return _if_mostly(column, "date", lines)
    if matches(sample, numbers.ANY_NUMBER).mean() >= 0.5:
        return _if_mostly(column, "number", lines)
    if look_like_dates(sample).mean() >= 0.5:
        return _if_mostly(column, "date", lines)
    if clocks.look_like_times(sample).mean() >= 0.5 and matches(sample, ".*:.*").any():
        return _if_mostly(column, "time", lines)
    return _truths_or_words(column)


def _if_mostly(column: RawColumn, kind: Kind, lines: Ints) -> TypedColumn:
    """As this kind, unless so many cells are something else that the column is better kept as text."""
    values = typed(column, kind)
    if kind == "number" and numbers.are_codes(column.texts, values.series.to_numpy()):
        note = column.note(
            "guess",
            "the codes stay text, since as numbers they would lose digits.",
            "Read as numbers",
            kinds={column.name: "number"},
        )
        return _with(column.as_words(), note)
    if len(values.strays) == 0:
        return values
    strays = column.texts.take(values.strays)
    are_few = len(strays) <= max(1, _FEW_STRAYS * values.series.count())
    are_one_word = len(strays.unique()) == 1 and not matches(strays, r".*\d.*").any()
    if (are_few or are_one_word) and values.series.nunique() >= FEWEST_MEASUREMENTS:
        return with_strays_noted(column, values, kind, lines)
    message = f"{_strays_in_words(column, values, kind, lines)}, so the whole column was read as text."
    # Many cells of several spellings are no slips, but codes such as 12, 14B and C7.
    are_codes = len(strays.unique()) > 3 and len(strays) > 0.1 * values.series.count()
    note = column.note(
        "guess" if are_codes else "ambiguous", message, f"Read as {kind}s", kinds={column.name: kind}
    )
    return _with(column.as_words(), note)


def with_strays_noted(column: RawColumn, values: TypedColumn, kind: Kind, lines: Ints) -> TypedColumn:
    if len(values.strays) == 0:
        return values
    message = f"{_strays_in_words(column, values, kind, lines)}. Such cells were read as missing."
    return _with(values, column.note("unreadable", message, "Keep as text", kinds={column.name: "category"}))


def _strays_in_words(column: RawColumn, values: TypedColumn, kind: Kind, lines: Ints) -> str:
    first = values.strays[0]
    others = f" (nor {counted(len(values.strays) - 1, 'other cell')})" if len(values.strays) > 1 else ""
    return f"{quoted(column.texts[first])} on line {lines[first]:,} is not {NOUNS[kind]}{others}"


def _with(values: TypedColumn, note: Note) -> TypedColumn:
    return replace(values, notes=(*values.notes, note))


def _truths_or_words(column: RawColumn) -> TypedColumn:
    if len(column.distinct) > _FEW_SPELLINGS:
        filled = len(column.texts) - column.texts.null_count
        return column.as_words(fold=len(column.distinct) < _NEARLY_UNIQUE * filled)
    marks = missing.among_values(column.distinct)
    words = column.distinct.filter(~marks).to_pylist()
    if levels.are_truths(words) and levels.key(words[0]) in levels.PROGRAM_TRUTHS:
        return column.as_booleans()
    return column.as_words()


def kind_of(name: str, values: pd.Series, is_index: bool = False) -> Kind:
    """The kind of a typed column. `is_index` says that it comes first and has no name of its own."""
    present = values.dropna() if values.hasnans else values
    if len(present) == 0:
        return "empty"
    if len(present) == len(values) > 1 and present.iloc[0] == present.iloc[-1] and present.nunique() == 1:
        return "constant"
    if pd.api.types.is_bool_dtype(values):
        return "boolean"
    if pd.api.types.is_datetime64_any_dtype(values):
        return "date"
    if values.dtype.kind == "m" or clocks.are_times(present):
        return "time"
    if not pd.api.types.is_numeric_dtype(values):
        return _kind_of_words(name, present.astype("str"), is_index)
    if _ID_NAME.search(name) and not _ID_WITHIN_NAME.search(name):
        least_unique = _UNIQUE_UNDER_ID_NAME
    elif is_index or _ID_NAME.search(name) or _SERIAL_NAME.search(name):
        least_unique = _UNIQUE_UNDER_SERIAL_NAME
    else:
        return "number"
    if not np.isfinite(present).all() or (present % 1 != 0).any():
        return "number"
    return "identifier" if present.nunique() > max(2, least_unique * len(present)) else "number"


def _kind_of_words(name: str, present: pd.Series, is_index: bool) -> Kind:
    distinct = present.drop_duplicates()
    if len(distinct) == 2 and levels.are_truths(distinct.tolist()):
        return "boolean"
    share = len(distinct) / len(present)
    n_values, words = len(distinct), mean_words(distinct)
    is_named_id = is_index or _ID_NAME.search(name)
    may_be_id = is_named_id and n_values > 2 and share > _UNIQUE_UNDER_ID_NAME
    if may_be_id and (words < _PHRASE_WORDS or label_kind(name, distinct)):  # no name makes prose an id
        return "identifier"
    hardly_repeats = any(n_values >= fewest and share >= least for fewest, least in _HARDLY_REPEATING)
    are_remarks = n_values > _FEWEST_REMARKS and (share >= _UNIQUE_REMARKS or words >= _SENTENCE_WORDS)
    if words >= 2 and (hardly_repeats or are_remarks):
        return "identifier" if label_kind(name, distinct) else "text"
    if n_values > _MOST_LEVELS and words >= _PHRASE_WORDS and not label_kind(name, distinct):
        return "text"
    return "identifier" if hardly_repeats else "category"


def is_prose(column: pd.Series) -> bool:
    """Whether to learn from a column of strings word by word. A pandas Categorical always has levels."""
    if TEXT_COLUMNS in column.attrs and column.name in column.attrs[TEXT_COLUMNS]:
        return bool(column.attrs[TEXT_COLUMNS][column.name])
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return _kind_of_words(str(column.name), column.dropna().astype("str"), is_index=False) == "text"


def with_text_marked(table: pd.DataFrame, kinds: Mapping[str, Kind]) -> pd.DataFrame:
    """So that a model takes these kinds' word for text and for levels, on any part of the rows."""
    marks = {name: True for name, kind in kinds.items() if kind == "text"}
    for name, kind in kinds.items():
        if kind == "category" and (is_prose(table[name]) or clocks.are_times(table[name])):
            marks[name] = False
    if not marks:
        return table
    marked = table.copy(deep=False)
    marked.attrs = {**table.attrs, TEXT_COLUMNS: marks}
    return marked


def kinds_of(table: pd.DataFrame) -> dict[str, Kind]:
    return {name: kind_of(str(name), table[name]) for name in table.columns}
