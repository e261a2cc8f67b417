"""What a run's model says of some of its rows, beside what is true."""

from dataclasses import replace

import numpy as np

from clauselens.arrays import Floats
from clauselens.encoding import level_text
from clauselens.evaluate.outcomes import Outcomes, outcomes_of
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Model
from clauselens.model.target import Target
from clauselens_server.errors import Conflict
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.samples import RowSample, coded, judged


@cached
def outcomes(rows: RunRows, model: Model, sample: RowSample) -> Outcomes:
    """In the units of the user's own target."""
    return in_own_units(rows, learnt_outcomes(rows, model, sample))


def in_own_units(rows: RunRows, seen: Outcomes) -> Outcomes:
    if rows.own_target == rows.target:
        return seen
    table = rows.table.loc[seen.numbers]
    truth = table[rows.own_target].to_numpy(float, na_value=np.nan)
    predicted = rows.in_own_units(table, seen.predicted)
    return replace(seen, target=Target(rows.own_target), predicted=predicted, truth=truth)


@cached
def learnt_outcomes(rows: RunRows, model: Model, sample: RowSample) -> Outcomes:
    """In the units that the model learnt, to stand beside its scores."""
    y, weights = rows.targets(model.target).iloc[sample.positions], rows.weights(sample.positions)
    return outcomes_of(model, coded(rows, model.encoder, sample), y, weights)


def judged_intervals(rows: RunRows, model: ClauseSet) -> Floats:
    """(rows, 2), in the units of the user's own target."""
    sample = judged(rows)
    return rows.intervals(model, sample.positions, coded(rows, model.encoder, sample))


def clause_set(model: Model) -> ClauseSet:
    if not isinstance(model, ClauseSet):
        raise Conflict(f"This view needs a Tsetlin Machine, and the model is a {model.kind}.")
    return model


def class_names(target: Target) -> list[str]:
    return [level_text(label) for label in target.classes]
