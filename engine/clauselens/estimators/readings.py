"""The explanations that speak in an analyst's units, as methods of an estimator."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Codes
from clauselens.encoding.columns import Rows
from clauselens.errors import DataError
from clauselens.evaluate import assess
from clauselens.explain.bands import band_name, bands, tally
from clauselens.explain.cluster_words import describe
from clauselens.explain.contribution_clusters import cluster_map
from clauselens.explain.effects import effects
from clauselens.explain.observed import outcome_values
from clauselens.explain.strength import output_position
from clauselens.explain.top_reasons import top_reasons
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Label

_OBSERVED = ["rows", "observed", "observed_low", "observed_high"]
_CLUSTERED_ROWS = 10_000  # more would hardly change the clusters


class Readings:
    """For an estimator whose `model_` is a `ClauseSet`."""

    if TYPE_CHECKING:

        @property
        def model_(self) -> ClauseSet: ...

    def reasons(self, X: Rows, output: Label | None = None) -> pd.DataFrame:
        """At most five lines for each `row` (a position), the largest `effect` first.

        `usual`, a row's effects and its `remainder` add up to `predicted`. They are percentage points of
        `output`, by default the predicted class, or in the target's units.
        """
        model, lines = self.model_, []
        position = None if output is None else output_position(model, output)
        cells = model.encoder.select(X)
        codes = model.encoder.encode(cells)
        for row in range(len(cells)):
            why = top_reasons(model, codes[:, [row]], position)
            label, totals = model.target.outputs[why.output], (why.usual, why.remainder, why.predicted)
            for feature, effect in why.reasons:
                lines.append((row, label, feature, cells[feature].iloc[row], effect, *totals))
        names = ["row", "output", "feature", "value", "effect", "usual", "remainder", "predicted"]
        return pd.DataFrame(lines, columns=names)

    def bands(self, X: Rows, y: Any, output: Label | None = None) -> pd.DataFrame:
        """Each feature's runs of `values`, with their `effect` on the score and the outcome in these rows.

        `output` is by default the second of two classes, or the first of more.
        """
        model, lines = self.model_, []
        encoder, target = model.encoder, model.target
        position = target.task.scored_outputs[0] if output is None else output_position(model, output)
        codes, truth = _labelled(model, X, y)
        moves, values = effects(model)[position], outcome_values(target, truth, position)
        for i in encoder.cell_fields.tolist():
            field = encoder.fields[i]
            seen = tally(field, codes[i], values)
            for run, effect, observed in bands(target, field, encoder.seen_codes(i), moves[i], seen):
                lines.append((field.name, band_name(field, run), effect, *observed))
        return pd.DataFrame(lines, columns=["feature", "values", "effect", *_OBSERVED])

    def describe_clusters(self, X: Rows, y: Any) -> pd.DataFrame:
        """Up to six groups of rows that get their prediction for the same reasons, and their outcomes."""
        model, lines = self.model_, []
        codes, truth = _labelled(model, X, y)
        sample = np.random.default_rng(0).permutation(len(truth))[:_CLUSTERED_ROWS]
        for cluster in cluster_map(model, codes[:, sample]).clusters:
            text, share, output, observed = describe(model, cluster, codes, truth)
            lines.append((text, share, model.target.outputs[output], *observed))
        return pd.DataFrame(lines, columns=["text", "share", "output", *_OBSERVED])


def _labelled(model: ClauseSet, X: Rows, y: Any) -> tuple[Codes, Array]:
    """The codes of the rows that have a label, and their class numbers or values."""
    seen = assess(model, X, y)
    if not seen.labelled.any():
        raise DataError("Expected at least one row with a label, found none.")
    return model.encoder.encode(X)[:, seen.labelled], seen.truth[seen.labelled]
