"""What a step of learning leaves behind. Most are never looked at, so the model is made only on request."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Floats
from clauselens.encoding import Encoder
from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import scorecard
from clauselens.recipes.memory import Memory
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.cards import make_card
from clauselens.recipes.scorecard.errors import Errors
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.sizes import Path

_USUAL_TEMPERATURE = 1.2  # of many classes, where no validation rows say better


@dataclass(frozen=True)
class Draft:
    """The last three come from rows that the path was not fitted to, if there were any."""

    path: Path
    size: int  # a position in the path
    sample: Sample  # the rows that it was fitted to
    losses: Floats | None = None  # (sizes,)
    temperature: float | None = None
    errors: Errors | None = None

    def model(self, encoder: Encoder, memory: Memory, monotonic: Mapping[str, int]) -> ClauseSet:
        scores = Scores(encoder, memory.coding, monotonic)
        temperature, losses = self.temperature, self.losses
        if temperature is None:
            temperature = _USUAL_TEMPERATURE if scores.count > 1 else 1.0
        if losses is None:
            losses = np.full(len(self.path.counts), np.nan)
        card = make_card(self.path, self.size, losses, scores, self.sample, temperature)
        model = scorecard(card, encoder, memory.target, memory.background(), temperature)
        return model if self.errors is None else self.errors.given_to(model)
