"""The scorecard's and the ensemble's loss beside their peers'; size; stability; what the automata add."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from benchmarks.datasets import HARD, TASKS, USUAL, Split, splits
from benchmarks.measure import options, print_table
from benchmarks.peers import Maker, catboost, clauselens, ebm, numbered, xgboost
from benchmarks.tsetlin_peers import timed
from clauselens.tsetlin.machine import Machine
from clauselens.warm_up import warm_up

SEEDS = range(3)
LEAST_LOSS = 0.01  # below this, a ratio of two losses is a ratio of a few rows
MODELS: dict[str, Maker] = {
    "scorecard": clauselens,
    "ensemble": partial(clauselens, recipe="ensemble"),
    "20 rules": partial(clauselens, max_rules=20),
    "cascade": partial(clauselens, recipe="cascade"),
    "CatBoost": catboost,
}
SUMMARIES = {"Geometric mean": gmean, "Median": np.median, "Worst": np.max}


def loss(model: Any, split: Split, regression: bool) -> float:
    """RMSE, 1 - AUC for two classes, or the error rate for more."""
    if regression:
        return root_mean_squared_error(split.y_test, model.predict(split.X_test))
    chances = model.predict_proba(split.X_test)
    if chances.shape[1] == 2:
        return 1 - roc_auc_score(split.y_test, chances[:, 1])
    return np.mean(chances.argmax(axis=1) != split.y_test)


def fitted(make: Maker, split: Split, regression: bool, seed: int) -> Any:
    return make(regression, random_state=seed).fit(split.X_train, split.y_train)


def seeded_splits(folder: Path, name: str) -> list[Split]:
    return list(splits(*numbered(folder, name), len(SEEDS), regression=TASKS[name].regression))


def mean_loss(make: Maker, parts: list[Split], regression: bool) -> tuple[float, list[Any]]:
    """Over the seeds, each of which has its own split. With the models."""
    models = [fitted(make, split, regression, seed) for seed, split in enumerate(parts)]
    found = [loss(model, split, regression) for model, split in zip(models, parts, strict=True)]
    return max(float(np.mean(found)), LEAST_LOSS), models


def losses(folder: Path, names: list[str], labels: list[str]) -> Iterator[list[str]]:
    """As ratios to XGBoost's. A rule that the classes share counts once."""
    ratios, n_rules = [], []
    for name in names:
        regression, parts = TASKS[name].regression, seeded_splits(folder, name)
        theirs, _ = mean_loss(xgboost, parts, regression)
        found = {label: mean_loss(MODELS[label], parts, regression) for label in labels}
        ratios.append([ours / theirs for ours, _ in found.values()])
        _, scorecards = found.get("scorecard", (0, []))
        n_rules.append(sum(model.rules().text.nunique() for model in scorecards) / len(parts))
        yield [name, f"{theirs:.4g}", *(f"{ratio:.3f}" for ratio in ratios[-1]), f"{n_rules[-1]:.0f}"]
    for title, summary in SUMMARIES.items():
        rules = "" if summary is gmean else f"{summary(n_rules):.0f}"
        yield [title, "", *(f"{summary(own):.3f}" for own in np.transpose(ratios)), rules]


def stability(folder: Path, names: list[str]) -> Iterator[list[str]]:
    """The least correlation of Shapley values between two seeds, and the top rules that come back."""
    for name in names:
        split = seeded_splits(folder, name)[0]
        models = [fitted(clauselens, split, TASKS[name].regression, seed) for seed in SEEDS]
        rows, background = split.X_test[:1000], split.X_train[:100]
        values = [model.shapley(rows, background).values.ravel() for model in models]
        features = [
            [frozenset(names) for names in model.rules().drop_duplicates("text").features] for model in models
        ]
        back = [
            rule in second
            for pair in combinations(features, 2)
            for first, second in (pair, pair[::-1])
            for rule in first[:10]
        ]
        counts = ", ".join(str(len(rules)) for rules in features)
        yield [name, f"{np.corrcoef(values).min():.3f}", counts, f"{np.mean(back):.0%}" if back else ""]


def random_clauses(machine: Machine, bank: int) -> np.ndarray:
    """In place of the automata's: as many clauses, each of two to four literals drawn evenly."""
    random = np.random.default_rng(machine.banks[bank].generator)
    include = np.zeros((machine.settings.n_clauses, -(-machine.encoder.n_literals // 64)), np.uint64)
    for clause in include:
        for literal in random.integers(machine.encoder.n_literals, size=random.integers(2, 5)):
            clause[literal // 64] |= np.uint64(1) << np.uint64(literal % 64)
    return include


def logic_split(name: str, seed: int) -> Split:
    """Random bits. The target is the parity of 3 among 50, or the one of 16 that the first 4 address."""
    bits = np.random.default_rng(seed).integers(0, 2, (7000, 50 if name == "parity" else 20))
    addressed = bits[np.arange(len(bits)), 4 + bits[:, :4] @ [8, 4, 2, 1]]
    y = pd.Series(bits[:, :3].sum(axis=1) % 2 if name == "parity" else addressed)
    X = pd.DataFrame(bits).add_prefix("b")
    return Split(X[:5000], X[5000:], y[:5000], y[5000:])


def proposals(folder: Path, names: list[str], labels: list[str]) -> Iterator[list[str]]:
    """The loss with the automata's clauses, and with random ones in their place."""
    for name in ["parity", "multiplexer", *(name for name in names if name in HARD)]:
        if name in TASKS:
            regression, parts = TASKS[name].regression, seeded_splits(folder, name)
        else:
            regression, parts = False, [logic_split(name, seed) for seed in SEEDS]
        for label in labels:
            learnt, _ = mean_loss(MODELS[label], parts, regression)
            with patch.object(Machine, "include_of", random_clauses):
                by_chance, _ = mean_loss(MODELS[label], parts, regression)
            yield [name, label, f"{learnt:.4g}", f"{by_chance:.4g}", f"{learnt / by_chance:.3f}"]


def against_ebm(folder: Path, names: list[str]) -> Iterator[list[str]]:
    """On the first split only, as the EBM takes minutes."""
    for name in names:
        regression, split = TASKS[name].regression, seeded_splits(folder, name)[0]
        seconds, models = zip(
            *(timed(partial(fitted, make, split, regression, 0)) for make in (clauselens, ebm)), strict=True
        )
        both = [f"{loss(model, split, regression):.4g}" for model in models]
        yield [name, *both, f"{seconds[0]:.2f}", f"{seconds[1]:.0f}", f"{seconds[1] / seconds[0]:.0f}"]


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=["losses", "stability", "proposals", "ebm"])
    parser.add_argument("--tables", nargs="+", choices=TASKS, help="by default the usual ones, then the hard")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["scorecard", "ensemble"])
    given = parser.parse_args()
    tables = {
        "losses": (["Table", "XGBoost's loss", *given.models, "Rules"], partial(losses, labels=given.models)),
        "stability": (["Table", "Correlation", "Rules", "Top ten that come back"], stability),
        "proposals": (
            ["Table", "Model", "Loss", "With random clauses", "Ratio"],
            partial(proposals, labels=given.models),
        ),
        "ebm": (["Table", "Loss", "EBM's", "Seconds", "EBM's", "Times as fast"], against_ebm),
    }
    warm_up()
    for key in given.only or tables:
        header, rows = tables[key]
        for names in [given.tables] if given.tables else [USUAL, list(HARD)]:
            print_table(header, rows(given.data, names))
