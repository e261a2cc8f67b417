"""The clusters of rows by their contributions, each with its sentence, size and outcome."""

from functools import lru_cache

import numpy as np

from clauselens.encoding import Encoder
from clauselens.explain.cluster_words import Description, describe
from clauselens.explain.contribution_clusters import Cluster, ClusterMap, cluster_map
from clauselens.model.clause_set import ClauseSet
from clauselens_server.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.evidence import evidence
from clauselens_server.views.samples import coded, plotted


@cached
def mapped(rows: RunRows, model: ClauseSet) -> ClusterMap:
    """This view has a memory: it follows the run's last map, so that points keep their places."""
    last = _last_map(rows.run_id, model.encoder.features)
    codes = coded(rows, model.encoder, plotted(rows))
    last[:] = [cluster_map(model, codes, last[0] if last else None)]
    return last[0]


@lru_cache(maxsize=64)
def _last_map(run_id: str, features: tuple[str, ...]) -> list[ClusterMap]:
    return []


def descriptions(rows: RunRows, model: ClauseSet, output: int | None) -> tuple[list[Description], str]:
    """And which rows they count. The plotted ones would not do: rare classes have more than their share."""
    seen = evidence(rows, model.encoder, model.target, None)
    clusters = mapped(rows, model).clusters
    return [describe(model, cluster, seen.codes, seen.truth, output) for cluster in clusters], seen.words


def group_name(cluster: Cluster) -> str:
    """It spells out the conditions, so it names the same rows when the clusters have changed."""
    conditions = []
    for field, allowed in cluster.allowed.items():
        flips = np.flatnonzero(np.diff(allowed, prepend=False))
        conditions.append(".".join(map(str, [field, *flips.tolist()])))
    return "cluster:" + "-".join(conditions)


def cluster_named(encoder: Encoder, conditions: str) -> Cluster:
    """Each condition is a field, then the codes at which being allowed switches on or off."""
    allowed = {}
    for condition in filter(None, conditions.split("-")):
        field, *flips = map(int, condition.split("."))
        switches = np.zeros(encoder.fields[field].n_codes, bool)
        switches[flips] = True
        allowed[field] = np.logical_xor.accumulate(switches)
    return Cluster(allowed)
