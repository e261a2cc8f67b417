"""Score-then-learn accuracy and speed on changing streams, beside river's adaptive tree and forest."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from river import forest, tree
from river.datasets import synth

from benchmarks.datasets import load
from benchmarks.measure import options, print_table
from clauselens import TsetlinClassifier
from clauselens.warm_up import warm_up

BATCH = 100
Stream = tuple[pd.DataFrame, pd.Series]


def abrupt(concepts: list[Any], rows_each: int) -> Stream:
    rows, labels = zip(*(pair for concept in concepts for pair in concept.take(rows_each)), strict=True)
    return pd.DataFrame(rows).rename(columns=str), pd.Series(labels)


def streams(folder: Path, seed: int = 0, rows_each: int = 25_000) -> Iterator[tuple[str, Stream]]:
    yield (
        "SEA",
        abrupt([synth.SEA(variant, noise=0.1, seed=seed + variant) for variant in range(4)], rows_each),
    )
    yield (
        "Agrawal",
        abrupt([synth.Agrawal(rule, seed=seed + rule, perturbation=0.05) for rule in range(4)], rows_each),
    )
    yield "Adult", load(folder, "adult")


def clauselens(X: pd.DataFrame, y: pd.Series) -> Callable[[slice], Any]:
    """A step scores a whole batch, and only then learns it."""
    model = TsetlinClassifier(random_state=0)

    def step(rows: slice) -> Any:
        batch = X.iloc[rows]
        predictions = model.predict(batch) if rows.start else []
        model.partial_fit(batch, y.iloc[rows])
        return predictions

    return step


def river(model: Any, X: pd.DataFrame, y: pd.Series) -> Callable[[slice], Any]:
    records = [{name: v for name, v in row.items() if pd.notna(v)} for row in X.to_dict("records")]
    labels = y.tolist()

    def step(rows: slice) -> Any:
        predictions = [model.predict_one(record) for record in records[rows]] if rows.start else []
        for record, label in zip(records[rows], labels[rows], strict=True):
            model.learn_one(record, label)
        return predictions

    return step


def follow(step: Callable[[slice], Any], y: pd.Series) -> tuple[float, float]:
    """Accuracy in percent after the first batch, and rows a second of processor time."""
    start = time.process_time()
    predictions = [p for first in range(0, len(y), BATCH) for p in step(slice(first, first + BATCH))]
    return 100 * np.mean(np.array(predictions) == y[BATCH:]), len(y) / (time.process_time() - start)


def rows_of(folder: Path) -> Iterator[list[str]]:
    for name, (X, y) in streams(folder):
        nominal = list(X.select_dtypes("category"))
        kinds = tree.HoeffdingAdaptiveTreeClassifier, forest.ARFClassifier
        peers = [kind(nominal_attributes=nominal, seed=0) for kind in kinds]
        results = [follow(clauselens(X, y), y), *(follow(river(peer, X, y), y) for peer in peers)]
        cells = [f"{accuracy:.2f}%, {speed:,.0f}" for accuracy, speed in results]
        yield [name, *cells, f"{results[0][1] / results[2][1]:.1f}"]


if __name__ == "__main__":
    folder = options(__doc__).parse_args().data
    warm_up()
    print_table(
        ["Stream", "ClauseLens", "Adaptive tree", "Adaptive forest", "Times the forest's speed"],
        rows_of(folder),
    )
