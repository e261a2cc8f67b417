"""The Moments section: any two moments of a run side by side."""

from collections import Counter

from dash import html
from dash.development.base_component import Component

from clauselens_dashboard import text
from clauselens_dashboard.figures.importance import importance_change
from clauselens_dashboard.run.controls import chooser, options, painted_choice, select
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.predictions import predicted
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import Children, graph, panel, table
from clauselens_dashboard.shell.routing import link
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Moment, Run
from clauselens_server.timeline.history import Scene
from clauselens_server.views.comparison import disagreement
from clauselens_server.views.row import row_outcome

LISTED_ROWS = 6


class MomentChoices(Choices):
    first: int | None = None
    second: int | None = None


def layout(viewer: Viewer) -> Component:
    controls = [
        select(key, f"The {key} moment", {}, None, w=210, leftSection=key.capitalize(), leftSectionWidth=60)
        for key in ("first", "second")
    ]
    body = html.Div(
        [graph("moments-importance", height=440), html.Div(id="moments", className="stack")],
        className="columns",
    )
    return panel("moments", "Two moments", "What changed between them?", body, controls=controls)


def paint(viewer: Viewer) -> Props:
    choices, history, run = viewer.choices(MomentChoices), viewer.workspace.history, viewer.run
    moments = history.moments(run.id)
    first = history.scene(run.id, _usual_first(moments).seq if choices.first is None else choices.first)
    second = viewer.scene
    if choices.second is not None or second.moment.seq == first.moment.seq:
        second = history.scene(run.id, choices.second)  # without a choice, the newest
    labels = options(moment_names([*moments, first.moment, second.moment], run))
    return {
        "moments-importance": {
            "figure": importance_change(
                first.moment.importance, second.moment.importance, kind_of(run).importance
            )
        },
        "moments": {"children": [_metrics(first, second), *_changed_rows(first, second)]},
        painted_choice("first"): {"data": labels, "value": str(first.moment.seq)},
        painted_choice("second"): {"data": labels, "value": str(second.moment.seq)},
    }


def _usual_first(moments: list[Moment]) -> Moment:
    """The model before any row was fed, or else one from early in the fit."""
    unfed = [moment for moment in moments if not moment.learnt_rows]
    if unfed and moments[-1].learnt_rows:
        return unfed[-1]
    return moments[len(moments) // 8]


def moment_names(moments: list[Moment], run: Run) -> dict[str, str]:
    """By seq. Those that are as far along, like a scorecard's rounds of rules, are numbered."""
    names = {moment.seq: _how_far(moment, run) for moment in sorted(moments, key=lambda moment: moment.seq)}
    alike, so_far = Counter(names.values()), Counter[str]()
    for seq, name in names.items():
        so_far[name] += 1
        if alike[name] > 1:
            names[seq] = f"{name}, round {so_far[name]}"
    return {str(seq): name for seq, name in names.items()}


def _how_far(moment: Moment, run: Run) -> str:
    name = f"{text.count(moment.rows_seen, kind_of(run).counted)} learnt"
    if moment.learnt_rows:
        name = text.count(moment.learnt_rows, "fed row")
    elif kind_of(run).is_searched:
        name = f"{text.percent(moment.fraction)} searched"
    return f"{name}, as changed" if moment.revises else name


def _metrics(first: Scene, second: Scene) -> Component:
    both = (first.moment, second.moment)
    lines: list[list[Children]] = [
        [label, *(text.metric(name, moment.metrics.get(name)) for moment in both)]
        for name, label in text.METRIC_NAMES.items()
        if any(name in moment.metrics for moment in both)
    ]
    models = [
        html.A("Download", href=link(f"/api/runs/{first.run.id}/model", at=m.seq), download="") for m in both
    ]
    shown = ["In every panel", *(chooser("Show", at=moment.seq) for moment in both)]
    return table(["Moment", "First", "Second"], [*lines, ["Model", *models], shown], [1, 2])


def _changed_rows(first: Scene, second: Scene) -> list[Component]:
    rows, models = second.rows, (first.snapshot.model, second.snapshot.model)
    changed = disagreement(rows, *models)
    lines = [
        [
            chooser(f"Row {number}", row=number),
            *(predicted(row_outcome(rows, m, number), m.target) for m in models),
        ]
        for number in changed.table.index[:LISTED_ROWS].tolist()
    ]
    how = "changed class" if changed.tolerance is None else f"moved by over {text.number(changed.tolerance)}"
    heading = html.H3(f"{len(changed.table):,} of {changed.compared:,} {changed.words} {how}")
    return [heading, table(["Row", "First", "Second"], lines, [1, 2])] if lines else [heading]


SECTION = Section("moments", layout, [Painter("moments", paint)])
