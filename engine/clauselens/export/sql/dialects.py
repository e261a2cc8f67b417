"""Where the databases differ. The base class keeps to what SQLite, DuckDB and PostgreSQL have in common."""

import string
from collections.abc import Sequence
from typing import ClassVar

from clauselens.encoding.conditions import sql_constant
from clauselens.errors import SettingError

DIGITS = string.digits

_MISSING_MARKS = ("", "na", "n/a", "nan", "nat", "null", "none", "<na>", "#n/a", "?", "-", ".")
_NUMBER = "^[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|inf|infinity)$"
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class SqlDialect:
    """An expression that reads a cell gives NULL, or at worst an error, for one that it cannot read."""

    name: ClassVar[str | None] = None
    title: ClassVar[str] = "SQLite, DuckDB or PostgreSQL"
    has_patterns: ClassVar[bool] = False
    """Whether it has REGEXP_REPLACE and TRANSLATE, and can join accents to their letters."""

    def name_key(self, column: str) -> str:
        """Names with the same key are one name to the database."""
        return column.translate(_ASCII_LOWER)

    def text(self, column: str) -> str:
        """Going through text is the one way to read every type. SQLite drops a collation at `||`."""
        return f"(CAST({column} AS TEXT) || '')"

    def composed(self, text: str) -> str:
        """With accents joined to their letters, if the database can do that."""
        return text

    def word(self, column: str) -> str:
        return f"LOWER(TRIM(CAST({column} AS TEXT)))"

    def is_filled(self, column: str) -> str:
        """Whether a cell that should hold a number, a date or a truth is neither NULL nor marked missing."""
        return f"{self.word(column)} NOT IN ({listed(_MISSING_MARKS)})"

    def number(self, column: str) -> str:
        """A 4-byte 0.7 widens to 0.69999999, below a cut at 0.7, but prints as 0.7: so its text is read.

        Not in SQLite, which has only doubles and prints them rounded. There a cast turns any word into 0.
        """
        word = self.word(column)
        between_digits = f"TRIM(LTRIM({word}, '+-'), '{DIGITS}')"
        has_exponent = f"LTRIM({between_digits}, '.{DIGITS}') IN ('e', 'e+', 'e-') AND {word} NOT LIKE 'e%'"
        has_digit = f"LTRIM({word}, '+-.e') <> ''"
        return (
            f"CASE WHEN NOT {self.is_filled(column)} THEN NULL"
            f" WHEN CAST(0.9 AS INTEGER) = 1 THEN CAST({word} AS DOUBLE PRECISION)"  # only SQLite gives 0
            f" WHEN {word} IN ('inf', '-inf', 'infinity', '-infinity')"
            f" THEN CAST(REPLACE({word}, 'inf', '9e999') AS DOUBLE PRECISION)"
            f" WHEN {has_digit} AND ({between_digits} IN ('', '.') OR {has_exponent})"
            f" THEN CAST({column} AS DOUBLE PRECISION) END"
        )

    def iso_time(self, column: str) -> str:
        """As YYYY-MM-DD hh:mm:ss, and any offset.

        PostgreSQL's other styles print DD/MM/YYYY or MM/DD/YYYY, and a zone as a name that has no offset.
        """
        text, date = f"TRIM(CAST({column} AS TEXT))", f"CAST(CAST({column} AS DATE) AS TEXT)"
        clock = f"CAST(CAST(CAST({column} AS TIMESTAMP) AS TIME) AS TEXT)"
        first, second, year = (f"SUBSTR({date}, {at}, {length})" for at, length in ((1, 2), (4, 2), (7, 4)))
        style = "CAST(CAST('2000-12-31' AS DATE) AS TEXT)"
        ending = f"RTRIM({text}, '{DIGITS}:')"
        has_zone = (
            f"({ending} = {text} OR {ending} LIKE '%+' OR {ending} LIKE '% -') AND {text} NOT LIKE '%UTC'"
        )
        return (
            f"CASE WHEN {text} LIKE '____-__-__%' THEN {text}"
            f" WHEN NOT {self.is_filled(column)} OR {has_zone} THEN NULL"
            f" WHEN {style} LIKE '31%' THEN {year} || '-' || {second} || '-' || {first} || ' ' || {clock}"
            f" WHEN {style} LIKE '12%' THEN {year} || '-' || {first} || '-' || {second} || ' ' || {clock}"
            " END"
        )


class SqliteDialect(SqlDialect):
    name, title = "sqlite", "SQLite"

    def number(self, column: str) -> str:
        is_number = f"TYPEOF({column}) IN ('integer', 'real')"
        return f"CASE WHEN {is_number} THEN CAST({column} AS REAL) ELSE {super().number(column)} END"

    def iso_time(self, column: str) -> str:
        return f"TRIM(CAST({column} AS TEXT))"


class DuckdbDialect(SqlDialect):
    name, title = "duckdb", "DuckDB"
    has_patterns = True

    def text(self, column: str) -> str:
        return f'(CAST({column} AS TEXT) COLLATE "C")'

    def composed(self, text: str) -> str:
        return f"NFC_NORMALIZE({text})"

    def number(self, column: str) -> str:
        return f"CASE WHEN {self.is_filled(column)} THEN TRY_CAST({self.word(column)} AS DOUBLE) END"

    def iso_time(self, column: str) -> str:
        return f"TRIM(CAST({column} AS TEXT))"


class PostgresqlDialect(SqlDialect):
    name, title = "postgresql", "PostgreSQL"
    has_patterns = True

    def name_key(self, column: str) -> str:
        return column.encode()[:63].decode(errors="ignore")

    def text(self, column: str) -> str:
        return f'(CAST({column} AS TEXT) COLLATE "C")'

    def composed(self, text: str) -> str:
        return f"NORMALIZE({text}, NFC)"

    def number(self, column: str) -> str:
        word = self.word(column)
        return f"CASE WHEN {word} ~ '{_NUMBER}' THEN CAST({word} AS DOUBLE PRECISION) END"

    def iso_time(self, column: str) -> str:
        """JSON has dates in ISO form, whatever the connection's DateStyle."""
        return f"TRIM(TO_JSONB({column}) #>> '{{}}')"


DIALECTS = {
    dialect.name: dialect for dialect in (SqlDialect(), SqliteDialect(), DuckdbDialect(), PostgresqlDialect())
}


def dialect_named(name: str | None) -> SqlDialect:
    if name not in DIALECTS:
        raise SettingError(f"dialect: expected one of {', '.join(filter(None, DIALECTS))}, found {name!r}.")
    return DIALECTS[name]


def listed(values: Sequence[str]) -> str:
    return ", ".join(map(sql_constant, values))
