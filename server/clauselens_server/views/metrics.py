"""How good a model is on held-out rows, beside a baseline that ignores the features."""

import numpy as np
from scipy.stats import rankdata

from clauselens.arrays import Array, Bools, Floats
from clauselens.model.snapshot import Model
from clauselens.model.target import Target
from clauselens_server.records import Metrics
from clauselens_server.rows import Role, RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import outcomes, truths
from clauselens_server.views.samples import judged


@cached
def held_out_metrics(rows: RunRows, model: Model) -> Metrics:
    """`accuracy`, `auc` and `log_loss`, or `rmse`, `mae` and `r2`, each also as `baseline_...`.

    Empty if no rows are held out.
    """
    if not (rows.roles == Role.HELD_OUT).any():
        return {}
    seen = outcomes(rows, model, judged(rows))
    return measure(seen.truth, seen.predicted, seen.probabilities) | _baseline(rows, model.target)


def measure(truth: Array, predicted: Array, probabilities: Floats | None) -> Metrics:
    """The metrics of some labelled rows. One that they do not define is None."""
    if probabilities is None:
        squared, variance = float(np.mean((predicted - truth) ** 2)), float(truth.var())
        r2 = 1 - squared / variance if variance else None
        return {"rmse": squared**0.5, "mae": float(np.abs(predicted - truth).mean()), "r2": r2}
    given = np.where(truth >= 0, probabilities[np.arange(len(truth)), truth], 0)
    outputs = [1] if probabilities.shape[1] == 2 else range(probabilities.shape[1])
    areas = [area for k in outputs if (area := auc(truth == k, probabilities[:, k])) is not None]
    return {
        "accuracy": float(np.mean(predicted == truth)),
        "auc": float(np.mean(areas)) if areas else None,
        "log_loss": float(-np.log(given.clip(1e-15)).mean()),
    }


def auc(positive: Bools, scores: Floats) -> float | None:
    """By rank sums. For each class of each moment, scikit-learn's input checks alone would cost more."""
    n, others = int(positive.sum()), int((~positive).sum())
    return (
        float((rankdata(scores)[positive].sum() - n * (n + 1) / 2) / (n * others)) if n and others else None
    )


@cached
def _baseline(rows: RunRows, target: Target) -> Metrics:
    """Always the training rows' mean, or their shares of the classes."""
    truth, trained = truths(target, rows.y.iloc[judged(rows).positions]), rows.positions(Role.TRAINED)
    known = truths(target, rows.y.iloc[trained]) if len(trained) else truth
    if target.is_regression:
        found = measure(truth, np.full(len(truth), known.mean()), None)
    else:
        shares = np.bincount(known[known >= 0], minlength=len(target.classes)) / len(known)
        found = measure(truth, np.full(len(truth), shares.argmax()), np.tile(shares, (len(truth), 1)))
    return {f"baseline_{name}": value for name, value in found.items()}
