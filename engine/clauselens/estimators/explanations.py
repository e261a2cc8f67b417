"""The explanations as methods of an estimator, taking rows and returning DataFrames."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Floats
from clauselens.encoding import Field
from clauselens.encoding.columns import Rows
from clauselens.errors import ClauseLensError, DataError
from clauselens.estimators.exporting import Exporting
from clauselens.estimators.readings import Readings
from clauselens.evaluate.outcomes import assess
from clauselens.evaluate.weak_spots import as_table, weak_spots
from clauselens.explain.clusters import Layout, choose_centroids, clusters
from clauselens.explain.counterfactual import Counterfactual, counterfactual
from clauselens.explain.effects import effects
from clauselens.explain.ranges import TIERS, ranges, tier_ranges
from clauselens.explain.shapley import base_values, shapley_values
from clauselens.explain.strength import local_strength, output_position, strength
from clauselens.explain.words import ShadedText, shaded_text, word_importance
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Label


@dataclass(frozen=True, eq=False)
class ShapleyValues:
    """A row's values and its base value add up to its score. Above two classes, both have a class axis."""

    values: Floats  # (rows, features) or (rows, features, classes)
    base_values: Floats  # (rows,) or (rows, classes)
    feature_names: list[str]
    data: pd.DataFrame
    output_names: list[str] | None = None

    def to_shap(self) -> Any:
        """A `shap.Explanation`, for shap's own plots."""
        try:
            import shap
        except ImportError as error:
            raise ClauseLensError("to_shap() needs shap: install clauselens[shap].") from error
        # shap colours points by `data`, which must be numbers, and prints `display_data`.
        return shap.Explanation(
            self.values,
            self.base_values,
            data=np.column_stack([_as_numbers(column) for _, column in self.data.items()]),
            display_data=self.data.astype(object).where(self.data.notna(), np.nan).to_numpy(),
            feature_names=self.feature_names,
            output_names=self.output_names,
        )


