"""One column's cells, turned into values of a kind."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import JsonValue

from clauselens.arrays import Array, Bools, Ints
from clauselens.tables.cells import NO_TEXT, as_text, is_text, matches, spread, tidy, truths
from clauselens.tables.notes import Note, NoteKind, Remedy, listed, quoted
from clauselens.tables.options import Decimal, ReadOptions
from clauselens.tables.values import clocks, dates, levels, missing, numbers
from clauselens.tables.values.conventions import Conventions


@dataclass(frozen=True)
class TypedColumn:
    """A column read as one kind. `strays` are the positions of cells that are neither values nor missing."""

    series: pd.Series
    strays: Ints
    notes: tuple[Note, ...] = ()
    in_doubt: int | None = None
    """The position of the first cell that could be read another way."""
    zone: str | None = None
    """Of times that were converted to UTC."""


_NO_STRAYS = np.empty(0, np.int64)
_BIRTH_NAME = re.compile(
    r"(?i)birth|geburt|geboren|naissance|nacimiento|nascita|(^|[\W_])(born|dob)($|[\W_])"
)
_PLANNED_YEARS = 5  # a date so far ahead is usual for a deadline or the end of a contract


class RawColumn:
    """Cells that can be read as any kind. The slow ways work on each distinct text once."""

    def __init__(
        self, name: str, cells: pa.Array, conventions: Conventions, options: ReadOptions, native: bool = False
    ) -> None:
        self.name = name
        self.cells = _without(cells, options.missing.get(name, ()))
        self._conventions = conventions
        self._options = options
        self._native = native

    @cached_property
    def texts(self) -> pa.Array:
        if not is_text(self.cells):
            return tidy(pa.array([as_text(value) for value in self.cells.to_pylist()], pa.string()))
        if matches(self.cells.drop_null()[:5], '=".*"').any():  # how codes are kept safe from Excel
            return tidy(pc.replace_substring_regex(self.cells, '^="(.*)"$', r"\1"))
        return self.cells

    @cached_property
    def sample(self) -> pa.Array:
        return spread(self.texts)

    @cached_property
    def sampled_marks(self) -> Bools:
        return missing.among_values(self.sample)

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.texts.dictionary_encode()

    @cached_property
    def distinct(self) -> pa.Array:
        """Each text once, with accents joined to their letters and wide digits made plain."""
        texts = self._encoded.dictionary
        if not matches(texts, "(?s:.*[\u0300-\u036f\u1100-\u11ff\u3099\u309a\uff10-\uff19].*)").any():
            return texts
        return pa.array([_composed(text) for text in texts.to_pylist()], pa.string())

    @cached_property
    def _codes(self) -> Ints:
        """Each cell's place among the distinct texts; -1 for an empty one."""
        return np.asarray(self._encoded.indices.fill_null(-1))

    def as_numbers(self) -> TypedColumn:
        if pa.types.is_integer(self.cells.type) or pa.types.is_floating(self.cells.type):
            return TypedColumn(self.cells.to_pandas().copy(), _NO_STRAYS)
        return self._plain_numbers() or self._spelt_numbers()

    def _plain_numbers(self) -> TypedColumn | None:
        """The quick way: bare digits, the file's decimal mark, and a sample's marks for missing."""
        texts, sample = self.texts, self.sample
        marks = sample.filter(self.sampled_marks).unique()
        if len(marks):
            texts = pc.if_else(pc.is_in(texts, marks), NO_TEXT, texts)
        if self._points_may_group(sample):
            return None
        if self._conventions.decimal == "," and not self._native:
            texts = pc.replace_substring(texts, ",", ".")
        values = numbers.plain(texts)
        if values is None:
            return None
        return TypedColumn(pd.Series(values, copy=False), _NO_STRAYS, tuple(self._missing_notes(marks)))

    def _spelt_numbers(self) -> TypedColumn:
        spellings = numbers.Spellings.of(self.distinct)
        decimal, sure = self._decimal(spellings)
        values = numbers.parse(self.distinct, spellings, decimal)
        notes = self._number_notes(spellings, decimal, sure)
        result = self._spread_out(values, notes, None if sure else spellings.either_way)
        has_fractions = truths(pc.match_substring(self.distinct, decimal)).any()
        if has_fractions or not ((result.series % 1 == 0) & (result.series.abs() < 2**53)).all():
            return result
        return replace(result, series=result.series.astype(np.int64))

    def _points_may_group(self, sample: pa.Array) -> bool:
        """Whether the column has points, and 1.200 in it could be over a thousand."""
        if self._native or self._conventions.decimal == ".":
            return False
        if self._conventions.decimal == "," or self._conventions.continental:
            return bool(truths(pc.match_substring(self.texts, ".")).any())
        return _look_grouped(sample)

    def _decimal(self, spellings: numbers.Spellings) -> tuple[Decimal, bool]:
        """The mark for the cells that could be read with either, and whether it is sure."""
        evidence = spellings.evidence
        if self._native:
            return ".", True
        if len(evidence) == 1:
            return evidence.pop(), True
        if self._options.decimal:
            return self._options.decimal, True
        if not spellings.either_way.any():
            return self._conventions.decimal or ".", True
        if self._conventions.decimal and not evidence:
            return self._conventions.decimal, True
        open_texts = self.distinct.filter(spellings.either_way)
        has_commas = bool(matches(open_texts, ".*,.*").any())
        if not evidence and matches(open_texts, r"[-(]?[$£].*").all():
            return ".", True
        if has_commas:
            return "," if self._conventions.continental else ".", False
        return ".", not (evidence or self._conventions.continental or _look_grouped(self.distinct))

    def _number_notes(self, spellings: numbers.Spellings, decimal: Decimal, sure: bool) -> list[Note]:
        notes = []
        if not sure:
            example = self.distinct.filter(spellings.either_way)[:1]
            other: Decimal = "," if decimal == "." else "."
            read, unread = (
                f"{numbers.parse(example, numbers.Spellings.of(example), mark)[0]:g}"
                for mark in (decimal, other)
            )
            message = f"the decimal mark is ambiguous. {quoted(example[0])} was read as {read}, not {unread}."
            notes.append(self.note("ambiguous", message, f"Read it as {unread}", decimal=other))
        elif len(spellings.evidence) == 2:
            notes.append(self.note("guess", "both points and commas were read as decimal marks."))
        readable = self.distinct.filter(spellings.readable)
        units = numbers.units(readable)
        some_lack_percent = units == ["%"] and not matches(readable, ".*%.*|0").all()
        if len(units) > 1 or some_lack_percent:
            mix = f"{listed(units)} and plain numbers" if some_lack_percent else listed(units)
            notes.append(self.note("ambiguous", f"it mixes {mix}. Signs were removed, nothing converted."))
        elif units:
            notes.append(self.note("guess", f"the sign {units[0]} was removed from the numbers."))
        return notes

    def as_dates(self) -> TypedColumn:
        if pa.types.is_timestamp(self.cells.type):
            in_utc = self.cells.cast(pa.timestamp("us")).to_pandas().copy()
            return TypedColumn(in_utc, _NO_STRAYS, zone=self.cells.type.tz)
        quick = dates.iso(self.texts)
        if quick is not None:
            return TypedColumn(quick.copy(), _NO_STRAYS)
        readings = dates.DateReadings.of(self.distinct)
        day_first, sure = self._order(readings)
        values = readings.dates(day_first)
        century = self._place_short_years(values, readings.short_years)
        serials = matches(self.distinct, r"\d{5}(?:\.\d+)?")
        values[serials] = dates.from_serials(np.asarray(self.distinct.filter(serials).cast(pa.float64())))
        notes = self._date_notes(readings, values, day_first, sure) + century
        if serials.any():
            notes.append(self.note("guess", "five-digit numbers were read as a spreadsheet's dates."))
        read = self._spread_out(values, notes, None if sure else readings.either_way)
        return replace(read, zone=readings.zone(values))

    def _place_short_years(self, values: Array, is_short: Bools) -> list[Note]:
        """Changes `values`. Nobody is born in the future; any other date there is in doubt."""
        if not is_short.any():
            return []
        this_year, latest = date.today().year, self._options.latest_year
        if latest is None and _BIRTH_NAME.search(self.name):
            latest = this_year
        values[is_short] = dates.in_century_until(values[is_short], latest or dates.USUAL_LATEST_YEAR)
        years = pd.DatetimeIndex(values).year.to_numpy(float, na_value=np.nan)
        ahead = np.where(is_short & (years > this_year + _PLANNED_YEARS), years, 0)
        if latest is None and ahead.any():
            text, year = self.distinct[int(ahead.argmax())], int(ahead.max())
            message = f"{quoted(text)} was read as in {year}, but could be in {year - 100}."
            return [self.note("ambiguous", message, "Put such years in the past", latest_year=this_year)]
        latest = latest or dates.USUAL_LATEST_YEAR
        return [self.note("guess", f"years of two digits were placed in {latest - 99} to {latest}.")]

    def _order(self, readings: dates.DateReadings) -> tuple[bool, bool]:
        """Whether the day comes first in the cells that could be read either way, and whether it is sure."""
        evidence = readings.evidence
        if len(evidence) == 1:
            return evidence.pop(), True
        if self._options.day_first is not None:
            return self._options.day_first, True
        if self._conventions.day_first is not None and not evidence:
            return self._conventions.day_first, True
        dotted = bool(matches(self.distinct, r"\d+\. ?\d+\..*").any())
        likely = dotted or self._conventions.continental or self._conventions.decimal == ","
        return likely, not readings.either_way.any()

    def _date_notes(
        self, readings: dates.DateReadings, values: Array, day_first: bool, sure: bool
    ) -> list[Note]:
        notes = []
        if readings.either_way.any():
            at = int(readings.either_way.argmax())
            reading = f"{quoted(self.distinct[at])} was read as {values[at].astype('datetime64[D]')}"
            first, other = ("day", "month") if day_first else ("month", "day")
            if sure:
                notes.append(self.note("guess", f"the {first} comes first, so {reading}."))
            else:
                message = f"day and month cannot be told apart, so the dates are ambiguous. {reading}."
                notes.append(
                    self.note("ambiguous", message, f"Put the {other} first", day_first=not day_first)
                )
        if readings.has_zones:
            notes.append(self.note("guess", "times with a zone were converted to UTC."))
        return notes

    def as_times(self) -> TypedColumn:
        """Times of day and durations keep their text, which a model reads as a scale."""
        if pa.types.is_floating(self.cells.type):  # Parquet's durations come as seconds
            spans = pd.to_timedelta(self.cells.to_pandas(), unit="s", errors="coerce")
            return TypedColumn(spans.astype("str"), _NO_STRAYS)
        seconds = clocks.seconds(self.distinct)
        notes = []
        short = self.distinct.filter(matches(self.distinct, r"\d+:\d\d"))
        if len(short) and matches(self.distinct, r"\d+:\d\d:.*").any():
            message = f"only some times have three parts. {quoted(short[0])} was read as hours and minutes."
            notes.append(self.note("ambiguous", message))
        read = self._spread_out(seconds, notes)
        texts = self._word_cells(pc.if_else(np.isnan(seconds), NO_TEXT, self.distinct))
        return TypedColumn(texts, read.strays, read.notes)

    def as_booleans(self) -> TypedColumn:
        if pa.types.is_boolean(self.cells.type):
            read = TypedColumn(self.cells.to_pandas().copy(), _NO_STRAYS)
        else:
            read = self._spread_out(np.array([levels.truth(t) for t in self.distinct.to_pylist()], float), [])
        series = read.series.astype("boolean")
        return TypedColumn(series if series.hasnans else series.astype(bool), read.strays, read.notes)

    def as_words(self, fold: bool = True, marks: Bools | None = None) -> TypedColumn:
        """As text, without the marks for missing. `fold` gives each level one spelling."""
        marks = missing.among_words(self.distinct) if marks is None else marks
        notes = self._missing_notes(self.distinct.filter(marks))
        spelt = self.distinct
        if fold:
            before = spelt.to_pylist()
            after = levels.folded(before, np.bincount(self._codes + 1, minlength=len(before) + 1)[1:])
            changed = [
                (a, b)
                for a, b, mark in zip(before, after, marks, strict=True)
                if a.split() != b.split() and not mark
            ]
            if changed:
                more = f", and likewise {len(changed) - 1:,} more" if len(changed) > 1 else ""
                message = f"{quoted(changed[0][0])} was read as {quoted(changed[0][1])}{more}."
                notes.append(self.note("guess", message))
            spelt = pa.array(after, pa.string())
        if (matches(self.distinct, "NA") & ~marks).any():
            message = '"NA" stands among codes, so it was kept as one. It could also mean missing.'
            change = self._options.also_missing(self.name, "NA")
            notes.append(self.note("ambiguous", message, "Read it as missing", **change))
        return TypedColumn(self._word_cells(pc.if_else(marks, NO_TEXT, spelt)), _NO_STRAYS, tuple(notes))

    def as_ordered(self, order: Sequence[str]) -> TypedColumn:
        """As levels in this order, or as plain words if some are not in it."""
        if not set(self.distinct.to_pylist()) <= set(order):
            return self.as_words()
        return TypedColumn(
            self._word_cells(self.distinct).astype(pd.CategoricalDtype([*order], True)), _NO_STRAYS
        )

    def as_known_words(self, known: tuple[str, ...]) -> TypedColumn:
        """As text, in the spellings of the known levels. A known level is never a mark for missing."""
        meant = pa.array(levels.onto_known(self.distinct.to_pylist(), known), pa.string())
        if pa.types.is_boolean(self.cells.type):  # as a database stores yes and no
            meant = pa.array(levels.onto_truths(self.distinct.to_pylist(), known), pa.string())
        company = pa.concat_arrays([self.distinct, pa.array(known, pa.string())])
        marks = missing.among_words(company)[: len(meant)]
        if levels.are_truths(known):
            marks = missing.among_values(self.distinct)
        unknown = pc.if_else(marks, NO_TEXT, self.distinct)
        return TypedColumn(self._word_cells(pc.coalesce(meant, unknown)), _NO_STRAYS)

    def _word_cells(self, distinct: pa.Array) -> pd.Series:
        return pd.Series(pd.array(distinct.take(self._encoded.indices), dtype="str"))

    def _spread_out(self, values: Array, notes: list[Note], open_texts: Bools | None = None) -> TypedColumn:
        """From a value for each distinct text to one for each cell."""
        unread = pd.isna(values)
        marks = unread & missing.among_values(self.distinct)
        gap = np.array(["NaT" if values.dtype.kind == "M" else "nan"], values.dtype)
        # An empty cell has the code -1, which picks what is appended here.
        series = pd.Series(np.concatenate([values, gap])[self._codes])
        strays = np.flatnonzero(np.append(unread & ~marks, False)[self._codes])
        in_doubt = None
        if open_texts is not None:
            in_doubt = int(np.append(open_texts, False)[self._codes].argmax())
        return TypedColumn(
            series, strays, (*notes, *self._missing_notes(self.distinct.filter(marks))), in_doubt
        )

    def _missing_notes(self, marks: pa.Array) -> list[Note]:
        if len(marks) == 0:
            return []
        return [self.note("guess", f"missing values are marked {listed(marks.to_pylist())}.")]

    def note(self, kind: NoteKind, message: str, label: str = "", **options: JsonValue) -> Note:
        remedy = Remedy(label=label, options=options) if label else None
        return Note(column=self.name, kind=kind, message=f"In {quoted(self.name)}, {message}", remedy=remedy)


def _composed(text: str) -> str:
    narrow = levels.narrowed(text)
    return unicodedata.normalize("NFC", text) if any(map(str.isalpha, narrow)) else narrow


def _look_grouped(texts: pa.Array) -> bool:
    """850 beside 1.200: a program would have written 850.000 or 1.2, so the point may group thousands."""
    return bool(matches(texts, r"-?[1-9]\d{0,2}\.\d\d0").any() and matches(texts, r"-?[1-9]\d{0,2}").any())


def _without(cells: pa.Array, marks: tuple[str, ...]) -> pa.Array:
    """With the user's own marks for missing made null. A mark -999 covers -999.0 too."""
    if not marks:
        return cells
    patterns = [
        re.escape(mark) + r"(?:[.,]0+)?" if mark[-1:].isdigit() else re.escape(mark) for mark in marks
    ]
    pattern = "|".join(patterns)
    return pc.if_else(matches(cells.cast(pa.string()), f"(?i:{pattern})"), None, cells)
