"""What a kind of run answers. The defaults are those of a model that predicts one column from the others."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Codes, Floats
from clauselens.estimators.base import Estimator
from clauselens.estimators.choosing import chosen_estimator
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.evaluate import Metrics, Outcomes
from clauselens.explain.reasons import usual_coverage
from clauselens.model.target import Target
from clauselens.monitor.agreement import ClauseCheck
from clauselens.schema import Schema
from clauselens_server.models import drafts, estimators
from clauselens_server.models.drafts import RunDraft
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.rows import RunRows
from clauselens_server.records.runs import EventRecord, Run, RunRequest
from clauselens_server.store.run_table import RunTable
from clauselens_server.views.comparison import DisagreementView, disagreement
from clauselens_server.views.frame import Json
from clauselens_server.views.samples import RowSample, learnt_from

Columns = tuple[Schema, set[str]]
"""How new rows are read, and which of their columns may be absent."""


@dataclass(frozen=True)
class Summary:
    """What is kept of every moment of a run."""

    metrics: Metrics
    importance: dict[str, float]


def without_blanks(reasons: Array) -> list[list[str]]:
    return [list(filter(None, own)) for own in reasons.tolist()]


class RunKind(ABC):
    """Each method is given a run, or a model, of its own kind."""

    name: str
    goal: str | None = None
    """What its user wants, if that is not to predict a column."""
    importance = "mean |Shapley value|"
    """What its importance measures."""

    has_target = True
    has_clauses = False
    """Its model is a `ClauseSet` on the table's columns, which the views of explanations need."""
    is_searched = False
    """It is found by a search, where others learn row by row."""
    progress = "by rows learnt"
    counted = "row"
    """What a moment's `rows_seen` counts."""
    has_sizes = False
    """A finished run has models of other sizes to pick from."""
    takes_fed_rows = False
    takes_exposure_or_event = False
    scores_rows_alone = True
    """A row can be scored without those before it."""
    other_files = ""
    """What new rows may come as, besides a table, in a sentence."""
    table_class = RunTable

    # From a request to an estimator.

    def pose(self, request: RunRequest, dataset: Dataset, table: pd.DataFrame) -> RunDraft:
        return drafts.to_predict(request, dataset, table)

    def check(self, draft: RunDraft, max_bytes: int) -> None:
        """Refuse, before training, what would fail in it."""
        assert draft.problem is not None
        drafts.check_model(self.estimator(draft.run), draft.problem, max_bytes)

    def estimator(self, run: Run) -> Estimator:
        """Unfitted, with its settings checked."""
        return chosen_estimator(run.model, Target(run.target, run.classes, event=run.event), run.settings)

    # The rows that it learns.

    def labelled(self, run: Run, rows: pd.DataFrame) -> Array:
        return rows[run.learnt].notna().to_numpy()

    def examples(self, run: Run, rows: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
        """X and y of rows that all have a label."""
        return estimators.examples(run, rows)

    def weights(self, run: Run, rows: pd.DataFrame) -> dict[str, Any]:
        """Further arguments of `fit` and its like."""
        return estimators.weights_of(run, rows)

    def error_unit(self, run: Run, rows: pd.DataFrame) -> Floats | float:
        """What an error of 1 in the learnt column is in the target's own units."""
        return 1.0

    def columns_to_feed(self, run: Run, schema: Schema) -> Columns:
        return schema, {run.target, *run.drop}

    def check_fed(self, run: Run, batch: pd.DataFrame) -> pd.DataFrame:
        """Refuse, before they are stored, rows that would fail in the worker."""
        return batch

    # What is shown of a moment.

    @abstractmethod
    def summary(self, rows: RunRows, model: Any) -> Summary: ...

    def early_baseline(self, rows: RunRows, model: Any) -> Metrics:
        """In place of the summary's baseline, while the model has seen only some of the training rows."""
        return {}

    def news(self, run: Run, before: Any, after: Any, earlier: Metrics) -> list[EventRecord]:
        """What came or went since the moment before, if any, which had the metrics `earlier`."""
        return []

    def sharing_with(self, model: Any, before: Any) -> Any:
        """The same model, with those parts of an earlier one that are equal and already worked out."""
        return model

    @abstractmethod
    def frame(self, rows: RunRows, model: Any) -> Json:
        """The model's share of what the stream sends."""

    @abstractmethod
    def explanation(self, rows: RunRows, model: Any, number: int) -> Json:
        """Of the row with this number."""

    def disagreement(self, rows: RunRows, first: Any, other_rows: RunRows, second: Any) -> DisagreementView:
        """Between a model of this kind and one of any."""
        return disagreement(rows, first, second)

    # Scoring, and taking the model away.

    def columns_to_score(self, run: Run, schema: Schema) -> Columns:
        return {name: schema[name] for name in run.features}, set()

    def inputs_in_words(self, run: Run, model: Any) -> str:
        return ", ".join(run.features)

    def scored_in_order(self, run: Run, scored: pd.DataFrame) -> pd.DataFrame:
        """A scored file, which has the given columns and then the answers."""
        return scored

    def row_names(self, run: Run, rows: pd.DataFrame) -> list[str]:
        """What people call these rows, if not by their numbers."""
        return []

    def predictions(self, rows: RunRows, model: Any, table: pd.DataFrame, coverage: float | None) -> Json:
        """The answer of `/predict` for the rows of `table`."""
        return self._answer(model, table, model.encoder.encode(table), coverage)

    def usual_rows(self, rows: RunRows) -> RowSample:
        """Those with which a version's monitor compares new ones."""
        return learnt_from(rows)

    def served(self, model: Any, table: pd.DataFrame, coverage: float | None, n_reasons: int) -> Json:
        """A version's answer: the same, with reasons, from a model that has no run."""
        answer = self.predictions(RunRows(table, np.zeros(0, np.uint8), "", ()), model, table, coverage)
        if n_reasons and "reasons" not in answer:
            scored = MODEL_KINDS[model.kind].scored(model, table, n_reasons)
            answer["reasons"] = without_blanks(scored.filter(regex="^reason_").to_numpy())
        return answer

    def _answer(self, model: Any, table: pd.DataFrame, codes: Codes, coverage: float | None) -> Json:
        scores = model.scores(codes)
        answer = {
            "predictions": model.predictions(codes).tolist(),
            "scores": (scores[:, 0] if model.target.n_scores == 1 else scores).tolist(),
            "coverage": usual_coverage(model) if coverage is None else coverage,
        }
        if classes := list(model.target.classes):
            answer |= {"classes": classes, "probabilities": model.probabilities(codes).tolist()}
        if answer["coverage"] is not None:
            answer["low"], answer["high"] = model.intervals(codes, answer["coverage"]).T.tolist()
        return answer

    def exportable(self, model: Any) -> Any:
        """What is written as code."""
        return MODEL_KINDS[model.kind].exportable(model)

    def disagreeing_clauses(self, model: Any, codes: Codes, seen: Outcomes) -> list[ClauseCheck]:
        """The parts of a served model that these rows' labels no longer bear out."""
        return []
