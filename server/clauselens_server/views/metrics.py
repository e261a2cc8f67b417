"""How good a run's model is on its held-out rows."""

from clauselens.evaluate import Metrics, baseline, measure
from clauselens.model.snapshot import Model
from clauselens.model.target import Target
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import judged


@cached
def held_out_metrics(rows: RunRows, model: Model) -> Metrics:
    """Each metric, and the baseline's as `baseline_...`. Empty if no rows are held out."""
    if not (rows.roles == Role.HELD_OUT).any():
        return {}
    return measure(outcomes(rows, model, judged(rows))) | _baseline(rows, model.target)


@cached
def _baseline(rows: RunRows, target: Target) -> Metrics:
    held_out, trained = judged(rows).positions, rows.positions(Role.TRAINED)
    if not len(trained):  # a model from Python comes without its training rows
        trained = held_out
    y, y_train = rows.targets(target).iloc[held_out], rows.targets(target).iloc[trained]
    found = measure(baseline(target, y, y_train, rows.weights(held_out), rows.weights(trained)))
    return {f"baseline_{name}": value for name, value in found.items()}
