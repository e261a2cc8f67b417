"""Conditions on one variable, as SQL, as Python and as JavaScript.

A missing value is NULL in SQL, the NaN named MISSING in Python, and undefined in JavaScript. It passes no
condition but `Missing` and `MissingOr`, and lacks every word.
"""

import json
from dataclasses import dataclass
from typing import Protocol


class Condition(Protocol):
    def sql(self, variable: str) -> str: ...

    def python(self, variable: str) -> str: ...

    def javascript(self, variable: str) -> str: ...


@dataclass(frozen=True)
class Missing:
    """The value is missing or, if `negated`, it is not."""

    negated: bool

    def sql(self, variable: str) -> str:
        return f"{variable} IS NOT NULL" if self.negated else f"{variable} IS NULL"

    def python(self, variable: str) -> str:
        return f"{variable} is not MISSING" if self.negated else f"{variable} is MISSING"

    def javascript(self, variable: str) -> str:
        return f"{variable} {'!==' if self.negated else '==='} undefined"


@dataclass(frozen=True)
class Compared:
    """The value is at least the cut (`>=`), above it (`>`) or below it (`<`)."""

    operator: str
    cut: float

    def sql(self, variable: str) -> str:
        return f"{variable} {self.operator} {sql_constant(self.cut)}"

    def python(self, variable: str) -> str:
        return f"{variable} {self.operator} {self.cut!r}"

    def javascript(self, variable: str) -> str:
        return f"{variable} {self.operator} {json.dumps(self.cut)}"


@dataclass(frozen=True)
class MissingOr:
    """The value is missing, or else passes this condition."""

    condition: Condition

    def sql(self, variable: str) -> str:
        return f"({Missing(False).sql(variable)} OR {self.condition.sql(variable)})"

    def python(self, variable: str) -> str:
        return f"({Missing(False).python(variable)} or {self.condition.python(variable)})"

    def javascript(self, variable: str) -> str:
        return f"({Missing(False).javascript(variable)} || {self.condition.javascript(variable)})"


@dataclass(frozen=True)
class Among:
    """The value is one of these or, if `negated`, present and none of them."""

    values: tuple[str, ...] | tuple[float, ...]
    negated: bool

    def sql(self, variable: str) -> str:
        operator = "NOT IN" if self.negated else "IN"
        return f"{variable} {operator} ({', '.join(map(sql_constant, self.values))})"

    def python(self, variable: str) -> str:
        if self.negated:
            return f"{variable} not in (MISSING, {', '.join(map(ascii, self.values))})"
        return f"{variable} in {self.values!a}"

    def javascript(self, variable: str) -> str:
        listed = ", ".join(map(json.dumps, self.values))
        if self.negated:
            return f"![undefined, {listed}].includes({variable})"
        return f"[{listed}].includes({variable})"


@dataclass(frozen=True)
class HasWords:
    """A text has this word or pair or, if `negated`, lacks it. It is looked for in the text's `words_of`."""

    term: str
    negated: bool

    def sql(self, variable: str) -> str:
        operator = "NOT LIKE" if self.negated else "LIKE"
        return f"{words_of(variable)} {operator} {sql_constant(f'% {self.term} %')}"

    def python(self, variable: str) -> str:
        return f"{f' {self.term} '!a} {'not in' if self.negated else 'in'} {words_of(variable)}"

    def javascript(self, variable: str) -> str:
        return f"{'!' if self.negated else ''}{words_of(variable)}.includes({json.dumps(f' {self.term} ')})"


@dataclass(frozen=True)
class HasRun:
    """A text has these characters in a row or, if `negated`, lacks them."""

    term: str
    negated: bool

    def sql(self, variable: str) -> str:
        text = f"COALESCE({variable}, '')"
        return f"REPLACE({text}, {sql_constant(self.term)}, '') {'=' if self.negated else '<>'} {text}"

    def python(self, variable: str) -> str:
        if self.negated:
            return f"({variable} is MISSING or {self.term!a} not in {variable})"
        return f"({variable} is not MISSING and {self.term!a} in {variable})"

    def javascript(self, variable: str) -> str:
        return f"{'!' if self.negated else ''}({variable} ?? '').includes({json.dumps(self.term)})"


def words_of(variable: str) -> str:
    """The variable with a text's words: in lower case, with one space before and after each."""
    return f"{variable}_words"


def sql_constant(value: str | float) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if not isinstance(value, float):
        return str(value).upper()  # an integer, TRUE or FALSE
    digits = repr(float(value)).removesuffix(".0")
    if "." in digits and "e" not in digits:
        return f"{digits}e0"  # or DuckDB reads it as a decimal, and rounds it twice
    return digits
