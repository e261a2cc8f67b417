"""The Cut-off section: give costs or a cut-off, and see what the decisions come to."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from clauselens import evaluate
from clauselens.errors import SettingError
from clauselens.model.cutoff import Cutoff
from clauselens_dashboard import text, units
from clauselens_dashboard.figures.decisions import cost_figure, lift_figure
from clauselens_dashboard.palette import class_colours
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import graph, panel, stat
from clauselens_dashboard.shell.callbacks import callback
from clauselens_server.actions.steering import set_cutoff
from clauselens_server.records.runs import Run
from clauselens_server.views.outcomes import class_names, outcomes
from clauselens_server.views.samples import judged
from clauselens_server.views.steering import cost_curve, costs_of, cutoff_of, two_class_model
from clauselens_server.workspace import Workspace

Typed = float | str | None
"""What a number's box holds: text while it is empty or half typed."""


def has_cutoff(run: Run) -> bool:
    return is_tsetlin(run) and len(run.classes) == 2


def moved_cutoff(viewer: Viewer) -> str | None:
    """Such as "11.1%". None unless a cut-off has been chosen."""
    if not has_cutoff(viewer.run):
        return None
    chosen = two_class_model(viewer.model).cutoff
    if chosen is None:
        return None
    return f"{100 * chosen.probability:.3g}%"


def answer(viewer: Viewer) -> str:
    model = two_class_model(viewer.model)
    rates = evaluate.rates(outcomes(viewer.rows, model, judged(viewer.rows)))
    name = f"“{text.shorten(class_names(model.target)[1], 40)}”"
    words = f"Say {name} from a probability of {100 * cutoff_of(model):.3g}% up."
    if rates.precision is None:
        return f"{words} That flags none of the {judged(viewer.rows).words}."
    flagged, recall, precision, base_rate = (
        units.outcome(model.target, share or 0)
        for share in (rates.flagged, rates.recall, rates.precision, rates.base_rate)
    )
    return (
        f"{words} That flags {flagged} of the rows and catches {recall} of the {name}; "
        f"{precision} of those flagged are {name}, against {base_rate} of all."
    )


def layout(viewer: Viewer) -> Component:
    def box(name: str, label: str, **limits: Any) -> Component:
        control: Component = dmc.NumberInput(
            id=name, label=label, size="xs", w=150, min=0, hideControls=True, **limits
        )
        return control

    by_costs = [
        box("cost-miss", "Cost of a miss"),
        box("cost-false-alarm", "Cost of a false alarm"),
        dmc.Button("Use these costs", id="use-costs", size="xs"),
    ]
    by_cutoff = [
        box("cutoff-percent", "Cut-off", max=100, suffix="%"),
        dmc.Button("Use this cut-off", id="use-cutoff", size="xs", variant="light"),
        dmc.Button("Reset", id="reset-cutoff", size="xs", variant="subtle"),
    ]
    plots = [html.Div([html.H3(id=f"{name}-title"), graph(name, height=240)]) for name in ("cost", "lift")]
    body = [
        html.Div(
            [html.Div(way, className="steering-form") for way in (by_costs, by_cutoff)],
            className="steering-ways",
        ),
        html.Div(id="cutoff-rates", className="stats"),
        html.Div(plots, className="columns"),
    ]
    return panel("cutoff", "Cut-off", None, html.Div(body, className="stack"))


def paint(viewer: Viewer) -> Props:
    model, sample = two_class_model(viewer.model), judged(viewer.rows)
    seen, costs, curve = outcomes(viewer.rows, model, sample), costs_of(model), cost_curve(viewer.rows, model)
    rates, lift, colour = evaluate.rates(seen), evaluate.lift(seen), class_colours(model.target)[1]
    unaided = f"without the model {text.number(min(curve.flag_all, curve.flag_none))}"
    stats = [
        stat("Flagged", text.percent(rates.flagged, 1)),
        stat("Precision", text.percent(rates.precision, 1), f"base rate {text.percent(rates.base_rate, 1)}"),
        stat("Recall", text.percent(rates.recall, 1)),
        stat("False alarms", text.percent(rates.false_alarms, 1)),
        stat("Cost a row", text.number(curve.now), unaided),
    ]
    name = text.shorten(class_names(model.target)[1])
    question = f"From which probability is a row “{name}”? Every view, download and export follows."
    priced = "Cost against cut-off" if costs else "Cost against cut-off, if every mistake costs 1"
    tenth = text.percent(lift.caught[lift.shares.index(0.1)])
    return {
        "cutoff-subtitle": {"children": f"{question} The figures are of {sample.words}."},
        "cost-miss": {"value": costs.miss if costs else ""},
        "cost-false-alarm": {"value": costs.false_alarm if costs else ""},
        "cutoff-percent": {"value": float(f"{100 * cutoff_of(model):.4g}")},
        "reset-cutoff": {"disabled": model.cutoff is None},
        "cutoff-rates": {"children": stats},
        "cost-title": {"children": priced},
        "cost": {"figure": cost_figure(curve, cutoff_of(model), colour)},
        "lift-title": {"children": f"Lift: the likeliest tenth of the rows hold {tenth} of “{name}”"},
        "lift": {"figure": lift_figure(lift, colour)},
    }


def wire(app: Dash, workspace: Workspace) -> None:
    run = State("run-id", "data")
    costs = State("cost-miss", "value"), State("cost-false-alarm", "value")

    @callback(app, *_presses("use-costs", "cost-false-alarm"), *costs, run)
    def use_costs(
        clicks: int | None, enters: int | None, miss: Typed, false_alarm: Typed, run_id: str
    ) -> None:
        if clicks or enters:
            cutoff = Cutoff.of_costs(_number(miss, "both costs"), _number(false_alarm, "both costs"))
            set_cutoff(workspace, run_id, cutoff)

    @callback(app, *_presses("use-cutoff", "cutoff-percent"), State("cutoff-percent", "value"), run)
    def use_cutoff(clicks: int | None, enters: int | None, percent: Typed, run_id: str) -> None:
        if clicks or enters:
            set_cutoff(workspace, run_id, Cutoff(_number(percent, "a cut-off") / 100))

    @callback(app, Input("reset-cutoff", "n_clicks"), run)
    def reset(clicks: int | None, run_id: str) -> None:
        if clicks:
            set_cutoff(workspace, run_id, None)


def _presses(button: str, last_box: str) -> tuple[Input, Input]:
    """A click on a button, and Enter in the box before it."""
    return Input(button, "n_clicks"), Input(last_box, "n_submit")


def _number(typed: Typed, wanted: str) -> float:
    try:
        return float(str(typed))
    except ValueError:
        raise SettingError(f"Type {wanted} first.") from None


SECTION = Section("cutoff", layout, [Painter("cutoff", paint)], has_cutoff)
