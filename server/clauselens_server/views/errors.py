"""Where a model goes wrong: the confusion matrix, curves over thresholds, the worst rows, and slices."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_curve

from clauselens.arrays import Array, Bools, Floats, Ints
from clauselens.encoding import level_text
from clauselens.encoding.columns import kind_of
from clauselens.errors import DataError
from clauselens_server.records import Metrics
from clauselens_server.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.metrics import auc, measure
from clauselens_server.views.outcomes import Outcomes, natural_order
from clauselens_server.views.samples import judged

CURVE_POINTS = 300
MOST_SLICES = 20

Curve = tuple[Floats, Floats]


@dataclass(frozen=True)
class Curves:
    """One class against the rest."""

    roc: Curve
    precision_recall: Curve
    calibration: Curve
    auc: float | None
    average_precision: float
    prevalence: float


@dataclass(frozen=True)
class Rates:
    """Of the decision for one class. A rate over no rows is None."""

    flagged: float | None
    precision: float | None
    recall: float | None
    false_alarms: float | None


@dataclass(frozen=True)
class Slice:
    level: int
    name: str
    rows: int
    metrics: Metrics
    rates: Rates | None
    bias: float | None
    """For regression: the mean of predicted less true."""


def decisions(seen: Outcomes, output: int, threshold: float | None) -> Array:
    """`output` from this probability up, and below it the likeliest other class."""
    if threshold is None or seen.probabilities is None:
        return seen.predicted
    others = np.where(np.arange(seen.probabilities.shape[1]) == output, -1, seen.probabilities)
    return np.where(seen.probabilities[:, output] >= threshold, output, others.argmax(axis=1))


def confusion(truth: Ints, decided: Ints, n_classes: int) -> Ints:
    """(true class, predicted class): counts of rows."""
    cells = (truth * n_classes + decided)[truth >= 0]
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def rates(positive: Bools, flagged: Bools) -> Rates:
    def share(of: Bools) -> float | None:
        return float(of.mean()) if len(of) else None

    return Rates(
        share(flagged), share(positive[flagged]), share(flagged[positive]), share(flagged[~positive])
    )


def curves(seen: Outcomes, output: int) -> Curves:
    assert seen.probabilities is not None
    positive, scores = seen.truth == output, seen.probabilities[:, output]
    if positive.all() or not positive.any():
        raise DataError("These curves need rows both of this class and of another. Choose another class.")
    false_alarms, hits, _ = roc_curve(positive, scores)
    precision, recall, _ = precision_recall_curve(positive, scores, drop_intermediate=True)
    observed, stated = calibration_curve(positive, scores, n_bins=int(np.clip(len(scores) // 30, 3, 10)))
    return Curves(
        _thinned(false_alarms, hits),
        _thinned(recall, precision),
        (stated, observed),
        auc(positive, scores),
        float(average_precision_score(positive, scores)),
        float(positive.mean()),
    )


def worst(seen: Outcomes, count: int) -> Ints:
    """Where the wrong rows stand among the outcomes, the furthest off first."""
    wrong = np.flatnonzero(seen.wrong)
    return wrong[np.argsort(-seen.misses[wrong], kind="stable")[:count]]


def slices(rows: RunRows, seen: Outcomes, decided: Array, column: str, output: int) -> list[Slice]:
    """The judged rows' metrics for each level of any column, used in training or not."""
    members, names = levels_of(rows, column)
    members = members[judged(rows).positions]
    found = []
    for level in np.unique(members):
        inside = members == level
        truth, said = seen.truth[inside], decided[inside]
        if seen.probabilities is None:
            metrics, decision, bias = measure(truth, said, None), None, float((said - truth).mean())
        else:
            metrics = measure(truth, said, seen.probabilities[inside])
            decision, bias = rates(truth == output, said == output), None
        found.append(Slice(int(level), names[level], len(truth), metrics, decision, bias))
    return found


@cached
def levels_of(rows: RunRows, column: str) -> tuple[Ints, list[str]]:
    """Each row's level, and their names. Many numbers or dates become fifths, and rare levels one."""
    if column not in rows.table:
        raise DataError(f"There is no column {column!r}. Choose another.")
    values = rows.table[column]
    if kind_of(values) in ("number", "date") and values.nunique() > MOST_SLICES // 2:
        fifths = np.ceil(values.rank(method="min", pct=True) * 5)
        spans = values.groupby(fifths).agg(["min", "max"])
        members = spans.index.get_indexer(pd.Index(fifths))
        names = [_span(low, high) for low, high in spans.itertuples(index=False)]
    else:
        counts = values.value_counts()
        common = counts.index[counts > 0][:MOST_SLICES]
        common = common[natural_order([level_text(level) for level in common])]
        found = pd.Index(common.tolist()).get_indexer(values.astype(object))
        members = np.where((found < 0) & values.notna(), len(common), found)
        names = [*map(level_text, common), "(any other)"]
    return np.where(members < 0, len(names), members), [*names, "(missing)"]


def _span(low: object, high: object) -> str:
    ends = (
        f"{end:.6g}" if isinstance(end, float) else str(end).removesuffix(" 00:00:00") for end in (low, high)
    )
    return " to ".join(dict.fromkeys(ends))


def _thinned(x: Floats, y: Floats) -> Curve:
    """Points evenly spread along the curve's length."""
    along = np.cumsum(np.hypot(np.diff(x, prepend=x[0]), np.diff(y, prepend=y[0])))
    kept = np.unique(along.searchsorted(np.linspace(0, along[-1], CURVE_POINTS)))
    return x[kept], y[kept]
