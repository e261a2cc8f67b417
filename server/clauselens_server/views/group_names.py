"""A weak spot or a cluster as the name of a group. The name spells out its conditions, so it outlasts them.

Each condition is a field, and the codes that pass as the bits of a hexadecimal number.
"""

import numpy as np

from clauselens.encoding import Encoder
from clauselens.evaluate.segments import Segment
from clauselens.explain.contribution_clusters import Cluster


def segment_name(segment: Segment, kind: str = "segment") -> str:
    conditions = (f"{field}-{sum(1 << code for code in codes):x}" for field, codes in segment)
    return f"{kind}:{'.'.join(conditions)}"


def named_segment(conditions: str) -> Segment:
    segment = []
    for condition in filter(None, conditions.split(".")):
        field, bits = condition.split("-")
        mask = int(bits, 16)
        segment.append((int(field), tuple(code for code in range(mask.bit_length()) if mask >> code & 1)))
    return tuple(segment)


def cluster_name(cluster: Cluster) -> str:
    passing = {field: tuple(np.flatnonzero(allowed).tolist()) for field, allowed in cluster.allowed.items()}
    return segment_name(tuple(passing.items()), "cluster")


def named_cluster(encoder: Encoder, conditions: str) -> Cluster:
    allowed = {}
    for field, codes in named_segment(conditions):
        allowed[field] = np.isin(np.arange(encoder.fields[field].n_codes), codes)
    return Cluster(allowed)
