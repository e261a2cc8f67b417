"""A cluster in a sentence, with its size and the outcome observed in it."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Array, Bools, Codes, Floats
from clauselens.encoding import Encoder
from clauselens.explain.bands import single_value
from clauselens.explain.contribution_clusters import Cluster
from clauselens.explain.observed import Observed, observe, outcome_values, part_of
from clauselens.model.clause_set import ClauseSet
from clauselens.tables.notes import joined


class ClusterDescription(NamedTuple):
    text: str
    share: float
    """Of the rows."""
    output: int
    """The class whose share is observed."""
    observed: Observed


def describe(
    model: ClauseSet,
    cluster: Cluster,
    codes: Codes,
    truth: Array,
    output: int | None = None,
    exposure: Floats | None = None,
) -> ClusterDescription:
    """`truth` is class numbers or values. By default the second of two classes, or the commonest."""
    holds = cluster.holds(codes)
    target, inside = model.target, truth[holds]
    if output is None and target.n_scores > 1:
        output = int(np.bincount(inside[inside >= 0], minlength=1).argmax())
    elif output is None:
        output = target.task.scored_outputs[0]
    observed = observe(target, outcome_values(target, inside, output), part_of(exposure, holds))
    share = len(inside) / max(len(truth), 1)
    return ClusterDescription(cluster_text(model.encoder, cluster), share, output, observed)


def cluster_text(encoder: Encoder, cluster: Cluster) -> str:
    conditions = [_condition(encoder, field, allowed) for field, allowed in cluster.allowed.items()]
    return " AND ".join(conditions) or "any value will do"


def _condition(encoder: Encoder, position: int, allowed: Bools) -> str:
    """Codes that no training row had, such as "missing" in a full column, go unmentioned."""
    field, seen = encoder.fields[position], encoder.seen_codes(position)
    if not field.scale:
        inside = [field.label(code) for code in seen if allowed[code]]
        outside = [field.label(code) for code in seen if not allowed[code]]
        if 0 < len(outside) < len(inside):
            return f"{field.name} is not {_either(outside)}"
        return f"{field.name} is {_either(inside or ['other'])}"
    apart = [code for code in seen if code not in field.scale]
    inside = [field.label(code) for code in apart if allowed[code]]
    on_scale = allowed & np.isin(np.arange(field.n_codes), field.scale)
    if not on_scale.any():
        return f"{field.name} is {_either(inside or ['missing'])}"
    if on_scale[field.scale].all():
        outside = [field.label(code) for code in apart if not allowed[code]]
        return f"{field.name} is not {_either(outside or ['missing'])}"
    first, last = np.flatnonzero(on_scale)[[0, -1]].tolist()
    only = single_value(field, range(first, last + 1))
    words = field.describe(on_scale, as_set=True) if only is None else f"{field.name} is {only}"
    return f"{words} (or {_either(inside)})" if inside else words


def _either(names: list[str]) -> str:
    return joined(names, "or")
