"""The Machine tab of a convolutional machine: its banks, and the automata of one."""

import numpy as np
from dash import html
from dash.development.base_component import Component
from pydantic import Field

from clauselens.convolution.model import PatternBank, PatternSet
from clauselens.convolution.words import literal_texts
from clauselens.model.automata import FIRST_INCLUDING, N_STATES
from clauselens_dashboard import text
from clauselens_dashboard.figures.base import Figure, axis, figure
from clauselens_dashboard.figures.machine import STATE_SHADES
from clauselens_dashboard.palette import ACCENT, NEUTRAL
from clauselens_dashboard.run.controls import chooser, scrolling
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import graph, panel, table
from clauselens_server.views import patterns

_BIN = 8  # states to a bar


class WindowChoices(Choices):
    bank: int = Field(0, ge=0)


def answer(viewer: Viewer) -> str:
    model = patterns.pattern_set(viewer.model)
    n_automata = sum(bank.literals.size for bank in model.banks)
    return (
        f"{text.count(len(model.weights), 'clause')} in {text.count(len(model.banks), 'bank')} are shared "
        f"by all classes. Their {n_automata:,} automata each decide whether one literal belongs to a pattern."
    )


def layout(viewer: Viewer) -> Component:
    banks = panel(
        "banks", "Banks", "What does each see? Click one.", scrolling("Banks", html.Div(id="banks"))
    )
    plots = [graph("bank-states", height=290), html.H3("Automata by state"), graph("bank-spread", height=110)]
    return html.Div([banks, panel("bank", "Automata", None, *plots)], className="columns")


def paint_banks(viewer: Viewer) -> Props:
    rows, model, lines = viewer.rows, patterns.pattern_set(viewer.model), []
    firing = patterns.firing_shares(rows, model)
    for number, (bank, clauses) in enumerate(model.numbered_banks):
        window = bank.window
        size = " × ".join(str(side) for side in window.size[window.layers[1] == 1 :])
        lines.append(
            [
                chooser(f"Bank {number}", bank=number),
                size + (f", {window.dilation} apart" if window.dilation > 1 else ""),
                f"{len(bank.include):,}",
                f"{np.median(bank.lists.lengths):g} of {window.n_literals:,}",
                text.percent(float(np.median(firing[clauses]))),
                text.percent(float(np.mean(firing[clauses] == 0))),
            ]
        )
    headings = ["Bank", "Window", "Clauses", "Median literals", "Rows matched", "Idle"]
    return {"banks": {"children": table(headings, lines, range(2, 6))}}


def paint_bank(viewer: Viewer) -> Props:
    model = patterns.pattern_set(viewer.model)
    number = min(viewer.choices(WindowChoices).bank, len(model.banks) - 1)
    bank, clauses = model.numbered_banks[number]
    words = f"Bank {number}, first {len(bank.states)} clauses. Colour is an included literal. Click a line."
    return {
        "bank-states": {"figure": states_figure(model, bank, clauses.start)},
        "bank-spread": {"figure": spread_figure(bank)},
        "bank-subtitle": {"children": words},
    }


def states_figure(model: PatternSet, bank: PatternBank, first_clause: int) -> Figure:
    heatmap = {
        "type": "heatmap",
        # Plotly merges columns of one name, and two cuts can round to the same words.
        "x": [
            f"{number}: {words}"
            for number, words in enumerate(map(text.escape, literal_texts(model, bank.window)))
        ],
        "z": bank.states.tolist(),
        "zmin": 0,
        "zmax": N_STATES - 1,
        "colorscale": STATE_SHADES,
        "showscale": False,
        "hovertemplate": "%{x}<br>state %{z}<extra></extra>",
        "meta": {"lines": list(range(first_clause, first_clause + len(bank.states)))},
    }
    hidden = {"showticklabels": False, "showgrid": False, "zeroline": False}
    across, down = (
        axis("Literals: of the patch, then of its position", **hidden),
        axis("Clauses", autorange="reversed", **hidden),
    )
    drawn = figure([heatmap], chooses="pattern", xaxis=across, yaxis=down)
    drawn["layout"]["meta"]["also"] = {"row": None}  # the pattern takes the row's place on the right
    return drawn


def spread_figure(bank: PatternBank) -> Figure:
    starts = np.arange(0, N_STATES, _BIN)
    counts = np.bincount(bank.states.ravel() // _BIN, minlength=len(starts))
    colours = np.where(starts >= FIRST_INCLUDING, ACCENT, NEUTRAL).tolist()
    bars = {
        "type": "bar",
        "x": (starts + _BIN / 2).tolist(),
        "y": counts.tolist(),
        "marker": {"color": colours},
    }
    return figure([bars], yaxis=axis(type="log", dtick=1), bargap=0.1)


SECTION = Section("banks", layout, [Painter("banks", paint_banks), Painter("bank", paint_bank)])
