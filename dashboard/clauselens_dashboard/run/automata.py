"""The automata behind a chosen clause: each literal's state, on its way toward include or exclude."""

from dash import html
from dash.development.base_component import Component

from clauselens.encoding import level_text
from clauselens.errors import ClauseLensError
from clauselens.explain.automata import (
    AutomataClause,
    LiteralState,
    automata_clause,
    leading_clauses,
    nearest_automata,
)
from clauselens.model.automata import N_STATES
from clauselens.model.clause_set import ClauseSet
from clauselens_dashboard import text
from clauselens_dashboard.run.controls import options, painted_choice, select
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import clipped, panel
from clauselens_server.views.outcomes import clause_set

OFFERED = 30  # clauses in the list. A link can name any other

MEANING = (
    "Each condition has an automaton, which the rows nudge right where the condition helps this clause and "
    "left where it does not; past the middle, the clause includes it."
)
ROLES = {
    "scorecard": (
        "The automata propose clauses, on a few coarse cuts, and the rules are chosen among them. Polishing "
        "may then move the cuts and drop idle conditions. Curves need no automata."
    ),
    "ensemble": "The model weighs copies of the automata's useful clauses, beside curves, which need none.",
    "cascade": "The model weighs copies of the automata's useful clauses, while the automata move on.",
}


class AutomataChoices(Choices):
    clause: int | None = None


def layout(viewer: Viewer) -> Component:
    control = select("clause", "Clause of the model", {}, None, w=320)
    body = [html.P(id="automata-about"), html.Div(id="automata", className="automata")]
    role = html.P(ROLES.get(viewer.run.recipe or "", ""), className="muted")
    return panel("automata", "Behind a clause of the model", MEANING, *body, role, controls=control)


def paint(viewer: Viewer) -> Props:
    model, automata = clause_set(viewer.model), viewer.scene.snapshot.automata
    offered = leading_clauses(model, OFFERED)
    if automata is None:
        raise ClauseLensError("This moment was kept without its automata.")
    if not offered:
        raise ClauseLensError("The model has no clause yet.")
    clause = viewer.choices(AutomataChoices).clause
    if clause is None or clause not in range(len(model)) or not model.live[clause]:
        clause = offered[0]
    number, likeness = nearest_automata(model, automata, clause)
    nearest = automata_clause(model, automata, number)
    assert nearest is not None
    earlier = _earlier_states(viewer, number)
    labels = {str(own): text.shorten(model.text(own), 90) for own in [*offered, clause]}
    scale = html.Div([html.Span("← exclude"), html.Span("include →")], className="automata-scale muted")
    lines = [_line(literal, earlier.get(literal.text)) for literal in nearest.literals]
    return {
        painted_choice("clause"): {"data": options(labels), "value": str(clause)},
        "automata-about": {"children": _about(model, clause, nearest, likeness)},
        "automata": {"children": [scale, *lines]},
    }


def _earlier_states(viewer: Viewer, number: int) -> dict[str, int]:
    """By the literals' words, at the moment before."""
    history, seq = viewer.workspace.history, viewer.scene.moment.seq
    before = [moment.seq for moment in history.moments(viewer.run.id) if moment.seq < seq]
    if not before:
        return {}
    snapshot = history.scene(viewer.run.id, before[-1]).snapshot
    if snapshot.automata is None:
        return {}
    then = automata_clause(clause_set(snapshot.model), snapshot.automata, number)
    return {} if then is None else {literal.text: literal.state for literal in then.literals}


def _about(model: ClauseSet, clause: int, nearest: AutomataClause, likeness: float) -> str:
    if nearest.number == clause and likeness == 1:
        opening = f"“{model.text(clause)}” is the automata's own"
    elif likeness == 0:
        opening = f"No sampled clause of the automata is like “{model.text(clause)}” now. Their heaviest is"
    else:
        opening = f"Nearest to “{model.text(clause)}” ({text.percent(likeness)} alike) is the automata's"
    output = level_text(model.target.outputs[nearest.output])
    vote = "for" if nearest.weight > 0 else "against"
    legend = "Its highest states are shown; a ring marks where one stood a moment before."
    return f"{opening} clause {nearest.number}, which votes {vote} {output}. {legend}"


def _line(literal: LiteralState, earlier: int | None) -> Component:
    def mark(state: int, look: str) -> Component:
        return html.Span(className=look, style={"left": f"{(state + 0.5) / N_STATES:.1%}"})

    ring = mark(literal.state if earlier is None else earlier, "automaton-was")
    track = html.Div([ring, mark(literal.state, "automaton-is")], className="automaton-track")
    action = "included" if literal.included else "excluded"
    words = html.Span(f"{literal.state}, {action}", className="numeric")
    return html.Div([clipped(literal.text), track, words], className=f"automaton {action}")


SECTION = Section(
    "automata", layout, [Painter("automata", paint)], lambda run: is_tsetlin(run) and run.recipe is not None
)
