"""Score-then-learn loss and speed on changing streams, beside river's adaptive tree and forest."""

import gc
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
LEAST_CHANCE = 0.001  # a peer may say 0 for what then happens, which would make its log loss infinite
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
    """A step gives the chance of the second class for a whole batch, and only then learns it."""
    model = TsetlinClassifier(random_state=0)

    def step(rows: slice) -> Any:
        batch = X.iloc[rows]
        chances = model.predict_proba(batch)[:, 1] if rows.start else []
        model.partial_fit(batch, y.iloc[rows])
        return chances

    return step


def river(model: Any, X: pd.DataFrame, y: pd.Series) -> Callable[[slice], Any]:
    records = [{name: v for name, v in row.items() if pd.notna(v)} for row in X.to_dict("records")]
    labels = y.tolist()
    second = max(labels)

    def step(rows: slice) -> Any:
        chances = [model.predict_proba_one(row).get(second, 0) for row in records[rows]] if rows.start else []
        for record, label in zip(records[rows], labels[rows], strict=True):
            model.learn_one(record, label)
        return chances

    return step


def follow(step: Callable[[slice], Any], y: pd.Series) -> tuple[float, float, float]:
    """Accuracy in percent and log loss after the first batch, and rows a second of processor time."""
    gc.collect()
    gc.freeze()  # so that no learner pays for the collector to go through the others' rows
    start = time.process_time()
    chances = np.concatenate([step(slice(first, first + BATCH)) for first in range(0, len(y), BATCH)])
    speed = len(y) / (time.process_time() - start)
    is_second = (y == max(y)).to_numpy()[BATCH:]
    of_truth = np.where(is_second, chances, 1 - chances).clip(min=LEAST_CHANCE)
    return 100 * np.mean((chances > 0.5) == is_second), -np.log(of_truth).mean(), speed


def rows_of(folder: Path) -> Iterator[list[str]]:
    for name, (X, y) in streams(folder):
        nominal = list(X.select_dtypes("category"))
        kinds = tree.HoeffdingAdaptiveTreeClassifier, forest.ARFClassifier
        peers = [kind(nominal_attributes=nominal, seed=0) for kind in kinds]
        results = [follow(clauselens(X, y), y), *(follow(river(peer, X, y), y) for peer in peers)]
        cells = [f"{accuracy:.2f}%, {loss:.3f}, {speed:,.0f}" for accuracy, loss, speed in results]
        yield [name, *cells, f"{results[0][2] / results[2][2]:.1f}"]


if __name__ == "__main__":
    folder = options(__doc__).parse_args().data
    warm_up()
    print_table(
        ["Stream", "ClauseLens", "Adaptive tree", "Adaptive forest", "Times the forest's speed"],
        rows_of(folder),
    )
