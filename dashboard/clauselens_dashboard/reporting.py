"""The report of a run, or of a model from a file: each kind's own sections, then the record to sign."""

from collections.abc import Sequence

import pandas as pd

from clauselens.estimators.base import Estimator
from clauselens.tables import Split, prepare
from clauselens.tables.scores import with_log_odds
from clauselens.tables.weights import check_weights
from clauselens_dashboard.kinds import KIND_PAGES
from clauselens_dashboard.report import record
from clauselens_dashboard.report.document import ReportSubject, document
from clauselens_dashboard.report.sections import ReportSection
from clauselens_server.models.drafts import adopted
from clauselens_server.models.estimators import origin_of
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import Moment, Run
from clauselens_server.timeline.history import Scene


def report_of_run(scene: Scene, moments: Sequence[Moment], with_rows: bool = True) -> str:
    subject = ReportSubject(
        scene.run, scene.rows, scene.snapshot.model, moments, with_rows, scene.reading_cost
    )
    return _report(subject, record.facts(scene.run, scene.rows, subject.model, origin_of(scene.run), scene))


def report_of_table(
    estimator: Estimator,
    table: pd.DataFrame,
    name: str = "table",
    sha256: str | None = None,
    with_rows: bool = True,
) -> str:
    """For a model from a file, on the rows that `rows_of_table` makes of the table."""
    run, rows = rows_of_table(estimator, table, name, sha256)
    subject = ReportSubject(run, rows, estimator.model_, [], with_rows)
    return _report(subject, record.facts(run, rows, subject.model, estimator.origin_))


def rows_of_table(
    estimator: Estimator, table: pd.DataFrame, name: str, sha256: str | None
) -> tuple[Run, RunRows]:
    """The target column may be absent.

    If `sha256`, the hash of the table's file, is the one in the model's `origin_`, its split is made again.
    """
    model, origin = estimator.model_, estimator.origin_
    scores = origin.get("imitates")
    if scores in table.columns and model.target.name not in table.columns:
        table = with_log_odds(table, str(scores), model.target.name)
    weight = origin.get("weight") if origin.get("weight") in table.columns else None
    y = table.get(model.target.name, pd.Series(None, table.index, float))
    draft = adopted(
        estimator,
        table,
        table.assign(**{model.target.name: y}) if model.target.task.beside else y,
        name,
        trained=False,
    )
    run, roles = draft.run.model_copy(update={"data_hash": sha256 or draft.run.data_hash}), draft.roles
    if not kind_of(run).has_target:
        return run, RunRows(draft.table, roles, run.target, run.features)
    if sha256 and sha256 == origin.get("sha256") and "split" in origin:
        run = run.model_copy(update={"split": Split.model_validate(origin["split"])})
        problem = prepare(table, run.target, keep=run.features, task=run.task, split=run.split, weight=weight)
        roles[problem.train] = Role.TRAINED
    if weight is not None:
        check_weights(table[weight], y.notna().to_numpy())
    return run, RunRows(draft.table, roles, run.target, run.features, weight=weight)


def _report(subject: ReportSubject, facts: ReportSection) -> str:
    body = KIND_PAGES[subject.run.model].report(subject)
    return document(subject.run, body, [facts, record.signatures(subject.model)])
