"""The Cut-off section: give costs or a cut-off, and see what the decisions come to."""

import dash_mantine_components as dmc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from clauselens import evaluate
from clauselens.model.cutoff import Costs, Cutoff
from clauselens_dashboard import text, units
from clauselens_dashboard.figures.decisions import cost_figure, lift_figure
from clauselens_dashboard.palette import class_colours
from clauselens_dashboard.run.newest import SHOWN, newest_only
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import graph, panel, stat
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.number_box import NumberBox, as_typed
from clauselens_server.actions.steering import set_cutoff
from clauselens_server.records.runs import Run
from clauselens_server.views.outcomes import class_names, outcomes
from clauselens_server.views.samples import judged
from clauselens_server.views.steering import cost_curve, costs_of, cutoff_of, two_class_model
from clauselens_server.workspace import Workspace

MISS = NumberBox("Cost of a miss", low=0, inclusive=False)
FALSE_ALARM = NumberBox("Cost of a false alarm", low=0, inclusive=False)
PERCENT = NumberBox("Cut-off", 0, 100, inclusive=False, unit="%")


def has_cutoff(run: Run) -> bool:
    return is_tsetlin(run) and run.predicts.task.has_cutoff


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
    by_costs = [
        MISS.control("cost-miss", size="xs", w=150),
        FALSE_ALARM.control("cost-false-alarm", size="xs", w=150),
        dmc.Button("Use these costs", id="use-costs", size="xs"),
    ]
    by_cutoff = [
        PERCENT.control("cutoff-percent", size="xs", w=150),
        dmc.Button("Use this cut-off", id="use-cutoff", size="xs", variant="light"),
        dmc.Button("Reset", id="reset-cutoff", size="xs", variant="subtle"),
    ]
    ways = [html.Div(way, className="steering-form") for way in (by_costs, by_cutoff)]
    plots = [html.Div([html.H3(id=f"{name}-title"), graph(name, height=240)]) for name in ("cost", "lift")]
    body = [
        newest_only(html.Div(ways, className="steering-ways")),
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
        "cost-miss": {"value": as_typed(costs and costs.miss)},
        "cost-false-alarm": {"value": as_typed(costs and costs.false_alarm)},
        "cutoff-percent": {"value": f"{100 * cutoff_of(model):.4g}"},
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

    @callback(app, Input("use-costs", "n_clicks"), *costs, run, SHOWN)
    def use_costs(clicks: int | None, miss: str, false_alarm: str, run_id: str, at: int | None) -> None:
        if clicks:
            cutoff = Cutoff.of_costs(MISS.required(miss), FALSE_ALARM.required(false_alarm))
            set_cutoff(workspace, run_id, cutoff, at)

    @callback(app, Input("use-cutoff", "n_clicks"), State("cutoff-percent", "value"), *costs, run, SHOWN)
    def use_cutoff(
        clicks: int | None, percent: str, miss: str, false_alarm: str, run_id: str, at: int | None
    ) -> None:
        """The costs stay, to show what this cut-off comes to."""
        if clicks:
            kept = (
                Costs(MISS.required(miss), FALSE_ALARM.required(false_alarm))
                if miss and false_alarm
                else None
            )
            set_cutoff(workspace, run_id, Cutoff(PERCENT.required(percent) / 100, kept), at)

    @callback(app, Input("reset-cutoff", "n_clicks"), run, SHOWN)
    def reset(clicks: int | None, run_id: str, at: int | None) -> None:
        if clicks:
            set_cutoff(workspace, run_id, None, at)


SECTION = Section("cutoff", layout, [Painter("cutoff", paint)], has_cutoff)
