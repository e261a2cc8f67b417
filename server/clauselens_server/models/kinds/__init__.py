"""The kinds of run, each under the name that a request gives as its `model`."""

from collections.abc import Mapping, Sequence

import pandas as pd

from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.schema import Schema
from clauselens.tables import read_records
from clauselens_server.models.drafts import RunDraft
from clauselens_server.models.estimators import origin_of
from clauselens_server.models.kinds.adopted import AdoptedRuns
from clauselens_server.models.kinds.base import RunKind
from clauselens_server.models.kinds.checklist import ChecklistRuns
from clauselens_server.models.kinds.convolutional import ConvolutionalRuns
from clauselens_server.models.kinds.forecast import ForecastRuns
from clauselens_server.models.kinds.outliers import OutlierRuns
from clauselens_server.models.kinds.tsetlin import TsetlinRuns
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.runs import Run, RunRequest

RUN_KINDS: dict[str, RunKind] = {
    "tsetlin": TsetlinRuns(),
    "adopted": AdoptedRuns(),
    "checklist": ChecklistRuns(),
    "outliers": OutlierRuns(),
    "forecast": ForecastRuns(),
    "pictures": ConvolutionalRuns(
        "Pictures", "A picture, a table, or a zip of pictures, whose folders are their classes."
    ),
    "signals": ConvolutionalRuns("Signals"),
}


def kind_of(run: Run | RunRequest) -> RunKind:
    if run.model not in RUN_KINDS:
        raise SettingError(f"model: expected one of {', '.join(RUN_KINDS)}, found {run.model[:40]!r}.")
    return RUN_KINDS[run.model]


def new_estimator(run: Run) -> Estimator:
    """Unfitted, with its settings checked, and a note of its data that goes into the model file."""
    estimator = kind_of(run).estimator(run)
    estimator.origin_ = origin_of(run)
    return estimator


def drafted(request: RunRequest, dataset: Dataset, table: pd.DataFrame, max_model_bytes: int) -> RunDraft:
    """The run that a request asks for, or an error that says what is wrong with it."""
    kind = kind_of(request)
    if kind.has_target and not request.target:
        raise SettingError('target is required. To find unusual rows instead, give the model "outliers".')
    if (request.exposure or request.event) and not kind.takes_exposure_or_event:
        raise SettingError("Only a scorecard takes an exposure or an event.")
    if request.replay and not kind.takes_fed_rows:
        raise SettingError(f"A {request.model} cannot learn from a stream, so it cannot replay a file.")
    draft = kind.pose(request, dataset, table)
    kind.check(draft, max_model_bytes)
    return draft


def rows_to_score(records: Sequence[Mapping[str, object]], run: Run, schema: Schema) -> pd.DataFrame:
    """Read as the run's first table was."""
    return read_records(records, *kind_of(run).columns_to_score(run, schema), run.reading)
