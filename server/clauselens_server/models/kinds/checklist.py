"""One short rule of ticks, found by a search."""

from clauselens.model.checklist import Checklist
from clauselens_server.models.kinds.base import RunKind, Summary
from clauselens_server.records.rows import RunRows
from clauselens_server.views.checklist import checklist_json, ticks_json
from clauselens_server.views.frame import Json
from clauselens_server.views.metrics import held_out_metrics
from clauselens_server.views.row import find_row, row_json
from clauselens_server.views.samples import coded, explained


class ChecklistRuns(RunKind):
    name = "Checklist"
    importance = "share of predictions that change when it is shuffled"
    is_searched = has_sizes = True
    progress = "during the search"

    def summary(self, rows: RunRows, model: Checklist) -> Summary:
        metrics = held_out_metrics(rows, model) | {"objective": model.objective, "size": model.size}
        reliance = model.reliance(coded(rows, model.encoder, explained(rows))).tolist()
        return Summary(metrics, dict(zip(model.encoder.features, reliance, strict=True)))

    def frame(self, rows: RunRows, model: Checklist) -> Json:
        return checklist_json(rows, model)

    def explanation(self, rows: RunRows, model: Checklist, number: int) -> Json:
        row = find_row(rows, model, number)
        return row_json(rows, model, row) | ticks_json(model, row.codes)
