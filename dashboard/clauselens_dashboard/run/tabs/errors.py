"""The Errors section: where the model goes wrong, and for whom."""

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from clauselens import evaluate
from clauselens.arrays import Floats
from clauselens.evaluate import Outcomes
from clauselens.evaluate.slices import natural_order
from clauselens.model.target import Target
from clauselens_dashboard import text, units
from clauselens_dashboard.figures import errors as figures
from clauselens_dashboard.palette import ACCENT, WRONG, class_colours, translucent
from clauselens_dashboard.run.controls import (
    choice_id,
    chooser,
    more_button,
    painted_choice,
    scrolling,
    select,
)
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.predictions import predicted, truly
from clauselens_dashboard.run.tabs.cutoff import has_cutoff
from clauselens_dashboard.run.tabs.experience import is_rated
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import clipped, graph, panel, stat, state, table
from clauselens_server.views.errors import slices
from clauselens_server.views.outcomes import class_names, in_own_units, outcomes
from clauselens_server.views.row import find_row
from clauselens_server.views.samples import judged
from clauselens_server.views.steering import cutoff_of, two_class_model

TABULATED_CLASSES = 10
LISTED_ERRORS = 256


class ErrorChoices(Choices):
    threshold: float | None = Field(None, ge=0, le=1)
    worst: int = Field(8, ge=1, le=LISTED_ERRORS)
    by: str | None = None


def layout(viewer: Viewer) -> Component:
    choices = viewer.choices(ErrorChoices)
    columns = {name: name for name in viewer.workspace.history.rows(viewer.run.id).table.columns}
    by = select(
        "by", "Column to slice by", columns, choices.by, searchable=True, placeholder="Choose a column", w=220
    )
    worst = panel("worst", "Worst errors", None, scrolling("Worst errors", html.Div(id="worst")))
    question = "Does it do worse for some rows? Any column will do, also one left out of training."
    by_level = panel(
        "slices",
        "By the levels of a column",
        question,
        scrolling("Levels", html.Div(id="slices")),
        controls=by,
    )
    if viewer.run.predicts.task.error_plots == "fit":
        plots = html.Div([graph("fit", height=300), graph("residuals", height=300)], className="columns")
        fit = panel(
            "fit",
            "Predicted against true",
            "Where on the scale does it miss? Click a point to see why.",
            plots,
        )
        return html.Div([fit, worst, by_level], className="stack")
    if is_rated(viewer.run):
        return html.Div([worst, by_level], className="stack")
    tables = html.Div([confusion_panel(viewer), worst], className="columns")
    return html.Div([tables, curves_panel(), by_level], className="stack")


def confusion_panel(viewer: Viewer) -> Component:
    choices = viewer.choices(ErrorChoices)
    slider = dmc.Slider(
        id=choice_id("threshold"),
        value=0.5 if choices.threshold is None else choices.threshold,
        min=0,
        max=1,
        step=0.01,
        thumbLabel="Cut-off to try",
        size="sm",
    )
    # Two classes have one cut-off, which is the model's. With more, one can only be tried here.
    control = chooser("Change the cut-off", tab="cutoff") if has_cutoff(viewer.run) else slider
    decision = [html.P(id="cutoff-words"), html.Div(control), html.Div(id="rates", className="stats")]
    return panel(
        "confusion",
        "Confusion matrix",
        None,
        scrolling("Confusion matrix", html.Div(id="confusion")),
        *decision,
    )


def curves_panel() -> Component:
    names = ("roc", "precision-recall", "calibration")
    plots = html.Div(
        [html.Div([html.H3(id=f"{name}-title"), graph(name, height=220)]) for name in names],
        className="thirds",
    )
    return panel("curves", "At every cut-off", None, plots)


