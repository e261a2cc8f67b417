"""What a step of learning leaves behind. Most are never looked at, so the model is made only on request."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clauselens.arrays import Codes, Floats
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import scorecard
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.cards import make_card
from clauselens.recipes.scorecard.joint.cards import joint_card
from clauselens.recipes.scorecard.joint.regression import JointFit
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.sizes import SizePath, usual_temperature
from clauselens.threads import one_blas_thread


@dataclass(frozen=True)
class Draft:
    """In its makers, `size` is a position in the path, and `losses` are each size's on validation rows."""

    scores: Scores
    card: Callable[[], Card]
    temperature: float = 1.0
    is_capped: bool = False

    @classmethod
    def of_steps(
        cls,
        scores: Scores,
        path: SizePath,
        sample: Sample,
        size: int = -1,
        losses: Floats | None = None,
        temperature: float | None = None,
    ) -> "Draft":
        n_sizes, temperature = len(path.counts), temperature or usual_temperature(scores)
        card = partial(
            make_card, path, size % n_sizes, _or_unknown(losses, n_sizes), scores, sample, temperature
        )
        return cls(scores, card, temperature)

    @classmethod
    def of_joint(
        cls,
        scores: Scores,
        path: list[JointFit],
        sample: Sample,
        size: int = -1,
        losses: Floats | None = None,
    ) -> "Draft":
        card = partial(joint_card, path, size % len(path), _or_unknown(losses, len(path)), scores, sample)
        return cls(scores, card)

    @one_blas_thread
    def __call__(self, background: Codes) -> ClauseSet:
        card = replace(self.card(), capped=self.is_capped)
        return scorecard(card, self.scores.encoder, self.scores.coding.target, background, self.temperature)


def _or_unknown(losses: Floats | None, n_sizes: int) -> Floats:
    return np.full(n_sizes, np.nan) if losses is None else losses
