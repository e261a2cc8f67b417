"""Routes that search a run's settings, or fit it with several seeds."""

from fastapi import APIRouter

from clauselens_server.api.context import Work
from clauselens_server.errors import NotFound
from clauselens_server.records.studies import Kind, Study
from clauselens_server.runs.studies import StudyRequest

router = APIRouter(prefix="/runs/{run_id}/tuning", tags=["tuning"])


@router.post("", status_code=202)
def start_study(run_id: str, request: StudyRequest, work: Work) -> Study:
    """Start a `"search"` of the settings, or fits with several `"seeds"`."""
    return work.studies.start(run_id, request)


@router.get("")
def get_study(run_id: str, work: Work, kind: Kind = "search") -> Study:
    """The one that is running, or else the last."""
    study = work.studies.get(run_id, kind)
    if study is None:
        raise NotFound(f"This run has no study of the kind {kind!r}. Start one with POST.")
    return study


@router.delete("", status_code=204)
def cancel_study(run_id: str, work: Work) -> None:
    """Cancel the study that is running."""
    work.studies.cancel(run_id)
