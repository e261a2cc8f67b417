"""The ways in which scores become a prediction. A task picks one, and every export can write them all."""

from typing import Protocol, TypeVar

Written = TypeVar("Written", covariant=True)


class DecisionWriter(Protocol[Written]):
    def score(self) -> Written:
        """The one score, as it is."""

    def exponential(self) -> Written:
        """Of the one score."""

    def either_class(self) -> Written:
        """The second if the one score passes the cut-off, and otherwise the first."""

    def likeliest_class(self) -> Written:
        """That with the greatest score. A tie goes to the first."""
