"""What a step of learning leaves behind. Most are never looked at, so the model is made only on request."""

from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Codes, Floats
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import scorecard
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.cards import make_card
from clauselens.recipes.scorecard.errors import Errors
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.sizes import SizePath

_USUAL_TEMPERATURE = 1.2  # of many classes, where no validation rows say better


@dataclass(frozen=True)
class Draft:
    """The last three come from rows that the path was not fitted to, if there were any."""

    path: SizePath
    size: int  # a position in the path
    sample: Sample  # the rows that it was fitted to
    losses: Floats | None = None  # (sizes,)
    temperature: float | None = None
    errors: Errors | None = None

    def model(self, scores: Scores, background: Codes) -> ClauseSet:
        target = scores.coding.target
        model = scorecard(self.card(scores), scores.encoder, target, background, self._temperature(scores))
        return model if self.errors is None else self.errors.given_to(model)

    def card(self, scores: Scores) -> Card:
        losses = self.losses
        if losses is None:
            losses = np.full(len(self.path.counts), np.nan)
        return make_card(self.path, self.size, losses, scores, self.sample, self._temperature(scores))

    def _temperature(self, scores: Scores) -> float:
        if self.temperature is not None:
            return self.temperature
        return _USUAL_TEMPERATURE if scores.count > 1 else 1.0
