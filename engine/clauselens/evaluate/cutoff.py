"""What a classifier's decisions come to: at one cut-off, and over all of them."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_curve

from clauselens.arrays import Array, Bools, Floats
from clauselens.errors import DataError
from clauselens.evaluate.metrics import auc
from clauselens.evaluate.outcomes import Outcomes

_CURVE_POINTS = 300  # about one for each pixel of a plot
_ROWS_A_BIN = 30  # of the calibration curve: a share of fewer is mostly chance
_FEWEST_BINS, _MOST_BINS = 3, 10

Curve = tuple[Floats, Floats]
"""x and y."""


@dataclass(frozen=True)
class Rates:
    """Of the decision for one class. A rate over no rows is None."""

    flagged: float | None
    precision: float | None
    recall: float | None
    false_alarms: float | None
    base_rate: float | None = None
    """The class's share of all rows: the precision of flagging at random."""


@dataclass(frozen=True)
class Calibration:
    """For each band of probability that has rows: the mean `stated`, and the share `observed`."""

    stated: list[float]
    observed: list[float]
    rows: list[int]
    error: float
    """The mean gap between the two, over the rows."""


@dataclass(frozen=True)
class Curves:
    """One class against the rest."""

    roc: Curve
    precision_recall: Curve
    calibration: Curve
    auc: float | None
    average_precision: float
    prevalence: float


def confusion(outcomes: Outcomes, weighted: bool = False) -> Array:
    """(true class, predicted class): counts of the rows with any weight, or sums of their weights."""
    if outcomes.probabilities is None:
        raise DataError(f"A confusion matrix needs classes, but {outcomes.target.name!r} is a number.")
    n_classes = len(outcomes.target.classes)
    known = outcomes.where((outcomes.truth >= 0) & (outcomes.weights > 0))
    cells = known.truth * n_classes + known.predicted
    return np.bincount(cells, known.weights if weighted else None, n_classes**2).reshape(n_classes, n_classes)


def rates(outcomes: Outcomes, output: int = 1) -> Rates:
    """Precision, recall and false alarms of the decision for one class."""
    seen = outcomes.counted()
    seen.class_probabilities(output)  # refuses a class that is not there
    positive, flagged = seen.truth == output, seen.predicted == output

    def share(of: Bools, among: Bools) -> float | None:
        if not among.any():
            return None
        return float(np.average(of[among], weights=seen.weights[among]))

    return Rates(
        flagged=share(flagged, among=seen.labelled),
        precision=share(positive, among=flagged),
        recall=share(flagged, among=positive),
        false_alarms=share(flagged, among=~positive),
        base_rate=share(positive, among=seen.labelled),
    )


def cutoff_curves(outcomes: Outcomes, output: int = 1) -> Curves:
    """The ROC, precision-recall and calibration curves of one class."""
    seen = outcomes.counted()
    positive, scores, weights = seen.truth == output, seen.class_probabilities(output), seen.weights
    if positive.all() or not positive.any():
        raise DataError("These curves need rows both of this class and of another. Choose another class.")
    false_alarms, hits, _ = roc_curve(positive, scores, sample_weight=weights)
    precision, recall, _ = precision_recall_curve(
        positive, scores, sample_weight=weights, drop_intermediate=True
    )
    bands = calibration(seen, output)
    return Curves(
        roc=_thinned(false_alarms, hits),
        precision_recall=_thinned(recall, precision),
        calibration=(np.array(bands.stated), np.array(bands.observed)),
        auc=auc(positive, scores, weights),
        average_precision=float(average_precision_score(positive, scores, sample_weight=weights)),
        prevalence=float(np.average(positive, weights=weights)),
    )


def calibration(outcomes: Outcomes, output: int = 1) -> Calibration:
    """The stated probability and the observed share, in even bins. scikit-learn's takes no weights."""
    seen = outcomes.counted()
    positive, scores, weights = seen.truth == output, seen.class_probabilities(output), seen.weights
    if not len(scores):
        raise DataError("Calibration needs rows with a label, and there are none.")
    n_bins = int(np.clip(len(scores) // _ROWS_A_BIN, _FEWEST_BINS, _MOST_BINS))
    inner_edges = np.linspace(0, 1, n_bins + 1)[1:-1]
    _, bins = np.unique(inner_edges.searchsorted(scores), return_inverse=True)
    totals = np.bincount(bins, weights)
    stated = np.bincount(bins, weights * scores) / totals
    observed = np.bincount(bins, weights * positive) / totals
    error = float(np.average(np.abs(stated - observed), weights=totals))
    return Calibration(stated.tolist(), observed.tolist(), np.bincount(bins).tolist(), error)


def _thinned(x: Floats, y: Floats) -> Curve:
    """Points evenly spread along the curve's length."""
    steps = np.hypot(np.diff(x, prepend=x[0]), np.diff(y, prepend=y[0]))
    along = np.cumsum(steps)
    kept = np.unique(along.searchsorted(np.linspace(0, along[-1], _CURVE_POINTS)))
    return x[kept], y[kept]
