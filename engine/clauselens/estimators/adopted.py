"""`adopt` and `from_clauses`: estimators for Tsetlin Machines that were trained elsewhere."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from clauselens.adoption.bits import BitMeanings, encoder_of
from clauselens.adoption.libraries import ForeignMachine, read_machine
from clauselens.adoption.patterns import adopted_patterns
from clauselens.adoption.snapshots import BACKGROUND_ROWS, adopted_snapshot, uniform_background
from clauselens.archive import Archive
from clauselens.arrays import Codes, Floats
from clauselens.convolution.model import PatternSet
from clauselens.encoding.columns import Rows, as_frame
from clauselens.errors import SettingError
from clauselens.estimators.base import Classifier, Estimator
from clauselens.estimators.convolutional import PictureClassifier
from clauselens.estimators.explanations import Explanations
from clauselens.estimators.machine import MachineReadings
from clauselens.estimators.steering import SteeringMethods
from clauselens.explain.shapley import mean_absolute_shapley
from clauselens.model.clause_set import ClauseSet
from clauselens.model.machine_state import MachineFacts
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.target import Label, Target
from clauselens.settings import check_range

_TRAINED = Progress(fraction=1.0)


class AdoptedEstimator(SteeringMethods, MachineReadings, Explanations, Estimator):
    """It predicts, explains and exports, and cannot learn."""

    _shown: Snapshot | None = None

    @property
    def model_(self) -> ClauseSet:
        model = self.snapshot().model
        assert isinstance(model, ClauseSet)
        return model

    def check_settings(self) -> None:
        """It has none."""

    def memory_needed(self, X: Rows, y: Any) -> int:
        _refuse_to_learn()

    def tuning_space(self, n_rows: int) -> dict[str, list[Any]]:
        _refuse_to_learn()

    def steps(self, X: Rows, y: Any, resume: bool = False) -> Iterator[Progress]:
        _refuse_to_learn()

    def partial_fit(self, X: Rows, y: Any, classes: Any = None) -> Self:
        """Raises: only its own library can train it."""
        _refuse_to_learn()

    def _with_model(self, model: ClauseSet, **settings: object) -> Self:
        changed = self.restored(replace(self.snapshot(), model=model), Archive())
        changed.origin_ = self.origin_
        return changed

    def _importance(self, codes: Codes) -> Floats:
        return np.asarray(mean_absolute_shapley(self.model_, codes).mean(axis=0))

    def _snapshot(self) -> Snapshot | None:
        return self._shown

    def _store(self, archive: Archive) -> None:
        """There is nothing beyond the snapshot."""

    def _restore(self, snapshot: Snapshot, archive: Archive) -> None:
        self._shown = snapshot


class AdoptedClassifier(AdoptedEstimator, Classifier):
    """Its probabilities are a softmax of the votes. They keep the votes' order, and are not calibrated."""


class AdoptedRegressor(RegressorMixin, AdoptedEstimator):  # type: ignore[misc]
    """It predicts the vote, scaled as the original scales it."""


ADOPTED_ESTIMATORS: dict[str, type[AdoptedEstimator]] = {
    "classifier": AdoptedClassifier,
    "regressor": AdoptedRegressor,
}


def adopt(
    machine: object,
    bits: BitMeanings | None = None,
    *,
    background: Rows = None,
    classes: Sequence[Label] | None = None,
) -> Any:
    """A fitted estimator that predicts as a trained machine of pyTsetlinMachine, tmu or green_tsetlin does.

    Without `bits` it takes the machine's own array of 0 and 1. `bits` has, for each bit, a name, or
    `(column, cut)` for `column >= cut`; it then takes a DataFrame. A missing value gives the bit 0.
    Explanations compare a row with the `background` rows, or else with made-up ones in which all bins are
    equally likely. `classes` names the machine's classes 0, 1 and so on. A convolutional machine gives a
    `PictureClassifier`, with `heat` and `patterns`.
    """
    return estimator_for(read_machine(machine), bits, background, classes)


