"""The segments of a run's judged rows on which its model does clearly worse."""

from clauselens.evaluate import weak_spots as engine
from clauselens.evaluate.segments import Segment
from clauselens.model.snapshot import Model
from clauselens_server.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import coded, judged


@cached
def weak_spots(rows: RunRows, model: Model) -> list[engine.WeakSpot]:
    sample = judged(rows)
    return engine.weak_spots(outcomes(rows, model, sample), coded(rows, model.encoder, sample), model.encoder)


def group_name(segment: Segment) -> str:
    """For `find_group`: each condition's field, and its codes as the bits of a hexadecimal number."""
    conditions = (f"{field}-{sum(1 << code for code in codes):x}" for field, codes in segment)
    return f"segment:{'.'.join(conditions)}"


def named_segment(conditions: str) -> Segment:
    segment = []
    for condition in conditions.split("."):
        field, bits = condition.split("-")
        mask = int(bits, 16)
        segment.append((int(field), tuple(code for code in range(mask.bit_length()) if mask >> code & 1)))
    return tuple(segment)
