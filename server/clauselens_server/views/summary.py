"""What is kept of every moment of a run."""

from dataclasses import dataclass

from clauselens.evaluate import Metrics
from clauselens.model.checklist import Checklist
from clauselens.model.snapshot import Snapshot
from clauselens_server.rows import RunRows
from clauselens_server.views.importance import importance
from clauselens_server.views.metrics import held_out_metrics
from clauselens_server.views.outcomes import clause_set
from clauselens_server.views.samples import coded, explained


@dataclass(frozen=True)
class Summary:
    metrics: Metrics
    importance: dict[str, float]


def summarize(rows: RunRows, snapshot: Snapshot) -> Summary:
    model = snapshot.model
    metrics = held_out_metrics(rows, model)
    if isinstance(model, Checklist):
        reliance = model.reliance(coded(rows, model.encoder, explained(rows))).tolist()
        metrics = metrics | {"objective": model.objective, "size": model.size}
        return Summary(metrics, dict(zip(model.encoder.features, reliance, strict=True)))
    return Summary(metrics, importance(rows, clause_set(model)).totals)
