"""Quick backtests of a table of lags, in which a ridge regression on binned lags stands in for the model.

Errors are autocorrelated, so a slow feature can seem to explain a good month and then mislead for
the next. Only a fit on earlier rows that is judged on later ones shows this.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import solve

from clauselens.arrays import Bools, Floats
from clauselens.forecast.lags import Lags
from clauselens.forecast.series import Timeline

_ROWS = 4000  # enough to tell levels apart, and a backtest then takes hundredths of a second
_CUTS = np.linspace(0, 1, 9)[1:-1]  # quantiles: eight steps show a curve's shape, and keep the ridge small
_MOST_LEVELS = 24  # so that each hour of the day has its own bit
_PENALTY = 10.0  # in rows: a step needs about so many to be believed
_SLACK = 1.001  # a feature that gains less than a thousandth is not worth reading
_FOLDS = ((0.4, 0.6), (0.6, 0.8), (0.8, 1.0))  # shares of the rows, each judged by a fit on all before it


@dataclass(frozen=True, eq=False)
class _Fold:
    gram: Floats  # (bits, bits): of the earlier rows, centred
    moments: Floats  # (bits,)
    later: Floats  # (rows, bits), in the target's units
    missed: Floats  # (rows,): by a forecast without features

    def errors(self, used: Bools) -> Floats:
        weights = solve(self.gram[used][:, used], self.moments[used], assume_a="pos", check_finite=False)
        return np.asarray(self.missed - self.later[:, used] @ weights)


class Backtest:
    def __init__(self, lags: Lags, timeline: Timeline) -> None:
        features, y = lags.features(timeline), timeline.y[timeline.position]
        distances = lags.distances(features, y).to_numpy()
        usable = timeline.position.argsort()[np.argsort(timeline.rows.index, kind="stable")]
        usable = usable[np.isfinite(distances[usable])]
        if len(usable) > _ROWS:  # at random, since even steps could all fall on one hour of the day
            usable = usable[np.sort(np.random.default_rng(0).choice(len(usable), _ROWS, replace=False))]
        features, distances = features.iloc[usable], distances[usable]
        by_feature = [_bits(column) for _, column in features.items()]
        self.lags = lags
        self._feature = features.columns.repeat([bits.shape[1] for bits in by_feature])
        bits, unit = np.column_stack(by_feature), lags.level.unit(lags.levels(features))
        edges = (len(usable) * np.array(_FOLDS)).astype(int)
        self._folds = [_fold(bits[:stop], distances[:stop], unit[:stop], start) for start, stop in edges]

    def error(self, without: list[str]) -> float:
        """The mean absolute error on the later rows, in the target's units."""
        used = ~self._feature.isin(without)
        return float(np.abs(np.concatenate([fold.errors(used) for fold in self._folds])).mean())

    def useless(self, doubtful: list[str]) -> list[str]:
        """Those of these features that the later rows do as well without. The most harmful goes first."""
        dropped: list[str] = []
        least = self.error(dropped)
        for name in sorted(doubtful, key=lambda name: self.error([name])):
            error = self.error([*dropped, name])
            if error <= least * _SLACK:
                dropped.append(name)
                least = error
        return dropped


def _bits(column: pd.Series) -> Floats:
    """(rows, bits): a thermometer for a number with many values, and otherwise a bit for each level."""
    if column.dtype.kind in "iuf" and column.nunique() > _MOST_LEVELS:
        values = column.to_numpy(np.float64, na_value=np.nan)
        return np.asarray(values[:, None] > np.nanquantile(values, _CUTS), np.float64)
    codes, levels = pd.factorize(column)
    return np.asarray(codes[:, None] == np.arange(min(len(levels), _MOST_LEVELS)), np.float64)


def _fold(bits: Floats, distances: Floats, unit: Floats, n_earlier: int) -> _Fold:
    weight = unit[:n_earlier] / unit[:n_earlier].mean()
    bits = bits - np.average(bits[:n_earlier], axis=0, weights=weight)
    distances = distances - np.average(distances[:n_earlier], weights=weight)
    weighted = bits[:n_earlier].T * weight
    gram = weighted @ bits[:n_earlier] + _PENALTY * np.eye(bits.shape[1])
    later = slice(n_earlier, None)
    in_units = bits[later] * unit[later, None]
    return _Fold(gram, weighted @ distances[:n_earlier], in_units, distances[later] * unit[later])
