"""The scorecard's loss beside the cascade's, XGBoost's and the EBM's; its size; its stability."""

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

from benchmarks.datasets import TASKS, Split, splits
from benchmarks.measure import options, print_table
from benchmarks.peers import Maker, clauselens, ebm, numbered, xgboost
from benchmarks.tsetlin_peers import timed
from clauselens.tsetlin.machine import Machine
from clauselens.warm_up import warm_up

SEEDS = range(3)
LEAST_LOSS = 0.01  # below this, a ratio of two losses is a ratio of a few rows
MODELS: dict[str, Maker] = {
    "scorecard": clauselens,
    "20 rules": partial(clauselens, max_rules=20),
    "cascade": partial(clauselens, recipe="cascade"),
    "XGBoost": xgboost,
}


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


def measures(folder: Path, name: str) -> pd.Series:
    """Means over the seeds, each of which has its own split."""
    regression, found = TASKS[name].regression, []
    for seed, split in enumerate(seeded_splits(folder, name)):
        models = {label: fitted(make, split, regression, seed) for label, make in MODELS.items()}
        steps = models["scorecard"].curves().groupby(["output", "feature"]).size()
        sizes = {"rules": len(models["scorecard"].rules()), "steps": steps.median()}
        found.append(sizes | {label: loss(model, split, regression) for label, model in models.items()})
    means = pd.DataFrame(found).mean()
    means[list(MODELS)] = means[list(MODELS)].clip(lower=LEAST_LOSS)
    return means.fillna(0)


def losses(folder: Path, names: list[str]) -> Iterator[list[str]]:
    rows = []
    for name in names:
        found = measures(folder, name)
        ratios = found[["scorecard", "20 rules", "XGBoost"]] / found["cascade"]
        rows.append(pd.concat([ratios, found[["rules", "steps"]]]))
        yield [
            name,
            f"{found['cascade']:.4g}",
            *ratios.map("{:.3f}".format),
            *rows[-1][-2:].map("{:.0f}".format),
        ]
    table = pd.DataFrame(rows)
    means, medians = table.iloc[:, :3].apply(gmean), table.iloc[:, 3:].median()
    yield ["Geometric mean, or median", "", *means.map("{:.3f}".format), *medians.map("{:.0f}".format)]


def stability(folder: Path, names: list[str]) -> Iterator[list[str]]:
    """The least correlation of Shapley values between two seeds, and the top rules that come back."""
    for name in names:
        split = seeded_splits(folder, name)[0]
        models = [fitted(clauselens, split, TASKS[name].regression, seed) for seed in SEEDS]
        rows, background = split.X_test[:1000], split.X_train[:100]
        values = [model.shapley(rows, background).values.ravel() for model in models]
        features = [[frozenset(names) for names in model.rules().features] for model in models]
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


def proposals(folder: Path, names: list[str]) -> Iterator[list[str]]:
    """On the tables that need rules."""
    for name in sorted(
        {"tictactoe", "bank", "bike", "california_housing", "beijing_air"}.intersection(names)
    ):
        regression, parts = TASKS[name].regression, seeded_splits(folder, name)

        def mean_loss(regression: bool = regression, parts: list[Split] = parts) -> float:
            return np.mean(
                [loss(fitted(clauselens, s, regression, i), s, regression) for i, s in enumerate(parts)]
            )

        with patch.object(Machine, "include_of", random_clauses):
            by_chance = mean_loss()
        yield [name, f"{mean_loss():.4g}", f"{by_chance:.4g}"]


def against_ebm(folder: Path, names: list[str]) -> Iterator[list[str]]:
    """On the first split only, as the EBM takes minutes."""
    for name in names:
        regression, split = TASKS[name].regression, seeded_splits(folder, name)[0]
        seconds, models = zip(
            *(timed(partial(fitted, make, split, regression, 0)) for make in (clauselens, ebm)), strict=True
        )
        both = [f"{loss(model, split, regression):.4g}" for model in models]
        yield [name, *both, f"{seconds[0]:.2f}", f"{seconds[1]:.0f}", f"{seconds[1] / seconds[0]:.0f}"]


TABLES = {
    "losses": (
        ["Table", "Cascade's loss", "Scorecard", "At most 20 rules", "XGBoost", "Rules", "Steps"],
        losses,
    ),
    "stability": (["Table", "Correlation", "Rules", "Top ten that come back"], stability),
    "proposals": (["Table", "Loss with the automata", "With random clauses"], proposals),
    "ebm": (["Table", "Loss", "EBM's", "Seconds", "EBM's", "Times as fast"], against_ebm),
}

if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--tables", nargs="+", choices=TASKS, default=list(TASKS))
    arguments = parser.parse_args()
    warm_up()
    for key in arguments.only:
        header, rows = TABLES[key]
        print_table(header, rows(arguments.data, arguments.tables))
