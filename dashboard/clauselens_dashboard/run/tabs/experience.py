"""The sections that judge a count, an amount or a time to an event: actual against expected."""

from collections.abc import Sequence
from typing import Any

from dash import html
from dash.development.base_component import Component

from clauselens.model.target import Target
from clauselens_dashboard import text
from clauselens_dashboard.figures.experience import survival_figure, tenths_figure
from clauselens_dashboard.run.controls import options, painted_choice, scrolling, select
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import graph, panel, table
from clauselens_dashboard.shell.routing import link
from clauselens_server.records.runs import Run
from clauselens_server.views.experience import Experience, rated, steps, survival_curves, tenths
from clauselens_server.views.samples import judged, learnt_from

_MOST_LINES = 60  # of one column: a text has thousands of words


class ExperienceChoices(Choices):
    steps_of: str | None = None


def experience_table(lines: Sequence[Experience], target: Target, heading: str) -> Component:
    """A ratio whose interval leaves out 1 is marked."""
    columns: dict[str, list[Any]] = {
        heading: [line.text for line in lines],
        "Hazard ratio" if target.event else "Multiplier": [_multiplier(line) for line in lines],
        "Rows": [f"{line.rows:,}" for line in lines],
        "Exposure": [text.amount(line.exposure) if target.exposure else "" for line in lines],
        "Events" if target.event else "Actual": [text.amount(line.actual) for line in lines],
        "Expected": [text.amount(line.expected) for line in lines],
        "Actual ÷ expected (95%)": [_ratio(line) for line in lines],
    }
    filled = {name: cells for name, cells in columns.items() if any(cell != "" for cell in cells)}
    return table(list(filled), list(zip(*filled.values(), strict=True)), range(1, len(filled)))


def _multiplier(line: Experience) -> str:
    if line.multiplier is None:
        return ""
    return f"{line.multiplier:.2f}" if line.feature else text.number(line.multiplier, 4)


def _ratio(line: Experience) -> Component:
    if line.ratio is None or line.low is None or line.high is None:
        return html.Span(text.number(line.ratio))
    words = f"{line.ratio:.2f} ({line.low:.2f} to {line.high:.2f})"
    return html.Span(words, className="" if line.low <= 1 <= line.high else "bad")


def layout(viewer: Viewer) -> Component:
    has_times = viewer.run.event is not None
    chosen = viewer.choices(ExperienceChoices).steps_of
    column = select("steps_of", "Column whose steps to show", {}, chosen, searchable=True, w=220)
    rating = link(f"/api/runs/{viewer.run.id}/export", format="rating")
    overall = [
        graph("tenths", height=280),
        graph("thirds", height=280) if has_times else html.Div(id="by-tenth"),
    ]
    by_step = [
        scrolling("Steps", html.Div(id="by-step")),
        graph("step-survival", height=300) if has_times else None,
    ]
    panels = [
        panel("experience", "Actual against expected", None, html.Div(overall, className="columns")),
        panel(
            "steps",
            "By step",
            None,
            html.Div(by_step, className="stack"),
            controls=[html.A("Download the rating table", href=rating, download=""), column],
        ),
    ]
    return html.Div(panels, className="stack")


def paint_overall(viewer: Viewer) -> Props:
    rows, model = viewer.rows, rated(viewer.model)
    found, question = tenths(rows, model), f"Do the {judged(rows).words} turn out as it says?"
    props: Props = {"tenths": {"figure": tenths_figure(found, model.target)}}
    if model.target.event is None:
        props["by-tenth"] = {"children": experience_table(found, model.target, "Tenth")}
    else:
        props["thirds"] = {"figure": survival_figure(survival_curves(rows, model, None), model.target)}
        question += " Kaplan-Meier curves are solid, and the model’s dotted."
    return props | {"experience-subtitle": {"children": question}}


def paint_steps(viewer: Viewer) -> Props:
    rows, model = viewer.rows, rated(viewer.model)
    base, *lines = steps(rows, model)
    features = list(dict.fromkeys(str(line.feature) for line in lines))
    chosen = viewer.choices(ExperienceChoices).steps_of
    feature = chosen if chosen in features else next(iter(features), None)
    own = [line for line in lines if line.feature == feature][:_MOST_LINES]
    words = f"Each step against the base level, and how its {judged(rows).words} turned out."
    props: Props = {
        painted_choice("steps_of"): {"data": options({name: name for name in features}), "value": feature},
        "by-step": {"children": experience_table([base, *own], model.target, "Step")},
    }
    if model.target.event is not None:
        curves = survival_curves(rows, model, feature) if feature in model.encoder.features else []
        props["step-survival"] = {"figure": survival_figure(curves[:12], model.target)}
        words += f" The Kaplan-Meier curves are of its {learnt_from(rows).words}."
    return props | {"steps-subtitle": {"children": words}}


def is_rated(run: Run) -> bool:
    return run.predicts.task.error_plots == "experience"


PAINTERS = [Painter("experience", paint_overall), Painter("steps", paint_steps)]
SECTION = Section("experience", layout, PAINTERS, is_rated)
