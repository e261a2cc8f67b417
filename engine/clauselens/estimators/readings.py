"""The explanations that speak in an analyst's units, as methods of an estimator."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding.columns import Rows
from clauselens.errors import DataError
from clauselens.evaluate import assess
from clauselens.explain.bands import band_name, bands, tally
from clauselens.explain.cluster_words import describe
from clauselens.explain.contribution_clusters import cluster_map
from clauselens.explain.effects import effects
from clauselens.explain.evidence import curves_seen, evidence_table
from clauselens.explain.observed import outcome_values, part_of
from clauselens.explain.strength import output_position
from clauselens.explain.top_reasons import reasons_of_rows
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
        `output`, by default the predicted class, or in the target's units. With many classes, `rivals` is
        the part of `remainder` that is due to the other classes' scores.
        """
        model, lines = self.model_, []
        position = None if output is None else output_position(model, output)
        cells = model.encoder.select(X)
        codes = model.encoder.encode(cells)
        values = cells.to_numpy(object)
        place = {feature: i for i, feature in enumerate(model.encoder.features)}
        for row, why in enumerate(reasons_of_rows(model, codes, position)):
            label = model.target.outputs[why.output]
            totals = why.usual, why.remainder, why.predicted, why.rivals
            for feature, effect in why.reasons:
                lines.append((row, label, feature, values[row, place[feature]], effect, *totals))
        names = ["row", "output", "feature", "value", "effect", "usual", "remainder", "predicted", "rivals"]
        table = pd.DataFrame(lines, columns=names)
        return table if model.target.n_scores > 1 else table.drop(columns="rivals")

    def evidence(self, X: Rows, feature: str, output: Label | None = None) -> pd.DataFrame:
        """For each step of a feature's curve, its `text` and its `rows` in X, and why they score as they do.

        `curve` is the step's own weight, `rules` what the rules on this feature add on those rows beyond
        their average, and `others` the rest, of which `mainly` names the largest part. The three add up to
        the rows' mean score less that of all of X. `output` is as in `bands`.
        """
        model = self.model_
        return evidence_table(model, model.encoder.encode(X), feature, _position(model, output))

    def bands(self, X: Rows, y: Any, output: Label | None = None) -> pd.DataFrame:
        """Each feature's runs of `values`, with their `effect` on the score and the outcome in these rows.

        A scorecard's effect is its curve's own weight: see `evidence` for the rest. Another model's is as in
        `effects`. `output` is by default the second of two classes, or the first of more.
        """
        model, lines = self.model_, []
        encoder, target = model.encoder, model.target
        position = _position(model, output)
        codes, truth, exposure = _labelled(model, X, y)
        moves, values = effects(model)[position], outcome_values(target, truth, position)
        curves = curves_seen(model, codes, position)
        for i in encoder.cell_fields.tolist():
            field = encoder.fields[i]
            seen = tally(field, codes[i], values, exposure)
            own = None if curves is None else curves.evidence(i)
            for run, effect, observed, _ in bands(target, field, encoder.seen_codes(i), moves[i], seen, own):
                lines.append((field.name, band_name(field, run), effect, *observed))
        return pd.DataFrame(lines, columns=["feature", "values", "effect", *_OBSERVED])

    def describe_clusters(self, X: Rows, y: Any) -> pd.DataFrame:
        """Up to six groups of rows that get their prediction for the same reasons, and their outcomes."""
        model, lines = self.model_, []
        codes, truth, exposure = _labelled(model, X, y)
        sample = np.random.default_rng(0).permutation(len(truth))[:_CLUSTERED_ROWS]
        for cluster in cluster_map(model, codes[:, sample]).clusters:
            text, share, output, observed = describe(model, cluster, codes, truth, None, exposure)
            lines.append((text, share, model.target.outputs[output], *observed))
        return pd.DataFrame(lines, columns=["text", "share", "output", *_OBSERVED])


def _position(model: ClauseSet, output: Label | None) -> int:
    return model.target.task.scored_outputs[0] if output is None else output_position(model, output)


def _labelled(model: ClauseSet, X: Rows, y: Any) -> tuple[Codes, Array, Floats | None]:
    """The codes of the rows that have a label, and their class numbers or values."""
    seen = assess(model, X, y)
    if not seen.labelled.any():
        raise DataError("Expected at least one row with a label, found none.")
    return (
        model.encoder.encode(X)[:, seen.labelled],
        seen.truth[seen.labelled],
        part_of(seen.exposure, seen.labelled),
    )
