"""Text tables: error and fit time beside a tuned logistic regression on TF-IDF, and memory on many rows."""

import resource
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from benchmarks.datasets import splits
from benchmarks.measure import options, print_table
from clauselens import TsetlinClassifier

TABLES = {
    "sms_spam": ("message", "label"),
    "app_reviews": ("reviewText", "Positive"),
    "banking_questions": ("text", "category"),
}
TERMS = (2000, 200)
MANY_ROWS = 200_000


def baseline() -> Any:
    """The words are counted once, and only the penalty is cross-validated, which keeps its time short."""
    search = GridSearchCV(LogisticRegression(max_iter=200), {"C": [3, 30, 300]}, cv=3)
    return make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), search)


def error_and_seconds(model: Any, X: Any, y: pd.Series, X_test: Any, y_test: pd.Series) -> list[float]:
    start = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - start
    return [float(np.mean(model.predict(X_test) != y_test)), seconds]


def accuracy(folder: Path, names: list[str], n_splits: int) -> Iterator[list[object]]:
    ratios = []
    for name in names:
        column, target = TABLES[name]
        table = pd.read_csv(folder / f"{name}.csv.gz")
        results = []
        for split in splits(table[[column]], table[target], n_splits, regression=False):
            X, y, X_test, y_test = split.X_train, split.y_train, split.X_test, split.y_test
            models = [TsetlinClassifier(random_state=0, max_terms=terms) for terms in TERMS]
            ours = [error_and_seconds(model, X, y, X_test, y_test) for model in models]
            results.append([error_and_seconds(baseline(), X[column], y, X_test[column], y_test), *ours])
        errors, seconds = np.mean(results, axis=0).T
        ratios.append(errors[1:] / errors[0])
        compared = [f"{error:.4f} ({error / errors[0]:.2f})" for error in errors[1:]]
        times = [f"{seconds[0]:.1f}", f"{seconds[1]:.1f} ({seconds[1] / seconds[0]:.2f})"]
        yield [name, f"{errors[0]:.4f}", *compared, *times]
    yield ["Geometric mean", "", *(f"{ratio:.2f}" for ratio in gmean(ratios)), "", ""]


def with_numbers(folder: Path, n_splits: int) -> Iterator[list[object]]:
    """The spam table also has each message's length and its count of punctuation marks."""
    table = pd.read_csv(folder / "sms_spam.csv.gz")
    for columns in (["message"], ["length", "punct"], ["message", "length", "punct"]):
        errors, losses = [], []
        for split in splits(table[columns], table["label"] == "spam", n_splits, regression=False):
            model = TsetlinClassifier(random_state=0).fit(split.X_train, split.y_train)
            of_truth = model.predict_proba(split.X_test)[
                np.arange(len(split.y_test)), split.y_test.astype(int)
            ]
            errors.append(np.mean(of_truth < 0.5))
            losses.append(-np.log(of_truth).mean())
        yield [", ".join(columns), f"{np.mean(errors):.4f}", f"{np.mean(losses):.4f}"]


def many_reviews(folder: Path) -> list[object]:
    """Each made of the halves of two real ones with the same label, so that they are not mere copies."""
    table = pd.read_csv(folder / "app_reviews.csv.gz").sort_values("Positive", ignore_index=True)
    random = np.random.default_rng(0)
    first = random.integers(len(table), size=MANY_ROWS)
    labels = table["Positive"].to_numpy()[first]
    second = random.integers(*(table["Positive"].searchsorted(labels, side) for side in ("left", "right")))
    texts = table["reviewText"].tolist()
    pairs = ((texts[a], texts[b]) for a, b in zip(first, second, strict=True))
    X = pd.DataFrame({"review": [f"{a[: len(a) // 2]} {b[len(b) // 2 :]}" for a, b in pairs]})
    start = time.process_time()
    TsetlinClassifier(random_state=0).fit(X, labels)
    peak_kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return [f"{MANY_ROWS:,}", f"{time.process_time() - start:.0f}", f"{peak_kilobytes / 1e6:.2f}"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("part", choices=["accuracy", "numbers", "memory"])
    parser.add_argument("--tables", nargs="+", choices=list(TABLES), default=list(TABLES))
    parser.add_argument("--splits", type=int, default=1)
    given = parser.parse_args()
    words = pd.DataFrame({"note": [f"note {i} says {i % 2}" for i in range(200)], "n": range(200)})
    TsetlinClassifier().fit(words, words["n"] % 2).predict(words)  # loads the kernels
    if given.part == "accuracy":
        head = ["Table", "Baseline's error", "2,000 terms", "200 terms", "Baseline's seconds", "Seconds"]
        print_table(head, accuracy(given.data, given.tables, given.splits))
    elif given.part == "numbers":
        print_table(["Columns", "Error", "Log loss"], with_numbers(given.data, given.splits))
    else:
        print_table(["Reviews", "Seconds", "Peak of the process, GB"], [many_reviews(given.data)])


if __name__ == "__main__":
    main()
