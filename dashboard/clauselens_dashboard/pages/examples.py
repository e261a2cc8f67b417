"""Tables to try at once: scikit-learn's bundled ones, and a made-up stream whose rule changes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.utils import Bunch


@dataclass(frozen=True)
class Example:
    file_name: str
    title: str
    question: str
    facts: str
    table: Callable[[], pd.DataFrame]
    query: Mapping[str, str] = field(default_factory=dict)
    """What the Set-up page opens with."""


def _with_classes(bunch: Bunch, target: str) -> pd.DataFrame:
    table: pd.DataFrame = bunch.data.assign(**{target: bunch.target_names[bunch.target]})
    return table


def _diabetes() -> pd.DataFrame:
    table: pd.DataFrame = datasets.load_diabetes(as_frame=True, scaled=False).frame
    blood = ["cholesterol", "LDL", "HDL", "cholesterol / HDL", "log triglycerides", "glucose"]
    return table.set_axis(["age", "sex", "BMI", "blood pressure", *blood, "progression"], axis=1)


def changing_customers(rows: int = 12_000, seed: int = 0) -> pd.DataFrame:
    """In the first half, new customers leave. In the second, those who pay most do."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows), "h"),
            "tenure": random.integers(1, 61, rows),
            "price": random.uniform(20, 100, rows).round(2),
            "support calls": random.poisson(1.2, rows),
            "age": random.integers(18, 80, rows),
            "plan": random.choice(["basic", "plus", "family"], rows),
        }
    )
    by_rule = np.where(np.arange(rows) < rows // 2, table["tenure"] < 22, table["price"] > 70)
    leaves = (by_rule | (table["support calls"] >= 4)) ^ (random.random(rows) < 0.04)
    return table.assign(churn=np.where(leaves, "yes", "no"))


EXAMPLES = (
    Example(
        "breast cancer.csv",
        "Breast cancer",
        "Which cell measurements tell malignant from benign?",
        "569 rows · 2 classes",
        lambda: _with_classes(datasets.load_breast_cancer(as_frame=True), "diagnosis"),
    ),
    Example(
        "iris.csv",
        "Iris",
        "What sets three species of flower apart?",
        "150 rows · 3 classes",
        lambda: _with_classes(datasets.load_iris(as_frame=True), "species"),
    ),
    Example(
        "wine.csv",
        "Wine",
        "Which chemistry gives away the grape?",
        "178 rows · 3 classes",
        lambda: _with_classes(datasets.load_wine(as_frame=True), "cultivar"),
    ),
    Example(
        "diabetes.csv",
        "Diabetes",
        "How far will the disease progress in a year?",
        "442 rows · a number",
        _diabetes,
    ),
    Example(
        "changing customers (synthetic).csv",
        "Changing customers",
        "Why customers leave changes half way. Watch it happen.",
        "Synthetic · a stream",
        changing_customers,
        {"replay": "date"},
    ),
)
