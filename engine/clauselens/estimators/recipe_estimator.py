"""What `TsetlinClassifier` and `TsetlinRegressor` share: learning by a recipe, in a fit or a stream."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding import Encoder
from clauselens.encoding.columns import Rows
from clauselens.encoding.vocabulary import MOST_TERMS
from clauselens.errors import DataError, ModelFileError, SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.baseline_check import warn_if_no_better
from clauselens.estimators.display import ShownAsScorecard
from clauselens.estimators.explanations import Explanations
from clauselens.estimators.machine import MachineMethods
from clauselens.estimators.phases import Fitting, Frozen, Phase, as_stream, restore_phase, with_model
from clauselens.estimators.rivals import reading_cost, rival_scores
from clauselens.estimators.scorecard import ScorecardMethods
from clauselens.evaluate.outcomes import assess
from clauselens.explain.shapley import mean_absolute_shapley
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.steering import Steering
from clauselens.model.target import Target, refuse_one_value
from clauselens.model.weights import are_counts, checked_weights
from clauselens.recipes import RECIPES, is_given, recipe_of
from clauselens.recipes.opening import Opening
from clauselens.recipes.protocol import Shape, TrainingData
from clauselens.recipes.schedule import changes_in
from clauselens.recipes.scorecard import given_cuts
from clauselens.recipes.scorecard.plan import MAX_RULES, Plan, built_in
from clauselens.recipes.stream import Stream
from clauselens.recipes.targets import refuse_unknown_classes
from clauselens.settings import (
    check_by_column,
    check_choice,
    check_range,
    check_seed,
    is_list_of_numbers,
    is_sign,
)


class RecipeEstimator(ScorecardMethods, MachineMethods, Explanations, ShownAsScorecard, Estimator):
    """It checks the settings and rows, hands them to a recipe, and keeps the `Phase` that results."""

    _phase: Phase | None = None

    def _keep_settings(self, arguments: Mapping[str, Any]) -> None:
        """scikit-learn wants each argument of the constructor kept, unchanged, under its own name."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    @abstractmethod
    def _labelled(self, frame: pd.DataFrame, y: Any, is_first: bool) -> TrainingData:
        """The rows with their checked targets. Unless they are the model's first, its own target holds."""

    @property
    def model_(self) -> ClauseSet:
        if isinstance(self._phase, Stream) and not self._phase.recipe.follows_every_row:
            return self._phase.model  # a snapshot would also sample the automata
        model = self.snapshot().model
        assert isinstance(model, ClauseSet)
        return model

    @property
    def plan_(self) -> Any:
        """The settings in force, with those that were left at None filled in: the recipe's own dataclass."""
        if not isinstance(self._phase, Fitting | Stream):
            raise AttributeError("The model has not been trained here, so it has no plan.")
        return self._phase.recipe.plan

    @property
    def takes_weights(self) -> bool:
        """Whether its recipe takes a `sample_weight`."""
        return RECIPES[self._recipe_name].takes_weights

    @property
    def takes_exposure(self) -> bool:
        return self._recipe_name == "scorecard"

    @property
    def can_imitate(self) -> bool:
        return self._recipe_name == "scorecard"

    def check_settings(self) -> None:
        check_choice("recipe", self.recipe, *RECIPES, None)
        check_range("n_clauses", self.n_clauses, 1, 100_000, whole=True)
        check_range("threshold", self.threshold, 1, 1_000_000)
        check_range("specificity", self.specificity, 1, 1000)
        check_range("max_literals", self.max_literals, 1, 100_000, whole=True)
        check_choice("boost", self.boost, True, False, None)
        check_range("n_bins", self.n_bins, 2, 255, whole=True)
        check_choice("binning", self.binning, "auto", "quantile", "uniform", None)
        check_range("epochs", self.epochs, 1, 1_000_000, whole=True)
        check_range("max_rules", self.max_rules, 0, MAX_RULES, whole=True)
        check_range("max_steps", self.max_steps, 2, 255, whole=True)
        check_range("max_terms", self.max_terms, 1, MOST_TERMS, whole=True)
        check_by_column("special", self.special, "a list of numbers", is_list_of_numbers)
        check_by_column("cuts", self.cuts, given_cuts.EXPECTED, given_cuts.are_cuts)
        check_by_column("monotonic", self.monotonic, "+1 or -1", is_sign)
        if self.n_jobs != -1:
            check_range("n_jobs", self.n_jobs, 1, 1024, whole=True)
        changes_in(self.schedule)
        check_seed(self.random_state)
        self._refuse_foreign_settings()

    def memory_needed(self, X: Rows, y: Any) -> int:
        data = self._training_data(self._frame_to_fit(X, y), y)
        plan = self._plan(data.shape)
        return RECIPES[self._recipe_name].memory_needed(plan, data)

    def reading_cost(
        self,
        X: Rows,
        y: Any,
        X_test: Rows,
        y_test: Any,
        weights: Mapping[str, Any] | None = None,
        test_weights: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """Train the ensemble and a linear model on X and y, and hold this model against each `rival`.

        `excess` is the share by which its `loss` on the test rows is above `their_loss`, with a 95% interval
        from `low` to `high`. `weights` name the rows' `sample_weight` and `exposure`, as `fit` takes them.
        """
        own = assess(self.model_, X_test, y_test, **test_weights or {})
        return reading_cost(own, rival_scores(self, X, y, X_test, **weights or {}))

    def tuning_space(self, n_rows: int) -> dict[str, list[Any]]:
        # About a third of the draws leave a setting to the data, which keeps many trials near the defaults.
        space = RECIPES[self._recipe_name].tuning_space
        return {name: [*values, *[None] * (len(values) // 2)] for name, values in space.items()}

    def fit(
        self,
        X: Rows,
        y: Any,
        callback: Callable[[Snapshot], object] | None = None,
        *,
        sample_weight: Any = None,
    ) -> Self:
        """Learn from scratch. `callback` receives a snapshot after each step, and changes nothing.

        A row whose `sample_weight` is 0 is left out. Whole numbers that average at most 5 count as repeated
        rows. Of any other weights only the ratios matter. The scorecard and the ensemble take weights.
        """
        self._follow(self.steps(X, y, sample_weight=sample_weight), callback)
        is_series = getattr(self, "validation", None) == "latest"  # its baseline is the naive forecast
        if isinstance(self._phase, Stream) and not is_series:
            warn_if_no_better(self.model_, self._phase.recipe.memory)
        return self

    def steps(
        self, X: Rows, y: Any, resume: bool = False, *, sample_weight: Any = None
    ) -> Iterator[Progress]:
        if resume and isinstance(self._phase, Stream):  # the fit is over
            return
        if resume and isinstance(self._phase, Fitting):
            recipe = self._phase.recipe
            frame = self.model_.encoder.select(X)
            data = self._rows_to_fit(frame, y, sample_weight)
            steps = recipe.resume(data, self.n_jobs)
        else:
            data = self._rows_to_fit(self._frame_to_fit(X, y), y, sample_weight)
            if getattr(self, "validation", None) != "latest":  # a series may keep exactly to its level
                refuse_one_value(data.target.name, data.y)
            plan = self._plan(data.shape)
            refuse_unknown_classes(data.class_weight, data.target)
            recipe, steps = RECIPES[self._recipe_name].start(plan, data, self.n_jobs)
        for _ in steps:
            progress = recipe.progress()
            self._phase = Fitting(recipe)
            if progress.fraction == 1:
                self._phase = Stream.after_fit(recipe, _counted(self._phase.snapshot(), data))
            yield progress

    def partial_fit(self, X: Rows, y: Any, *, sample_weight: Any = None) -> Self:
        """Learn these rows once each, in order. How rows are split into batches has no effect."""
        self._learn(X, y, None, sample_weight, scored=False)
        return self

    def score_then_learn(
        self, X: Rows, y: Any, *, sample_weight: Any = None, steering: Steering | None = None
    ) -> Array:
        """Like `partial_fit`, but returns what was predicted for each row before it was learnt.

        The predictions follow `steering`: a cut-off, edits and a size that the model itself does not keep.
        """
        return self._learn(X, y, None, sample_weight, scored=True, steering=steering)

    def _learn(
        self,
        X: Rows,
        y: Any,
        classes: Any,
        sample_weight: Any,
        *,
        scored: bool,
        steering: Steering | None = None,
    ) -> Array:
        """Returns the predictions, which mean nothing unless the rows are `scored`."""
        if isinstance(self._phase, Frozen):
            raise ModelFileError("This model is a moment of a run's history: it predicts, but cannot learn.")
        self._refuse_changed_settings()
        frame = self._frame_to_fit(X, None) if self._phase is None else self._encoder.select(X)
        data = self._training_data(frame, y, sample_weight, is_first=self._phase is None)
        counted = data.weights > 0
        if counted.all():
            return self._learn_rows(data, classes, scored, steering)
        # A row that weighs nothing is not learnt, and is predicted by the model from before its batch.
        guesses = data.y
        if self._phase is not None:
            model = self.model_ if steering is None else steering.applied(self.model_)
            guesses = model.predictions(model.encoder.encode(frame))
        learnt = self._learn_rows(data.take(counted), classes, scored, steering)
        predictions = guesses.astype(np.result_type(guesses, learnt))
        predictions[counted] = learnt
        return predictions

    def _learn_rows(self, data: TrainingData, classes: Any, scored: bool, steering: Steering | None) -> Array:
        phase = self._phase
        if not len(data.y):
            return data.y
        if not isinstance(phase, Fitting | Stream):
            return self._open_stream(data, classes, scored)
        stream = as_stream(phase)
        predictions = stream.learn(data, self.n_jobs, steering)
        self._phase = stream
        return predictions

    def _first_target(self, data: TrainingData, classes: Any) -> Target:
        """What a new stream knows of the target at its first row."""
        return data.target

    def _open_stream(self, data: TrainingData, classes: Any, scored: bool) -> Array:
        """Nothing can be predicted for the very first row, so it is its own guess."""
        first, target = data.y[:1], self._first_target(data, classes)
        plan = self._plan(Shape(None, data.frame.shape[1], len(target.classes)))
        opening = Opening(data.frame.iloc[:1].copy(), first.copy(), data.weights[:1].copy())
        stream = Stream.opened(RECIPES[self._recipe_name], plan, opening, target, data.class_weight)
        n_learnt = 1
        if not scored:
            n_learnt += stream.skip_ahead(data.take(slice(1, None)))
        predictions = stream.learn(data.take(slice(n_learnt, None)), self.n_jobs)
        self._phase = stream
        return np.concatenate([data.y[:n_learnt], predictions])

    @property
    def _encoder(self) -> Encoder:
        """A stream has it at hand, where a snapshot may take work."""
        return self._phase.model.encoder if isinstance(self._phase, Stream) else self.model_.encoder

    @property
    def _recipe_name(self) -> str:
        return recipe_of(self.get_params())

    def _training_data(
        self, frame: pd.DataFrame, y: Any, sample_weight: Any = None, is_first: bool = True
    ) -> TrainingData:
        data = self._labelled(frame, y, is_first)
        weights = None
        if sample_weight is not None or data.exposure is not None:
            self.check_settings()
            if not (self.takes_weights if data.exposure is None else self.takes_exposure):
                given = "sample_weight" if data.exposure is None else "exposure"
                raise SettingError(f'{given}: only recipe="scorecard" takes weights for its rows.')
        if sample_weight is not None:
            weights = checked_weights(sample_weight, len(frame))
        return replace(data, weight=weights)

    def _rows_to_fit(self, frame: pd.DataFrame, y: Any, sample_weight: Any) -> TrainingData:
        return self._counted(self._training_data(frame, y, sample_weight))

    def _counted(self, data: TrainingData) -> TrainingData:
        """Without the rows that weigh nothing, or a class that only they have, and with counts spelt out."""
        if data.weight is None and data.exposure is None:
            return data
        if not data.weights.any():
            raise DataError("sample_weight: expected some rows to count, found that all weights are zero.")
        data = data.take(data.weights > 0)
        if data.weight is not None and are_counts(data.weight):
            repeated = np.repeat(np.arange(len(data.y)), data.weight.astype(np.int64))
            data = replace(data.take(repeated), weight=None)
        return self._narrowed(data)

    def _narrowed(self, data: TrainingData) -> TrainingData:
        """With the target that these rows alone would give."""
        return data

    def _plan(self, shape: Shape) -> Any:
        self.check_settings()
        recipe = RECIPES[self._recipe_name]
        given = {}
        for name, value in self.get_params().items():
            if name in recipe.settings and value is not None:
                given[name] = value.item() if isinstance(value, np.generic) else value
        seed = int(check_random_state(self.random_state).randint(2**31))
        return recipe.make_plan(given, shape, seed)

    def _refuse_foreign_settings(self) -> None:
        """A setting that the recipe would ignore is a mistake that the user should hear of."""
        of_any_recipe = {name for recipe in RECIPES.values() for name in recipe.settings}
        foreign = of_any_recipe - RECIPES[self._recipe_name].settings
        for name, value in self.get_params().items():
            if name in foreign and is_given(name, value):
                raise SettingError(f"Setting {name}: the recipe {self._recipe_name!r} has no such setting.")

    def _refuse_changed_settings(self) -> None:
        """These are built into a scorecard, so learning on would ignore what `set_params` has changed."""
        if self._phase is None or not isinstance(plan := self.plan_, Plan):
            return
        for name, asked in built_in(vars(self)).items():
            if asked != getattr(plan, name):
                raise SettingError(
                    f"Setting {name}: the model has learnt with {getattr(plan, name)!r}, and cannot change "
                    "that as it learns on. Call `fit`, or set it back."
                )

    def _with_model(self, model: ClauseSet, **settings: object) -> Self:
        """A copy that predicts with this model, and learns on from it with these settings."""
        assert self._phase is not None
        changed = copy.copy(self)
        changed.set_params(**settings)
        changed._phase = with_model(self._phase, model, settings)
        return changed

    def _importance(self, codes: Codes) -> Floats:
        return np.asarray(mean_absolute_shapley(self.model_, codes).mean(axis=0))

    def _snapshot(self) -> Snapshot | None:
        return None if self._phase is None else self._phase.snapshot()

    def _store(self, archive: Archive) -> None:
        if self._phase is not None:
            self._phase.store(archive)

    def _restore(self, snapshot: Snapshot, archive: Archive) -> None:
        self._phase = restore_phase(snapshot, archive)


def _counted(fitted: Snapshot, data: TrainingData) -> Snapshot:
    """So that its explanations start from the mean of all these rows."""
    model = fitted.model
    assert isinstance(model, ClauseSet)
    return replace(fitted, model=model.counted_on(lambda: model.encoder.encode(data.frame), data.weights))
