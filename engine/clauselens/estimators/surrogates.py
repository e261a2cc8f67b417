"""A scorecard of someone else's model."""

from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Floats
from clauselens.encoding import as_frame
from clauselens.encoding.columns import Rows
from clauselens.errors import DataError, SettingError
from clauselens.estimators.imitation import imitate
from clauselens.estimators.tsetlin import TsetlinRegressor
from clauselens.recipes.scorecard.errors import MOST_ROWS, Errors
from clauselens.tables.scores import log_odds

_HELD_OUT_EVERY = 5
_FEWEST_ROWS = 50  # an R² of fewer than ten held-out rows would say nothing


def surrogate(predictor: Any, X: Rows, **settings: Any) -> Any:
    """A fitted scorecard of what `predictor` says of these rows. Read its `fidelity_` first.

    `predictor` is a fitted estimator, or a function of a DataFrame. A classifier of two classes is learnt as
    the log-odds of the second, and so is a function that gives both probabilities. `settings` are the
    regressor's.

    A fifth of the rows, and at most 4,096, are held out. `summary()` says where it is not faithful.

    With `checklist=True`, the result has a `checklist` of the predictor's answers, `agreement(X)` and
    `accuracy(X, y)`, and `settings` are those of `ChecklistClassifier`.
    """
    if settings.pop("checklist", False):
        return imitate(predictor, X, **settings)
    frame = as_frame(X)
    if len(frame) < _FEWEST_ROWS:
        raise DataError(f"A surrogate needs at least {_FEWEST_ROWS} rows, found {len(frame)}.")
    y = _output_of(predictor, X, frame)
    model = TsetlinRegressor(recipe="scorecard", random_state=0).set_params(**settings)
    if not model.can_imitate:
        raise SettingError(f"A surrogate is a scorecard, so it cannot take recipe={model.recipe!r}.")
    turn = np.random.RandomState(0).permutation(len(frame))
    held_out = turn < min(len(frame) // _HELD_OUT_EVERY, MOST_ROWS)
    model.fit(frame[~held_out], y[~held_out])
    model.origin_ = {"imitates": getattr(predictor, "__name__", type(predictor).__name__)}
    return judged_on(model, frame[held_out], y[held_out])


def judged_on(
    model: TsetlinRegressor, X: pd.DataFrame, y: pd.Series, weights: Any = None
) -> TsetlinRegressor:
    """A copy whose intervals and fidelity rest on these held-out rows, and not on its validation rows."""
    clauses, truth = model.model_, y.to_numpy(np.float64)
    codes = clauses.encoder.encode(X)
    weight = np.ones(len(truth)) if weights is None else np.asarray(weights, np.float64)
    floor = -np.inf if clauses.error_sample is None or truth.min() < 0 else clauses.error_sample.floor
    kept = np.random.RandomState(0).permutation(np.flatnonzero(weight))[:MOST_ROWS]
    codes = np.ascontiguousarray(codes[:, kept])
    errors = Errors(codes, truth[kept] - clauses.predictions(codes), weight[kept], floor)
    return model._with_model(errors.given_to(clauses))


def _output_of(predictor: Any, X: Rows, frame: pd.DataFrame) -> pd.Series:
    """An estimator gets the rows as they were given, since it may have been fitted on an array."""
    for method in ("predict_proba", "decision_function", "predict"):
        if hasattr(predictor, method):
            output = getattr(predictor, method)(X)
            break
    else:
        if not callable(predictor):
            found = type(predictor).__name__
            raise SettingError(f"predictor: expected a fitted estimator or a function, found {found}.")
        output = predictor(X if isinstance(X, pd.DataFrame) else frame)
    values = _numbers(output, len(frame))
    if values.shape[1] == 1:
        return pd.Series(values[:, 0], frame.index, name="the model's output")
    if values.shape[1] == 2 and values.min() >= 0 and np.allclose(values.sum(axis=1), 1, atol=1e-4):
        second = getattr(predictor, "classes_", [None, "the second class"])[1]
        return pd.Series(log_odds(values[:, 1]), frame.index, name=f"log-odds of {second}")
    raise DataError(
        f"A surrogate imitates one number, and the predictor gives {values.shape[1]} for each row. Pass a "
        "function that picks one, such as lambda rows: model.predict_proba(rows)[:, 0]."
    )


def _numbers(output: Any, n_rows: int) -> Floats:
    """(rows, outputs)."""
    try:
        values = np.asarray(output, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"Expected numbers from the predictor, such as probabilities: {error}.") from None
    if values.shape[:1] != (n_rows,):
        raise DataError(f"Expected an output for each of {n_rows:,} rows, found the shape {values.shape}.")
    for row, *_ in np.argwhere(~np.isfinite(values)):
        raise DataError(f"Row {row:,}: expected a finite number from the predictor, found {values[row]}.")
    return values.reshape(n_rows, -1)
