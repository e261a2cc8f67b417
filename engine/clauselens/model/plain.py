"""What a model answers if it is no weighted sum of clauses on columns."""

from typing import NoReturn, Self, cast

from clauselens.arrays import Array, Codes, Floats
from clauselens.errors import SettingError
from clauselens.model.snapshot import Model


class PlainModel:
    """It has no intervals and no cut-off, so that callers can ask any model for them."""

    cutoff = None

    @property
    def by_output(self) -> Self:
        return self

    def answers(self, codes: Codes) -> tuple[Array, Floats | None]:
        model = cast(Model, self)
        return model.target.class_numbers(model.predictions(codes)), model.probabilities(codes)

    def has_intervals(self) -> bool:
        return False

    def spread(self, coverage: float) -> NoReturn:
        kind = cast(Model, self).kind
        raise SettingError(f"Only a scorecard of a number has intervals, and this model is a {kind}.")

    def intervals(self, codes: Codes, coverage: float) -> NoReturn:
        self.spread(coverage)
