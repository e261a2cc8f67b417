"""All of the automata as one picture, and beside it the chosen clause."""

from typing import Literal

import numpy as np
from dash import html
from dash.development.base_component import Component
from pydantic import NonNegativeInt

from clauselens.encoding import level_text
from clauselens.estimators.machine import state_of
from clauselens.explain.bank import BankPicture
from clauselens.model.machine_state import STATE_BITS
from clauselens_dashboard import text
from clauselens_dashboard.figures.machine import bank_figure, literals_figure
from clauselens_dashboard.run.controls import chooser, options, painted_choice, select, switch
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import graph, panel, stat
from clauselens_server.timeline.machine import literal_history
from clauselens_server.views.machine import MachineClause, checked_rows, machine_clause, order, picture
from clauselens_server.views.outcomes import clause_set

ALL_FEATURES = "(all)"
ZOOMS = {"all": "All clauses", "near": "Near the chosen one"}
MEANING = (
    "Each line is a clause, and each column a condition that it could include. Their automaton is grey while "
    "it excludes the condition, and blue once it includes it. Click a line to look closer."
)
_MOST_LETTERS = 400  # of a clause's words


class BankChoices(Choices):
    machine_clause: NonNegativeInt | None = None
    zoom: Literal["all", "near"] = "all"
    literals_of: str = ALL_FEATURES


def layout(viewer: Viewer) -> Component:
    choices = viewer.choices(BankChoices)
    controls = [
        switch("zoom", "Clauses shown", ZOOMS, choices.zoom),
        select("literals_of", "Feature", {}, None),
    ]
    body = [graph("bank", height=420), html.P(id="bank-scale", className="muted")]
    whole = panel("bank", "The automata", MEANING, *body, controls=controls)
    about = [html.P(id="own-words", className="clause-words"), html.Div(id="own-facts", className="stats")]
    course = [graph("own-literals", height=240), html.P(id="own-scale", className="muted")]
    question = "What does it say, and how did its literals come and go?"
    neighbours = html.Div(id="own-neighbours", className="controls")
    return html.Div(
        [whole, panel("own", "A clause", question, *about, *course, controls=neighbours)], className="stack"
    )


def paint_bank(viewer: Viewer) -> Props:
    choices, chosen = viewer.choices(BankChoices), _chosen(viewer)
    features = viewer.model.encoder.features
    feature = choices.literals_of if choices.literals_of in features else None
    found = picture(viewer.rows, viewer.scene.snapshot, chosen if choices.zoom == "near" else None, feature)
    labels = {ALL_FEATURES: "All features"} | {name: text.shorten(name, 60) for name in features}
    return {
        "bank": {"figure": bank_figure(found, viewer.model.target, chosen)},
        "bank-scale": {"children": _scale(found)},
        painted_choice("literals_of"): {"data": options(labels), "value": feature or ALL_FEATURES},
    }


def paint_clause(viewer: Viewer) -> Props:
    scene, number = viewer.scene, _chosen(viewer)
    state = state_of(scene.snapshot)
    clause = machine_clause(viewer.rows, scene.snapshot, number)
    vote = f"{'for' if clause.weight >= 0 else 'against'} {level_text(clause.output)}"
    facts = [
        stat("Weight", text.number(abs(clause.weight)), vote),
        stat("Fires on", text.percent(clause.coverage, 1), f"of the {checked_rows(viewer.rows).words}"),
        stat("Literals", f"{clause.literals:,}"),
    ]
    clauses = order(viewer.rows, clause_set(viewer.model), state).tolist()
    place = clauses.index(number)
    above, below = clauses[place - 1], clauses[(place + 1) % len(clauses)]
    step = 2 ** (STATE_BITS - len(state.bits))
    return {
        "own-title": {"children": f"Clause {number}"},
        "own-words": {"children": words_of(clause, _MOST_LETTERS)},
        "own-facts": {"children": facts},
        "own-literals": {"figure": literals_figure(literal_history(viewer.workspace.history, scene, number))},
        "own-scale": {"children": f"This machine's states are kept in steps of {step}." if step > 1 else ""},
        "own-neighbours": {
            "children": [
                chooser("The one above", "pill-button", machine_clause=above),
                chooser("The one below", "pill-button", machine_clause=below),
            ]
        },
    }


def words_of(clause: MachineClause, most_letters: int) -> str:
    if clause.text:
        return text.shorten(clause.text, most_letters)
    return "Its literals contradict each other." if clause.literals else "It includes no literal."


def _chosen(viewer: Viewer) -> int:
    """By default the heaviest clause that has a literal."""
    state, number = state_of(viewer.scene.snapshot), viewer.choices(BankChoices).machine_clause
    if number is not None and number < len(state.weight):
        return number
    return int(np.argmax(np.abs(state.weight) * (state.lengths > 0)))


def _scale(found: BankPicture) -> str:
    n_lines, n_columns = found.cells.shape
    size = f"{text.count(found.n_clauses, 'clause')} by {text.count(found.n_literals, 'literal')}"
    each = found.n_clauses * found.n_literals / (n_lines * n_columns)
    if each == 1:
        return f"{size}, a cell for each automaton. Clauses that are alike stand together."
    return f"{size}. A cell sums up about {text.number(each, 2)} automata: the bluer, the more are included."


SECTION = Section("bank", layout, [Painter("bank", paint_bank), Painter("own", paint_clause)], is_tsetlin)
