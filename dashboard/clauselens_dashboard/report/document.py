"""The report as a whole: its sections, with the styles, scripts and data that they need, in one file."""

import base64
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import pandas as pd
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from clauselens.estimators.base import Estimator
from clauselens.explain.page.tags import tag
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Model
from clauselens.outliers.model import OutlierModel
from clauselens.tables import Split, prepare
from clauselens.tables.scores import with_log_odds
from clauselens.tables.weights import check_weights
from clauselens_dashboard.figures.base import CONFIG
from clauselens_dashboard.report import outliers, record, sections
from clauselens_dashboard.report.errors import error_sections
from clauselens_dashboard.report.forecast import forecast
from clauselens_dashboard.report.rows import ExplainedRows, explained_rows
from clauselens_dashboard.report.sections import Section
from clauselens_dashboard.shell.blocks import notice, page
from clauselens_dashboard.shell.markup import markup
from clauselens_server.models.estimators import origin_of
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import Moment, Run
from clauselens_server.runs.drafts import adopted
from clauselens_server.timeline.history import Scene
from clauselens_server.views.outcomes import clause_set

_PACKAGE = files("clauselens_dashboard")

_STYLES = ("assets/shell.css", "assets/checklist.css", "assets/panels.css", "report/report.css")

# The browser itself refuses any request, and any script but those whose hashes follow. WebGL needs `eval`.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; script-src 'unsafe-eval'"


def report_of_run(scene: Scene, moments: Sequence[Moment], with_rows: bool = True) -> str:
    run, model = scene.run, scene.snapshot.model
    if isinstance(model, OutlierModel):
        facts = record.facts(run, scene.rows, origin_of(run), scene.moment)
        return _report_of_outliers(run, scene.rows, model, facts, with_rows)
    quality = sections.quality(scene.rows, model, moments, run.imitates)
    facts = record.facts(run, scene.rows, origin_of(run), scene.moment)
    return _report(run, scene.rows, model, [quality, facts], with_rows)


def report_of_table(
    estimator: Estimator,
    table: pd.DataFrame,
    name: str = "table",
    sha256: str | None = None,
    with_rows: bool = True,
) -> str:
    """For a model from a file, on the rows that `rows_of_table` makes of the table."""
    model = estimator.model_
    run, rows = rows_of_table(estimator, table, name, sha256)
    facts = record.facts(run, rows, estimator.origin_)
    if isinstance(model, OutlierModel):
        return _report_of_outliers(run, rows, model, facts, with_rows)
    return _report(run, rows, model, [sections.quality(rows, model, [], run.imitates), facts], with_rows)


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
    draft = adopted(estimator, table, y, name, trained=False)
    run, roles = draft.run.model_copy(update={"data_hash": sha256 or draft.run.data_hash}), draft.roles
    if isinstance(model, OutlierModel):
        run = run.model_copy(update={"target": "", "task": None})
        return run, RunRows(draft.table, roles, run.target, run.features)
    if sha256 and sha256 == origin.get("sha256") and "split" in origin:
        run = run.model_copy(update={"split": Split.model_validate(origin["split"])})
        problem = prepare(table, run.target, keep=run.features, task=run.task, split=run.split, weight=weight)
        roles[problem.train] = Role.TRAINED
    if weight is not None:
        check_weights(table[weight], y.notna().to_numpy())
    return run, RunRows(draft.table, roles, run.target, run.features, weight=weight)


_Body = tuple[list[Section], ExplainedRows | None]
"""The sections about the model itself, and the rows that they show."""


def _tsetlin_body(rows: RunRows, model: ClauseSet, with_rows: bool) -> _Body:
    whole = sections.clauses(rows, model) if model.card is None else sections.scorecard(rows, model)
    parts = [*record.decisions(model), *error_sections(rows, model), sections.drivers(rows, model), whole]
    if not with_rows:
        return parts, None
    shown = explained_rows(rows, model)
    return [*parts, shown.section], shown


def _checklist_body(rows: RunRows, model: Checklist, with_rows: bool) -> _Body:
    return [sections.checklist(model), *error_sections(rows, model)], None


_BODIES: dict[str, Callable[[RunRows, Any, bool], _Body]] = {
    "tsetlin": _tsetlin_body,
    "checklist": _checklist_body,
}


def _report_of_outliers(run: Run, rows: RunRows, model: OutlierModel, facts: Section, with_rows: bool) -> str:
    parts, n_shown = [outliers.findings(rows, model)], 0
    if with_rows:
        oddest, n_shown = outliers.oddest(rows, model)
        parts.append(oddest)
    return _document(run, [*parts, facts, record.signatures(model)], n_shown, {})


def _report(run: Run, rows: RunRows, model: Model, ends: Sequence[Section], with_rows: bool) -> str:
    """`ends` are the first section and the last."""
    middle, shown = _BODIES[model.kind](rows, model, with_rows)
    if rows.tails is not None:
        middle = [forecast(rows, clause_set(model), with_rows), *middle]
    parts = [ends[0], *middle, ends[1], record.signatures(model)]
    if shown is None:
        return _document(run, parts, 0, {})
    return _document(run, parts, len(shown.rows), shown.as_json())


def _document(run: Run, parts: Sequence[Section], n_shown: int, row_data: Mapping[str, Any]) -> str:
    if n_shown:
        contents = notice(f"This file contains values from {n_shown:,} rows of the table.", "warning")
    else:
        contents = notice(
            "This file contains no rows. It does show cut points, extremes and names of levels."
        )
    title = run.title
    made = f"Made by ClauseLens {version('clauselens')} on {datetime.now(UTC):%Y-%m-%d at %H:%M} UTC."
    figures = {name: figure for part in parts for name, figure in part.figures.items()}
    data = {"config": CONFIG, "figures": figures, **row_data}
    return _assemble(title, markup(page(title, made, contents, *(part.body for part in parts))), data)


def _assemble(title: str, body: Markup, data: object) -> str:
    scripts = [get_plotlyjs(), _text("assets/plots.js"), _text("report/report.js")]
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    policy = " ".join([_POLICY, *(f"'sha256-{digest}'" for digest in digests)])
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("link", rel="icon", href="data:,"),
        tag("title", "", title),
        tag("style", "", *(Markup(_text(path)) for path in _STYLES)),
    ]
    as_json = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    contents = [
        tag("main", "", body),
        tag("script", "", Markup(as_json), type="application/json", id="report-data"),
        *(tag("script", "", Markup(script)) for script in scripts),
    ]
    document = tag("html", "", tag("head", "", *head), tag("body", "", *contents), lang="en")
    return f"<!doctype html>\n{document}\n"


def _text(path: str) -> str:
    return _PACKAGE.joinpath(path).read_text(encoding="utf-8")
