"""Which features a model leans on, over all rows or for a group."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clauselens.arrays import Floats
from clauselens.explain.shapley import mean_absolute_shapley
from clauselens.explain.strength import local_strength, strength
from clauselens.model.clause_set import ClauseSet
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import class_names
from clauselens_server.views.samples import EXPLAINED, RowSample, coded, draw, explained

Measure = Literal["shapley", "strength", "weighted"]


@dataclass(frozen=True)
class Importance:
    """Strongest first. A feature's importance is the sum of its parts."""

    features: list[str]
    parts: list[str]
    values: Floats
    """(features, parts)."""

    @property
    def totals(self) -> dict[str, float]:
        return dict(zip(self.features, self.values.sum(axis=1).tolist(), strict=True))


def importance(
    rows: RunRows,
    model: ClauseSet,
    measure: Measure = "shapley",
    output: int | None = None,
    group: RowSample | None = None,
) -> Importance:
    """For one output, or the mean over all. A group's strength is its rows' mean local strength."""
    if measure == "shapley":
        by_output = mean_shapley(rows, model, group)
        if output is None and len(by_output) > 2:
            parts, values = class_names(model.target), by_output.T / len(by_output)
        else:
            parts, values = ["mean |Shapley value|"], by_output[output or 0][:, None]
    elif group is not None:
        codes = coded(rows, model.encoder, thinned(rows, group))
        parts, values = ["plain", "negated"], local_strength(model, codes).mean(axis=0)
    else:
        counts = strength(model, weighted=measure == "weighted")
        parts, values = ["plain", "negated"], counts.mean(axis=0) if output is None else counts[output]
    order = np.argsort(-values.sum(axis=1), kind="stable")
    return Importance([model.encoder.features[i] for i in order], parts, values[order])


@cached
def mean_shapley(rows: RunRows, model: ClauseSet, group: RowSample | None) -> Floats:
    """(outputs, features)."""
    sample = explained(rows) if group is None else thinned(rows, group)
    return mean_absolute_shapley(model, coded(rows, model.encoder, sample))


@cached
def thinned(rows: RunRows, group: RowSample) -> RowSample:
    """As many of a group's rows as a live view has time to explain."""
    return RowSample(draw(group.positions, EXPLAINED), group.words)
