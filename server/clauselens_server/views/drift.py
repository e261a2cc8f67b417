"""How a run has fared on its fed rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from clauselens import evaluate
from clauselens.encoding import Encoder
from clauselens.evaluate.marks import HeldOutLoss
from clauselens.evaluate.stream_record import ROLLING_ROWS, StreamRecord
from clauselens_server.records.rows import RunRows
from clauselens_server.records.runs import Moment, Run
from clauselens_server.views.cache import cached
from clauselens_server.views.samples import fed


@dataclass(frozen=True)
class DriftView(evaluate.Drift):
    """Rows are given by their numbers, which carry on from the first table's."""

    seqs: list[int]
    """The moment of each of the `rows`."""


def drift(run: Run, moments: Sequence[Moment], record: StreamRecord) -> DriftView:
    newest = {run.table_rows + moment.learnt_rows: moment for moment in moments if moment.importance}
    rows = sorted(newest)
    importance = pd.DataFrame([newest[row].importance for row in rows], rows, list(run.features), float)
    regression, held_out = run.predicts.task.rolling == "rmse", _held_out_loss(run, moments)
    found = evaluate.find_drift(record, importance.fillna(0), regression=regression, held_out=held_out)
    return DriftView(**vars(found), seqs=[newest[row].seq for row in rows])


def _held_out_loss(run: Run, moments: Sequence[Moment]) -> HeldOutLoss | None:
    """Of the last model that had no fed row. Weighted metrics cannot be set beside a stream's losses."""
    name, unfed = run.predicts.task.rolling, [moment for moment in moments if not moment.learnt_rows]
    value = unfed[-1].metrics.get(name) if unfed else None
    if value is None or run.weight or run.exposure:
        return None
    return HeldOutLoss(int(run.table_rows * run.split.share), value**2 if name == "rmse" else 1 - value)


@cached
def coverage(rows: RunRows, encoder: Encoder) -> evaluate.Coverage:
    """Of the newest fed rows."""
    return evaluate.bin_coverage(encoder, rows.table.iloc[fed(rows).positions[-ROLLING_ROWS:]])
