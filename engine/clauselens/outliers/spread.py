"""From a distance to a surprise, by Student's t. Distances are in standard deviations of their column."""

import numpy as np

from clauselens.arrays import Floats

_FREEDOM = 8  # its tails are heavy enough that one wild value does not drown all other reasons
_MEAN_TO_SCALE = 1.3  # for normal distances, once the largest twentieth is pulled in
_LEAST_SHARE = 0.25  # of the root mean square, where nearly all rows are hit exactly and a few are not
_OTHER_VALUE = 3.0  # scales: how far off the usual other value counts, in a column of mostly one value
_FARTHEST = 10.0  # a wilder distance must not widen the scale, and so hide itself
_LEAST_SCALE = 0.03  # steps cannot predict more finely, so a smaller miss is theirs


def scale_of(distances: Floats) -> float:
    """How far off the rows usually are, whatever the odd ones among them do."""
    usual = _MEAN_TO_SCALE * np.minimum(distances, np.quantile(distances, 0.95)).mean()
    root_mean_square = np.sqrt(np.mean(np.minimum(distances, _FARTHEST) ** 2))
    return float(max(usual, _LEAST_SHARE * root_mean_square, _LEAST_SCALE))


def least_scale(from_median: Floats) -> float:
    """Where most rows have one value, as in a column of zeros, the others must not all look wild."""
    others = from_median[from_median > 0]
    if not 0 < len(others) < len(from_median) / 2:
        return 0.0
    return float(min(np.median(others), _FARTHEST) / _OTHER_VALUE)


def surprise_of(distances: Floats, scale: float) -> Floats:
    """Minus the log of how likely each distance is, beside none at all."""
    return np.asarray((_FREEDOM + 1) * np.log(np.hypot(1, distances / scale / np.sqrt(_FREEDOM))))
