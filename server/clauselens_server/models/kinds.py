"""All that the server does differently for each kind of model. A new kind is a class and a line in KINDS."""

from dataclasses import asdict, dataclass
from typing import Any, Protocol

from clauselens.evaluate import Metrics
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Snapshot
from clauselens.outliers.model import OutlierModel
from clauselens_server.errors import Conflict
from clauselens_server.records.rows import RunRows
from clauselens_server.records.runs import RunKind
from clauselens_server.views import outliers
from clauselens_server.views.checklist import checklist_json, ticks_json
from clauselens_server.views.forecast import forecast_metrics, point_json
from clauselens_server.views.frame import Json, clause_set_json
from clauselens_server.views.importance import importance
from clauselens_server.views.metrics import held_out_metrics
from clauselens_server.views.row import find_row, row_json, shapley_json
from clauselens_server.views.samples import coded, explained


@dataclass(frozen=True)
class Summary:
    """What is kept of every moment of a run."""

    metrics: Metrics
    importance: dict[str, float]


class Kind(Protocol):
    """Each method is given a model of its own kind."""

    learns_streams: bool
    has_sizes: bool
    """Whether a finished run has models of other sizes to pick from."""

    def summary(self, rows: RunRows, model: Any) -> Summary: ...

    def frame(self, rows: RunRows, model: Any) -> Json: ...

    def explanation(self, rows: RunRows, model: Any, number: int) -> Json:
        """Of the row with this number."""

    def exportable(self, model: Any) -> ClauseSet | Checklist:
        """What is written as SQL or Python."""


class TsetlinKind:
    learns_streams = True
    has_sizes = False

    def summary(self, rows: RunRows, model: ClauseSet) -> Summary:
        return Summary(held_out_metrics(rows, model), importance(rows, model).totals)

    def frame(self, rows: RunRows, model: ClauseSet) -> Json:
        return clause_set_json(rows, model)

    def explanation(self, rows: RunRows, model: ClauseSet, number: int) -> Json:
        row = find_row(rows, model, number)
        return row_json(rows, model, row) | shapley_json(model, row.codes)

    def exportable(self, model: ClauseSet) -> ClauseSet:
        return model


class ForecastKind(TsetlinKind):
    """Its model is a scorecard of lags. Its metrics and explanations are in the target's own units."""

    def summary(self, rows: RunRows, model: ClauseSet) -> Summary:
        return Summary(forecast_metrics(rows, model), importance(rows, model).totals)

    def explanation(self, rows: RunRows, model: ClauseSet, number: int) -> Json:
        return point_json(rows, model, number)

    def exportable(self, model: ClauseSet) -> ClauseSet:
        raise Conflict(
            "A forecast needs its series' past, so it is not exported as code. Download its model."
        )


class ChecklistKind:
    learns_streams = False
    has_sizes = True

    def summary(self, rows: RunRows, model: Checklist) -> Summary:
        metrics = held_out_metrics(rows, model) | {"objective": model.objective, "size": model.size}
        reliance = model.reliance(coded(rows, model.encoder, explained(rows))).tolist()
        return Summary(metrics, dict(zip(model.encoder.features, reliance, strict=True)))

    def frame(self, rows: RunRows, model: Checklist) -> Json:
        return checklist_json(rows, model)

    def explanation(self, rows: RunRows, model: Checklist, number: int) -> Json:
        row = find_row(rows, model, number)
        return row_json(rows, model, row) | ticks_json(model, row.codes)

    def exportable(self, model: Checklist) -> Checklist:
        return model


class OutliersKind:
    learns_streams = True  # it takes fed rows, though only to score them
    has_sizes = False

    def summary(self, rows: RunRows, model: OutlierModel) -> Summary:
        by_reason = outliers.ranked(rows, model).ranking.odd_by_reason(model)
        return Summary(outliers.metrics(rows, model), dict(by_reason))

    def frame(self, rows: RunRows, model: OutlierModel) -> Json:
        return outliers.outliers_json(rows, model)

    def explanation(self, rows: RunRows, model: OutlierModel, number: int) -> Json:
        return outliers.oddness_json(rows, model, number)

    def exportable(self, model: OutlierModel) -> ClauseSet:
        raise Conflict("A model of unusual rows is not exported as code. Download its model file.")


KINDS: dict[RunKind, Kind] = {
    "forecast": ForecastKind(),
    "tsetlin": TsetlinKind(),
    "checklist": ChecklistKind(),
    "outliers": OutliersKind(),
}


def summarize(rows: RunRows, snapshot: Snapshot) -> Summary:
    return _kind_of(rows, snapshot).summary(rows, snapshot.model)


def frame_json(rows: RunRows, snapshot: Snapshot) -> Json:
    """The model's share of a frame. The stream adds the run's `seq`, `state`, `rows_seen` and `metrics`."""
    model = snapshot.model
    return {"kind": model.kind, "progress": asdict(snapshot.progress)} | KINDS[model.kind].frame(rows, model)


def explanation_json(rows: RunRows, snapshot: Snapshot, number: int) -> Json:
    return _kind_of(rows, snapshot).explanation(rows, snapshot.model, number)


def _kind_of(rows: RunRows, snapshot: Snapshot) -> Kind:
    if rows.tails is not None:
        return KINDS["forecast"]
    return KINDS[snapshot.model.kind]
