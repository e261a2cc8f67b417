"""A two-class model's cut-off: the probability from which it says the second class."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

from clauselens.errors import SettingError

_SURE_SCORE = 1e6  # log-odds far past where a probability rounds to 0 or 1, at any temperature


@dataclass(frozen=True)
class Costs:
    """What a row of the second class costs if it is missed, and one of the first if it is flagged."""

    miss: float
    false_alarm: float

    def __post_init__(self) -> None:
        for name, cost in vars(self).items():
            if not _is_between(cost, 0, math.inf):
                raise SettingError(f"{name}: expected a cost above 0, found {cost!r}.")

    @property
    def break_even(self) -> float:
        """The probability p at which a miss, p * miss, costs as much as an alarm, (1 - p) * false_alarm."""
        return self.false_alarm / (self.false_alarm + self.miss)


@dataclass(frozen=True)
class Cutoff:
    """`costs` are those that it was worked out from, if any."""

    probability: float
    costs: Costs | None = None

    def __post_init__(self) -> None:
        if not _is_between(self.probability, 0, 1):
            raise SettingError(
                f"cutoff: expected a probability above 0 and below 1, found {self.probability!r}."
            )

    @classmethod
    def of_costs(cls, miss: float, false_alarm: float) -> "Cutoff":
        costs = Costs(miss, false_alarm)
        return cls(costs.break_even, costs)

    def lowest_score(self, probability_of: Callable[[float], float]) -> float:
        """The least float whose probability reaches the cut-off, by bisection.

        The logit of the cut-off may round to the wrong side of a row that has just that probability.
        """
        below, reaching = -_SURE_SCORE, _SURE_SCORE
        while below < (middle := (below + reaching) / 2) < reaching:
            if probability_of(middle) >= self.probability:
                reaching = middle
            else:
                below = middle
        return reaching


def _is_between(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and low < float(value) < high
