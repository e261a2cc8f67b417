"""What a regressor of a table of lags says, in the target's own units."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from clauselens.arrays import Codes, Floats
from clauselens.evaluate import Metrics
from clauselens.explain.shapley import base_values, shapley_values
from clauselens.forecast.lags import Lags
from clauselens.model.clause_set import ClauseSet
from clauselens.model.intervals import DEFAULT_COVERAGE, ErrorSample, Spread

_FEWEST_FOR_QUANTILES = 100  # errors; they are autocorrelated, so the quantiles of fewer are biased
_CORRELATED_ERRORS = 4  # about so many neighbouring errors count as one independent error

_SPREADS: WeakKeyDictionary[ClauseSet, Spread] = WeakKeyDictionary()  # each is fitted once for its model


@dataclass(frozen=True, eq=False)
class Decomposition:
    """A forecast is `level + usual + effects.sum(axis=1) + raised`, row for row."""

    level: Floats
    usual: Floats
    """How far the series is above its level on average."""
    effects: pd.DataFrame
    """Shapley values, with a column for each feature."""
    raised: Floats
    """What keeps a series that is never negative from going below zero."""

    @property
    def prediction(self) -> Floats:
        return np.asarray(self.level + self.usual + self.effects.to_numpy().sum(axis=1) + self.raised)


def predictions(lags: Lags, model: ClauseSet, features: pd.DataFrame) -> Floats:
    return lags.in_units(features, model.predictions(model.encoder.encode(features)))


def with_intervals(
    lags: Lags, model: ClauseSet, features: pd.DataFrame, coverage: float = DEFAULT_COVERAGE
) -> pd.DataFrame:
    """`prediction`, `low` and `high`. A model that has not been calibrated yet has no bounds."""
    codes = model.encoder.encode(features)
    distances = model.predictions(codes)
    low, high = _bounds(model, codes, distances, coverage).T
    prediction = lags.in_units(features, distances)
    # A forecast that is raised to zero takes its upper bound along, or its band could shrink to nothing.
    reach_up = (high - distances) * lags.level.unit(lags.levels(features))
    columns = {"prediction": prediction, "low": lags.in_units(features, low), "high": prediction + reach_up}
    return pd.DataFrame(columns, features.index)


def reasons(lags: Lags, model: ClauseSet, features: pd.DataFrame) -> Decomposition:
    level = lags.levels(features)
    unit = np.where(np.isnan(level), np.nan, lags.level.unit(level))
    effects = shapley_values(model, model.encoder.encode(features))[:, :, 0] * unit[:, None]
    usual = base_values(model)[0] * unit
    unraised = level + usual + effects.sum(axis=1)
    raised = np.maximum(-unraised, 0) * lags.never_negative
    return Decomposition(level, usual, pd.DataFrame(effects, features.index, model.encoder.features), raised)


def measure(truth: Floats, forecasts: pd.DataFrame, naive: Floats) -> Metrics:
    """`mae`, `rmse` and `r2`, the same for the naive forecasts as `baseline_...`, and `coverage`."""
    counted = np.isfinite(truth + forecasts["prediction"].to_numpy() + naive)
    if not counted.any():
        return {}
    truth, forecasts = truth[counted], forecasts[counted]
    metrics: Metrics = {}
    for prefix, values in {"": forecasts["prediction"].to_numpy(), "baseline_": naive[counted]}.items():
        errors = values - truth
        squared_error = float(np.mean(errors**2))
        metrics[f"{prefix}mae"] = float(np.abs(errors).mean())
        metrics[f"{prefix}rmse"] = squared_error**0.5
        metrics[f"{prefix}r2"] = 1 - squared_error / float(truth.var()) if np.ptp(truth) else None
    within = (forecasts["low"] <= truth) & (truth <= forecasts["high"])
    metrics["coverage"] = float(within.mean()) if forecasts["low"].notna().all() else None
    return metrics


def _bounds(model: ClauseSet, codes: Codes, distances: Floats, coverage: float) -> Floats:
    """(rows, 2). A short series has too few errors for their quantiles, so they are taken to be normal."""
    sample = model.error_sample
    if sample is None:
        return np.full((codes.shape[1], 2), np.nan)
    if model.has_intervals(coverage) and len(sample.truth) >= _FEWEST_FOR_QUANTILES:
        return _spread(model, sample).around(codes, distances, coverage)
    errors = sample.truth - model.predictions(sample.codes)
    n_independent = max(len(errors) / _CORRELATED_ERRORS, 2)
    spread = np.sqrt(np.mean(errors**2) * (1 + 1 / n_independent))
    half_width = stdtrit(n_independent, (1 + coverage) / 2) * spread
    return np.asarray(distances[:, None] + half_width * np.array([-1, 1]))


def _spread(model: ClauseSet, sample: ErrorSample) -> Spread:
    """Every row counts alike. With the fit's weights, bands would be too narrow at low levels."""
    if model not in _SPREADS:
        alike = sample._replace(weight=np.ones(len(sample.weight)))
        _SPREADS[model] = Spread.of(alike, model.predictions(sample.codes), model.encoder)
    return _SPREADS[model]
