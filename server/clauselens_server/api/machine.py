"""Routes into a run's Tsetlin Machine: its automata, how it is doing, and its settings."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter

from clauselens.estimators.machine import state_of, trace_table
from clauselens.evaluate.diagnosis import Finding
from clauselens_server.api.context import Work
from clauselens_server.records.runs import Request, Run
from clauselens_server.timeline.machine import VitalSigns, literal_history, row_trace, vital_signs
from clauselens_server.views.machine import findings, machine_clause, picture

router = APIRouter(prefix="/runs/{run_id}", tags=["machine"])


class SettingsRequest(Request):
    threshold: float | None = None
    specificity: float | None = None
    max_literals: int | None = None


@router.get("/machine")
def machine(
    run_id: str, work: Work, near: int | None = None, feature: str | None = None, at: int | None = None
) -> dict[str, Any]:
    """The automata as a picture of at most 160 by 240 cells: all clauses, or those `near` one."""
    scene = work.history.scene(run_id, at)
    found = picture(scene.rows, scene.snapshot, near, feature)
    settings = asdict(state_of(scene.snapshot).facts)
    return vars(found) | {"cells": found.cells.tolist(), "settings": settings}


@router.get("/machine/clauses/{number}")
def clause(run_id: str, number: int, work: Work, at: int | None = None) -> dict[str, Any]:
    """One of the automata's clauses, and how its literals came and went."""
    scene = work.history.scene(run_id, at)
    found = machine_clause(scene.rows, scene.snapshot, number)
    return asdict(found) | {"history": asdict(literal_history(work.history, scene, number))}


@router.get("/vitals")
def vitals(run_id: str, work: Work, at: int | None = None) -> list[VitalSigns]:
    """The machine's vital signs, oldest first. A span is low, middle and high."""
    return vital_signs(work.history, work.history.scene(run_id, at))


@router.get("/diagnosis")
def diagnosis(run_id: str, work: Work, at: int | None = None) -> list[Finding]:
    """What is wrong with how the machine learns, worst first, each with a setting to try."""
    scene = work.history.scene(run_id, at)
    return findings(scene.run, scene.rows, scene.snapshot)


@router.get("/rows/{number}/trace")
def trace(run_id: str, number: int, work: Work, at: int | None = None) -> dict[str, Any]:
    """What learning this row would do: each bank's vote and chance of feedback, and who gets it."""
    scene = work.history.scene(run_id, at, number)
    banks, is_exact = row_trace(work.runs.checkpoint(run_id), scene, number)
    votes = [{"goal": b.goal, "votes": b.votes.tolist(), "chances": b.chances.tolist()} for b in banks]
    return {
        "exact": is_exact,
        "banks": votes,
        "clauses": trace_table(scene.snapshot, banks).to_dict("records"),
    }


@router.post("/settings")
def change_settings(run_id: str, body: SettingsRequest, work: Work) -> Run:
    """Change T, s or the budget of a paused run of the paper recipe. It is added to the run's `schedule`."""
    return work.runs.change_settings(run_id, body.model_dump(exclude_none=True))
