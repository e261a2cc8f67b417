"""From a column of any type to the value that `Input` describes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from clauselens.encoding.conditions import sql_constant
from clauselens.export.dates import Arithmetic, midnight, part_of
from clauselens.export.source import Input
from clauselens.export.sql.dialects import DIGITS, SqlDialect
from clauselens.export.sql.levels import LevelReader, stripped
from clauselens.tables.values.clocks import DAY, HOUR, MINUTE


class CellReader(NamedTuple):
    """A cell is unreadable if it `is_filled` and yet its value is NULL."""

    cell: str
    is_filled: str | None
    value: Callable[[str], str] | None = None  # a second step, which has to name the cell many times


@dataclass(frozen=True)
class SqlInteger(Arithmetic):
    sql: str

    def combined(self, operator: str, other: "SqlInteger | float") -> "SqlInteger":
        left, right = self.sql, other.sql if isinstance(other, SqlInteger) else other
        if operator == "//":  # DuckDB's / gives a fraction
            return SqlInteger(f"CAST(({left} - {left} % {right}) / {right} AS BIGINT)")
        return SqlInteger(f"({left} {operator} {right})")


def cell_reader(dialect: SqlDialect, given: Input, column: str) -> CellReader:
    is_filled = dialect.is_filled(column)
    match given.kind:
        case "number":
            return CellReader(dialect.number(column), is_filled)
        case "boolean":
            return CellReader(_truth(stripped(dialect.word(column))), is_filled)
        case "date":
            return CellReader(dialect.iso_time(column), is_filled, _seconds)
        case "time":
            return CellReader(dialect.word(column), is_filled, _microseconds)
        case "text":
            return CellReader(f"NULLIF({dialect.composed(dialect.text(column))}, '')", None)
        case _:
            reader = LevelReader(dialect, column, given.levels)
            return CellReader(reader.level, reader.is_filled)


def part(given: Input, name: str) -> str:
    if name != "rank":
        return part_of(SqlInteger(given.variable), name).sql
    whens = " ".join(f"WHEN {sql_constant(level)} THEN {rank}" for rank, level in enumerate(given.levels))
    return f"CASE {given.variable} {whens} END"


def _truth(word: str) -> str:
    return (
        f"CASE WHEN {word} IN ('true', 't', 'yes', 'y', '1') THEN 1"
        f" WHEN {word} IN ('false', 'f', 'no', 'n', '0') THEN 0 END"
    )


def _seconds(text: str) -> str:
    """Since 1970, from ISO text. A database prints a zoned time in the connection's zone, with its offset."""
    zone = f"LTRIM(SUBSTR({text}, 11), ' T:.{DIGITS}')"
    local = f"SUBSTR({text}, 1, LENGTH({text}) - LENGTH({zone}))"
    clock = f"TRIM(SUBSTR({local}, 12))"
    offset = f"REPLACE(TRIM({zone}, '+-ZUTC'), ':', '')"
    day = midnight(_digits(text, 1, 4), _digits(text, 6), _digits(text, 9))
    time = _digits(clock, 1) * HOUR + _digits(clock, 4) * MINUTE + _digits(clock, 7)
    ahead = _digits(offset, 1) * HOUR + _digits(offset, 3) * MINUTE + _digits(offset, 5)
    sign = SqlInteger(f"CASE WHEN {zone} LIKE '-%' THEN -1 ELSE 1 END")
    is_iso = [
        f"{text} LIKE '____-__-__%' AND LTRIM({local}, ' T:.-{DIGITS}') = ''",
        f"SUBSTR({text}, 6, 2) BETWEEN '01' AND '12' AND SUBSTR({text}, 9, 2) BETWEEN '01' AND '31'",
        f"({clock} = '' OR {clock} LIKE '__:__' OR {clock} LIKE '__:__:__%')",
        f"({zone} IN ('', 'Z', 'UTC') OR LTRIM({offset}, '{DIGITS}') = '' AND LENGTH({offset}) IN (2, 4, 6))",
    ]
    return f"CASE WHEN {' AND '.join(is_iso)}\n      THEN {(day + time - sign * ahead).sql} END"


def _digits(text: str, start: int, length: int = 2) -> SqlInteger:
    return SqlInteger(f"CAST('0' || SUBSTR({text}, {start}, {length}) AS BIGINT)")


def _microseconds(text: str) -> str:
    """From the text of a time or an interval. The databases share no function that finds a character."""
    has_days = f"{text} LIKE '%day%'"
    days = f"CASE WHEN {has_days} THEN {_leading_number(text)} ELSE 0 END"
    after_days = f"LTRIM(LTRIM({text}, '-{DIGITS}'), ' days,')"
    clock = f"CASE WHEN {has_days} THEN {after_days} ELSE {text} END"
    unsigned = f"LTRIM({clock}, '+-')"
    hours, rest = _leading_number(unsigned), f"LTRIM({unsigned}, '{DIGITS}')"
    afternoon = f"CASE WHEN {text} LIKE '%p%' THEN 12 ELSE 0 END"
    hours = f"CASE WHEN {text} LIKE '%m%' THEN {hours} % 12 + {afternoon} ELSE {hours} END"
    minutes = _digits(rest, 2).sql
    seconds = f"CAST('0' || RTRIM(SUBSTR({rest}, 5), ' apm.') AS DOUBLE PRECISION)"
    sign = f"CASE WHEN {clock} LIKE '-%' THEN -1 ELSE 1 END"
    total = f"{days} * {DAY} + {sign} * ({hours} * {HOUR} + {minutes} * {MINUTE} + {seconds})"
    is_time = f"LTRIM({text}, '{DIGITS}:.,+- daysmp') = '' AND ({has_days} OR {rest} LIKE ':__%')"
    has_no_zone = f"LTRIM({rest}, '{DIGITS}:. apm') = ''"
    return f"CASE WHEN {is_time} AND {has_no_zone} THEN ROUND(({total}) * 1000000) END"


def _leading_number(text: str) -> str:
    length = f"LENGTH({text}) - LENGTH(LTRIM({text}, '-{DIGITS}'))"
    return f"CAST(COALESCE(NULLIF(SUBSTR({text}, 1, {length}), ''), '0') AS BIGINT)"
