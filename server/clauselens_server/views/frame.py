"""What the API's stream says of a Tsetlin Machine at one moment."""

from typing import Any

import numpy as np

from clauselens.explain.ranges import ranges
from clauselens.explain.strength import strength
from clauselens.model.clause_set import ClauseSet
from clauselens_server.records.rows import RunRows
from clauselens_server.views.clusters import cloud
from clauselens_server.views.importance import importance

Json = dict[str, Any]


def clause_set_json(rows: RunRows, model: ClauseSet) -> Json:
    return {
        "importance": importance(rows, model).totals,
        "strength": _strength(model),
        "ranges": _ranges(model),
        "clusters": _clusters(rows, model),
    }


def _strength(model: ClauseSet) -> list[Json]:
    return [
        {"output": output, "feature": feature, "plain": plain, "negated": negated}
        for output, by_feature in zip(model.target.outputs, strength(model).tolist(), strict=True)
        for feature, (plain, negated) in zip(model.encoder.features, by_feature, strict=True)
    ]


def _ranges(model: ClauseSet) -> list[Json]:
    low, high, inverted = ranges(model)
    return [
        {
            "output": model.target.outputs[output],
            "feature": model.encoder.fields[field].name,
            "low": float(low[output, field]),
            "high": float(high[output, field]),
            "inverted": bool(inverted[output, field]),
        }
        for output, field in np.argwhere(np.isfinite(low + high)).tolist()
    ]


def _clusters(rows: RunRows, model: ClauseSet) -> Json:
    """By column, with each row's `centroid` as a position in `centroids`, or -1."""
    found = cloud(rows, model)
    assert found.centres is not None
    centres = zip(found.centroids, found.centres.round(4).tolist(), strict=True)
    return {
        "row": found.outcomes.numbers.tolist(),
        **dict(zip("xyz", found.points.round(4).T.tolist(), strict=True)),
        "centroid": found.slots.tolist(),
        "centroids": [{"feature": name, "x": x, "y": y, "z": z} for name, (x, y, z) in centres],
        "total_rows": found.total,
    }
