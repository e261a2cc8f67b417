"""One row, step by step: what learning it would do to the automata."""

import numpy as np
from dash import html
from dash.development.base_component import Component

from clauselens.arrays import Bools
from clauselens.encoding import level_text
from clauselens.estimators.machine import state_of
from clauselens.model.automata import FIRST_INCLUDING
from clauselens.model.machine_state import MachineState
from clauselens.tsetlin.trace import BankTrace
from clauselens_dashboard import text
from clauselens_dashboard.run.controls import chooser
from clauselens_dashboard.run.machine.bank import words_of
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, panel, table
from clauselens_server.records.runs import Run
from clauselens_server.timeline.machine import row_trace
from clauselens_server.views.machine import checked_rows, machine_clause
from clauselens_server.views.outcomes import outcomes

MOST_BANKS = 3
LISTED_CLAUSES = 6  # of a bank
NAMED_LITERALS = 2  # in one clause's moves
QUESTION = "What would learning this row do? It goes through the real kernel on a copy, and changes nothing."


def layout(viewer: Viewer) -> Component:
    body = [html.P(id="trace-about"), html.Div(id="trace", className="stack")]
    rows = html.Div(id="trace-rows", className="controls")
    return panel("trace", "One row, step by step", QUESTION, *body, controls=rows)


def paint(viewer: Viewer) -> Props:
    seen = outcomes(viewer.rows, viewer.model, checked_rows(viewer.rows)).counted()
    worst_first: list[int] = seen.numbers[np.argsort(-seen.misses, kind="stable")].tolist()
    number, chosen = viewer.selection.row, viewer.row_values
    if number is None or chosen is None or chosen[viewer.rows.target].isna().any():
        number = worst_first[0]
    banks, is_exact = row_trace(viewer.workspace.runs.checkpoint(viewer.run.id), viewer.scene, number)

    truth = text.cell(viewer.rows.y.iloc[viewer.rows.position(number)])
    about = (
        f"Row {number}, whose {viewer.model.target.name} is {truth}, teaches {text.count(len(banks), 'bank')}"
    )
    about += f", of which {MOST_BANKS} are shown." if len(banks) > MOST_BANKS else "."
    if not is_exact:
        about += " This moment has its states only roughly, so which automata change sides is a guess."
    following = next((own for own in sorted(worst_first) if own > number), min(worst_first))
    buttons = [
        chooser("The row that it gets most wrong", "pill-button", row=worst_first[0]),
        chooser("The next row", "pill-button", row=following),
    ]
    return {
        "trace-about": {"children": about},
        "trace-rows": {"children": buttons},
        "trace": {"children": [_bank(viewer, bank) for bank in banks[:MOST_BANKS]]},
    }


def _bank(viewer: Viewer, bank: BankTrace) -> Component:
    state = state_of(viewer.scene.snapshot)
    first = bank.bank * state.facts.n_clauses
    name = level_text(viewer.model.target.outputs[state.output[first]])
    steps = html.Ol(
        [html.Li([html.Strong(f"{title}. "), words]) for title, words in _steps(state, bank).items()]
    )
    crossed = (bank.before >= FIRST_INCLUDING) != (bank.after >= FIRST_INCLUDING)
    # Those that change their words come first, with both types of feedback in turn.
    by_interest = np.lexsort((~bank.fired[bank.picked], ~crossed.any(axis=1)))
    of_each_type = [by_interest[bank.is_type_one[by_interest] == is_one] for is_one in (True, False)]
    listed = np.concatenate([own[: LISTED_CLAUSES // 2] for own in of_each_type]).tolist()
    lines = [_line(viewer, bank, first, place, crossed[place]) for place in listed]
    headings = ["Clause", "Says", "Fires", "Feedback", "Up", "Down", "Changes sides"]
    examples = html.Div(table(headings, lines, numeric=(4, 5)), className="trace-table") if lines else None
    return html.Div([html.H3(f"The bank of {name}"), steps, examples], className="trace-bank")


def _steps(state: MachineState, bank: BankTrace) -> dict[str, str]:
    threshold, weights = state.facts.threshold or 1, bank.weights[bank.fired]
    vote, chance = f"It is {text.number(bank.votes[-1] * threshold)}", text.percent(bank.chances.mean(), 1)
    if len(bank.votes) > 1:
        vote, chance = f"{vote} after {len(bank.votes)} stages", f"{chance} on average"
    fires = bank.fired[bank.picked]
    gained = (bank.before < FIRST_INCLUDING) & (bank.after >= FIRST_INCLUDING)
    lost = (bank.before >= FIRST_INCLUDING) & (bank.after < FIRST_INCLUDING)
    for_it, against = weights[weights > 0], -weights[weights < 0]
    firing = (
        f"{len(weights):,} of {len(bank.fired):,} do: {len(for_it):,} for, with a weight of "
        f"{for_it.sum():,}, and {len(against):,} against, with {against.sum():,}."
    )
    feedback = (
        f"Type I makes {np.sum(bank.is_type_one & fires):,} that fire more like this row, and lets "
        f"{np.sum(bank.is_type_one & ~fires):,} that are silent forget. Type II pushes "
        f"{np.sum(~bank.is_type_one):,} that fire on the wrong side toward a literal that this row fails."
    )
    moves = (
        f"{bank.raised.sum():,} go up a state, and {bank.lowered.sum():,} down. That includes "
        f"{text.count(int(gained.sum()), 'new literal')}, and excludes {lost.sum():,}."
    )
    return {
        "Clauses fire": firing,
        "The vote": f"{vote}, where the row asks for {text.number(bank.goal * threshold)}.",
        "The chance of feedback": f"It grows with that gap, and is {chance} for each clause.",
        "Feedback": feedback,
        "Automata move": moves,
    }


def _line(viewer: Viewer, bank: BankTrace, first: int, place: int, crossed: Bools) -> list[Children]:
    snapshot, own = viewer.scene.snapshot, int(bank.picked[place])
    clause = machine_clause(viewer.rows, snapshot, first + own)
    literals = state_of(snapshot).literals
    changed = np.flatnonzero(crossed[: len(literals)])
    moves = [
        f"{'gains' if bank.raised[place, at] else 'loses'} {viewer.model.encoder.literal_text(literals[at])}"
        for at in changed[:NAMED_LITERALS]
    ]
    if len(changed) > NAMED_LITERALS:
        moves.append(f"{len(changed) - NAMED_LITERALS:,} more")
    return [
        chooser(str(clause.number), machine_clause=clause.number, zoom="near", tab="bank"),
        words_of(clause, 70),
        "yes" if bank.fired[own] else "no",
        "Type I" if bank.is_type_one[place] else "Type II",
        f"{bank.raised[place].sum():,}",
        f"{bank.lowered[place].sum():,}",
        "; ".join(moves),
    ]


def can_trace(run: Run) -> bool:
    """It takes our own kernel, and a target of one column."""
    return is_tsetlin(run) and run.recipe is not None and not run.predicts.task.beside


SECTION = Section("trace", layout, [Painter("trace", paint)], can_trace)
