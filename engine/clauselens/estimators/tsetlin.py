"""`TsetlinClassifier` and `TsetlinRegressor`: their settings, and what depends on the kind of target."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from clauselens.arrays import Array
from clauselens.encoding import Binning
from clauselens.encoding.columns import Rows
from clauselens.errors import DataError, SettingError
from clauselens.estimators.base import Classifier
from clauselens.estimators.credit import CreditMethods
from clauselens.estimators.rating import RatingMethods
from clauselens.estimators.recipe_estimator import RecipeEstimator
from clauselens.evaluate.fidelity import fidelity
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.steering import Steering
from clauselens.model.target import Target, class_labels, number_target, target_name, target_values
from clauselens.model.task import LinkName, LossName
from clauselens.model.task.numbers import checked_values
from clauselens.recipes import RECIPES
from clauselens.recipes.protocol import TrainingData
from clauselens.recipes.schedule import Schedule
from clauselens.recipes.scorecard.given_cuts import Cuts
from clauselens.recipes.scorecard.order import Validation
from clauselens.recipes.targets import ClassWeight
from clauselens.settings import (
    check_choice,
    check_range,
)
from clauselens.tables.checks.follow_up import fitting_loss

# The parts that the two estimators' docstrings share.
_PARAMETERS = """Parameters
    ----------
    recipe : {"scorecard", "ensemble", "cascade", "paper"}, optional
        How it learns: readable, most accurate, clauses alone, or as published. The default is the scorecard,
        or the cascade if `n_clauses`, `threshold`, `specificity`, `max_literals` or `epochs` is given.
        Any other setting left at None is chosen by the recipe, from the table's shape.
    n_clauses : int, optional
        Clauses in each bank of the machine: more than two classes have one each. At most 100,000.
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
        Where to cut numbers. "auto" places some cuts against the target, in the cascade and paper recipes.
    epochs : int, optional
        Passes over the rows. Giving a number turns early stopping off. A scorecard has at most so many
        rounds of rules.
    n_jobs : int, optional
        Threads: None is one, and -1 one for each core. It never changes the result.
    random_state : int or RandomState, optional
        The same seed and rows give the same model.
    max_rules : int, optional
        The most rules in a scorecard, up to 1,000; 0 is curves alone. Validation rows choose how many.
        A rule counts once for each class that it adds to.
    special : mapping of column to list of float, optional
        Codes such as -9 for "not asked". In a scorecard, each is a level apart from the column's scale.
    monotonic : mapping of column to +1 or -1, optional
        A scorecard's score may only rise, or only fall, as that column rises, for every row.
    max_terms : int, optional
        The most words and pairs of words, shared among the text columns, and the most columns that are
        taken from a sparse matrix. The default is 2,000, and the limit 20,000.
    schedule : mapping of int to mapping, optional
        For the paper recipe: after so many rows learnt, another `threshold`, `specificity` or
        `max_literals`, as in `{5000: {"specificity": 3}}`. See `change_settings`.
    cuts : mapping of column to list, optional
        A scorecard has exactly these cuts in a number, or these lists of levels as the steps of a category.
        Levels in no list make one more step.
    max_steps : int, optional
        The most steps in a scorecard's curve, from 2 to 255, beside "missing" and special codes. It asks
        for coarse curves and few rules. Without it, curves are smooth where that is clearly more accurate."""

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
    sizes_ : DataFrame
        The numbers of rules that `resized` can give a scorecard, with the validation loss of each.
    schema_ : mapping of str to ColumnSchema
        The kind of each training column.
    origin_ : mapping
        JSON values that say where the training rows came from. They are saved with the model.
    n_features_in_ : int
        The number of training columns.
    feature_names_in_ : ndarray of str
        Their names, if they had any."""