def from_clauses(
    include: Any,
    weights: Any,
    bits: BitMeanings | None = None,
    *,
    background: Rows = None,
    classes: Sequence[Label] | None = None,
    clip: float | None = None,
) -> Any:
    """As `adopt`, from `include` (clauses, 2 x bits; plain, then negated) and `weights` (outputs, clauses).

    The highest vote wins, and a tie goes to the first class. With one output the vote is the prediction.
    An empty clause has no vote. `clip` is a T to which votes are clipped first.
    """
    check_range("clip", clip, 1e-9, 1e18)
    try:
        include, weights = np.asarray(include, np.float64), np.array(weights, np.float64, ndmin=2)
    except (TypeError, ValueError) as error:
        raise SettingError(f"include and weights: expected arrays of numbers ({error}).") from error
    if include.ndim != 2 or not include.size or include.shape[1] % 2:
        raise SettingError(f"include: expected the shape (clauses, 2 x bits), found {include.shape}.")
    if not np.isin(include, (0, 1)).all():
        raise SettingError("include: expected only 0 and 1. Compare states with their middle first.")
    if weights.ndim != 2 or weights.shape[1] != len(include):
        raise SettingError(f"weights: expected the shape (outputs, {len(include)}), found {weights.shape}.")
    if not (np.isfinite(weights).all() and weights.any()):
        raise SettingError("weights: expected finite numbers that are not all 0.")
    facts = MachineFacts(int(np.count_nonzero(weights, axis=1).max()), clip)
    included = include == 1
    machine = ForeignMachine(facts, weights, lambda _: included, 1, clips_votes=clip is not None)
    return estimator_for(machine, bits, background, classes)


def estimator_for(
    machine: ForeignMachine,
    bits: BitMeanings | None,
    background: Rows,
    classes: Sequence[Label] | None,
    target_name: str = "target",
) -> Estimator:
    target = _target(target_name, len(machine.weights), classes)
    if machine.patches is not None:
        if bits is not None:
            raise SettingError(
                "bits: a convolutional machine takes its own array of 0 and 1. Leave them out."
            )
        return _picture_classifier(adopted_patterns(machine, machine.patches, target), background)
    frame = background if isinstance(background, pd.DataFrame) else None
    n_bits = machine.state_bit(0).shape[1] // 2
    encoder = encoder_of(bits, n_bits, None if frame is None else as_frame(frame))
    codes = uniform_background(encoder)
    if background is not None:
        rows = encoder.select(background)
        codes = encoder.encode(rows.sample(min(len(rows), BACKGROUND_ROWS), random_state=0))
    snapshot = adopted_snapshot(machine, encoder, target, codes, _TRAINED)
    return ADOPTED_ESTIMATORS[target.task.estimator_type].restored(snapshot, Archive())


def _picture_classifier(model: PatternSet, background: Rows) -> PictureClassifier:
    if background is not None:
        values = model.encoder.values(model.encoder.encode(background))
        drawn = np.random.RandomState(0).permutation(len(values))[:BACKGROUND_ROWS]
        model = replace(model, sample=values[drawn].astype(np.float32))
    return PictureClassifier.restored(Snapshot(model, _TRAINED), Archive())


def _target(name: str, n_outputs: int, classes: Sequence[Label] | None) -> Target:
    if n_outputs == 1 and classes is None:
        return Target(name)
    labels = list(range(n_outputs)) if classes is None else pd.Series(classes).tolist()
    if not len(set(labels)) == len(labels) == n_outputs > 1:
        raise SettingError(f"classes: expected one for each of {n_outputs} outputs, found {labels}.")
    Target(name).with_classes(np.array(labels, object))  # refuses too many, and mixed types
    return Target(name, tuple(labels))


def _refuse_to_learn() -> NoReturn:
    raise SettingError("An adopted machine cannot learn. Train it in its own library, and adopt it again.")