def paint_confusion(viewer: Viewer) -> Props:
    seen, output, threshold = _judge(viewer), viewer.output, _tried_cutoff(viewer)
    names = class_names(viewer.model.target)
    order, rule = natural_order(names), "" if threshold is None else f":{output}:{threshold}"
    matrix = evaluate.confusion(seen, weighted=True)[order][:, order]
    groups = [[f"cell:{true}:{said}{rule}" for said in order] for true in order]
    rates = evaluate.rates(seen, output)
    shares = {
        "Accuracy": evaluate.measure(seen).get("accuracy"),
        "Precision": rates.precision,
        "Recall": rates.recall,
        "False alarms": rates.false_alarms,
    }
    remarks = {"Precision": f"base rate {text.percent(rates.base_rate, 1)}"}
    of_class = f" of “{text.shorten(names[output])}”"
    stats = [
        stat(label + of_class * (label != "Accuracy"), text.percent(share, 1), remarks.get(label, ""))
        for label, share in shares.items()
    ]
    subtitle = f"What is mistaken for what, among {judged(viewer.rows).words}? Click a cell."
    if viewer.rows.weight is not None:
        subtitle += f" Each is the sum of its rows’ weights, “{viewer.rows.weight}”."
    return {
        "confusion": {"children": _matrix(matrix, [names[k] for k in order], groups)},
        "confusion-subtitle": {"children": subtitle},
        "cutoff-words": {"children": _cutoff_words(viewer)},
        "rates": {"children": stats},
    }


def paint_curves(viewer: Viewer) -> Props:
    seen, output = _judge(viewer), viewer.output
    curves, now = evaluate.cutoff_curves(seen, output), evaluate.rates(seen, output)
    bands = evaluate.calibration(seen, output)
    colour, name = (
        class_colours(viewer.model.target)[output],
        text.shorten(class_names(viewer.model.target)[output]),
    )
    return {
        "curves-subtitle": {
            "children": f"How well does it tell {name} from the rest, and can its probabilities be trusted?"
        },
        "roc-title": {"children": f"ROC: area {text.metric('auc', curves.auc)}"},
        "roc": {"figure": figures.roc_figure(curves, now, colour)},
        "precision-recall-title": {
            "children": f"Precision and recall: average {curves.average_precision:.3f}"
        },
        "precision-recall": {"figure": figures.precision_recall_figure(curves, now, colour)},
        "calibration-title": {"children": f"Calibration: off by {100 * bands.error:.1f} points on average"},
        "calibration": {"figure": figures.calibration_figure(bands, colour)},
    }


def paint_fit(viewer: Viewer) -> Props:
    seen = _judge(viewer)
    return {
        "fit": {"figure": figures.fit_figure(seen, seen.target.name)},
        "residuals": {"figure": figures.residual_figure(seen)},
    }


def paint_worst(viewer: Viewer) -> Props:
    seen, target = outcomes(viewer.rows, viewer.model, judged(viewer.rows)), viewer.model.target
    lines = []
    for number in seen.worst(viewer.choices(ErrorChoices).worst).tolist():
        row = find_row(viewer.rows, viewer.model, number)
        outcome = in_own_units(viewer.rows, row.outcome)
        lines.append(
            [
                chooser(f"Row {number}", row=number),
                predicted(outcome, target),
                truly(row.table, target, outcome, ""),
            ]
        )
    listing = [
        table(["Row", "Predicted", "Truly"], lines),
        more_button("worst", len(lines), int(seen.counted().wrong.sum()))
        if len(lines) < LISTED_ERRORS
        else None,
    ]
    return {
        "worst": {
            "children": listing
            if lines
            else state("No errors", "Every one of these rows is predicted rightly.")
        },
        "worst-subtitle": {
            "children": f"Which {judged(viewer.rows).words} are furthest off? Click one to see why."
        },
    }


