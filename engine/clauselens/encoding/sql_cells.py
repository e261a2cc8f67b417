"""Reading a cell, whatever its type, in the SQL that SQLite, DuckDB and PostgreSQL have in common.

Nearly all goes through text. An expression gives NULL for a cell that it cannot read.
"""

import re
from collections.abc import Sequence

from clauselens.encoding.conditions import sql_constant, sql_text

DIGITS = "0123456789"

_MISSING_MARKS = ("", "na", "n/a", "nan", "nat", "null", "none", "<na>", "#n/a", "?", "-", ".")
_IS_SQLITE = "CAST(0.9 AS INTEGER) = 0"  # the others round
_A_DATE_AS_PRINTED = "CAST(CAST('2000-12-31' AS DATE) AS TEXT)"  # shows PostgreSQL's DateStyle


def sql_word(column: str) -> str:
    return f"LOWER(TRIM({sql_text(column)}))"


def sql_is_filled(column: str) -> str:
    """Whether a cell that should hold a number, a date or a truth is neither NULL nor marked as missing."""
    return f"{sql_word(column)} NOT IN ({', '.join(map(sql_constant, _MISSING_MARKS))})"


def sql_number(column: str) -> str:
    """A 4-byte 0.7 widens to 0.69999999, below a cut at 0.7, but prints as 0.7: so it is read from its text.

    Not in SQLite, which has only doubles and prints them rounded. There a cast turns any word into 0.
    """
    word = sql_word(column)
    between_digits = f"TRIM(LTRIM({word}, '+-'), '{DIGITS}')"
    has_exponent = f"LTRIM({between_digits}, '.{DIGITS}') IN ('e', 'e+', 'e-') AND {word} NOT LIKE 'e%'"
    return (
        f"CASE WHEN NOT {sql_is_filled(column)} THEN NULL"
        f" WHEN NOT {_IS_SQLITE} THEN CAST({word} AS DOUBLE PRECISION)"
        f" WHEN {word} IN ('inf', '-inf') THEN CAST(REPLACE({word}, 'inf', '9e999') AS DOUBLE PRECISION)"
        f" WHEN {between_digits} IN ('', '.') OR {has_exponent} THEN CAST({column} AS DOUBLE PRECISION) END"
    )


def sql_iso_time(column: str) -> str:
    """As YYYY-MM-DD hh:mm:ss. PostgreSQL's other styles print a date as DD/MM/YYYY or MM/DD/YYYY."""
    date = sql_text(f"CAST({column} AS DATE)")
    clock = sql_text(f"CAST(CAST({column} AS TIMESTAMP) AS TIME)")
    first, second, year = (f"SUBSTR({date}, {at}, {length})" for at, length in ((1, 2), (4, 2), (7, 4)))
    day_first = f"{year} || '-' || {second} || '-' || {first} || ' ' || {clock}"
    month_first = f"{year} || '-' || {first} || '-' || {second} || ' ' || {clock}"
    return (
        f"CASE WHEN {sql_text(column)} LIKE '____-__-__%' THEN {sql_text(column)}"
        f" WHEN NOT {sql_is_filled(column)} THEN NULL"
        f" WHEN {_A_DATE_AS_PRINTED} LIKE '31%' THEN {day_first}"
        f" WHEN {_A_DATE_AS_PRINTED} LIKE '12%' THEN {month_first}"
        " END"
    )


def sql_without_zeros(text: str) -> str:
    """NUMERIC(10,2) prints 3 as 3.00, and 2.5 as 2.50."""
    return f"CASE WHEN {text} LIKE '%.%0' THEN RTRIM(RTRIM({text}, '0'), '.') ELSE {text} END"


def sql_level(column: str, levels: Sequence[str]) -> str:
    """The cell's text, or the level that it means if the database holds it as a number or a boolean."""
    text = sql_text(column)
    numbers = [level for level in levels if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", level)]
    aliases = {level.rstrip("0").rstrip(".") if "." in level else level: level for level in numbers}
    if levels and set(levels) <= {"False", "True"}:
        aliases = {"false": "False", "0": "False", "true": "True", "1": "True"}
    if not aliases:
        return text
    whens = " ".join(
        f"WHEN {sql_constant(alias)} THEN {sql_constant(level)}" for alias, level in aliases.items()
    )
    meant = f"CASE {sql_without_zeros(text)} {whens} ELSE {text} END"
    if len(aliases) < len(numbers):  # such as the versions 1.1 and 1.10
        return f"CASE WHEN {text} IN ({', '.join(map(sql_constant, numbers))}) THEN {text} ELSE {meant} END"
    return meant
