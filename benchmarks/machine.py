"""Does the diagnosis help, and what does it cost to look into a machine?

The part `update` needs pyTsetlinMachine.
"""

import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.datasets import TASKS, Split, load, splits
from benchmarks.measure import options, print_table
from clauselens import Snapshot, TsetlinClassifier, TsetlinRegressor
from clauselens.evaluate.vital_signs import count_clauses, firing
from clauselens.storage.model_file import snapshot_to_bytes
from clauselens.tsetlin.sampling import snapshot_of

TABLES = ["tictactoe", "mice_protein", "compas", "bank"]
WRONG = [("specificity", 200), ("specificity", 1.1), ("threshold", 1_000_000), ("threshold", 1)]
COSTLY = 0.03  # of accuracy, or of R²
MOST_ROWS = 10_000


def split_of(folder: Path, name: str, seed: int) -> Split:
    X, y = load(folder, name)
    X = X.sample(min(len(X), MOST_ROWS), random_state=0)
    return list(splits(X, y[X.index], seed + 1, 0.3, TASKS[name].regression))[seed]


def advice(folder: Path, names: list[str], recipe: str, seed: int) -> Iterator[list[object]]:
    n_costly = n_mended = 0
    for name in names:
        split = split_of(folder, name, seed)
        kind = TsetlinRegressor if TASKS[name].regression else TsetlinClassifier

        def tried(settings: dict[str, float], kind: type = kind, split: Split = split) -> tuple[float, dict]:
            model = kind(recipe=recipe, random_state=seed, **settings).fit(split.X_train, split.y_train)
            first = model.diagnose(split.X_test, split.y_test).head(1)
            return model.score(split.X_test, split.y_test), dict(zip(first.setting, first.value, strict=True))

        healthy, alarm = tried({})
        yield [name, "defaults", f"{healthy:.3f}", alarm or "", ""]
        for setting, value in WRONG:
            score, remedy = tried({setting: value})
            won_back = ""
            if healthy - score >= COSTLY:
                after = tried({setting: value} | remedy)[0] if any(remedy) else score
                n_costly += 1
                n_mended += after - score >= (healthy - score) / 2
                won_back = f"{(after - score) / (healthy - score):.0%}"
            yield [name, f"{setting}={value}", f"{score:.3f}", remedy or "", won_back]
    yield ["all", "", "", "", f"half or more in {n_mended} of {n_costly}"]


def least(work: Callable[..., object], *arguments: object) -> float:
    """Processor seconds, the best of five."""
    return min(timeit.repeat(lambda: work(*arguments), timer=time.process_time, number=1, repeat=5))


def signs(snapshot: Snapshot, codes: np.ndarray) -> None:
    count_clauses(snapshot.machine, firing(snapshot.model, snapshot.machine, codes))


def cost(folder: Path, names: list[str]) -> Iterator[list[object]]:
    """A run at full speed keeps a moment whenever its rows have doubled."""
    for name in names:
        split = split_of(folder, name, 0)
        for recipe in ("paper", "cascade", "scorecard"):
            model = TsetlinClassifier(recipe=recipe, random_state=0)
            model.fit(split.X_train[:200], split.y_train[:200])  # loads the kernels
            start = time.process_time()
            snapshot = model.fit(split.X_train, split.y_train).snapshot()
            fit = time.process_time() - start
            n_moments = int(np.log2(snapshot.progress.rows_seen / 16)) + 1
            codes = snapshot.model.encoder.encode(split.X_train[:2000])

            recipe_state = model._phase.recipe
            taking = least(snapshot_of, snapshot.model, snapshot.progress, recipe_state.machine)
            with_states = least(snapshot_to_bytes, snapshot)
            without = least(snapshot_to_bytes, replace(snapshot, machine=None))
            fit += n_moments * (least(recipe_state.model) + without)
            keeping = taking + with_states - without
            reading = least(signs, snapshot, codes)
            yield [name, recipe, f"{fit:.2f}", f"{n_moments * keeping / fit:.1%}", f"{1000 * reading:.0f}"]


def update() -> Iterator[list[object]]:
    from pyTsetlinMachine.tm import MultiClassTsetlinMachine

    from clauselens_dashboard import watch

    random = np.random.default_rng(0)
    y = np.arange(300) % 10
    X = (random.random((10, 784)) < 0.2)[y] ^ (random.random((300, 784)) < 0.05)
    machine = MultiClassTsetlinMachine(2000, 50, 10.0, indexed=False)
    machine.fit(X, y, epochs=1)
    with watch(machine, X, y) as watcher:
        for number in range(1, 6):
            machine.fit(X[:100], y[:100], epochs=1, incremental=True)
            start, own = time.perf_counter(), time.thread_time()
            watcher.update()
            yield [number, f"{time.perf_counter() - start:.3f}", f"{time.thread_time() - own:.3f}"]


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("part", choices=["advice", "cost", "update"])
    parser.add_argument("--tables", nargs="+", default=TABLES, choices=TASKS)
    parser.add_argument("--recipe", default="paper")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.part == "advice":
        header = ["Table", "Setting", "Score", "First advice", "Won back"]
        print_table(header, advice(given.data, given.tables, given.recipe, given.seed))
    elif given.part == "cost":
        header = [
            "Table",
            "Recipe",
            "Fit and its moments, s",
            "Keeping the states adds",
            "Reading a moment's signs, ms",
        ]
        print_table(header, cost(given.data, given.tables))
    else:
        print_table(["Update", "Seconds", "Processor seconds"], update())