def paint_slices(viewer: Viewer) -> Props:
    leading = viewer.scene.moment.importance
    column = viewer.choices(ErrorChoices).by or max(
        viewer.run.features, key=lambda name: leading.get(name, 0)
    )
    names = class_names(viewer.model.target)
    headings = (
        [
            "Accuracy",
            "AUC",
            f"Predicted {text.shorten(names[viewer.output], 14)}",
            "Its precision",
            "Its recall",
            "Its false alarms",
        ]
        if names
        else units.group_headings(viewer.model.target)
    )
    lines = [
        [
            chooser(clipped(found.name), group=f"level:{found.level}:{column}"),
            f"{found.rows:,}",
            *_measures(found, viewer.model.target),
        ]
        for found in slices(viewer.rows, _judge(viewer), column, viewer.output)
    ]
    return {
        painted_choice("by"): {"value": column},
        "slices": {
            "children": table(
                [clipped(column), judged(viewer.rows).words.capitalize(), *headings],
                lines,
                range(1, len(headings) + 2),
            )
        },
    }


def _judge(viewer: Viewer) -> Outcomes:
    """The judged rows' outcomes at the cut-off in force, or the one that is tried."""
    seen = outcomes(viewer.rows, viewer.model, judged(viewer.rows))
    return seen.at_cutoff(_tried_cutoff(viewer), viewer.output)


def _tried_cutoff(viewer: Viewer) -> float | None:
    return None if has_cutoff(viewer.run) else viewer.choices(ErrorChoices).threshold


def _cutoff_words(viewer: Viewer) -> str:
    names, tried = class_names(viewer.model.target), _tried_cutoff(viewer)
    if has_cutoff(viewer.run):
        cutoff = cutoff_of(two_class_model(viewer.model))
        words = f"Cut-off: it says {text.shorten(names[1])} from {100 * cutoff:.3g}% up"
        if viewer.output == 0:
            words += f", so {text.shorten(names[0])} where its own chance is above {100 - 100 * cutoff:.3g}%"
        return f"{words}."
    name = text.shorten(names[viewer.output])
    if tried is None:
        return f"It says {name} when that is likeliest. Try a cut-off, in this tab only:"
    return f"Trying a cut-off, in this tab only: say {name} from {tried:.0%} up"


def _measures(found: evaluate.Slice, target: Target) -> list[str]:
    if (rates := found.rates) is None:
        return units.group_measures(target, found)
    shares = (rates.flagged, rates.precision, rates.recall, rates.false_alarms)
    return [
        *(text.metric(name, found.metrics[name]) for name in ("accuracy", "auc")),
        *(text.percent(share, 1) for share in shares),
    ]


def _matrix(matrix: Floats, names: list[str], groups: list[list[str]]) -> Component:
    if len(names) > TABULATED_CLASSES:
        return graph("confusion-map", figures.confusion_figure(matrix, names, groups), 420)

    def cell(true: int, said: int) -> Component:
        rows, share = matrix[true, said], matrix[true, said] / (matrix[true].sum() or 1)
        shade = translucent(ACCENT if true == said else WRONG, 0.1 + 0.3 * share)
        content = (
            chooser(text.amount(rows), "cell-button", group=groups[true][said])
            if rows
            else html.Span("0", className="muted")
        )
        return html.Td(content, style={"background": shade} if rows else None)

    head = html.Tr(
        [
            html.Th("True ↓  Predicted →", className="muted"),
            *(html.Th(clipped(name), scope="col") for name in names),
        ]
    )
    body = [
        html.Tr([html.Th(clipped(name), scope="row"), *(cell(i, j) for j in range(len(names)))])
        for i, name in enumerate(names)
    ]
    return html.Table([html.Thead(head), html.Tbody(body)], className="confusion")


SHARED = [Painter("worst", paint_worst), Painter("slices", paint_slices)]
CLASSES_SECTION = Section(
    "errors",
    layout,
    [Painter("confusion", paint_confusion), Painter("curves", paint_curves), *SHARED],
    lambda run: run.predicts.task.error_plots == "confusion",
)
VALUES_SECTION = Section(
    "errors", layout, [Painter("fit", paint_fit), *SHARED], lambda run: run.predicts.task.error_plots == "fit"
)
RATES_SECTION = Section("errors", layout, SHARED, is_rated)
