"""The public tables, as `NAME.csv.gz` in a folder. docs/benchmarks.md credits their sources."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sklearn.model_selection import train_test_split


class Task(NamedTuple):
    target: str
    drop: tuple[str, ...] = ()  # leaks and identifiers
    regression: bool = False


TASKS = {
    "iris": Task("species"),
    "heart": Task("disease", ("num",)),
    "wdbc": Task("diagnosis"),
    "tictactoe": Task("class"),
    "mice_protein": Task("class", ("MouseID", "Genotype", "Behavior", "Treatment")),
    "titanic": Task("survived", ("boat", "body", "ticket", "cabin", "home.dest")),
    "compas": Task("two_year_recid"),
    "california_housing": Task("MedHouseVal", regression=True),
    "buzz_toms_hardware": Task("buzz"),
    "credit_default": Task("default.payment.next.month", ("ID",)),
    "adult": Task("income"),
    "buzz_twitter": Task("buzz"),
    "credit_card_fraud": Task("Class"),
    "bank": Task("deposit"),
    "bike": Task("cnt", ("instant", "dteday"), regression=True),
    "beijing_air": Task("pm2.5", ("time",), regression=True),
}
USUAL = list(TASKS)

# Columns interact in these, or act smoothly. The target is the last column.
HARD = {
    "hard/chess_endgame": Task(""),
    "hard/vowel": Task(""),
    "hard/satellite": Task(""),
    **{
        f"hard/{name}": Task("", regression=True)
        for name in ("power_plant", "protein", "laser", "mortgage", "saratoga_houses", "computers")
    },
}
TASKS |= HARD


class Split(NamedTuple):
    X_train: pd.DataFrame
    X_test: pd.DataFrame
    y_train: pd.Series
    y_test: pd.Series


def load(folder: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Features and target. Text columns are categorical, which every peer accepts."""
    task = TASKS[name]
    table = pd.read_csv(folder / f"{name}.csv.gz")
    target = task.target or table.columns[-1]
    table = table.dropna(subset=[target])
    X = table.drop(columns=[target, *task.drop])
    return X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category")), table[target]


def splits(
    X: pd.DataFrame, y: pd.Series, count: int, test_size: float = 0.2, regression: bool = False
) -> Iterator[Split]:
    """Random splits with seeds 0, 1, ..., stratified for classes."""
    for seed in range(count):
        stratify = None if regression else y
        yield Split(*train_test_split(X, y, test_size=test_size, random_state=seed, stratify=stratify))
