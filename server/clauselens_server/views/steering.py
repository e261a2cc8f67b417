"""What a cut-off costs and what edits do, on a run's judged rows."""

from clauselens import evaluate
from clauselens.model.clause_set import ClauseSet
from clauselens.model.cutoff import Costs
from clauselens.model.snapshot import Model
from clauselens.model.steering import edited, with_edits
from clauselens.model.target import Label
from clauselens_server.errors import Conflict
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import clause_set, outcomes
from clauselens_server.views.samples import judged


def two_class_model(model: Model) -> ClauseSet:
    model = clause_set(model)
    if not model.target.task.has_cutoff:
        raise Conflict("A cut-off needs a Tsetlin model of two classes, and this run has none.")
    return model


def cutoff_of(model: ClauseSet) -> float:
    return 0.5 if model.cutoff is None else model.cutoff.probability


def costs_of(model: ClauseSet) -> Costs | None:
    return None if model.cutoff is None else model.cutoff.costs


@cached
def cost_curve(rows: RunRows, model: ClauseSet) -> evaluate.CostCurve:
    """Until costs are given, both kinds of mistake cost 1."""
    costs = costs_of(model) or Costs(1, 1)
    return evaluate.cost_curve(outcomes(rows, model, judged(rows)), costs.miss, costs.false_alarm)


@cached
def effect_of_edits(rows: RunRows, model: ClauseSet) -> evaluate.Effect:
    """Of all of them together, against the model as it was learnt, at the same cut-off."""
    return _effect(rows, with_edits(model, ()), model)


@cached
def effect_of_edit(
    rows: RunRows,
    model: ClauseSet,
    text: str,
    weight: float,
    output: Label | None,
    most_rules: int | None = None,
) -> evaluate.Effect:
    """Of one more, which is not made. `most_rules` is the size that the run keeps to."""
    changed = edited(model, text, weight, output=output)
    return _effect(rows, model, changed if most_rules is None else changed.resized(most_rules))


def _effect(rows: RunRows, before: ClauseSet, after: ClauseSet) -> evaluate.Effect:
    return evaluate.effect(outcomes(rows, before, judged(rows)), outcomes(rows, after, judged(rows)))
