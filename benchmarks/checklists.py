"""Checklists with default settings, beside wittgenstein's RIPPER and the published figures."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import wittgenstein

from benchmarks.datasets import Split, load, splits
from benchmarks.measure import options, print_table
from clauselens import ChecklistClassifier
from clauselens.checklist.search import SMALL_TABLE, NoRuleInTime

PUBLISHED = {  # accuracy of IRR, inc-IRR and RIPPER
    "heart": "86.65 / 86.44 / 81.59",
    "wdbc": "97.34 / 96.49 / 96.49",
    "tictactoe": "84.37 / 84.46 / 98.44",
    "titanic": "81.22 / 78.63 / 78.63",
    "credit_default": "82.15 / 81.94 / 82.13",
    "adult": "85.23 / 83.14 / 84.89",
    "buzz_toms_hardware": "97.34 / 96.52 / 97.6",
    "buzz_twitter": "95.44 / 93.22 / 96.14",
}
METHODS = ["anneal", "ripper", "ilp", "incremental"]


class Result(NamedTuple):
    accuracy: float
    literals: float
    seconds: float


def checklist(split: Split, solver: str, time_limit: float | None) -> Result:
    start = time.process_time()
    model = ChecklistClassifier(solver, time_limit=time_limit, random_state=0).fit(
        split.X_train, split.y_train
    )
    seconds = time.process_time() - start
    return Result(model.score(split.X_test, split.y_test), model.rule_size_, seconds)


def ripper(split: Split) -> Result:
    """Its rules are for the rarer class, as is usual."""
    positive = split.y_train.value_counts().index[-1]
    X_train, X_test = (X.astype(dict.fromkeys(X.select_dtypes("category"), object)) for X in split[:2])
    model, start = wittgenstein.RIPPER(random_state=0), time.process_time()
    with warnings.catch_warnings(action="ignore"):
        model.fit(X_train, (split.y_train == positive).astype(int), pos_class=1)
        seconds = time.process_time() - start
        right = np.array(model.predict(X_test)) == (split.y_test == positive)
    return Result(right.mean(), model.ruleset_.count_conds(), seconds)


def measured(method: Callable[[Split], Result], chosen: list[Split]) -> list[object]:
    try:
        mean = Result(*np.mean([method(split) for split in chosen], axis=0))
    except NoRuleInTime:
        return [len(chosen), "no rule in time", "", ""]
    return [len(chosen), f"{100 * mean.accuracy:.2f}", f"{mean.literals:.1f}", f"{mean.seconds:.2f}"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--tables", nargs="+", choices=PUBLISHED, default=list(PUBLISHED))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["anneal"])
    parser.add_argument("--time-limit", type=float, default=10, help="seconds for ilp and incremental")
    parser.add_argument(
        "--slow-splits", type=int, default=1, help="for those two, and RIPPER on large tables"
    )
    given = parser.parse_args()
    ChecklistClassifier(time_limit=0.001).fit([[0], [1]], [0, 1])

    def rows() -> Iterator[list[object]]:
        for name in given.tables:
            X, y = load(given.data, name)
            small = len(X) < SMALL_TABLE
            every = list(splits(X, y, 10 if small else 3))
            for method in given.methods:
                limit = None if method == "anneal" else given.time_limit
                fit = ripper if method == "ripper" else partial(checklist, solver=method, time_limit=limit)
                quick = method == "anneal" or (method == "ripper" and small)
                yield [name, method, *measured(fit, every if quick else every[: given.slow_splits])]

    print_table(["Table", "Method", "Splits", "Accuracy", "Literals", "CPU seconds a fit"], rows())
    print_table(
        ["Table", "Published accuracy: IRR / inc-IRR / RIPPER"], ((t, PUBLISHED[t]) for t in given.tables)
    )


if __name__ == "__main__":
    main()
