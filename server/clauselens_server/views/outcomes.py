"""What a run's model says of some of its rows, beside what is true."""

from clauselens.encoding import level_text
from clauselens.evaluate.outcomes import Outcomes, outcomes_of
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Model
from clauselens.model.target import Target
from clauselens_server.errors import Conflict
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.samples import RowSample, coded


@cached
def outcomes(rows: RunRows, model: Model, sample: RowSample) -> Outcomes:
    y, weights = rows.y.iloc[sample.positions], rows.weights(sample.positions)
    return outcomes_of(model, coded(rows, model.encoder, sample), y, weights)


def clause_set(model: Model) -> ClauseSet:
    if not isinstance(model, ClauseSet):
        raise Conflict(f"This view needs a Tsetlin Machine, and the model is a {model.kind}.")
    return model


def class_names(target: Target) -> list[str]:
    return [level_text(label) for label in target.classes]
