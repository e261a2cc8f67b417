"""From a distance to a surprise, by Student's t. Distances are in standard deviations of their column."""

import numpy as np

from clauselens.arrays import Floats

_FREEDOM = 8  # its tails are heavy enough that one wild value does not drown all other reasons
_MEAN_TO_SCALE = 1.3  # for normal distances, once the largest twentieth is pulled in
_FAR = 4.0  # scales. A column of mostly zeros has a tiny mean, but few of its rows may count as so far off
_FEW = 0.02
_FARTHEST = 10.0  # a wilder distance must not widen the scale, and so hide itself
_LEAST_SCALE = 0.03  # steps cannot predict more finely, so a smaller miss is theirs


def scale_of(distances: Floats) -> float:
    """How far off the rows usually are, whatever the odd ones among them do."""
    most, nearly_all = np.quantile(distances, [0.95, 1 - _FEW])
    usual = _MEAN_TO_SCALE * np.minimum(distances, most).mean()
    root_mean_square = np.sqrt(np.mean(np.minimum(distances, _FARTHEST) ** 2))
    return float(max(usual, nearly_all / _FAR, root_mean_square / _FAR, _LEAST_SCALE))


def surprise_of(distances: Floats, scale: float) -> Floats:
    """Minus the log of how likely each distance is, beside none at all."""
    return np.asarray((_FREEDOM + 1) * np.log(np.hypot(1, distances / scale / np.sqrt(_FREEDOM))))
