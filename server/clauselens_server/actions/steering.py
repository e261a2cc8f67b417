"""Setting a run's cut-off, edits and directions. `choices.applied` makes its model follow them."""

from clauselens.errors import SettingError
from clauselens.model.cutoff import Cutoff
from clauselens.model.edit import Edit
from clauselens.model.steering import edited
from clauselens.model.target import Label
from clauselens_server.errors import Conflict, NotFound
from clauselens_server.records.runs import Chosen, Run
from clauselens_server.views.scorecard import scorecard_of
from clauselens_server.views.steering import two_class_model
from clauselens_server.workspace import Workspace


def set_cutoff(work: Workspace, run_id: str, cutoff: Cutoff | None) -> Run:
    """None goes back to the likelier class."""
    two_class_model(work.history.scene(run_id).snapshot.model)
    return work.history.choose(run_id, lambda chosen: chosen.model_copy(update={"cutoff": cutoff}))


def add_edit(
    work: Workspace, run_id: str, text: str, weight: float, reason: str, output: Label | None
) -> Run:
    def with_edit(chosen: Chosen) -> Chosen:
        model = scorecard_of(work.history.scene(run_id).snapshot.model)
        return chosen.model_copy(update={"edits": edited(model, text, weight, reason, output).edits})

    return work.history.choose(run_id, with_edit)


def undo_edit(work: Workspace, run_id: str, position: int | None) -> Run:
    """None undoes them all."""

    def without_edit(chosen: Chosen) -> Chosen:
        if position is None:
            return chosen.model_copy(update={"edits": ()})
        edits = list(chosen.edits)
        if position not in range(-len(edits), len(edits)):
            raise NotFound(f"There is no edit {position}: the run has {len(edits)}, counted from 0.")
        del edits[position]
        return chosen.model_copy(update={"edits": tuple(edits)})

    scorecard_of(work.history.scene(run_id).snapshot.model)
    return work.history.choose(run_id, without_edit)


def train_with_direction(work: Workspace, run_id: str, feature: str, direction: int) -> Run:
    """A new run with this run's choices, but for edits that could go against the direction. 0 drops one."""
    run = work.runs.get(run_id)
    scorecard_of(work.history.scene(run_id).snapshot.model)
    if run.dataset_id is None:
        raise Conflict("This model was trained in Python, so train it again there, with `monotonic`.")
    if feature not in run.features:
        raise SettingError(f"feature: expected a column that the run learns from, found {feature!r}.")
    former = run.settings.get("monotonic")
    monotonic = (former if isinstance(former, dict) else {}) | {feature: direction}
    settings = run.settings | {"monotonic": {name: sign for name, sign in monotonic.items() if sign} or None}
    edits = tuple(edit for edit in run.chosen.edits if not (direction and _shapes_scale(edit, feature)))
    chosen = run.chosen.model_copy(update={"edits": edits})
    return work.runs.create(run.request_again(settings=settings), chosen)


def _shapes_scale(edit: Edit, feature: str) -> bool:
    """A struck rule adds nothing, so it fits any direction."""
    if edit.is_rule and edit.weight == 0:
        return False
    return any(values.field == feature and values.span is not None for values in edit.conditions)
