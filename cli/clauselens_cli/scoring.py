"""`clauselens predict` and `clauselens explain`: a chunk at a time, here or on a cluster's workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from clauselens import cluster
from clauselens.encoding import level_text
from clauselens.errors import DataError, SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.estimators.loading import load_for_rows
from clauselens.model.snapshot import Model, Snapshot
from clauselens.storage.model_file import snapshot_from_bytes, snapshot_to_bytes
from clauselens.tables import read_chunks, to_csv
from clauselens.tables.notes import listed, no_such_column, quoted
from clauselens.tables.writing import as_people_write
from clauselens_cli.files import as_in_training, offering_lenience, source_of, warn
from clauselens_cli.options import Overrides
from clauselens_cli.terminal import check_writable, write

T = TypeVar("T")
Work = Callable[[Model, pd.DataFrame], pd.DataFrame]

_CELLS_AT_ONCE = 2_000_000  # rows x features x scores


@dataclass(frozen=True)
class ScoringJob:
    model: Path
    file: Path
    overrides: Overrides
    lenient: bool
    carry: list[str]
    out: Path | None
    scheduler: str | None


def predict(job: ScoringJob, reasons: int, coverage: float | None = None) -> None:
    estimator = load_for_rows(job.model)
    kind = MODEL_KINDS[estimator.model_.kind]
    _run(job, estimator, partial(kind.scored, n_reasons=reasons, coverage=coverage))


def predict_into(job: ScoringJob, url: str | None, table: str, reasons: int, coverage: float | None) -> None:
    """Into a new table of a database."""
    from clauselens_cli.databases import columns_of, write_table

    if url is None or job.out is not None:
        raise SettingError("--to-table needs a database, in place of FILE or as --to-database, and no --out.")
    estimator = load_for_rows(job.model)
    work = partial(MODEL_KINDS[estimator.model_.kind].scored, n_reasons=reasons, coverage=coverage)
    with offering_lenience():
        pieces = _results(job, estimator, partial(_as_rows, work=work, carry=job.carry))
        write_table(url, table, pieces, columns_of(job.file, job.carry))


def explain(job: ScoringJob, output: str | None) -> None:
    estimator = load_for_rows(job.model)
    classes = [level_text(label) for label in estimator.model_.target.classes]
    if output is not None and output not in classes:
        raise SettingError(
            f"There is no class {quoted(output)}. The model has {listed(classes, 20) or 'none'}."
        )
    position = None if output is None else classes.index(output)
    _run(job, estimator, partial(MODEL_KINDS[estimator.model_.kind].explained, output=position))


@offering_lenience()
def _run(job: ScoringJob, estimator: Estimator, work: Work) -> None:
    check_writable(job.out, job.model, job.file)
    write(_results(job, estimator, partial(_as_csv, work=work, carry=job.carry)), job.out)


def _results(job: ScoringJob, estimator: Estimator, task: Callable[..., T]) -> Iterator[T]:
    snapshot, pieces = estimator.snapshot(), _pieces(job, estimator)
    if job.scheduler is None:
        return (task(snapshot, rows) for rows in pieces)
    return _on_cluster(job.scheduler, task, snapshot, pieces)


def _pieces(job: ScoringJob, estimator: Estimator) -> Iterator[pd.DataFrame]:
    schema, options = estimator.schema_, as_in_training(estimator.origin_, job.overrides, job.lenient)
    step = max(1, _CELLS_AT_ONCE // (len(schema) * estimator.model_.target.n_scores))
    for chunk in read_chunks(source_of(job.file), schema, options=options, on_note=warn):
        for name in job.carry:
            if name not in chunk.columns:
                raise DataError(no_such_column(name, chunk.columns, "to carry"))
        needed = chunk[list(dict.fromkeys([*schema, *job.carry]))]
        yield from (needed.iloc[first : first + step] for first in range(0, len(needed), step))


def _as_csv(snapshot: Snapshot, rows: pd.DataFrame, work: Work, carry: list[str]) -> str:
    return to_csv(
        pd.concat([as_people_write(rows[carry]), work(snapshot.model, rows)], axis=1),
        header=rows.index[0] == 0,
    )


def _as_rows(snapshot: Snapshot, rows: pd.DataFrame, work: Work, carry: list[str]) -> pd.DataFrame:
    """A table's rows have no order, so without a key to carry they get their number."""
    keys = rows[list(dict.fromkeys(carry))] if carry else pd.DataFrame({"row": rows.index}, rows.index)
    scores = work(snapshot.model, rows)
    for name in keys.columns.intersection(scores.columns):
        raise SettingError(f"The column {quoted(name)} cannot be carried: the scores have one of that name.")
    return pd.concat([keys, scores], axis=1)


def _on_cluster(
    address: str, task: Callable[..., T], snapshot: Snapshot, pieces: Iterable[pd.DataFrame]
) -> Iterator[T]:
    """In the file's order, with only a few chunks under way, so that memory stays flat here and there."""
    with cluster.workers(address) as backend:
        client = backend.client
        model = client.submit(snapshot_from_bytes, snapshot_to_bytes(snapshot))
        pending: deque[Any] = deque()
        for rows in pieces:
            pending.append(client.submit(task, model, rows, pure=False))
            if len(pending) > 2 * sum(client.nthreads().values()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
