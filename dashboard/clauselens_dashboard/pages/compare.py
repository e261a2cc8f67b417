"""Two runs side by side."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from clauselens.errors import ClauseLensError
from clauselens.model.task.protocol import LOWER_IS_BETTER
from clauselens_dashboard.names import goal_name, model_name, run_name, setting_name
from clauselens_dashboard.palette import ACCENT, NEUTRAL
from clauselens_dashboard.run import retrain
from clauselens_dashboard.run.controls import scrolling
from clauselens_dashboard.run.parts import Action
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, clipped, notice, page, panel, state, swatch, table
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.routing import Page, Visit, link, navigate
from clauselens_dashboard.text import METRIC_NAMES, cell, count, metric, number, percent
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Run
from clauselens_server.timeline.history import Scene
from clauselens_server.views.comparison import (
    DisagreementView,
    importance_shares,
    same_held_out,
)
from clauselens_server.workspace import Workspace

FEATURES = 15
ROWS = 20
COLUMNS = 5


def layout(visit: Visit) -> Component:
    runs = visit.workspace.runs.all()
    if len(runs) < 2:
        start = dcc.Link("Go to your runs", href=link("/"))
        return state(
            "There is nothing to compare yet", "Train two runs, or one again without a column.", start
        )
    first = visit.workspace.runs.get(str(visit.query.get("a", runs[1].id)))
    others = sorted(
        (run for run in runs if run.id != first.id), key=lambda run: run.data_hash != first.data_hash
    )
    second = visit.workspace.runs.get(str(visit.query.get("b", others[0].id)))
    at = Viewer(visit.workspace, first, visit.query).earlier
    options = [{"value": run.id, "label": _label(run)} for run in runs]
    pickers = [
        dmc.Select(id=f"compare-{key}", label=label, data=options, value=run.id, allowDeselect=False)
        for key, label, run in (("a", "Run A", first), ("b", "Run B", second))
    ]
    return page(
        "Compare two runs",
        "What changed, and for which rows?",
        html.Div(pickers, className="columns"),
        html.Div(
            _comparison(visit.workspace, first, second, at), id="comparison", className="stack comparison"
        ),
        dcc.Store(id="compare-shown", data=[first.seq, second.seq]),
        dcc.Store(id="compare-at", data=at),
        dcc.Interval(id="compare-clock", interval=1500),
    )


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(app, Input("compare-a", "value"), Input("compare-b", "value"), State("compare-at", "data"))
    def pick(first: str, second: str, at: int | None) -> None:
        navigate("/compare", a=first, b=second, at=at if ctx.triggered_id == "compare-b" else None)

    @callback(
        app,
        Output("comparison", "children"),
        Output("compare-shown", "data"),
        Input("compare-clock", "n_intervals"),
        [State("compare-a", "value"), State("compare-b", "value"), State("compare-shown", "data")],
        State("compare-at", "data"),
        running=[(Output("compare-clock", "disabled"), True, False)],
    )
    def follow(_: int, a: str, b: str, shown: list[int], at: int | None) -> tuple[Any, Any]:
        try:
            first, second = workspace.runs.get(a), workspace.runs.get(b)
        except ClauseLensError as error:
            return state("A run has gone", str(error), kind="error"), no_update
        now = [first.seq, second.seq]
        return (no_update, no_update) if now == shown else (_comparison(workspace, first, second, at), now)


def _comparison(workspace: Workspace, first: Run, second: Run, at: int | None) -> list[Children]:
    """`at` is an earlier moment of the first run."""
    for name, run in (("A", first), ("B", second)):
        if run.moment is None:
            kind: Any = "busy" if run.state.wants_worker else "empty"
            return [state(f"Run {name} has no model yet", run.error or f"It is {run.state}.", kind=kind)]
    a, b = workspace.history.scene(first.id, at), workspace.history.scene(second.id)
    notes = [
        notice(f"Run {name} is {run.state}, {percent(run.fraction)} done. This page follows it.")
        for name, run in (("A", first), ("B", second))
        if run.state.wants_worker
    ]
    if at is not None:
        newest = dcc.Link("Compare its newest", href=link("/compare", a=first.id, b=second.id))
        notes.append(notice(f"Run A is shown at an earlier moment: {at}.", "warning", newest))
    if first.data_hash == second.data_hash and not first.has_table_of(second):
        words = "The runs read the file differently, so their metrics are not like for like."
        notes.append(notice(words, "warning"))
    elif first.data_hash != second.data_hash or not same_held_out(a.rows, b.rows):
        notes.append(
            notice("The runs hold out different rows, so their metrics are not like for like.", "warning")
        )
    left = html.Div([_metrics(a, b), _setup(a, b, at)], className="stack")
    return [*notes, html.Div([left, _importance(a, b)], className="columns"), _rows(a, b, at)]


def _metrics(a: Scene, b: Scene) -> Component:
    lines = []
    for name, label in METRIC_NAMES.items():
        one, other = a.moment.metrics.get(name), b.moment.metrics.get(name)
        if one is not None or other is not None:
            lines.append([label, metric(name, one), metric(name, other), _change(name, one, other)])
    body = table(["Metric", "A", "B", "B less A"], lines, numeric=(1, 2, 3))
    return panel(
        "compare-metrics", "Metrics", "Which predicts its held-out rows better?", scrolling("Metrics", body)
    )


def _change(name: str, one: float | None, other: float | None) -> Children:
    if one is None or other is None:
        return "–"
    if metric(name, one) == metric(name, other):
        return "same" if one == other else "about the same"
    better = (other < one) == (name in LOWER_IS_BETTER)
    if name == "actual_to_expected":
        better = abs(other - 1) < abs(one - 1)
    size = number(other - one, 2, signed=True)
    if "accuracy" in name:
        size = f"{number(100 * (other - one), 2, signed=True)} points"
    return html.Span(f"{size}, {'better' if better else 'worse'}", className="good" if better else "bad")


def _setup(first: Scene, second: Scene, at: int | None) -> Component:
    def choices(scene: Scene, other: Run) -> dict[str, object]:
        run, chosen = scene.run, scene.moment.chosen
        split = f"{run.split.column or run.split.kind}, {percent(run.split.share)}, seed {run.split.seed}"
        absent = ", ".join(name for name in other.features if name not in run.features) or "–"
        basics = {"Table": run.name, "Target": run.target, "Split": split}
        basics |= {"Goal": goal_name(run), "Model": model_name(run)}
        basics |= {"Weight of each row": run.weight or "–", "Surrogate of": run.imitates or "–"}
        basics["Replayed"] = (run.replay.order_by or "in file order") if run.replay else "no"
        basics["Edits"] = str(len(chosen.edits))
        basics["Cut-off"] = percent(chosen.cutoff.probability, 1) if chosen.cutoff else "default"
        basics["Size"] = "default" if chosen.rules is None else count(chosen.rules, "rule")
        basics["Without"] = absent if run.data_hash == other.data_hash else "–"
        settings = {setting_name(name): value for name, value in run.settings.items() if name != "recipe"}
        return {**basics, **_overrides(run), **settings}

    a, b = choices(first, second.run), choices(second, first.run)
    lines = [
        [key, str(a.get(key, "default")), str(b.get(key, "default"))]
        for key in a | b
        if a.get(key) != b.get(key)
    ]
    links = [
        dcc.Link("Open run A", href=link(f"/runs/{first.run.id}", at=at)),
        dcc.Link("Open run B", href=link(f"/runs/{second.run.id}")),
    ]
    body = scrolling("Set-up", table(["Choice", *links], lines or [["No difference", "", ""]]))
    return panel("compare-setup", "Set-up", "How were they trained differently?", body)


def _overrides(run: Run) -> dict[str, object]:
    """What the user said of the file, with a line for each column that has overrides of its own."""
    if run.overrides is None:
        return {}
    whole_file = run.overrides.model_dump(exclude_defaults=True, exclude={"kinds", "missing"})
    lines: dict[str, object] = {f"Read with {name}": value for name, value in whole_file.items()}
    for column, kind in run.overrides.kinds.items():
        lines[f"Kind of {column}"] = kind
    for column, marks in run.overrides.missing.items():
        lines[f"Missing in {column}"] = ", ".join(marks)
    return lines


def _importance(a: Scene, b: Scene) -> Component:
    shares = [importance_shares(scene.moment.importance) for scene in (a, b)]
    peak = {name: max(share.get(name, 0.0) for share in shares) for name in shares[0] | shares[1]}
    largest = max(peak.values(), default=0.0) or 1.0

    def bar(share: float | None, colour: str) -> Component:
        return html.Span(
            className="share", style={"width": f"{(share or 0) / largest:.1%}", "background": colour}
        )

    lines = [
        [
            clipped(name),
            [bar(share.get(name), colour) for share, colour in zip(shares, (NEUTRAL, ACCENT), strict=True)],
            *(percent(share.get(name)) for share in shares),
            retrain.button(b.run, name, "Leave out", "compare"),
        ]
        for name in sorted(peak, key=lambda name: -peak[name])[:FEATURES]
    ]
    headings = ["Feature", "Share", [swatch(NEUTRAL), "A"], [swatch(ACCENT), "B"], "Train B again"]
    body = state("Neither model uses any feature")
    if lines:
        body = table(headings, lines, numeric=(2, 3, 4))
    return panel(
        "compare-importance",
        "Feature importance",
        "What does each lean on? Shares of its own importance.",
        scrolling("Feature importance", body),
    )


def _rows(a: Scene, b: Scene, at: int | None) -> Component:
    title = "Rows on which they disagree"
    try:
        found = kind_of(a.run).disagreement(a.rows, a.snapshot.model, b.rows, b.snapshot.model)
    except ClauseLensError as error:
        return panel("compare-rows", title, None, state("These runs share no rows", str(error)))
    if found.table.empty:
        return panel("compare-rows", title, _tally(found), state("They agree on every row"))
    # The columns that only one run has are the likely cause, so they come first.
    leading = sorted(a.run.features, key=lambda name: -a.moment.importance.get(name, 0.0))
    unshared = [name for name in a.rows.table if (name in a.run.features) != (name in b.run.features)]
    columns = list(dict.fromkeys([*unshared[:2], *leading]))[:COLUMNS]
    lines = [
        [
            row,
            *_answers(a.run, b.run, row, found.table.loc[row], at),
            *(clipped(cell(value)) for value in values),
        ]
        for row, *values in a.rows.table.loc[found.table.index[:ROWS], columns].itertuples()
    ]
    body = table(["Row", "Truth", "A says", "B says", *map(clipped, columns)], lines)
    everything = html.A(
        "Download all", href=link(f"/api/runs/{a.run.id}/disagreements/{b.run.id}", at=at), download=""
    )
    return panel("compare-rows", title, _tally(found), scrolling(title, body), controls=everything)


def _answers(first: Run, second: Run, row: int, said: Any, at: int | None) -> list[Children]:
    """The truth, and each run's prediction as a link to its explanation if the run has that row."""
    one, other = (_prediction(said[key], said.get(f"{key}_confidence")) for key in ("first", "second"))
    shared = first.has_table_of(second) and first.replay == second.replay and row < second.table_rows
    return [
        _prediction(said["truth"]),
        dcc.Link(one, href=link(f"/runs/{first.id}", row=row, at=at)),
        dcc.Link(other, href=link(f"/runs/{second.id}", row=row)) if shared else other,
    ]


def _tally(found: DisagreementView) -> str:
    apart = "" if found.tolerance is None else f" by more than {number(found.tolerance)}"
    how = "right" if found.tolerance is None else "closer"
    shown = ""
    if len(found.table) > ROWS:
        shown = f" These are the {ROWS} widest gaps; click a prediction to see why."
    return (
        f"They differ{apart} on {len(found.table):,} of A's {found.compared:,} {found.words}: A is {how} on "
        f"{count(found.first_better, 'row')} and B on {found.second_better:,}.{shown}"
    )


def _prediction(value: str | float, confidence: float | None = None) -> str:
    text = value if isinstance(value, str) else number(value, 4)
    return text if confidence is None else f"{text} ({percent(confidence)})"


def _label(run: Run) -> str:
    when = f"{run.created.astimezone():%d %b %H:%M:%S}"
    return f"{run.title}, {run_name(run)}, {count(len(run.features), 'column')}, {when}"


PAGE = Page("/compare", layout)
ACTION = Action("compare", "Compare with another run", lambda run: link("/compare", a=run.id))
