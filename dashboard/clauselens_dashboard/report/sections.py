"""The parts of a report that hold no rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from dash import html
from dash.development.base_component import Component

from clauselens.evaluate.slices import natural_order
from clauselens.explain.page import scorecard_html
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import Scorecard
from clauselens.model.snapshot import Model
from clauselens.model.target import Target
from clauselens_dashboard import units
from clauselens_dashboard.checklist.card import blank_card
from clauselens_dashboard.figures.base import Figure
from clauselens_dashboard.figures.curve import curve_figure
from clauselens_dashboard.figures.importance import importance_figure
from clauselens_dashboard.figures.ranges import ROW_PIXELS, ranges_figure
from clauselens_dashboard.palette import push_colours
from clauselens_dashboard.shell.blocks import Children, attributes, panel, stat, swatch, table
from clauselens_dashboard.text import METRIC_NAMES, count, metric, number, percent
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import Moment
from clauselens_server.views.clauses import clause_list, counted
from clauselens_server.views.importance import importance
from clauselens_server.views.metrics import held_out_metrics
from clauselens_server.views.outcomes import class_names, clause_set
from clauselens_server.views.ranges import range_bars, seen_rows
from clauselens_server.views.steering import cost_curve

FEATURES = 12
CLASSES = 20
CLAUSES = 15
SCORECARDS = 10  # of many classes: each takes a few pages


@dataclass(frozen=True)
class ReportSection:
    body: Component
    figures: dict[str, Figure] = field(default_factory=dict)
    """By the id of the element that each is drawn in, with "/N" added for the Nth choice of a list."""


def plot(name: str, height: int) -> Component:
    return html.Div(html.Div(), id=name, className="plot", style={"height": f"{height}px"})


def choice(name: str, label: str, options: Sequence[str]) -> Component:
    """A list that switches the figure with this id, or the elements marked with this `data-part`."""
    listed = [html.Option(text, value=str(n)) for n, text in enumerate(options)]
    return html.Select(listed, hidden=len(listed) < 2, **attributes(data_switches=name, aria_label=label))


def quality(
    rows: RunRows, model: Model, moments: Sequence[Moment], imitates: str | None = None
) -> ReportSection:
    metrics = moments[-1].metrics if moments else held_out_metrics(rows, model)
    stats = [
        stat(label, metric(name, metrics[name]), _baseline(name, metrics.get(f"baseline_{name}")))
        for name, label in METRIC_NAMES.items()
        if name in metrics
    ]
    judged_on = count(
        len(rows.positions(Role.HELD_OUT)), "held-out row" if Role.TRAINED in rows.roles else "labelled row"
    )
    words = (
        f"How well does it predict? On {judged_on}."
        if stats
        else "No labelled rows are held out to judge it on."
    )
    if stats and rows.weight is not None:
        words += f" Each counts by its weight, “{rows.weight}”."
    if stats and model.cutoff is not None:
        words += f" Accuracy is at the chosen cut-off of {100 * model.cutoff.probability:.3g}%."
        if model.cutoff.costs is not None:
            costs = cost_curve(rows, clause_set(model))
            unaided = number(min(costs.flag_all, costs.flag_none))
            stats.append(stat("Cost a row", number(costs.now), f"without the model {unaided}"))
    if imitates is not None and stats:
        words = f"It imitates another model. R² says how faithfully, on {judged_on}."
    main = model.target.task.headline
    figures = {"curve": curve_figure(moments, main)} if len(moments) > 2 and stats else {}
    curve = [html.H3(f"{METRIC_NAMES[main]} during training"), plot("curve", 150)] if figures else []
    return ReportSection(
        panel("metrics", "Metrics", words, html.Div(stats, className="stats"), *curve), figures
    )


def drivers(rows: RunRows, model: ClauseSet) -> ReportSection:
    """Importance beside range bars."""
    measures = {
        "Shapley values": importance(rows, model),
        "Published strength": importance(rows, model, "strength"),
    }
    features, target = measures["Shapley values"].features[:FEATURES], model.target
    views: list[tuple[str, int, int | None]] = [
        (name, output, None) for output, name in _outputs(rows, model).items()
    ]
    views += [(f"{name} predictions", 0, tier) for tier, name in enumerate(target.task.tiers)]
    bars = [range_bars(rows, model, features, output, tier)[:FEATURES] for _, output, tier in views]
    figures = {
        f"importance/{n}": importance_figure(m, target, FEATURES) for n, m in enumerate(measures.values())
    }
    for n, (_, output, _) in enumerate(views):
        figures[f"ranges/{n}"] = ranges_figure(bars[n], push_colours(target, output))
    height = ROW_PIXELS * len(bars[0]) + 30
    keys = switched("ranges", [_colour_key(model, output) for _, output, _ in views])
    panels = [
        panel(
            "importance",
            "Feature importance",
            "Which columns does the model lean on?",
            plot("importance", height),
            controls=choice("importance", "Measure", list(measures)),
        ),
        panel(
            "ranges",
            "Range bars",
            "Which way does each value push? The bracket is the published range.",
            plot("ranges", height),
            *keys,
            controls=choice("ranges", "Toward", [name for name, _, _ in views]),
        ),
    ]
    return ReportSection(html.Div(panels, className="columns"), figures)


def clauses(rows: RunRows, model: ClauseSet) -> ReportSection:
    outputs = _outputs(rows, model)
    headings = ["When", "Adds to the score", "Coverage", model.target.wording().precision]
    tables = []
    for output in outputs:
        lines = [
            [
                c.text,
                number(c.weight, signed=True),
                percent(c.coverage, 1),
                "–" if c.precision is None else units.outcome(model.target, c.precision),
            ]
            for c in clause_list(rows, model, output)[:CLAUSES]
        ]
        tables.append(table(headings, lines, numeric=(1, 2, 3)))
    words = "Which rules weigh most?" + (
        f" Counted on {count(n, 'row')}." if (n := len(counted(rows))) else ""
    )
    return ReportSection(
        panel(
            "clauses",
            "Top clauses",
            words,
            *switched("clauses", tables),
            controls=choice("clauses", "Toward", list(outputs.values())),
        )
    )


def checklist(model: Checklist) -> ReportSection:
    card: Any = blank_card(model, model.target.name, [])
    card.className = "index-card"  # the page prints the card alone, and a report prints whole
    return ReportSection(panel("checklist", "Checklist", "This is the whole model.", card))


def scorecard(rows: RunRows, model: Scorecard) -> ReportSection:
    scored = model.target.task.scored_outputs
    shown = largest_outputs(rows, model.target, SCORECARDS) if len(scored) > 1 else list(scored)
    words = "This is the whole model."
    if len(shown) < len(scored):
        words = f"The {len(shown)} largest of {len(scored)} classes. `clauselens summary` prints them all."
    seen = (
        seen_rows(rows, model, shown[0], None, None) if len(rows.positions(Role.TRAINED, Role.FED)) else None
    )
    whole = scorecard_html(model, shown, None if seen is None else seen.codes)
    return ReportSection(panel("scorecard", "Scorecard", words, whole))


def largest_outputs(rows: RunRows, target: Target, most: int) -> list[int]:
    """The classes with the most rows, in the order of their names."""
    numbers = target.class_numbers(rows.y.dropna())
    sizes = np.bincount(numbers[numbers >= 0], minlength=len(target.classes))
    largest = np.argsort(-sizes, kind="stable")[:most]
    return [output for output in natural_order(class_names(target)) if output in largest]


def switched(name: str, parts: Sequence[Children]) -> list[Component]:
    """One part for each option of the `choice` with this name."""
    marks = [attributes(data_part=name, data_choice=str(n)) for n in range(len(parts))]
    return [html.Div(part, hidden=n > 0, **marks[n]) for n, part in enumerate(parts)]


def _colour_key(model: ClauseSet, output: int) -> Component:
    names, (toward, away) = class_names(model.target), push_colours(model.target, output)
    words = (f"toward {names[output]}", "away from it") if names else ("raises it", "lowers it")
    key = [html.Span([swatch(colour), text]) for colour, text in zip((toward, away), words, strict=True)]
    return html.Div(key, className="stats muted")


def _outputs(rows: RunRows, model: ClauseSet) -> dict[int, str]:
    """The outputs on offer, by number: the second of two classes comes first."""
    names = class_names(model.target)
    order = [1, 0] if len(names) == 2 else largest_outputs(rows, model.target, CLASSES)
    return {output: f"{model.target.name} = {names[output]}" for output in order} or {0: "all predictions"}


def _baseline(name: str, value: float | None) -> str:
    return "" if value is None else f"baseline {metric(name, value)}"
