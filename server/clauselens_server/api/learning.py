"""Routes about how a run learnt: its events, its automata, and whether more rows would help."""

from typing import Any

from fastapi import APIRouter

from clauselens.evaluate.outlook import Outlook
from clauselens_server.api.context import Work
from clauselens_server.records.runs import EventRecord
from clauselens_server.views.automata import automata_json
from clauselens_server.views.learning import outlook

router = APIRouter(prefix="/runs/{run_id}", tags=["learning"])


@router.get("/events")
def events(run_id: str, work: Work) -> list[EventRecord]:
    """Curves and rules that came or went, oldest first."""
    return [event for moment in work.history.moments(run_id) for event in moment.events]


@router.get("/automata")
def automata(
    run_id: str, work: Work, clause: int | None = None, at: int | None = None
) -> list[dict[str, Any]]:
    """The automata nearest to one clause of the model, or to each of its leading ones."""
    return automata_json(work.history.scene(run_id, at).snapshot, clause)


@router.get("/outlook")
def more_rows(run_id: str, work: Work) -> Outlook | None:
    """Whether twice the rows would lower the held-out loss. Null if the learning curve cannot tell."""
    return outlook(work.runs.get(run_id), work.history.rows(run_id), work.history.moments(run_id))
