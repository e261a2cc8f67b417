"""The one place where what the analyst has chosen is applied to a run's model.

Workers, checkpoints and stored snapshots hold the model as it was learnt, so any choice can be taken back.
"""

from dataclasses import replace
from typing import Any

from clauselens.estimators.base import Estimator
from clauselens.estimators.credit import CreditMethods
from clauselens.estimators.loading import estimator_of, from_bytes
from clauselens.estimators.scorecard import ScorecardMethods
from clauselens.estimators.steering import SteeringMethods
from clauselens.model.snapshot import Snapshot
from clauselens.model.steering import Steering
from clauselens_server.errors import Conflict
from clauselens_server.records.runs import Chosen

NOTHING_CHOSEN = Chosen()


def applied(estimator: Estimator, chosen: Chosen) -> Estimator:
    """A new estimator that follows the choices. Raises if its kind of model cannot."""
    if chosen.cutoff is not None or chosen.edits:
        if not isinstance(estimator, SteeringMethods):
            raise Conflict("Only a Tsetlin model takes a cut-off or edits.")
        estimator = estimator.steered(chosen.cutoff, chosen.edits)
    if chosen.rules is not None:
        if not isinstance(estimator, ScorecardMethods):
            raise Conflict("Only a scorecard has a number of rules to choose.")
        estimator = estimator.resized(chosen.rules)
    # The scale lapses once a stream has met a third class.
    if chosen.points and isinstance(estimator, CreditMethods) and estimator.model_.target.task.has_cutoff:
        estimator = estimator.with_scale(chosen.points)
    return estimator


def steering_of(chosen: Chosen) -> dict[str, Any]:
    """The argument for `score_then_learn`, or none, since not every estimator has it."""
    if chosen.cutoff is None and not chosen.edits and chosen.rules is None:
        return {}
    return {"steering": Steering(chosen.cutoff, chosen.edits, chosen.rules)}


def taken_apart(estimator: Estimator) -> tuple[Estimator, Chosen]:
    """A model from Python as it was learnt, and what was chosen for it there."""
    if not isinstance(estimator, SteeringMethods):
        return estimator, NOTHING_CHOSEN
    steerable: SteeringMethods = estimator
    model = steerable.model_
    chosen = Chosen(cutoff=model.cutoff, edits=model.edits, points=model.points)
    if chosen == NOTHING_CHOSEN:
        return estimator, chosen
    if chosen.points is not None and isinstance(estimator, CreditMethods):
        return estimator.with_scale(None).steered(None, ()), chosen
    return estimator.steered(None, ()), chosen


def chosen_snapshot(learnt: Snapshot, chosen: Chosen) -> Snapshot:
    if chosen == NOTHING_CHOSEN:
        return learnt
    return replace(learnt, model=applied(estimator_of(learnt), chosen).snapshot().model)


def chosen_file(learnt: bytes, chosen: Chosen) -> bytes:
    if chosen == NOTHING_CHOSEN:
        return learnt
    return applied(from_bytes(learnt), chosen).to_bytes()
