"""Groups of rows, named by a short text that fits in an address.

| Name | Rows |
| --- | --- |
| `rows:GAPS` | these row numbers, as base-36 gaps joined by dots |
| `centroid:FEATURE` | those whose strongest feature is this one |
| `cluster:CONDITIONS` | those in a cluster, as `group_names.py` spells it |
| `clause:LITERALS` | those that satisfy these literals, joined by dots |
| `cell:TRUE:SAID[:OUTPUT:THRESHOLD]` | the judged ones in a cell of the confusion matrix |
| `segment:CONDITIONS` | the judged ones in a weak spot, likewise |
| `level:LEVEL:COLUMN` | those in one slice of a column |
"""

import numpy as np

from clauselens.arrays import Bools
from clauselens.errors import DataError
from clauselens.evaluate import Metrics, measure, segments
from clauselens.explain.cluster_words import cluster_text
from clauselens.model.snapshot import Model
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.clauses import literals_text
from clauselens_server.views.clusters import centroids, placed
from clauselens_server.views.errors import column_levels
from clauselens_server.views.group_names import named_cluster, named_segment
from clauselens_server.views.outcomes import class_names, clause_set, outcomes
from clauselens_server.views.samples import RowSample, coded, everything, judged


@cached
def find_group(rows: RunRows, model: Model, name: str) -> RowSample:
    """Raises if the name makes no sense for this model, or no row is in the group."""
    kind, _, detail = name.partition(":")
    try:
        inside, words = _KINDS[kind](rows, model, detail)
    except (LookupError, ValueError, OverflowError):
        raise DataError(
            "The selected group does not exist at this moment. Clear it to see all rows."
        ) from None
    if not inside.any():
        raise DataError("No row is in the selected group at this moment. Clear it to see all rows.")
    return RowSample(np.flatnonzero(inside), words)


def group_metrics(rows: RunRows, model: Model, group: RowSample) -> tuple[Metrics, int, bool]:
    """The metrics, over how many rows, and whether those are held out. Others count only if none are."""
    seen = outcomes(rows, model, group)
    held_out = rows.roles[group.positions] == Role.HELD_OUT
    kept = held_out if held_out.any() else seen.labelled
    return measure(seen.where(kept)), int(kept.sum()), bool(held_out.any())


def _lasso(rows: RunRows, model: Model, gaps: str) -> tuple[Bools, str]:
    numbers = np.cumsum([int(gap, 36) for gap in gaps.split(".")], dtype=np.int64)
    return rows.table.index.isin(numbers), "inside the lasso"


def _centroid(rows: RunRows, model: Model, feature: str) -> tuple[Bools, str]:
    clauses = clause_set(model)
    slot = centroids(rows, clauses).tolist().index(model.encoder.features.index(feature))
    return placed(rows, clauses, everything(rows), 3, "smooth")[1] == slot, f"led by {feature}"


def _cluster(rows: RunRows, model: Model, conditions: str) -> tuple[Bools, str]:
    cluster = named_cluster(model.encoder, conditions)
    inside = cluster.holds(coded(rows, model.encoder, everything(rows)))
    return inside, f"where {cluster_text(model.encoder, cluster)}"


def _clause(rows: RunRows, model: Model, listed: str) -> tuple[Bools, str]:
    encoder, literals = model.encoder, [int(literal) for literal in listed.split(".")]
    codes, inside = coded(rows, encoder, everything(rows)), np.ones(len(rows.table), bool)
    for literal in set(literals):
        inside &= encoder.passes[literal, codes[encoder.literal_field[literal]]]
    return inside, f"where {literals_text(encoder, literals)}"


def _cell(rows: RunRows, model: Model, cell: str) -> tuple[Bools, str]:
    true, said, *rule = cell.split(":")
    seen, names = outcomes(rows, model, judged(rows)), class_names(model.target)
    if rule:
        seen = seen.at_cutoff(float(rule[1]), output=int(rule[0]))
    inside = np.zeros(len(rows.table), bool)
    inside[judged(rows).positions] = (seen.truth == int(true)) & (seen.predicted == int(said))
    return inside, f"truly {names[int(true)]} and predicted {names[int(said)]}"


def _segment(rows: RunRows, model: Model, conditions: str) -> tuple[Bools, str]:
    segment, sample = named_segment(conditions), judged(rows)
    inside = np.zeros(len(rows.table), bool)
    inside[sample.positions] = segments.inside(segment, coded(rows, model.encoder, sample))
    return inside, f"where {segments.in_words(segment, model.encoder)}"


def _level(rows: RunRows, model: Model, detail: str) -> tuple[Bools, str]:
    level, _, column = detail.partition(":")
    members, names = column_levels(rows, column)
    return members == int(level), f"where {column} is {names[int(level)]}"


_KINDS = {
    "rows": _lasso,
    "centroid": _centroid,
    "cluster": _cluster,
    "clause": _clause,
    "cell": _cell,
    "level": _level,
    "segment": _segment,
}
