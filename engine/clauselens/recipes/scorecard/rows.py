"""The rows that one score is learnt from, and the loss that it lowers."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Codes, Floats, Ints
from clauselens.model.loss import Loss
from clauselens.recipes.scorecard.word_weights import WordWeights


class Layout(NamedTuple):
    """What the codes of each field mean. All are (fields,).

    Codes from `first` to before `stop` lie on an ordered scale. The others stand alone: missing, special
    codes and levels. Only levels can be joined into sets.
    """

    n_codes: Ints
    first: Ints
    stop: Ints
    has_levels: Ints
    direction: Ints  # +1 or -1 if the score may only rise or fall along the scale, else 0
    most_steps: Ints  # in its curve, beside the codes that stand alone


class Residuals(NamedTuple):
    """What a score misses, row by row. A change that fits them gains gradient² / curvature."""

    gradient: Floats  # how fast the loss falls as the score rises
    curvature: Floats
    deviance: float  # twice the loss, up to a constant


@dataclass(frozen=True)
class Rows:
    """Padded to whole words of 64 with rows that weigh nothing. Its methods add `offset` to any scores."""

    codes: Codes  # (fields, rows)
    y: Floats  # 0 or 1; a standardised value; or, for the log link, a value over its mean
    weight: Floats  # an exposure is a weight, and its outcome is a rate
    loss: Loss
    size: int  # without the padding
    words: WordWeights | None = None
    offset: Floats | None = None  # (rows,): the score by those

    @classmethod
    def of(cls, codes: Codes, y: Floats, weight: Floats, loss: Loss) -> "Rows":
        size = len(y)
        padded = np.zeros((len(codes), size + -size % 64), np.uint8)
        padded[:, :size] = codes
        padding = np.zeros(-size % 64)
        return cls(padded, np.append(y, padding), np.append(weight, padding), loss, size)

    def beside(self, words: WordWeights, offset: Floats) -> "Rows":
        return replace(self, words=words, offset=np.pad(offset, (0, len(self.y) - self.size)))

    def with_offset(self, scores: Floats) -> Floats:
        return scores if self.offset is None else scores + self.offset

    def without_offset(self, scores: Floats) -> Floats:
        return scores if self.offset is None else scores - self.offset

    def flat_score(self) -> float:
        """The best constant."""
        if self.offset is not None:  # it has a bias of its own
            return 0.0
        return self.loss.best_constant(float(self.y @ self.weight), float(self.weight.sum()))

    def expected(self, scores: Floats) -> Floats:
        return self.loss.expected(self.whole(scores))

    def deviances(self, scores: Floats) -> Floats:
        """(rows,): twice each row's loss, unweighted."""
        losses, _ = self.loss.losses_and_expected(self.whole(scores), self.y)
        return 2 * losses

    def residuals(self, scores: Floats) -> Residuals:
        losses, expected = self.loss.losses_and_expected(self.whole(scores), self.y)
        gradient, curvature = self.loss.slopes(expected, self.y, self.weight)
        return Residuals(gradient, curvature, 2 * float(losses @ self.weight))

    def noise(self, scores: Floats) -> float:
        """The loss's dispersion about these scores."""
        return self.loss.dispersion(self.whole(scores), self.y, self.weight)

    def whole(self, scores: Floats) -> Floats:
        """With the offset, and bounded."""
        return self.loss.bounded(self.with_offset(scores))
