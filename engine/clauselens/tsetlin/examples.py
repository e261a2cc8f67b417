"""From a table and its target to a fresh learner and the rows that it takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Floats
from clauselens.encoding import fit_encoder
from clauselens.errors import SettingError
from clauselens.model.target import Target
from clauselens.tsetlin.learner import Learner, Tally
from clauselens.tsetlin.machine import Machine
from clauselens.tsetlin.plan import Plan
from clauselens.tsetlin.sample import Sample

_ASIDE_SHARE = 0.15
_MOST_ASIDE = 40_000


def new_learner(
    plan: Plan,
    frame: pd.DataFrame,
    y: Array,
    target: Target,
    class_weight: Any,
    check: bool = False,
    n_jobs: int | None = None,
) -> tuple[Learner, Sample]:
    """Fit the encoder and the target's scale on these rows, and encode them.

    With `check`, the cuts do not see the targets of the rows that `set_aside` picks.
    """
    if target.is_regression:
        tally = _scale(y, plan)
        values = tally.scaled(y)
        guide: Array = values
    else:
        guide = target.class_numbers(y)
        values = guide.astype(np.float64)
        tally = Tally(class_weights=class_weights(class_weight, target, values))
    if check:
        guide = np.where(set_aside(values, plan), np.nan if target.is_regression else -1, guide)
    encoder = fit_encoder(frame, guide, plan.n_bins, plan.binning, n_jobs)
    rows = Sample(encoder.encode(frame), values, np.ones(len(values)))
    machine = Machine(plan, encoder, target.is_regression)
    return Learner.fresh(machine, target, tally, rows), rows


def set_aside(y: Floats, plan: Plan) -> Bools:
    """The rows that a cascade checks itself on: even steps through the rows, sorted by their target."""
    aside = np.zeros(len(y), bool)
    if plan.recipe == "cascade":
        share = min(_ASIDE_SHARE, _MOST_ASIDE / len(y))
        shuffled = np.random.RandomState([plan.seed, 2]).permutation(len(y))
        by_target = shuffled[np.argsort(y[shuffled], kind="stable")]
        aside[by_target[((np.arange(int(len(y) * share)) + 0.5) / share).astype(np.int64)]] = True
    return aside


def class_weights(class_weight: Any, target: Target, numbers: Floats) -> tuple[float, ...]:
    """Each class's weight, scaled so that the mean over these rows is 1."""
    counts = np.bincount(numbers.astype(np.int64), minlength=len(target.classes))
    if isinstance(class_weight, Mapping):
        given = {str(label): weight for label, weight in class_weight.items()}  # JSON has only text keys
        weights = np.array([class_weight.get(c, given.get(str(c), 1.0)) for c in target.classes], np.float64)
    else:
        weights = 1 / np.maximum(counts, 1) if class_weight == "balanced" else np.ones(len(counts))
    return tuple((weights * counts.sum() / (weights @ counts)).tolist())


def refuse_unknown_classes(class_weight: Any, target: Target) -> None:
    names = {str(label) for label in target.classes}
    for label in class_weight if isinstance(class_weight, Mapping) else ():
        if label not in target.classes and str(label) not in names:
            raise SettingError(f"Setting class_weight: expected one of {target.classes}, found {label!r}.")


def _scale(values: Floats, plan: Plan) -> Tally:
    """The paper recipe learns a target from 0 to 1, and the cascade a standardised one."""
    offset, unit = (values.min(), np.ptp(values)) if plan.recipe == "paper" else (values.mean(), values.std())
    return Tally(float(offset), float(unit) or 1.0)
