"""`TsetlinClassifier` and `TsetlinRegressor`."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding import Binning, Encoder
from clauselens.encoding.columns import Rows
from clauselens.encoding.vocabulary import MOST_TERMS
from clauselens.errors import DataError, ModelFileError, SettingError
from clauselens.estimators.base import Classifier, Estimator
from clauselens.estimators.display import ShownAsScorecard
from clauselens.estimators.explanations import Explanations
from clauselens.estimators.phases import Fitting, Frozen, Phase, restore_phase, with_model
from clauselens.estimators.scorecard import ScorecardMethods
from clauselens.evaluate.fidelity import fidelity
from clauselens.explain.shapley import mean_absolute_shapley
from clauselens.model.clause_set import ClauseSet
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.target import Target, class_labels, refuse_one_value, target_name, target_values
from clauselens.model.task import LinkName
from clauselens.model.weights import are_counts, checked_weights
from clauselens.recipes import RECIPES, is_given, recipe_of
from clauselens.recipes.opening import Opening
from clauselens.recipes.protocol import Shape, TrainingData
from clauselens.recipes.scorecard.order import Validation
from clauselens.recipes.scorecard.plan import MAX_RULES
from clauselens.recipes.stream import Stream
from clauselens.recipes.targets import ClassWeight, refuse_unknown_classes
from clauselens.settings import (
    check_by_column,
    check_choice,
    check_range,
    check_seed,
    is_list_of_numbers,
    is_sign,
)

# The parts that the two estimators' docstrings share.
_PARAMETERS = """Parameters
    ----------
    recipe : {"scorecard", "cascade", "paper"}, optional
        How it learns: readable, most accurate, or as published. The default is the scorecard, or the
        cascade if `n_clauses`, `threshold`, `specificity`, `max_literals` or `epochs` is given.
        Any other setting left at None is chosen by the recipe, from the table's shape.
    n_clauses : int, optional
        Clauses in one cascade, for one class in the paper recipe, or proposing a scorecard's rules.
        At most 100,000.
    threshold : float, optional
        T, the vote at which a row counts as learnt, up to a million. It is not a cut-off for probabilities.
    specificity : float, optional
        s, from 1 to 1,000. Higher makes longer clauses.
    max_literals : int, optional
        A clause with more literals than this gains none from Type I feedback.
    boost : bool, default=True
        Always reinforce the true literals of a clause that fires.
    n_bins : int, optional
        The most bins for a number, from 2 to 255.
    binning : {"auto", "quantile", "uniform"}, default="auto"
        Where to cut numbers. "auto" places some cuts against the target, except in a scorecard.
    epochs : int, optional
        Passes over the rows. Giving a number turns early stopping off. A scorecard has at most so many
        rounds of rules.
    n_jobs : int, optional
        Threads: None is one, and -1 one for each core. It never changes the result.
    random_state : int or RandomState, optional
        The same seed and rows give the same model.
    max_rules : int, optional
        The most rules in a scorecard, up to 1,000; 0 is curves alone. Validation rows choose how many.
    special : mapping of column to list of float, optional
        Codes such as -9 for "not asked". In a scorecard, each is a level apart from the column's scale.
    monotonic : mapping of column to +1 or -1, optional
        A scorecard's score may only rise, or only fall, as that column rises, for every row.
    max_terms : int, optional
        The most words and pairs of words, shared among the text columns, and the most columns that are
        taken from a sparse matrix. The default is 2,000, and the limit 20,000."""

_ATTRIBUTES = """Attributes
    ----------
    model_ : ClauseSet
        The immutable model, of which every prediction and explanation is a function.
    plan_ : dataclass
        The settings in force, with those that were left at None filled in.
    cutoff_ : float
        For two classes, the probability from which `predict` says the second. See `with_cutoff`.
    edits_ : DataFrame
        The steps and rules whose weight was set by `edit`, oldest first.
    schema_ : mapping of str to ColumnSchema
        The kind of each training column.
    origin_ : mapping
        JSON values that say where the training rows came from. They are saved with the model.
    n_features_in_ : int
        The number of training columns.
    feature_names_in_ : ndarray of str
        Their names, if they had any."""


class _Tsetlin(ScorecardMethods, Explanations, ShownAsScorecard, Estimator):
    _phase: Phase | None = None

    def _keep_settings(self, arguments: Mapping[str, Any]) -> None:
        """scikit-learn wants each argument of the constructor kept, unchanged, under its own name."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    @abstractmethod
    def _targets(self, y: Any, n_rows: int) -> tuple[Array, Target]:
        """The checked targets, and what they are."""

    @property
    def model_(self) -> ClauseSet:
        model = self.snapshot().model
        assert isinstance(model, ClauseSet)
        return model

    @property
    def plan_(self) -> Any:
        """The settings in force, with those that were left at None filled in: the recipe's own dataclass."""
        if not isinstance(self._phase, Fitting | Stream):
            raise AttributeError("The model has not been trained here, so it has no plan.")
        return self._phase.recipe.plan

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
        check_range("max_terms", self.max_terms, 1, MOST_TERMS, whole=True)
        check_by_column("special", self.special, "a list of numbers", is_list_of_numbers)
        check_by_column("monotonic", self.monotonic, "+1 or -1", is_sign)
        if self.n_jobs != -1:
            check_range("n_jobs", self.n_jobs, 1, 1024, whole=True)
        check_seed(self.random_state)
        self._refuse_foreign_settings()

    def memory_needed(self, X: Rows, y: Any) -> int:
        data = self._training_data(self._frame_to_fit(X, y), y)
        plan = self._plan(data.shape)
        return RECIPES[self._recipe_name].memory_needed(plan, data)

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
        rows. Of any other weights only the ratios matter. Only the scorecard takes weights.
        """
        return self._follow(self.steps(X, y, sample_weight=sample_weight), callback)

    def steps(
        self, X: Rows, y: Any, resume: bool = False, *, sample_weight: Any = None
    ) -> Iterator[Progress]:
        if resume and isinstance(self._phase, Stream):  # the fit is over
            return
        if resume and isinstance(self._phase, Fitting):
            recipe = self._phase.recipe
            frame = self.model_.encoder.select(X)
            steps = recipe.resume(self._rows_to_fit(frame, y, sample_weight), self.n_jobs)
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
                self._phase = Stream.after_fit(recipe, self._phase.snapshot())
            yield progress

    def partial_fit(self, X: Rows, y: Any, *, sample_weight: Any = None) -> Self:
        """Learn these rows once each, in order. How rows are split into batches has no effect."""
        self.score_then_learn(X, y, sample_weight=sample_weight)
        return self

    def score_then_learn(self, X: Rows, y: Any, *, sample_weight: Any = None) -> Array:
        """Like `partial_fit`, but returns what was predicted for each row before it was learnt."""
        return self._learn(X, y, None, sample_weight)

    def _learn(self, X: Rows, y: Any, classes: Any, sample_weight: Any) -> Array:
        if isinstance(self._phase, Frozen):
            raise ModelFileError("This model is a moment of a run's history: it predicts, but cannot learn.")
        frame = self._frame_to_fit(X, None) if self._phase is None else self._encoder.select(X)
        data = self._training_data(frame, y, sample_weight)
        counted = data.weights > 0
        if counted.all():
            return self._learn_rows(data, classes)
        guesses = data.y if self._phase is None else self.predict(frame)
        learnt = self._learn_rows(data.take(counted), classes)
        predictions = guesses.astype(np.result_type(guesses, learnt))
        predictions[counted] = learnt
        return predictions

    def _learn_rows(self, data: TrainingData, classes: Any) -> Array:
        phase = self._phase
        if not len(data.y):
            return data.y
        if not isinstance(phase, Fitting | Stream):
            return self._open_stream(data, classes)
        stream = phase if isinstance(phase, Stream) else Stream.after_fit(phase.recipe, phase.snapshot())
        predictions = stream.learn(data, self.n_jobs)
        self._phase = stream
        return predictions

    def _open_stream(self, data: TrainingData, classes: Any) -> Array:
        """Nothing can be predicted for the very first row, so it is its own guess."""
        first, target = data.y[:1], data.target
        if not target.is_regression:
            known = first if classes is None else class_labels([*classes, *first], len(classes) + 1)
            target = Target(target.name).with_classes(known)
        plan = self._plan(Shape(None, data.frame.shape[1], len(target.classes)))
        opening = Opening(data.frame.iloc[:1].copy(), first.copy(), data.weights[:1].copy())
        stream = Stream.opened(RECIPES[self._recipe_name], plan, opening, target, data.class_weight)
        predictions = stream.learn(data.take(slice(1, None)), self.n_jobs)
        self._phase = stream
        return np.concatenate([first, predictions])

    @property
    def _encoder(self) -> Encoder:
        """A stream has it at hand, where a snapshot may take work."""
        return self._phase.model.encoder if isinstance(self._phase, Stream) else self.model_.encoder

    @property
    def _recipe_name(self) -> str:
        return recipe_of(self.get_params())

    def _training_data(self, frame: pd.DataFrame, y: Any, sample_weight: Any = None) -> TrainingData:
        values, target = self._targets(y, len(frame))
        weights = None
        if sample_weight is not None:
            self.check_settings()
            if not RECIPES[self._recipe_name].takes_weights:
                raise SettingError('sample_weight: only recipe="scorecard" takes weights for its rows.')
            weights = checked_weights(sample_weight, len(frame))
        return TrainingData(frame, values, target, getattr(self, "class_weight", None), weights)

    def _rows_to_fit(self, frame: pd.DataFrame, y: Any, sample_weight: Any) -> TrainingData:
        """Without the rows that weigh nothing, or a class that only they have, and with counts spelt out."""
        data = self._training_data(frame, y, sample_weight)
        if data.weight is None:
            return data
        if not data.weight.any():
            raise DataError("sample_weight: expected some rows to count, found that all weights are zero.")
        data = data.take(data.weight > 0)
        if are_counts(data.weights):
            repeated = np.repeat(np.arange(len(data.y)), data.weights.astype(np.int64))
            data = replace(data.take(repeated), weight=None)
        _, target = self._targets(pd.Series(data.y, name=data.target.name), len(data.y))
        return replace(data, target=target)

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


class TsetlinClassifier(_Tsetlin, Classifier):
    __doc__ = f"""A weighted sum of readable AND-rules that predicts a class.

    It takes a raw DataFrame: numbers, categories, booleans, dates, text and missing values.

    {_PARAMETERS}
    class_weight : "balanced" or mapping of label to float, optional
        How much a row of each class counts. With it, probabilities are no longer calibrated.

    {_ATTRIBUTES}
    classes_ : ndarray
        The labels, sorted, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> import pandas as pd
    >>> from clauselens import TsetlinClassifier
    >>> X = pd.DataFrame(dict(age=range(20, 80), job=["cook", "clerk", "nurse"] * 20))
    >>> y = (X.age >= 50) & (X.job == "cook")
    >>> model = TsetlinClassifier(random_state=0).fit(pd.concat([X] * 5), pd.concat([y] * 5))
    >>> model.predict(pd.DataFrame(dict(age=[70, 70, 30], job=["cook", "clerk", "cook"]))).tolist()
    [True, False, False]
    """

    def __init__(
        self,
        *,
        recipe: str | None = None,
        n_clauses: int | None = None,
        threshold: float | None = None,
        specificity: float | None = None,
        max_literals: int | None = None,
        boost: bool | None = True,
        n_bins: int | None = None,
        binning: Binning | None = "auto",
        epochs: int | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        class_weight: ClassWeight = None,
        max_rules: int | None = None,
        special: Mapping[str, Sequence[float]] | None = None,
        monotonic: Mapping[str, int] | None = None,
        max_terms: int | None = None,
    ) -> None:
        self._keep_settings(locals())

    def check_settings(self) -> None:
        super().check_settings()
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                check_range(f"class_weight[{label!r}]", weight or 0, 1e-9, 10**9)
        else:
            check_choice("class_weight", self.class_weight, None, "balanced")

    def partial_fit(self, X: Rows, y: Any, classes: Any = None, *, sample_weight: Any = None) -> Self:
        """Learn these rows once each, in order. `classes` is optional: a new class is added when it comes."""
        self._learn(X, y, classes, sample_weight)
        return self

    def _targets(self, y: Any, n_rows: int) -> tuple[Array, Target]:
        labels = class_labels(y, n_rows)
        return labels, Target(target_name(y)).with_classes(labels)


class TsetlinRegressor(RegressorMixin, _Tsetlin):  # type: ignore[misc]
    __doc__ = f"""A weighted sum of readable AND-rules that predicts a number.

    It takes a raw DataFrame: numbers, categories, booleans, dates, text and missing values. Its prediction
    is a step function of each column, so it does not extrapolate beyond the training range.

    {_PARAMETERS}
    link : {{"identity", "log"}}, default="identity"
        With "log", a scorecard's effects are percentages and no prediction is negative.
    validation : {{"random", "latest"}}, optional
        The rows that choose a scorecard's size and calibrate its intervals. For rows in order of time,
        "latest" takes the last fifth.

    {_ATTRIBUTES}

    Examples
    --------
    >>> import pandas as pd
    >>> from clauselens import TsetlinRegressor
    >>> X = pd.DataFrame(dict(rooms=[1, 2, 3, 4] * 100, garden=[True] * 200 + [False] * 200))
    >>> rent = 300 * X.rooms + 200 * X.garden
    >>> model = TsetlinRegressor(random_state=0).fit(X, rent)
    >>> model.predict(pd.DataFrame(dict(rooms=[2, 3], garden=[True, False]))).round(-2).tolist()
    [800.0, 900.0]
    """

    def __init__(
        self,
        *,
        recipe: str | None = None,
        n_clauses: int | None = None,
        threshold: float | None = None,
        specificity: float | None = None,
        max_literals: int | None = None,
        boost: bool | None = True,
        n_bins: int | None = None,
        binning: Binning | None = "auto",
        epochs: int | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        max_rules: int | None = None,
        special: Mapping[str, Sequence[float]] | None = None,
        monotonic: Mapping[str, int] | None = None,
        link: LinkName | None = "identity",
        validation: Validation | None = None,
        max_terms: int | None = None,
    ) -> None:
        self._keep_settings(locals())

    def check_settings(self) -> None:
        check_choice("link", self.link, "identity", "log", None)
        check_choice("validation", self.validation, "random", "latest", None)
        super().check_settings()

    @property
    def fidelity_(self) -> float:
        """Of a `surrogate`: its R² against the model that it imitates, on rows that it has not learnt."""
        found = fidelity(self.model_) if "imitates" in self.origin_ else None
        if found is None:
            raise AttributeError("Only a finished surrogate has a fidelity. See clauselens.surrogate.")
        return found.r2

    def predict_interval(self, X: Rows, coverage: float = DEFAULT_COVERAGE) -> pd.DataFrame:
        """`low` and `high`, between which this share of true values falls. Only a scorecard has them."""
        model = self.model_
        bounds = model.intervals(model.encoder.encode(X), coverage)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(bounds, index=index, columns=["low", "high"])

    def _targets(self, y: Any, n_rows: int) -> tuple[Array, Target]:
        values, name = target_values(y, n_rows), target_name(y)
        if self.link != "log":
            return values, Target(name)
        for row in np.flatnonzero(values < 0):
            raise DataError(
                f"Row {row}, target {name!r}: the log link expects 0 or more, found {values[row]}."
            )
        return values, Target(name, link="log")
