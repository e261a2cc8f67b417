"""Forecasts by rolling origin, beside the seasonal naive forecast and XGBoost on the same features."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from xgboost import XGBRegressor

from benchmarks.measure import options, print_table
from clauselens import Forecaster
from clauselens.arrays import Floats

_TRAINING_SHARE = 0.8


class Series(NamedTuple):
    file: str
    time: str | list[str]
    target: str
    season: int  # of the naive forecast, in steps: by convention, and not as the model finds it
    horizons: tuple[int, ...]
    known: tuple[str, ...] = ()


SERIES = [
    Series("airline", "Month", "Passengers", 12, (1, 12)),
    Series("melbourne_temperature", "Date", "Temp", 365, (1, 7)),
    Series("bike", ["dteday", "hr"], "cnt", 168, (1, 24), ("holiday", "workingday")),
    Series("beijing_air", "time", "pm2.5", 24, (1, 24)),
    Series("beijing_air", "time", "TEMP", 24, (1, 24)),
]


def measure(table: pd.DataFrame, series: Series, horizon: int) -> tuple[float, list[float], float]:
    """On the last fifth: the mean absolute error, its ratios to the three peers', and the coverage."""
    n_training = int(_TRAINING_SHARE * len(table))
    model = Forecaster(series.time, series.target, horizon, known=series.known).fit(table[:n_training])
    lags, features, y = model.lags_, model.features(table), table[series.target].to_numpy(np.float64)
    ours, slots = model.predict(table), lags.layout.tidy(table).index
    naive = pd.Series(y, slots).reindex(slots - series.season).to_numpy()
    is_early = np.arange(len(table)) < n_training
    training, judged = np.isfinite(y + ours) & is_early, np.isfinite(y + ours + naive) & ~is_early
    X = features.astype(dict.fromkeys(features.select_dtypes(exclude=["number", "bool"]), "category"))

    def boosted(target: Floats) -> Floats:
        peer = XGBRegressor(enable_categorical=True, n_jobs=1).fit(X[training], target[training])
        return np.asarray(peer.predict(X), np.float64)

    from_level = lags.in_units(features, boosted(lags.distances(features, y).to_numpy()))
    own, *others = (float(np.abs(each - y)[judged].mean()) for each in (ours, naive, boosted(y), from_level))
    bounds = model.predict_interval(table)
    covered = (bounds["low"] <= y) & (y <= bounds["high"])
    return own, [own / other for other in others], float(covered[judged].mean())


def lines(folder: Path) -> Iterator[list[str]]:
    every = []
    for series in SERIES:
        table = pd.read_csv(folder / f"{series.file}.csv.gz")
        for horizon in series.horizons:
            error, ratios, coverage = measure(table, series, horizon)
            every.append(ratios)
            name = f"{series.file}: {series.target}"
            yield [name, str(horizon), f"{error:.3g}", *(f"{r:.2f}" for r in ratios), f"{coverage:.0%}"]
    yield ["Geometric mean", "", "", *(f"{r:.2f}" for r in np.exp(np.log(every).mean(axis=0))), ""]


def main() -> None:
    header = [
        "Series",
        "Horizon",
        "MAE",
        "÷ seasonal naive",
        "÷ XGBoost",
        "÷ XGBoost from the level",
        "Covered",
    ]
    print_table(header, lines(options(__doc__).parse_args().data))


if __name__ == "__main__":
    main()
