"""The calendar in whole numbers, for languages that have no dates, or none in common.

Each function takes any numbers that have + - * // and %. Whatever it divides is positive from the year 1 on,
so it does not matter which way a language rounds. Years count from March, which puts a leap day last.
"""

from abc import ABC, abstractmethod
from typing import Self, TypeVar

from clauselens.tables.values.clocks import DAY, HOUR

_DAYS_TO_1970 = 719_468  # from 1 March of the year 0, a Wednesday
_DAYS_IN_400_YEARS, _DAYS_IN_4_YEARS, _DAYS_IN_5_MONTHS = 146_097, 1461, 153


class Arithmetic(ABC):
    """A number in another language. Its operators build an expression there."""

    @abstractmethod
    def combined(self, operator: str, other: Self | float) -> Self: ...

    def __add__(self, other: Self | float) -> Self:
        return self.combined("+", other)

    def __sub__(self, other: Self | float) -> Self:
        return self.combined("-", other)

    def __mul__(self, other: Self | float) -> Self:
        return self.combined("*", other)

    def __floordiv__(self, other: int) -> Self:
        return self.combined("//", other)

    def __mod__(self, other: int) -> Self:
        return self.combined("%", other)


N = TypeVar("N", bound=Arithmetic)


def midnight(year: N, month: N, day: N) -> N:
    """In seconds since 1970."""
    months = (month + 9) % 12
    years = year - months // 10
    leap_days = years // 4 - years // 100 + years // 400
    day_of_year = (months * _DAYS_IN_5_MONTHS + 2) // 5 + day - 1
    return (years * 365 + leap_days + day_of_year - _DAYS_TO_1970) * DAY


def part_of(seconds: N, part: str) -> N:
    """The month from 1, the weekday from Monday as 0, or the hour, of seconds since 1970."""
    seconds = seconds + _DAYS_TO_1970 * DAY
    days = seconds // DAY
    if part == "hour":
        return seconds % DAY // HOUR
    if part == "weekday":
        return (days + 2) % 7
    day_of_century = (days * 4 + 3) % _DAYS_IN_400_YEARS // 4
    day_of_year = (day_of_century * 4 + 3) % _DAYS_IN_4_YEARS // 4
    months = (day_of_year * 5 + 2) // _DAYS_IN_5_MONTHS
    return (months + 2) % 12 + 1
