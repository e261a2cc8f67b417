"""The segments of a run's judged rows on which its model does clearly worse."""

from clauselens.evaluate import weak_spots as engine
from clauselens.model.snapshot import Model
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import coded, judged


@cached
def weak_spots(rows: RunRows, model: Model) -> list[engine.WeakSpot]:
    sample = judged(rows)
    return engine.weak_spots(outcomes(rows, model, sample), coded(rows, model.encoder, sample), model.encoder)
