"""Reading a level, whatever type the database gave its column.

An importer turns yes into a boolean that prints as true, and 007 into the number 7. But in `column = 'yes'`
the database turns the level into the column's type too, so that comparison sees through it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from clauselens.encoding.conditions import sql_constant
from clauselens.export.spellings import decomposed, missing_marks, plain_number, without_zeros
from clauselens.export.sql.dialects import SqlDialect, listed

_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], "true"),
    **dict.fromkeys(["false", "f", "no", "n", "0"], "false"),
}
_TRUTH_DIGITS = {"true": "1", "false": "0"}  # SQLite has no booleans
_PRINTED_DIGITS = 15  # of a double, in SQLite
_TIME = re.compile(r"\d+[-/.]\d+[-/.]\d+|\d+:\d\d")
_PRINTED_TIMES = ("____-__-__%", "__:__:__%", "__/__/____%", "__.__.____%", "__-__-____%")


def stripped(text: str) -> str:
    """NUMERIC(10,2) prints 3 as 3.00, and 2.5 as 2.50."""
    return f"CASE WHEN {text} LIKE '%.%0' THEN RTRIM(RTRIM({text}, '0'), '.') ELSE {text} END"


class LevelReader:
    def __init__(self, dialect: SqlDialect, column: str, levels: Sequence[str]) -> None:
        self._column, self._levels = column, levels
        self._marks = listed(missing_marks(levels))
        self._text = dialect.text(column)
        if not all(map(str.isascii, levels)):
            self._text = dialect.composed(self._text)
        self._groups = _alike_when_typed(levels)
        self._plain = stripped(self._text) if self._groups else self._text

    @property
    def is_filled(self) -> str:
        return f"{self._text} NOT IN ({self._marks})" if self._marks else f"{self._text} IS NOT NULL"

    @property
    def level(self) -> str:
        """The level that the cell means, or else its text. NULL if it is missing, or in doubt."""
        text = self._text
        cases = [(f"{self._is_typed(key)} AND {self._equals(all_)}", "NULL") for key, all_ in self._merged()]
        cases += [(test, "NULL") for test in self._confused_by_collation()]
        if self._levels:
            cases.append((f"{text} IN ({listed(self._levels)})", text))
        if self._marks:
            cases.append((f"{text} IN ({self._marks})", "NULL"))
        cases += self._other_spellings()
        cases += [(doubt, "NULL") for doubt in self._doubts()]
        whens = "".join(f"\n      WHEN {test} THEN {result}" for test, result in cases)
        return f"CASE{whens}\n      ELSE {text} END"

    def _merged(self) -> list[tuple[str, list[str]]]:
        """Levels that a typed column cannot tell apart, such as the versions 1.1 and 1.10."""
        return [(key, levels) for key, levels in self._groups.items() if len(levels) > 1]

    def _confused_by_collation(self) -> Iterator[str]:
        """No SQL that all databases share takes NOCASE off a column of DuckDB."""
        first_spelling: dict[str, str] = {}
        for level in self._levels:
            if (other := first_spelling.setdefault(level.lower(), level)) != level:
                yield f"{self._text} = {sql_constant(level)} AND {self._text} = {sql_constant(other)}"

    def _other_spellings(self) -> Iterator[tuple[str, str]]:
        """Each as its test, and the level."""
        as_printed = []
        for key, (level, *others) in self._groups.items():
            if others:
                continue
            if not _prints_whole(key) or key not in (level.lower(), without_zeros(level)):
                yield f"{self._is_typed(key)} AND {self._equals([level])}", sql_constant(level)
            elif key == level:
                as_printed.append(level)
            else:
                yield self._is_typed(key), sql_constant(level)
        if as_printed:
            yield f"{self._plain} IN ({listed(as_printed)})", self._plain
        aliases = decomposed(self._levels)
        if set(self._levels) <= {"False", "True"}:
            aliases = {_TRUTH_DIGITS[level.lower()]: level for level in self._levels}
        for alias, level in aliases.items():
            yield f"{self._plain} = {sql_constant(alias)}", sql_constant(level)

    def _doubts(self) -> Iterator[str]:
        """Cells that are no level as they stand, but that the reader of files might take for one."""
        digits = [_TRUTH_DIGITS[key] for key in self._groups if key in _TRUTH_DIGITS]
        lower = [level.strip().lower() for level in self._levels]
        if near := list(dict.fromkeys([*lower, *self._groups, *digits])):
            yield f"LOWER(TRIM({self._plain})) IN ({listed(near)})"
        if any(map(_TIME.match, self._levels)):
            yield " OR ".join(f"{self._text} LIKE '{pattern}'" for pattern in _PRINTED_TIMES)

    def _is_typed(self, key: str) -> str:
        """Whether the cell prints as this value would. Without it, DuckDB finds the integer 2 = '1.50'."""
        same = f"{self._plain} = {sql_constant(key)}"
        return (
            same if _prints_whole(key) else f"({same} OR {self._text} LIKE '%.%' OR {self._text} LIKE '%e%')"
        )

    def _equals(self, levels: Sequence[str]) -> str:
        return " AND ".join(f"{self._column} = {sql_constant(level)}" for level in levels)


def _alike_when_typed(levels: Sequence[str]) -> dict[str, list[str]]:
    """The levels that could be stored as a boolean or a number, under what that prints as."""
    groups, first_of_value = defaultdict(list), dict[float, str]()
    for level in levels:
        if truth := _TRUTHS.get(level.lower()):
            groups[truth].append(level)
        if number := plain_number(level):
            groups[first_of_value.setdefault(float(number), number)].append(level)
    return groups


def _prints_whole(key: str) -> bool:
    """Whether every database prints it so: with no exponent, and no digit lost."""
    return sum(map(str.isdigit, key)) <= _PRINTED_DIGITS and not key.lstrip("-").startswith("0.0000")
