"""A run's Tsetlin Machine from one moment to the next, and what one more row would do to it."""

import math
import weakref
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Floats
from clauselens.encoding import Encoder
from clauselens.estimators.loading import from_bytes
from clauselens.estimators.machine import MachineMethods, state_of
from clauselens.evaluate.vital_signs import Activity, ClauseCounts, Totals, count_clauses
from clauselens.model.automata import FIRST_INCLUDING
from clauselens.model.clause_set import ClauseSet
from clauselens.model.machine_state import MachineState
from clauselens.tsetlin.trace import BankTrace
from clauselens_server.errors import Conflict
from clauselens_server.records.rows import RunRows
from clauselens_server.records.runs import Moment
from clauselens_server.store.checkpoints import Checkpoint
from clauselens_server.timeline.history import History, Scene
from clauselens_server.views.machine import checked_rows, fired
from clauselens_server.views.outcomes import clause_set, outcomes

MOST_MOMENTS = 48  # in a chart. Each must be loaded once
MOST_LITERALS = 10  # lines in a chart that can still be told apart
_REMEMBERED = 4096  # moments, of some hundred bytes each

HistoryKey = weakref.ref[History]
"""For the caches here, which must not keep a closed workspace alive."""


@dataclass(frozen=True)
class VitalSigns:
    """`spread` has the share of the automata in equal bins of their states, the lowest first.

    `activity` is since the moment before in the list.
    """

    seq: int
    rows_seen: int
    clauses: ClauseCounts
    spread: list[float]
    activity: Activity


@dataclass(frozen=True)
class LiteralHistory:
    """The states of the literals that a clause has included most firmly. None before one existed."""

    seqs: list[int]
    rows_seen: list[int]
    states: dict[str, list[int | None]]


class RowTrace(NamedTuple):
    banks: list[BankTrace]
    is_exact: (
        bool  # if not, the automata start from the few top bits of their states that the moment has kept
    )


class _Measured(NamedTuple):
    clauses: ClauseCounts
    spread: list[float]
    counted: Totals
    expected: Totals | None  # for a machine that counts nothing itself


def vital_signs(history: History, scene: Scene) -> list[VitalSigns]:
    """At some of the moments up to the scene's, oldest first."""
    signs: list[VitalSigns] = []
    before: _Measured | None = None
    for moment in _spaced(history, scene):
        now = _measured(weakref.ref(history), scene.run.id, moment.learnt_at)
        if now is None:
            continue
        if now.expected is None:
            activity = (now.counted if before is None else now.counted.since(before.counted)).activity()
        else:
            crossings = None if before is None else float(now.counted.counts[2] - before.counted.counts[2])
            activity = replace(now.expected.activity(), crossings=crossings)
        signs.append(VitalSigns(moment.seq, moment.rows_seen, now.clauses, now.spread, activity))
        before = now
    return signs


def literal_history(history: History, scene: Scene, clause: int) -> LiteralHistory:
    moments = _spaced(history, scene)
    found = [_states(weakref.ref(history), scene.run.id, moment.learnt_at, clause) for moment in moments]
    # Those that are included now come first, and then those that were for longest.
    merit: dict[str, float] = {}
    for position, states in enumerate(found):
        is_now = position == len(found) - 1
        for text, state in states.items():
            if state >= FIRST_INCLUDING:
                merit[text] = merit.get(text, 0) + (len(found) * state if is_now else 1)
    shown = sorted(merit, key=merit.__getitem__, reverse=True)[:MOST_LITERALS]
    by_literal = {text: [states.get(text) for states in found] for text in shown}
    return LiteralHistory([m.seq for m in moments], [m.rows_seen for m in moments], by_literal)


def row_trace(checkpoint: Checkpoint | None, scene: Scene, number: int) -> RowTrace:
    """What learning this row would do to the scene's automata. The run's newest checkpoint has the recipe."""
    rows, state = scene.rows, state_of(scene.snapshot)
    if checkpoint is None:
        raise Conflict("The run has saved no checkpoint yet. It will in a second or two.")
    estimator = from_bytes(checkpoint.model)
    if not isinstance(estimator, MachineMethods):
        raise Conflict("Only its own library can tell what this machine would learn from a row.")
    is_newest = checkpoint.seq == scene.moment.learnt_at
    one = [rows.position(number)]
    banks = estimator.trace_banks(rows.X.iloc[one], rows.y.iloc[one], None if is_newest else scene.snapshot)
    return RowTrace(banks, is_newest or state.is_exact)


def _spaced(history: History, scene: Scene) -> list[Moment]:
    """The step is a power of two, so that the same moments are picked again as the run goes on."""
    learnt = {moment.learnt_at: moment for moment in history.moments(scene.run.id, scene.moment)}
    *earlier, last = learnt.values()
    step = 2 ** max(0, math.ceil(math.log2(len(learnt) / MOST_MOMENTS)))
    return [*earlier[::step], last]


def _scene(history: HistoryKey, run_id: str, seq: int) -> Scene:
    alive = history()
    assert alive is not None
    return alive.scene(run_id, seq)


@lru_cache(_REMEMBERED)
def _measured(history: HistoryKey, run_id: str, seq: int) -> _Measured | None:
    scene = _scene(history, run_id, seq)
    model, state = clause_set(scene.snapshot.model), scene.snapshot.machine
    if state is None:
        return None
    firing, expected = fired(scene.rows, model, state), None
    if not len(state.generators) and state.facts.threshold is not None:
        goals = _goals(scene.rows, model, state)
        is_known = ~np.isnan(goals).any(axis=0)
        expected = Totals.expected(state, firing[:, is_known], goals[:, is_known])
    spread = (state.spread / state.spread.sum()).tolist()
    return _Measured(count_clauses(state, firing), spread, Totals.of(state), expected)


def _goals(rows: RunRows, model: ClauseSet, state: MachineState) -> Floats:
    """The votes that the checked rows ask of another library's machine, as shares of T."""
    truth = outcomes(rows, model, checked_rows(rows)).truth
    value_of_a_vote = np.abs(model.weight).sum() / (np.abs(state.weight).sum() or 1)
    value_of_t = value_of_a_vote * (state.facts.threshold or 1) or 1
    return model.target.task.vote_goals(truth, range(len(model.bias)), value_of_t, model.bias[0])


@lru_cache(8 * MOST_MOMENTS)
def _states(history: HistoryKey, run_id: str, seq: int, clause: int) -> dict[str, int]:
    """By the literals' words, which outlast a stream's changes of encoder."""
    snapshot = _scene(history, run_id, seq).snapshot
    state = snapshot.machine
    if state is None or clause >= len(state.weight) or not state.lengths.any():
        return {}
    texts = _literal_texts(snapshot.model.encoder, tuple(state.literals.tolist()))
    return dict(zip(texts, state.states(np.array([clause]))[0].tolist(), strict=True))


@lru_cache(4)
def _literal_texts(encoder: Encoder, literals: tuple[int, ...]) -> list[str]:
    return [encoder.literal_text(literal) for literal in literals]
