"""A moment's Tsetlin Machine: its picture, one of its clauses, its vital signs and its diagnosis."""

from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Bools, Ints
from clauselens.estimators.machine import state_of
from clauselens.evaluate.diagnosis import (
    MOST_ROWS,
    AssessedRows,
    Finding,
    KeySettings,
    diagnose,
    is_no_better,
)
from clauselens.evaluate.vital_signs import firing
from clauselens.explain.bank import BankPicture, bank_picture, clause_order
from clauselens.model.clause_set import ClauseSet
from clauselens.model.machine_state import MachineState
from clauselens.model.snapshot import Snapshot
from clauselens.model.target import Label
from clauselens.recipes.usual import usual_settings
from clauselens_server.errors import NotFound
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import Moment, Run
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import clause_set, outcomes
from clauselens_server.views.samples import RowSample, coded, draw, judged, learnt_from

NEIGHBOURS = 30  # clauses in a picture that is zoomed in: each has a line that can be clicked


@dataclass(frozen=True)
class MachineClause:
    """`coverage` is the share of some training rows that it fires on. `text` is empty if no row could."""

    number: int
    output: Label
    weight: float
    literals: int
    coverage: float
    text: str


@cached
def checked_rows(rows: RunRows) -> RowSample:
    """The rows on which a machine's clauses are seen to fire."""
    learnt = learnt_from(rows)
    return RowSample(draw(learnt.positions, MOST_ROWS), learnt.words)


@cached
def fired(rows: RunRows, model: ClauseSet, state: MachineState) -> Bools:
    """(the machine's clauses, checked rows)."""
    return firing(model, state, coded(rows, model.encoder, checked_rows(rows)))


@cached
def own_clauses(rows: RunRows, model: ClauseSet, state: MachineState) -> ClauseSet:
    return state.clauses(model)


@cached
def order(rows: RunRows, model: ClauseSet, state: MachineState) -> Ints:
    return clause_order(model.encoder, state)


def picture(rows: RunRows, snapshot: Snapshot, near: int | None, feature: str | None) -> BankPicture:
    """Of all clauses, or of those that stand near one."""
    return _picture(rows, clause_set(snapshot.model), state_of(snapshot), near, feature)


@cached
def _picture(
    rows: RunRows, model: ClauseSet, state: MachineState, near: int | None, feature: str | None
) -> BankPicture:
    clauses = order(rows, model, state)
    if near is not None:
        place = int(np.argmax(clauses == _checked(state, near)))
        first = max(0, min(place - NEIGHBOURS // 2, len(clauses) - NEIGHBOURS))
        clauses = clauses[first : first + NEIGHBOURS]
    return bank_picture(model.encoder, state, clauses, feature)


def machine_clause(rows: RunRows, snapshot: Snapshot, number: int) -> MachineClause:
    model, state = clause_set(snapshot.model), state_of(snapshot)
    output = model.target.outputs[state.output[_checked(state, number)]]
    clauses = own_clauses(rows, model, state)
    text = clauses.text(number) if clauses.live[number] else ""
    coverage = float(fired(rows, model, state)[number].mean())
    return MachineClause(
        number, output, float(state.weight[number]), int(state.lengths[number]), coverage, text
    )


def findings(run: Run, rows: RunRows, snapshot: Snapshot) -> list[Finding]:
    """That nothing has been learnt is said only once the fit is over."""
    usual, epochs = usual_settings(run.recipe, snapshot, run.settings), run.settings.get("epochs")
    found = _findings(rows, snapshot, usual, epochs if isinstance(epochs, int) else None)
    return [finding for finding in found if finding.setting or snapshot.progress.fraction == 1]


def does_no_better(run: Run, rows: RunRows, moment: Moment) -> bool:
    """Whether the moment's model is no better than its baseline on the held-out rows."""
    favours_a_class = moment.chosen.cutoff is not None or bool(run.settings.get("class_weight"))
    return is_no_better(moment.metrics, len(rows.positions(Role.HELD_OUT)), favours_a_class)


def repeats_rows(run: Run, rows: RunRows) -> bool:
    """Whether its fit took several epochs. The first then shows a lack of effort, not of rows."""
    return not run.fed_rows and 0 < len(rows.positions(Role.TRAINED)) < run.rows_seen


def labelled_rows(rows: RunRows, model: ClauseSet, sample: RowSample) -> AssessedRows:
    return AssessedRows(coded(rows, model.encoder, sample), outcomes(rows, model, sample))


@cached
def _findings(rows: RunRows, snapshot: Snapshot, usual: KeySettings, epochs: int | None) -> list[Finding]:
    model, state = clause_set(snapshot.model), state_of(snapshot)
    on_judged = labelled_rows(rows, model, _judged_rows(rows))
    has_both = len(rows.positions(Role.HELD_OUT)) and len(rows.positions(Role.TRAINED))
    on_trained = labelled_rows(rows, model, checked_rows(rows)) if has_both else None
    return diagnose(model, state, usual, epochs, on_judged, on_trained)


@cached
def _judged_rows(rows: RunRows) -> RowSample:
    return RowSample(draw(judged(rows).positions, MOST_ROWS))


def _checked(state: MachineState, clause: int) -> int:
    if not 0 <= clause < len(state.weight):
        raise NotFound(
            f"There is no clause {clause}: the machine has {len(state.weight):,}, numbered from 0."
        )
    return clause
