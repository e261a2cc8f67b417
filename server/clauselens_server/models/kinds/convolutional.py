"""A convolutional machine, on a table with one picture or signal a row."""

from typing import NoReturn

import pandas as pd

from clauselens.convolution.model import PatternSet
from clauselens.errors import SettingError
from clauselens.estimators.convolutional import ConvolutionalClassifier
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens_server.errors import Conflict
from clauselens_server.models import drafts
from clauselens_server.models.drafts import RunDraft
from clauselens_server.models.kinds.base import RunKind, Summary
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.rows import RunRows
from clauselens_server.records.runs import Run, RunRequest
from clauselens_server.views import patterns
from clauselens_server.views.cells import cell
from clauselens_server.views.frame import Json
from clauselens_server.views.metrics import held_out_metrics
from clauselens_server.views.row import find_row, row_json
from clauselens_server.views.samples import RowSample, judged


class ConvolutionalRuns(RunKind):
    importance = "mean |heat|"
    takes_fed_rows = True

    def __init__(self, name: str, other_files: str = "") -> None:
        self.name, self.other_files = name, other_files

    def pose(self, request: RunRequest, dataset: Dataset, table: pd.DataFrame) -> RunDraft:
        if request.imitate:
            raise SettingError(
                "Another model's scores are imitated by a scorecard, not from pictures or signals."
            )
        others = table.drop(columns=[request.target, request.split.column], errors="ignore")
        drop, keep = MODEL_KINDS[request.model].columns(others, request.drop, request.keep, request.settings)
        drop = [*drop, *filter(None, [request.split.column])]
        asked = request.model_copy(
            update={"drop": tuple(drop), "keep": tuple(keep), "task": request.task or "classification"}
        )
        return drafts.to_predict(asked, dataset, table)

    def check(self, draft: RunDraft, max_bytes: int) -> None:
        self.check_fed(draft.run, pd.concat([draft.table, draft.to_replay]))  # it names a gap's own row
        super().check(draft, max_bytes)

    def check_fed(self, run: Run, batch: pd.DataFrame) -> pd.DataFrame:
        estimator, points = self.estimator(run), batch[list(run.features)]
        assert isinstance(estimator, ConvolutionalClassifier)
        estimator.grid_for(points).encode(points)
        return batch

    def summary(self, rows: RunRows, model: PatternSet) -> Summary:
        return Summary(held_out_metrics(rows, model), patterns.importance_by_region(rows, model))

    def frame(self, rows: RunRows, model: PatternSet) -> Json:
        return {"shape": list(model.encoder.shape), "importance": patterns.importance_by_region(rows, model)}

    def explanation(self, rows: RunRows, model: PatternSet, number: int) -> Json:
        why = patterns.heat_json(model, patterns.row_heat(rows, model, number))
        return row_json(rows, model, find_row(rows, model, number)) | why

    def inputs_in_words(self, run: Run, model: PatternSet) -> str:
        grid = model.encoder
        shape = f"{len(grid.features):,} points, as {model.kind} of {' × '.join(map(str, grid.shape))}"
        return f"{shape}: {grid.columns[0]} to {grid.columns[-1]}" if grid.columns else shape

    def scored_in_order(self, run: Run, scored: pd.DataFrame) -> pd.DataFrame:
        """The points come last, or nobody would find the answers."""
        return scored[[*scored.columns.difference(list(run.features), sort=False), *run.features]]

    def row_names(self, run: Run, rows: pd.DataFrame) -> list[str]:
        """By their first other column, such as a picture's file."""
        others = rows.columns.difference([*run.features, run.target], sort=False)
        return list(map(cell, rows[others[0]])) if len(others) else []

    def usual_rows(self, rows: RunRows) -> RowSample:
        """It is far surer of the rows that it has learnt than of any new ones."""
        return judged(rows)

    def exportable(self, model: PatternSet) -> NoReturn:
        raise Conflict(f"A model of {model.kind} is not exported as code. Download its model file.")
