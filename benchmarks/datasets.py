"""The public tables, as `NAME.csv.gz` in a folder. docs/benchmarks.md credits their sources."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sklearn.model_selection import train_test_split


class Dataset(NamedTuple):
    target: str
    drop: tuple[str, ...] = ()  # leaks and identifiers
    regression: bool = False


TASKS = {
    "iris": Dataset("species"),
    "heart": Dataset("disease", ("num",)),
    "wdbc": Dataset("diagnosis"),
    "tictactoe": Dataset("class"),
    "mice_protein": Dataset("class", ("MouseID", "Genotype", "Behavior", "Treatment")),
    "titanic": Dataset("survived", ("boat", "body", "ticket", "cabin", "home.dest")),
    "compas": Dataset("two_year_recid"),
    "california_housing": Dataset("MedHouseVal", regression=True),
    "buzz_toms_hardware": Dataset("buzz"),
    "credit_default": Dataset("default.payment.next.month", ("ID",)),
    "adult": Dataset("income"),
    "buzz_twitter": Dataset("buzz"),
    "credit_card_fraud": Dataset("Class"),
    "bank": Dataset("deposit"),
    "bike": Dataset("cnt", ("instant", "dteday"), regression=True),
    "beijing_air": Dataset("pm2.5", ("time",), regression=True),
}
USUAL = list(TASKS)

# Columns interact in these, or act smoothly. The target is the last column.
HARD = {
    "hard/chess_endgame": Dataset(""),
    "hard/vowel": Dataset(""),
    "hard/satellite": Dataset(""),
    **{
        f"hard/{name}": Dataset("", regression=True)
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
    dataset = TASKS[name]
    table = pd.read_csv(folder / f"{name}.csv.gz")
    target = dataset.target or table.columns[-1]
    table = table.dropna(subset=[target])
    X = table.drop(columns=[target, *dataset.drop])
    return X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category")), table[target]


def splits(
    X: pd.DataFrame, y: pd.Series, count: int, test_size: float = 0.2, regression: bool = False
) -> Iterator[Split]:
    """Random splits with seeds 0, 1, ..., stratified for classes."""
    for seed in range(count):
        stratify = None if regression else y
        yield Split(*train_test_split(X, y, test_size=test_size, random_state=seed, stratify=stratify))
