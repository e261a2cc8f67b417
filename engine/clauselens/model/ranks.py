"""How well scores put rows in order."""

import numpy as np

from clauselens.arrays import Bools, Floats


def auc(positive: Bools, scores: Floats, weights: Floats | None = None) -> float | None:
    """The chance that a positive row outscores another row, with a tie as half. None without both.

    It is asked for each class of each moment, where scikit-learn's input checks alone would cost more.
    """
    if weights is None:
        weights = np.ones(len(scores))
    _, rank = np.unique(scores, return_inverse=True)
    positives = np.bincount(rank, weights * positive)
    negatives = np.bincount(rank, weights * ~positive)
    pairs = positives.sum() * negatives.sum()
    if not pairs:
        return None
    outscored = np.cumsum(negatives) - negatives / 2
    return float((positives * outscored).sum() / pairs)
