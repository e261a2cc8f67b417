"""What the paper reads from its explanations, tried again. `python -m benchmarks.paper` runs this."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shap
from matplotlib.figure import Figure
from sklearn.neighbors import NearestNeighbors
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.datasets import Split, load, splits
from benchmarks.measure import print_table
from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.explain.projections import project

RECIPES = {"Paper recipe": "paper", "Cascade": "cascade"}
PROJECTIONS = {
    "PCA": "pca",
    "Contrastive PCA": "contrastive",
    "t-SNE": "tsne",
    "PCA of Shapley values": "shapley",
}
SPLITS = 5
NEIGHBOURS = 10


def report(folder: Path, picture: Path | None) -> None:
    print_table(["WDBC: top ten shared with SHAP on XGBoost", "Mean", "Each split"], wdbc(folder))
    print_table(["California", "Leading features"], california(folder))
    mice(folder, picture)


def by_strength(model: Any, output: object = None) -> list[str]:
    table = model.strength()
    table = table if output is None else table[table["output"] == output]
    return list(
        (table["plain"] + table["negated"]).groupby(table["feature"]).sum().sort_values(ascending=False).index
    )


def by_size(values: np.ndarray, features: pd.Index) -> list[str]:
    return list(features[np.argsort(-np.abs(values).mean(axis=0))])


def rankings(split: Split, ours: Any, theirs: Any) -> dict[str, list[str]]:
    """The features in order of importance, with XGBoost's first."""
    rows = split.X_test[:1000]
    trees = theirs().fit(split.X_train, split.y_train)
    found = {"SHAP on XGBoost": by_size(shap.TreeExplainer(trees).shap_values(rows), rows.columns)}
    for name, recipe in RECIPES.items():
        model = ours(recipe=recipe, random_state=0).fit(split.X_train, split.y_train)
        found[f"{name}, strength"] = by_strength(model)
        found[f"{name}, Shapley values"] = by_size(model.shapley(rows).values, rows.columns)
    return found


def wdbc(folder: Path) -> Iterator[list[str]]:
    X, y = load(folder, "wdbc")
    found = [
        rankings(split, TsetlinClassifier, XGBClassifier)
        for split in splits(X, y == "malignant", SPLITS, 0.3)
    ]
    for name in list(found[0])[1:]:
        shared = [len(set(ranks[name][:10]) & set(ranks["SHAP on XGBoost"][:10])) for ranks in found]
        yield [name, f"{np.mean(shared):.1f}", ", ".join(map(str, shared))]


def california(folder: Path) -> Iterator[list[str]]:
    split = next(splits(*load(folder, "california_housing"), 1, regression=True))
    for name, ranking in rankings(split, TsetlinRegressor, XGBRegressor).items():
        yield [name, ", ".join(ranking[:4])]


def mice(folder: Path, picture: Path | None) -> None:
    """Genotype from 70% of the rows; the paper recipe gets one epoch. Only the other rows are placed."""
    X, _ = load(folder, "mice_protein")
    y = pd.read_csv(folder / "mice_protein.csv.gz")["Genotype"]
    shares, leaders = [], []
    for number, split in enumerate(splits(X, y, SPLITS, 0.3)):
        models = {
            name: TsetlinClassifier(recipe=recipe, epochs=1 if recipe == "paper" else None, random_state=0)
            for name, recipe in RECIPES.items()
        }
        pictures = {
            name: placed(model.fit(split.X_train, split.y_train), split) for name, model in models.items()
        }
        shares.append(
            [[agreement(points, split.y_test) for points in views.values()] for views in pictures.values()]
        )
        leaders.append([by_strength(model, "Control") for model in models.values()])
        if picture and number == 0:
            draw(pictures["Paper recipe"], split.y_test, picture)
    means = zip(pictures["Cascade"], np.mean(shares, axis=0).T, strict=True)
    print_table(
        ["Mice: neighbours of the same class", *RECIPES],
        ([view, *(f"{s:.0%}" for s in row)] for view, row in means),
    )
    rows = (
        [
            name,
            ", ".join(ranks[0] for ranks in found),
            ", ".join(str(ranks.index("SOD1_N") + 1) for ranks in found),
        ]
        for name, found in zip(RECIPES, zip(*leaders, strict=True), strict=True)
    )
    print_table(["Mice: strength for controls", "First in each split", "Rank of SOD1"], rows)


def placed(model: Any, split: Split) -> dict[str, np.ndarray]:
    """Every picture of the held-out rows, in two dimensions."""
    codes, controls = model.model_.encoder.encode(split.X_test), (split.y_test == "Control").to_numpy()
    return {
        f"Clusters, {layout} layout": model.clusters(split.X_test, dimensions=2, layout=layout)[
            ["x", "y"]
        ].to_numpy()
        for layout in ("published", "smooth")
    } | {name: project(model.model_, codes, method, 2, controls) for name, method in PROJECTIONS.items()}


def agreement(points: np.ndarray, y: pd.Series) -> float:
    """How often a point's nearest neighbours have its class. The rows are shuffled, so ties favour none."""
    nearest = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(points).kneighbors(return_distance=False)
    return float((y.to_numpy()[nearest] == y.to_numpy()[:, None]).mean())


def draw(views: dict[str, np.ndarray], y: pd.Series, path: Path) -> None:
    figure = Figure(figsize=(8.4, 5.6), layout="constrained")
    for axes, (name, points) in zip(figure.subplots(2, 3).flat, views.items(), strict=True):
        for label, colour in (("Control", "#2f8ad4"), ("Ts65Dn", "#ec8a2b")):
            axes.scatter(*points[y == label].T, s=9, color=colour, alpha=0.7, linewidths=0, label=label)
        axes.set(xticks=[], yticks=[])
        axes.set_title(f"{name}: {agreement(points, y):.0%}", fontsize=10)
        axes.spines[:].set_color("#d0d5dd")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False, markerscale=2
    )
    figure.savefig(path, dpi=90)
