"""The parts of a report that say where the model is wrong. All are tables, so that they print."""

import numpy as np
from dash import html
from dash.development.base_component import Component

from clauselens import evaluate
from clauselens.evaluate import Outcomes
from clauselens.evaluate.bands import prediction_bands
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens.model.scorecard import has_rating
from clauselens.model.snapshot import Model
from clauselens.model.target import Target
from clauselens_dashboard import text, units
from clauselens_dashboard.report.experience import experience_sections
from clauselens_dashboard.report.sections import ReportSection, largest_outputs
from clauselens_dashboard.run.tabs.weak_spots import spots_table
from clauselens_dashboard.shell.blocks import panel, stat, table
from clauselens_server.records.rows import RunRows
from clauselens_server.views.errors import slices
from clauselens_server.views.experience import rated
from clauselens_server.views.outcomes import class_names, clause_set, judged_intervals, outcomes
from clauselens_server.views.samples import judged
from clauselens_server.views.weak_spots import weak_spots

CLASSES = 8  # as many columns as half a page has room for
GROUP_COLUMNS = 12
MOST_LEVELS = 12
FEWEST_ROWS = 5  # of a group: fewer say nothing, and their level could name a person


def error_sections(rows: RunRows, model: Model) -> list[ReportSection]:
    """None if there are no labelled rows to judge on."""
    seen, among = outcomes(rows, model, judged(rows)), judged(rows).words
    if not len(seen.counted().truth):
        return []
    spots = weak_spots(rows, model)
    listed = spots_table(spots, seen.target, [f"{spot.rows:,}" for spot in spots])
    parts = [
        panel("weak-spots", "Weak spots", f"For which {among} is it clearly worse than overall?", listed),
        _groups(rows, model, seen),
    ]
    if model.target.task.error_plots == "experience" and has_rating(model):
        first = experience_sections(rows, rated(model))
    else:
        first = table_sections(rows, model)
    return [*first, *map(ReportSection, parts)]


def table_sections(rows: RunRows, model: Model) -> list[ReportSection]:
    """The confusion matrix and the calibration, which need no columns."""
    seen = outcomes(rows, model, judged(rows))
    if not len(seen.counted().truth):
        return []
    tables = [_calibration(rows, model, seen)]
    if model.target.task.error_plots == "confusion":
        tables.insert(0, _confusion(rows, model, seen))
    return [ReportSection(html.Div(tables, className="columns"))]


def _confusion(rows: RunRows, model: Model, seen: Outcomes) -> Component:
    matrix, all_names = evaluate.confusion(seen, weighted=True), class_names(model.target)
    shown = largest_outputs(rows, model.target, CLASSES)
    names, groups = [text.shorten(all_names[output], 16) for output in shown], [[output] for output in shown]
    if others := np.setdiff1d(np.arange(len(all_names)), shown).tolist():
        names.append(f"{len(others):,} others")
        groups.append(others)
    lines = [
        [name, *(text.amount(matrix[np.ix_(true, said)].sum()) for said in groups)]
        for name, true in zip(names, groups, strict=True)
    ]
    body = [table(["True ↓ Predicted →", *names], lines, range(1, len(names) + 1))]
    if len(all_names) == 2:
        rates = evaluate.rates(seen)
        shares = {
            "Base rate": rates.base_rate,
            "Precision": rates.precision,
            "Recall": rates.recall,
            "False alarms": rates.false_alarms,
        }
        stats = [stat(label, text.percent(share, 1)) for label, share in shares.items()]
        body += [html.H3(f"For {all_names[1]}"), html.Div(stats, className="stats")]
    words = f"What is mistaken for what, among {judged(rows).words}?"
    if rows.weight is not None:
        words += f" Each cell is the sum of its rows’ weights, “{rows.weight}”."
    return panel("confusion", "Confusion matrix", words, *body)


def _calibration(rows: RunRows, model: Model, seen: Outcomes) -> Component:
    intervals, target = None, seen.target
    if model.has_intervals():
        intervals = judged_intervals(rows, clause_set(model))
    headings = ["Rows", "Stated chance of being right", "Right"]
    if target.n_scores == 1:
        headings = ["Rows", f"Predicted {units.outcome_name(target, 1)}", "True"]
    if intervals is not None:
        headings.append(f"Inside their {text.percent(DEFAULT_COVERAGE)} range")
    lines = []
    for band in prediction_bands(seen, intervals):
        line = [f"{band.rows:,}", units.outcome(target, band.predicted), units.outcome(target, band.observed)]
        lines.append(line if band.covered is None else [*line, text.percent(band.covered)])
    words = "Do rows turn out as it says? From the lowest predictions up."
    return panel("calibration", "Calibration", words, table(headings, lines, range(len(headings))))


def _groups(rows: RunRows, model: Model, seen: Outcomes) -> Component:
    names = class_names(model.target)
    headings = units.group_headings(model.target)
    if len(names) == 2:
        headings = ["AUC", f"Says {text.shorten(names[1], 12)}", "Recall", "False alarms"]
    elif names:
        headings = ["Accuracy", "Log loss"]
    tables = []
    for column in group_columns(rows, model.target.task.beside):
        found = [
            group
            for group in slices(rows, seen, column, 0 if len(names) == 1 else 1)
            if group.rows >= FEWEST_ROWS
        ]
        lines = [
            [text.shorten(group.name, 30), f"{group.rows:,}", *_measures(group, model.target)]
            for group in found
        ]
        if len(lines) > 1:
            tables.append(table([column, "Rows", *headings], lines, range(1, len(headings) + 2)))
    words = (
        f"Does it treat groups alike? On {judged(rows).words}, by the columns with few values, also those "
        f"that it does not use. Groups of under {FEWEST_ROWS} rows are left out."
    )
    body = html.Div(tables, className="groups") if tables else html.P("No groups are large enough.")
    return panel("groups", "By group", words, body)


def group_columns(rows: RunRows, beside: tuple[str, ...]) -> list[str]:
    """Categories first, then numbers with few values. A table with neither gets fifths of its features."""
    columns = rows.table.iloc[judged(rows).positions].drop(columns=[rows.target])
    few = [name for name in columns.columns if 2 <= columns[name].nunique() <= MOST_LEVELS]
    few = [name for name in few if name not in (rows.weight, *beside)]
    few.sort(key=lambda name: columns[name].dtype.kind in "iuf")
    numbers = [name for name in rows.features if columns[name].dtype.kind in "iuf"]
    return few[:GROUP_COLUMNS] or numbers[:4]


def _measures(group: evaluate.Slice, target: Target) -> list[str]:
    metrics, rates = group.metrics, group.rates
    if rates is None:
        return units.group_measures(target, group)
    if not target.task.has_cutoff:
        return [text.metric(name, metrics[name]) for name in ("accuracy", "log_loss")]
    shares = (rates.flagged, rates.recall, rates.false_alarms)
    return [text.metric("auc", metrics["auc"]), *(text.percent(share, 1) for share in shares)]
