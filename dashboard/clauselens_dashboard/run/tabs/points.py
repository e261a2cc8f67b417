"""The Points section: a lender's scale, the card in whole points, and the wording of its reasons."""

from dataclasses import replace
from itertools import groupby

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html
from dash.development.base_component import Component

from clauselens.errors import SettingError
from clauselens.explain.adverse import adverse_reasons
from clauselens.explain.summary import points_sentences
from clauselens.export import EXPORTS
from clauselens.model.clause_set import ClauseSet
from clauselens.model.point_scale import PointScale, ReasonWording
from clauselens.model.points import POINTS, row_points
from clauselens.model.scorecard import Scorecard
from clauselens_dashboard import text, units
from clauselens_dashboard.run.controls import scrolling
from clauselens_dashboard.run.newest import SHOWN, newest_only
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.tabs.cutoff import has_cutoff
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, panel, table
from clauselens_dashboard.shell.callbacks import callback, notify
from clauselens_dashboard.shell.number_box import NumberBox
from clauselens_dashboard.shell.routing import link
from clauselens_server.actions.steering import set_points
from clauselens_server.records.rows import RunRows
from clauselens_server.views.credit import points_card
from clauselens_server.views.outcomes import class_names
from clauselens_server.views.row import Row
from clauselens_server.views.samples import judged
from clauselens_server.views.scorecard import scorecard_of
from clauselens_server.workspace import Workspace

BOXES = {
    "score": NumberBox("Points"),
    "odds": NumberBox("At odds of (to 1)", low=0, inclusive=False),
    "double": NumberBox("Points to double", low=0, inclusive=False),
}
_MOST_LINES = 60  # of one column: a text has thousands of words, and the exports have them all


def layout(viewer: Viewer) -> Component:
    run, small = viewer.run, {"size": "xs", "w": 150}
    scale, names = run.chosen.points or PointScale(), class_names(run.predicts)
    good = names[scale.good_output(run.predicts)]
    by_scale = [
        *(box.control(f"points-{name}", getattr(scale, name), **small) for name, box in BOXES.items()),
        dmc.Select(
            id="points-good", label="The good class", data=names, value=good, allowDeselect=False, **small
        ),
        dmc.Button("Use this scale", id="use-points", size="xs"),
        dmc.Button("No points", id="drop-points", size="xs", variant="subtle"),
    ]
    by_reason = [
        dmc.Select(
            id="reason-feature",
            label="Reason for",
            data=list(run.features),
            searchable=True,
            limit=200,
            **small,
        ),
        dmc.TextInput(id="reason-code", label="Code", size="xs", w=90, disabled=True),
        dmc.TextInput(id="reason-text", label="Wording", size="xs", w=320, disabled=True),
        dmc.Button("Set this reason", id="use-reason", size="xs", variant="light"),
    ]
    forms = [
        html.Div(by_scale, className="steering-form"),
        html.Div(html.Div(by_reason, className="steering-form"), id="reason-form"),
    ]
    words = "Speak in whole points. Rows and scored files then give them, with the reasons for a refusal."
    return panel(
        "points",
        "Points",
        words,
        html.Div([newest_only(*forms), html.Div(id="points", className="stack")], className="stack"),
    )


def paint(viewer: Viewer) -> Props:
    model = scorecard_of(viewer.model)
    card = None
    if model.points is not None:
        card = [scrolling("Points", card_in_points(viewer.rows, model)), _downloads(viewer.run.id)]
    return {
        "points": {"children": card},
        "reason-form": {"hidden": card is None},
        "drop-points": {"disabled": card is None},
    }


def _downloads(run_id: str) -> Component:
    links = [
        html.A(export.title, href=link(f"/api/runs/{run_id}/export", format=name, points="true"), download="")
        for name, export in EXPORTS.items()
        if export.suits(POINTS)
    ]
    return html.Div(
        [html.Span("Code that gives the points:", className="muted"), *links], className="controls"
    )


