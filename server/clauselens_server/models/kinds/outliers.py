"""A run that finds unusual rows. It has no target, and holds no rows out."""

from typing import NoReturn

import numpy as np
import pandas as pd

from clauselens.arrays import Array
from clauselens.errors import DataError, SettingError
from clauselens.outliers import ranking
from clauselens.outliers.model import OutlierModel
from clauselens.outliers.reasons import MOST_REASONS
from clauselens.tables.problem import columns_to_judge
from clauselens_server.errors import Conflict
from clauselens_server.models import drafts
from clauselens_server.models.drafts import RunDraft
from clauselens_server.models.kinds.base import RunKind, Summary
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import Run, RunRequest
from clauselens_server.views import outliers
from clauselens_server.views.frame import Json


class OutlierRuns(RunKind):
    name = goal = "Odd rows"
    importance = "odd rows whose main reason it is"
    has_target = False
    is_searched = True
    progress = "during the search"
    takes_fed_rows = True  # though only to score them

    def pose(self, request: RunRequest, dataset: Dataset, table: pd.DataFrame) -> RunDraft:
        for name in ("target", "task", "replay", "weight", "imitate"):
            if getattr(request, name):
                raise SettingError(f"A run that finds unusual rows takes no {name}. Leave it out.")
        if len(table) < 2:
            raise DataError(f"Expected at least two rows to compare, found {len(table)}.")
        features = columns_to_judge(table, dataset.kinds, request.drop)
        run = drafts.new_run(
            request,
            dataset,
            target="",
            task=None,
            features=features,
            drop=tuple(name for name in table.columns if name not in features),
            split=drafts.NOTHING_HELD_OUT,
            table_rows=len(table),
        )
        return RunDraft(run, table, np.full(len(table), Role.TRAINED, np.uint8), table.iloc[:0])

    def check(self, draft: RunDraft, max_bytes: int) -> None:
        needed = self.estimator(draft.run).memory_needed(draft.table[list(draft.run.features)], None)
        drafts.check_memory(needed, max_bytes, "columns")

    def labelled(self, run: Run, rows: pd.DataFrame) -> Array:
        return np.zeros(len(rows), bool)

    def examples(self, run: Run, rows: pd.DataFrame) -> tuple[pd.DataFrame, None]:
        return rows, None

    def summary(self, rows: RunRows, model: OutlierModel) -> Summary:
        by_reason = outliers.ranked(rows, model).ranking.odd_by_reason(model)
        return Summary(outliers.metrics(rows, model), dict(by_reason))

    def frame(self, rows: RunRows, model: OutlierModel) -> Json:
        return outliers.outliers_json(rows, model)

    def explanation(self, rows: RunRows, model: OutlierModel, number: int) -> Json:
        return outliers.oddness_json(rows, model, number)

    def predictions(
        self, rows: RunRows, model: OutlierModel, table: pd.DataFrame, coverage: float | None
    ) -> Json:
        """As in Python: -1 for an odd row, and a score that is lower the odder it is."""
        found = ranking.scored(model, table, MOST_REASONS)
        return {
            "predictions": found["prediction"].tolist(),
            "scores": (-found["surprise"]).tolist(),
            "reasons": [list(filter(None, texts)) for texts in found.filter(like="reason").to_numpy()],
        }

    def exportable(self, model: OutlierModel) -> NoReturn:
        raise Conflict("A model of unusual rows is not exported as code. Download its model file.")
