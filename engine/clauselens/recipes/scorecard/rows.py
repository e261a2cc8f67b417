"""The rows that one score is learnt from, and the loss that it lowers."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Codes, Floats, Ints
from clauselens.jit import inlined, kernel
from clauselens.recipes.scorecard.word_weights import WordWeights

_SURE = 30.0  # log-odds past this are certainty, and exp() of them is still far from overflowing
_LEAST_NOISE = 1e-4  # of a standardised target's variance, so that a perfect fit does not divide by zero


class Link(IntEnum):
    """How a score gives the expected outcome. Each has the loss whose gradient is outcome less expected."""

    IDENTITY = 0  # squared error
    LOGIT = 1  # log loss
    LOG = 2  # Poisson deviance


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


class Residuals(NamedTuple):
    """What a score misses, row by row. A change that fits them gains gradient² / curvature."""

    gradient: Floats  # weight * (outcome - expected)
    curvature: Floats
    deviance: float  # twice the loss, up to a constant


@dataclass(frozen=True)
class Rows:
    """Padded to whole words of 64 with rows that weigh nothing. Its methods add `offset` to any scores."""

    codes: Codes  # (fields, rows)
    y: Floats  # 0 or 1; a standardised value; or, for the log link, a value over its mean
    weight: Floats
    link: Link
    size: int  # without the padding
    words: WordWeights | None = None
    offset: Floats | None = None  # (rows,): the score by those

    @classmethod
    def of(cls, codes: Codes, y: Floats, weight: Floats, link: Link) -> "Rows":
        size = len(y)
        padded = np.zeros((len(codes), size + -size % 64), np.uint8)
        padded[:, :size] = codes
        padding = np.zeros(-size % 64)
        return cls(padded, np.append(y, padding), np.append(weight, padding), link, size)

    def beside(self, words: WordWeights, offset: Floats) -> "Rows":
        return replace(self, words=words, offset=np.pad(offset, (0, len(self.y) - self.size)))

    def with_offset(self, scores: Floats) -> Floats:
        return scores if self.offset is None else scores + self.offset

    def without_offset(self, scores: Floats) -> Floats:
        return scores if self.offset is None else scores - self.offset

    def flat_score(self) -> float:
        """The best constant. Half a row of each outcome keeps it finite."""
        if self.offset is not None:  # it has a bias of its own
            return 0.0
        total, weight = self.y @ self.weight, self.weight.sum()
        if self.link == Link.IDENTITY:
            return float(total / weight)
        rest = weight - total if self.link == Link.LOGIT else weight
        return float(np.log((total + 0.5) / (rest + 0.5)))

    def expected(self, scores: Floats) -> Floats:
        scores = self.with_offset(scores)
        if self.link == Link.IDENTITY:
            return scores
        odds = np.exp(np.clip(scores, -_SURE, _SURE))
        return np.asarray(odds / (1 + odds) if self.link == Link.LOGIT else odds)

    def deviances(self, scores: Floats) -> Floats:
        """(rows,): twice each row's loss, unweighted."""
        scores = self.with_offset(scores)
        if self.link == Link.IDENTITY:
            return (self.y - scores) ** 2
        scores = np.clip(scores, -_SURE, _SURE)
        if self.link == Link.LOGIT:
            return np.asarray(2 * (np.log(1 + np.exp(scores)) - self.y * scores))
        saturated = self.y * np.log(np.maximum(self.y, 1e-300)) - self.y
        return np.asarray(2 * (np.exp(scores) - self.y * scores + saturated))

    def residuals(self, scores: Floats) -> Residuals:
        if self.link == Link.LOGIT:  # the commonest case shares its exp(), which is most of the time
            sure = np.clip(self.with_offset(scores), -_SURE, _SURE)
            odds = np.exp(sure)
            both = 1 + odds
            expected, deviances = odds / both, 2 * (np.log(both) - self.y * sure)
        else:
            expected, deviances = self.expected(scores), self.deviances(scores)
        gradient, curvature = np.empty((2, len(scores)))
        _derivatives(int(self.link), expected, self.y, self.weight, gradient, curvature)
        return Residuals(gradient, curvature, float(deviances @ self.weight))

    def noise(self, scores: Floats) -> float:
        """The variance of an outcome. A gain divided by it is a chi-squared, whatever the target's units."""
        if self.link == Link.LOGIT:
            return 1.0
        return max(float(self.deviances(scores) @ self.weight / self.weight.sum()), _LEAST_NOISE)


@kernel
def _derivatives(
    link: int, expected: Floats, y: Floats, weight: Floats, gradient: Floats, curvature: Floats
) -> None:
    for row in range(len(y)):
        gradient[row] = weight[row] * (y[row] - expected[row])
        curvature[row] = weight[row] * variance(link, expected[row])


@inlined
def variance(link: int, expected: float) -> float:
    """Of an outcome, in units of the noise. It is the loss's curvature too."""
    if link == Link.IDENTITY:
        return 1.0
    return expected * (1 - expected) if link == Link.LOGIT else expected
