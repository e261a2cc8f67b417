"""The cut-off and edits as methods of an estimator. Each gives a new estimator, and changes no old one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import pandas as pd

from clauselens.explain import scorecard
from clauselens.model import steering
from clauselens.model.clause_set import ClauseSet
from clauselens.model.cutoff import Cutoff
from clauselens.model.edit import Edit
from clauselens.model.target import Label


class SteeringMethods:
    """What they set is saved with the model, and holds through `resized` and `partial_fit`, but not `fit`."""

    if TYPE_CHECKING:

        @property
        def model_(self) -> ClauseSet: ...

        def _with_model(self, model: ClauseSet, **settings: object) -> Self: ...

    @property
    def cutoff_(self) -> float:
        """The probability from which `predict` says the second class: 0.5 until one is set."""
        if not self.model_.target.task.has_cutoff:
            raise AttributeError("Only a model of two classes has a cut-off.")
        cutoff = self.model_.cutoff
        return 0.5 if cutoff is None else float(cutoff.probability)

    def with_cutoff(self, p: float | None) -> Self:
        """A new model that says the second class from probability p up. None gives the likelier class."""
        cutoff = None if p is None else Cutoff(p)
        return self._with_model(steering.with_cutoff(self.model_, cutoff))

    def with_costs(self, *, miss: float, false_alarm: float) -> Self:
        """A new model with the cut-off of the least expected cost: false_alarm / (false_alarm + miss)."""
        return self._with_model(steering.with_cutoff(self.model_, Cutoff.of_costs(miss, false_alarm)))

    @property
    def edits_(self) -> pd.DataFrame:
        """The edits, oldest first: `output`, `text`, `weight`, the weight `before`, and `reason`."""
        return scorecard.edits(self.model_)

    def edit(self, text: str, weight: float, reason: str = "", output: Label | None = None) -> Self:
        """A new model in which this step or rule has this weight; 0 strikes it. Nothing else is refitted.

        `text` is as in `curves()` or `rules()`. `output` names the class, if several have that text.
        """
        return self._with_model(steering.edited(self.model_, text, weight, reason, output))

    def steered(self, cutoff: Cutoff | None, edits: Sequence[Edit]) -> Self:
        """A new model with these in place of its own: another's `model_.cutoff` and `model_.edits`."""
        return self._with_model(steering.steered(self.model_, cutoff, edits))

    def undo(self, position: int = -1) -> Self:
        """A new model without the latest edit, or the one at this position of `edits_`."""
        return self._with_model(steering.undone(self.model_, position))