def card_in_points(rows: RunRows, model: Scorecard) -> Component:
    assert model.points is not None
    card, sentences = points_card(rows, model), points_sentences(model)
    if card.auc_lost is not None:
        sentences.append(f"Rounding changes the AUC on {judged(rows).words} by {-card.auc_lost:+z.4f}.")
    tables = []
    for feature, own in groupby(card.lines, lambda line: line.feature):
        lines = [
            [line.text, text.number(line.points, signed=True), f"{line.rows:,}", _share(model, line.observed)]
            for line in list(own)[: _MOST_LINES if feature else None]
        ]
        tables.append(table([feature or "Rules", "Points", "Rows", "Observed"], lines, (1, 2, 3)))
    if model.points.wordings:
        lines = [[own.feature, own.code, own.text] for own in model.points.wordings]
        tables.append(table(["Reason for", "Code", "Wording"], lines))
    sentences.append(f"Observed is {model.target.wording(1).their_outcome}.")
    return html.Div(
        [html.P(" ".join(sentences)), html.Div(tables, className="thirds points-card")], className="stack"
    )


def _share(model: Scorecard, observed: float | None) -> str:
    return "–" if observed is None else units.outcome(model.target, observed)


def row_in_points(model: ClauseSet, row: Row) -> Component:
    lines = [
        [f"{own['code']}: {own['text']}" if own["code"] else own["text"], own["points_lost"]]
        for own in adverse_reasons(model, row.table).to_dict("records")
    ]
    reasons: Children = table(["Reason for a refusal", "Points lost"], lines, (1,))
    if not lines:
        reasons = html.P("None of its values counts against it.", className="muted")
    return html.Div([html.H3(f"It has {row_points(model, row.codes)[0]} points"), reasons])


def wire(app: Dash, workspace: Workspace) -> None:
    run = State("run-id", "data"), SHOWN

    def scale_of(run_id: str) -> PointScale:
        return workspace.runs.get(run_id).chosen.points or PointScale()

    @callback(
        app,
        Input("use-points", "n_clicks"),
        *(State(f"points-{name}", "value") for name in (*BOXES, "good")),
        *run,
    )
    def use_points(
        _: int, score: str, odds: str, double: str, good: str, run_id: str, at: int | None
    ) -> None:
        numbers = [
            box.required(typed) for box, typed in zip(BOXES.values(), (score, odds, double), strict=True)
        ]
        set_points(
            workspace,
            run_id,
            PointScale(numbers[0], numbers[1], numbers[2], good, scale_of(run_id).wordings),
            at,
        )

    @callback(app, Input("drop-points", "n_clicks"), *run)
    def drop_points(_: int, run_id: str, at: int | None) -> None:
        set_points(workspace, run_id, None, at)

    @callback(
        app,
        [Output(f"reason-{name}", part) for part in ("value", "disabled") for name in ("code", "text")],
        Input("reason-feature", "value"),
        run[0],
    )
    def show_reason(feature: str | None, run_id: str) -> tuple[str, str, bool, bool]:
        wordings = (own for own in scale_of(run_id).wordings if own.feature == feature)
        wording = next(wordings, ReasonWording(""))
        return wording.code, wording.text, feature is None, feature is None

    @callback(
        app,
        Input("use-reason", "n_clicks"),
        *(State(f"reason-{name}", "value") for name in ("feature", "code", "text")),
        *run,
    )
    def use_reason(_: int, feature: str | None, code: str, words: str, run_id: str, at: int | None) -> None:
        """Left empty, the reason goes back to the column's name and value."""
        if feature is None:
            raise SettingError("Choose the column that the reason is for.")
        scale = scale_of(run_id)
        wordings = [own for own in scale.wordings if own.feature != feature]
        if code or words:
            wordings.append(ReasonWording(feature, words or "", code or ""))
        set_points(workspace, run_id, replace(scale, wordings=tuple(wordings)), at)
        notify(f"The reason for “{feature}” is set.")


SECTION = Section("points", layout, [Painter("points", paint)], has_cutoff)