class Explanations(Readings, Exporting):
    """For an estimator whose `model_` is a `ClauseSet`."""

    def weak_spots(self, X: Rows, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        """Segments of these rows, best held out, where the model does clearly worse. The worst is first.

        `text`, `features`, `rows`, and their `loss` beside the `overall` one: log loss, or RMSE.
        """
        model = self.model_
        seen = assess(model, X, y, sample_weight)
        return as_table(weak_spots(seen, model.encoder.encode(X), model.encoder))

    def clauses(self) -> pd.DataFrame:
        """The clauses that can fire, in words: `output`, signed `weight` and `text`, heaviest first."""
        model = self.model_
        live = np.flatnonzero(model.live & (model.weight != 0))
        live = live[np.lexsort((-np.abs(model.weight[live]), model.output[live]))]
        texts = pd.array([model.text(int(clause)) for clause in live], dtype="str")
        return pd.DataFrame(
            {"output": model.target.labels[model.output[live]], "weight": model.weight[live], "text": texts}
        )

    def strength(self, weighted: bool = False) -> pd.DataFrame:
        """How often an output's positive clauses include a feature's `plain` and `negated` literals."""
        return _by_feature(self.model_, "output", self.model_.target.labels, strength(self.model_, weighted))

    def local_strength(self, X: Rows) -> pd.DataFrame:
        """For each row, those counts over the positive clauses of its predicted output that fire."""
        counts = local_strength(self.model_, self.model_.encoder.encode(X))
        return _by_feature(self.model_, "row", np.arange(len(counts)), counts)

    def ranges(self, X: Rows = None) -> pd.DataFrame:
        """The published range of each number, or of a date in seconds since 1970.

        Given rows, only clauses that fire on one of them count, and a regression's outputs are its tiers.
        """
        model, fields = self.model_, self.model_.encoder.fields
        codes = None if X is None else model.encoder.encode(X)
        if codes is not None and model.target.task.tiers:
            outputs, (low, high, inverted) = np.array(TIERS, object), tier_ranges(model, codes)
        else:
            outputs, (low, high, inverted) = model.target.labels, ranges(model, codes)
        found = np.nonzero(~np.isnan(low) & [not field.part_name for field in fields])
        names = np.array([field.feature for field in fields], object)
        columns = {"low": low[found], "high": high[found], "inverted": inverted[found]}
        return pd.DataFrame({"output": outputs[found[0]], "feature": names[found[1]], **columns})

    def effects(self) -> pd.DataFrame:
        """How far the mean score moves toward an output when a feature is set to one bin or level.

        This partial dependence also sets rows that never have that value. `evidence` keeps to real rows.
        """
        model, moves = self.model_, effects(self.model_)
        cells = [
            (i, field, code)
            for i, field in enumerate(model.encoder.fields)
            for code in model.encoder.seen_codes(i)
        ]
        rows = [
            (label, field.feature, *_bin(field, code), moves[output, i, code])
            for output, label in enumerate(model.target.outputs)
            for i, field, code in cells
        ]
        return pd.DataFrame(rows, columns=["output", "feature", "bin", "low", "high", "effect"])

    def shapley(self, X: Rows, background: Rows = None) -> ShapleyValues:
        """Exact Shapley values of the score, against the given rows, or else from the training rows' mean."""
        model, encoder = self.model_, self.model_.encoder
        others = None if background is None else encoder.encode(background)
        values = shapley_values(model, encoder.encode(X), others)
        base, names = np.tile(base_values(model, others), (len(values), 1)), list(encoder.features)
        if model.target.n_scores == 1:
            return ShapleyValues(values[:, :, 0], base[:, 0], names, encoder.select(X))
        return ShapleyValues(values, base, names, encoder.select(X), list(map(str, model.target.classes)))

    def words(self, X: Rows, feature: str, output: Label | None = None) -> pd.DataFrame:
        """A text column's terms, most important on these rows first: `effect`, `share` and `importance`.

        The effect is toward `output`, which is by default the last class.
        """
        model = self.model_
        position = -1 if output is None else output_position(model, output)
        found = word_importance(model, effects(model)[position], model.encoder.encode(X), feature)
        return found.reset_index(drop=True)

    def shaded_text(self, row: Rows, feature: str, output: Label | None = None) -> ShadedText:
        """One row's text in pieces, which share the column's Shapley value. `output` is as in `words`."""
        model, cells = self.model_, self.model_.encoder.select(row)
        if len(cells) != 1:
            raise DataError(f"Expected one row to shade, found {len(cells)}.")
        position = len(model.target.outputs) - 1 if output is None else output_position(model, output)
        return shaded_text(model, cells, feature, position)

    def clusters(
        self,
        X: Rows,
        n_centroids: int = 10,
        dimensions: int = 3,
        layout: Layout = "smooth",
        output: Label | None = None,
    ) -> pd.DataFrame:
        """Each row's place among the strongest features, and its `centroid`. In two dimensions z is 0."""
        model = self.model_
        position = None if output is None else output_position(model, output)
        centroids = choose_centroids(model, n_centroids, position)
        points, feature = clusters(model, model.encoder.encode(X), centroids, dimensions, layout)
        table = pd.DataFrame(np.pad(points, ((0, 0), (0, 3 - dimensions))), columns=["x", "y", "z"])
        return table.assign(centroid=np.array([*model.encoder.features, None], object)[feature])

    def counterfactual(
        self, row: Rows, target: Label, locked: Iterable[str] = (), time_limit: float = 5.0
    ) -> Counterfactual | None:
        """The smallest change to one row that gives a class, or takes a regression past a value.

        None means that no change can. `SearchTimeout` is raised if time runs out with none found.
        """
        return counterfactual(self.model_, row, target, locked, time_limit)


def _by_feature(model: ClauseSet, name: str, labels: Array, values: Array) -> pd.DataFrame:
    """`values` is (labels, features, 2)."""
    features = np.array(model.encoder.features, object)
    plain, negated = values.reshape(-1, 2).T
    keys = {name: np.repeat(labels, len(features)), "feature": np.tile(features, len(labels))}
    return pd.DataFrame({**keys, "plain": plain, "negated": negated})


def _bin(field: Field, code: int) -> tuple[str, float, float]:
    """A bin's words and edges."""
    label = field.label(code)
    if field.part_name and code in field.scale:
        label = f"{field.part_name} {label}"
    return label, *field.bounds(code)


def _as_numbers(column: pd.Series) -> Floats:
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    ranks = pd.factorize(column.astype(str), sort=True)[0]
    return np.where(column.isna(), np.nan, ranks)
