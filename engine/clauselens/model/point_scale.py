"""A lender's scale for a score, such as 600 points at odds of 50 to 1, and 20 more to double them."""

import math
from dataclasses import dataclass
from numbers import Real

from clauselens.errors import SettingError
from clauselens.model.target import Label, Target

_LARGEST = 1e6  # of a score, and of the points that double the odds: their sums stay exact integers
_LONGEST_WORDING = 500  # characters


@dataclass(frozen=True)
class ReasonWording:
    """What an applicant is told, and under which code it is filed, when this column cost points."""

    feature: str
    text: str = ""
    code: str = ""

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            if not isinstance(given, str) or (name != "feature" and len(given) > _LONGEST_WORDING):
                raise SettingError(f"A reason's {name} is a text of at most {_LONGEST_WORDING} characters.")


@dataclass(frozen=True)
class PointScale:
    """`score` points stand for these `odds` of the class `good`, by default the first."""

    score: float = 600
    odds: float = 50
    double: float = 20
    good: Label | None = None
    wordings: tuple[ReasonWording, ...] = ()

    def __post_init__(self) -> None:
        for name, above, most in (("score", -_LARGEST, _LARGEST), ("odds", 0, 1e12), ("double", 0, _LARGEST)):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, Real) or not above < float(value) <= most:
                raise SettingError(
                    f"{name}: expected a number above {above:g}, up to {most:g}, found {value!r}."
                )

    def good_output(self, target: Target) -> int:
        return 0 if self.good is None else target.classes.index(self.good)

    def factor(self, target: Target) -> float:
        """The points for a unit of a model's score, which speaks for the second class."""
        _, sign = target.task.toward(self.good_output(target))
        return sign * self.double / math.log(2)

    def points_at(self, score: float, target: Target) -> float:
        at_even_odds = self.score - self.double * math.log2(self.odds)
        return at_even_odds + self.factor(target) * score

    def in_words(self, target: Target) -> str:
        good = target.classes[self.good_output(target)]
        odds = f"odds of {self.odds:g} to 1 that {target.name} is {good}"
        return f"{self.score:g} points stand for {odds}, and {self.double:g} more double the odds."
