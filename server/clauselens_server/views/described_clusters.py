"""The clusters of rows by their contributions, each with its sentence, size and outcome."""

from clauselens.explain.cluster_words import ClusterDescription, describe
from clauselens.explain.contribution_clusters import ClusterMap, cluster_map
from clauselens.model.clause_set import ClauseSet
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached_with_memory
from clauselens_server.views.evidence import evidence
from clauselens_server.views.samples import coded, plotted


@cached_with_memory
def mapped(rows: RunRows, model: ClauseSet, last: ClusterMap | None) -> ClusterMap:
    """It follows the run's last map, so that points keep their places."""
    return cluster_map(model, coded(rows, model.encoder, plotted(rows)), last)


def descriptions(rows: RunRows, model: ClauseSet, output: int | None) -> tuple[list[ClusterDescription], str]:
    """And which rows they count. The plotted ones would not do: rare classes have more than their share."""
    seen = evidence(rows, model.encoder, model.target, None)
    clusters = mapped(rows, model).clusters
    return [
        describe(model, cluster, seen.codes, seen.truth, output, seen.exposure) for cluster in clusters
    ], seen.words