class TsetlinClassifier(CreditMethods, RecipeEstimator, Classifier):
    __doc__ = f"""A weighted sum of readable AND-rules that predicts a class.

    It takes a raw DataFrame: numbers, categories, booleans, dates, text and missing values.

    {_PARAMETERS}
    class_weight : "balanced" or mapping of label to float, optional
        How much a row of each class counts. With it, probabilities are no longer calibrated.

    {_ATTRIBUTES}
    base_points_ : int
        On a scale of points, what every row starts with. See `with_points`.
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
        schedule: Schedule | None = None,
        max_steps: int | None = None,
        cuts: Cuts | None = None,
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
        self._learn(X, y, classes, sample_weight, scored=False)
        return self

    def _first_target(self, data: TrainingData, classes: Any) -> Target:
        first = data.y[:1]
        known = first if classes is None else class_labels([*classes, *first], len(classes) + 1)
        return Target(data.target.name).with_classes(known)

    def _narrowed(self, data: TrainingData) -> TrainingData:
        return replace(data, target=Target(data.target.name).with_classes(data.y))

    def _labelled(self, frame: pd.DataFrame, y: Any, is_first: bool) -> TrainingData:
        labels = class_labels(y, len(frame))
        return TrainingData(frame, labels, Target(target_name(y)).with_classes(labels), self.class_weight)


class TsetlinRegressor(RatingMethods, RegressorMixin, RecipeEstimator):  # type: ignore[misc]
    __doc__ = f"""A weighted sum of readable AND-rules that predicts a number.

    It takes a raw DataFrame: numbers, categories, booleans, dates, text and missing values. Its prediction
    is a step function of each column, so it does not extrapolate beyond the training range.

    {_PARAMETERS}
    link : {{"identity", "log"}}, default="identity"
        With "log", a scorecard's effects are percentages and no prediction is negative.
    validation : {{"random", "latest"}}, optional
        The rows that choose a scorecard's size and calibrate its intervals. For rows in order of time,
        "latest" takes the last fifth.
    loss : {{"squared", "poisson", "gamma", "tweedie"}}, optional
        For a count, an amount above 0, or an amount that is mostly 0. These three imply the log link. The
        default is "squared", or with an `exposure` the one that suits the target.

    {_ATTRIBUTES}
    fidelity_ : float
        Of a `surrogate`: its R² against the model that it imitates, on rows that it has not learnt.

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
        loss: LossName | None = None,
        schedule: Schedule | None = None,
        max_steps: int | None = None,
        cuts: Cuts | None = None,
    ) -> None:
        self._keep_settings(locals())

    def check_settings(self) -> None:
        check_choice("link", self.link, "identity", "log", None)
        check_choice("loss", self.loss, *get_args(LossName), None)
        check_choice("validation", self.validation, "random", "latest", None)
        super().check_settings()
        if self.loss not in (None, "squared") and "link" not in RECIPES[self._recipe_name].settings:
            raise SettingError(f'Setting loss: {self.loss!r} needs recipe="scorecard" or "ensemble".')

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

    def fit(
        self,
        X: Rows,
        y: Any,
        callback: Callable[[Snapshot], object] | None = None,
        *,
        sample_weight: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Learn from scratch. `callback` receives a snapshot after each step, and changes nothing.

        With an `exposure`, such as the years insured, `y` holds totals, and `predict` gives the rate for one
        unit of it. `sample_weight` is as for the classifier.
        """
        return super().fit(X, _over(y, exposure), callback, sample_weight=sample_weight)

    def steps(
        self, X: Rows, y: Any, resume: bool = False, *, sample_weight: Any = None, exposure: Any = None
    ) -> Iterator[Progress]:
        return super().steps(X, _over(y, exposure), resume, sample_weight=sample_weight)

    def partial_fit(self, X: Rows, y: Any, *, sample_weight: Any = None, exposure: Any = None) -> Self:
        """Learn these rows once each, in order. How rows are split into batches has no effect."""
        return super().partial_fit(X, _over(y, exposure), sample_weight=sample_weight)

    def score_then_learn(
        self,
        X: Rows,
        y: Any,
        *,
        sample_weight: Any = None,
        steering: Steering | None = None,
        exposure: Any = None,
    ) -> Array:
        """As the classifier's, with the rows' `exposure` if the model has one."""
        return super().score_then_learn(X, _over(y, exposure), sample_weight=sample_weight, steering=steering)

    def _labelled(self, frame: pd.DataFrame, y: Any, is_first: bool) -> TrainingData:
        given = y if isinstance(y, _Exposed) else _Exposed(y, None)
        totals, exposure = given.totals, given.exposure
        if isinstance(exposure, str):
            raise DataError(f"exposure: expected a column's values, and not its name, {exposure!r}.")
        own = pd.Series(target_values(totals, len(frame)), name=target_name(totals))
        target = self._new_target(own, exposure) if is_first else self.model_.target
        if self.loss not in (None, target.loss):
            raise SettingError(f"Setting loss: the model has learnt with {target.loss!r}, and must go on so.")
        if (exposure is None) != (target.exposure is None):
            had = "without one" if target.exposure is None else f"over {target.exposure!r}"
            raise DataError(f"exposure: the model has learnt {had}, and must go on so.")
        if np.ndim(exposure) > 1 or (np.ndim(exposure) == 1 and len(exposure) != len(own)):
            raise DataError(
                f"exposure: expected one for each of {len(own)} rows, found {np.shape(exposure)}."
            )
        checked_values(target.number_task, own)
        table = own.to_frame(target.name)
        if target.exposure is not None:
            table[target.exposure] = exposure.array if isinstance(exposure, pd.Series) else exposure
        seen = target.observe(table)
        return TrainingData(frame, seen.truth, target, exposure=seen.exposure)

    def _new_target(self, y: pd.Series, exposure: Any) -> Target:
        name = None if exposure is None else str(getattr(exposure, "name", None) or "exposure")
        if name == y.name:
            raise DataError(f"The target {name!r} cannot be its own exposure.")
        loss = self.loss or ("squared" if name is None else fitting_loss(y.to_numpy()))
        return number_target(str(y.name), self.link, loss, name)


@dataclass(frozen=True)
class _Exposed:
    """A target and its exposure, on their way through the methods that all estimators share."""

    totals: Any
    exposure: Any

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self.totals, dtype)


def _over(y: Any, exposure: Any) -> Any:
    return y if exposure is None else _Exposed(y, exposure)
