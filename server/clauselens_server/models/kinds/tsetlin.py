"""A Tsetlin Machine, by any recipe, that predicts a column of a table."""

from dataclasses import replace

import pandas as pd

from clauselens.arrays import Codes
from clauselens.evaluate import Metrics, Outcomes
from clauselens.explain.adverse import USUAL_REASONS
from clauselens.explain.reasons import further_predictions, reason_texts
from clauselens.model.clause_set import ClauseSet
from clauselens.monitor.agreement import ClauseCheck, disagreeing_clauses
from clauselens_server.models.kinds.base import RunKind, Summary, without_blanks
from clauselens_server.records.rows import RunRows
from clauselens_server.records.runs import EventRecord, Run
from clauselens_server.views.frame import Json, clause_set_json
from clauselens_server.views.importance import importance
from clauselens_server.views.learning import baseline_so_far, news
from clauselens_server.views.metrics import held_out_metrics
from clauselens_server.views.row import find_row, row_json, shapley_json


class TsetlinRuns(RunKind):
    name = "Tsetlin Machine"
    has_clauses = takes_fed_rows = takes_exposure_or_event = True

    def summary(self, rows: RunRows, model: ClauseSet) -> Summary:
        return Summary(held_out_metrics(rows, model), importance(rows, model).totals)

    def early_baseline(self, rows: RunRows, model: ClauseSet) -> Metrics:
        return baseline_so_far(rows, model)

    def news(
        self, run: Run, before: ClauseSet | None, after: ClauseSet, earlier: Metrics
    ) -> list[EventRecord]:
        return news(run, before, after, earlier)

    def sharing_with(self, model: ClauseSet, before: ClauseSet) -> ClauseSet:
        return replace(model, encoder=before.encoder) if model.encoder == before.encoder else model

    def frame(self, rows: RunRows, model: ClauseSet) -> Json:
        return clause_set_json(rows, model)

    def explanation(self, rows: RunRows, model: ClauseSet, number: int) -> Json:
        row = find_row(rows, model, number)
        return row_json(rows, model, row) | shapley_json(model, row.codes)

    def served(self, model: ClauseSet, table: pd.DataFrame, coverage: float | None, n_reasons: int) -> Json:
        """The rows are encoded only once, which for a single row is most of the work."""
        codes = model.encoder.encode(table)
        answer = self._answer(model, table, codes, coverage)
        if n_reasons:
            answer["reasons"] = without_blanks(reason_texts(model, table, codes, n_reasons))
        return answer

    def disagreeing_clauses(self, model: ClauseSet, codes: Codes, seen: Outcomes) -> list[ClauseCheck]:
        return disagreeing_clauses(model, codes, seen)

    def _answer(self, model: ClauseSet, table: pd.DataFrame, codes: Codes, coverage: float | None) -> Json:
        answer = super()._answer(model, table, codes, coverage)
        if further := further_predictions(model, table, codes, USUAL_REASONS):
            answer["further"] = {name: column.tolist() for name, column in further.items()}
        return answer
