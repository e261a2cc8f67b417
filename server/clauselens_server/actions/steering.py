"""Setting a run's cut-off, edits and directions. `choices.applied` makes its model follow them.

Each takes `at`, the moment that the analyst was looking at, and refuses if that is not the newest.
"""

from collections.abc import Callable
from typing import Any

from clauselens.errors import SettingError
from clauselens.model.cutoff import Cutoff
from clauselens.model.edit import Edit
from clauselens.model.point_scale import PointScale
from clauselens.model.points import with_points
from clauselens.model.steering import edited
from clauselens.model.target import Label
from clauselens_server.errors import Conflict, NotFound
from clauselens_server.records.runs import Chosen, Run
from clauselens_server.views.scorecard import scorecard_of
from clauselens_server.views.steering import two_class_model
from clauselens_server.workspace import Workspace


def set_cutoff(work: Workspace, run_id: str, cutoff: Cutoff | None, at: int | None = None) -> Run:
    """None goes back to the likelier class."""
    two_class_model(work.history.scene(run_id).snapshot.model)
    return work.history.choose(run_id, lambda chosen: chosen.model_copy(update={"cutoff": cutoff}), at)


def set_points(work: Workspace, run_id: str, scale: PointScale | None, at: int | None = None) -> Run:
    """None takes the scale away."""
    checked = with_points(scorecard_of(work.history.scene(run_id).snapshot.model), scale).points
    return work.history.choose(run_id, lambda chosen: chosen.model_copy(update={"points": checked}), at)


def add_edit(
    work: Workspace,
    run_id: str,
    text: str,
    weight: float,
    reason: str,
    output: Label | None,
    at: int | None = None,
) -> Run:
    def with_edit(chosen: Chosen) -> Chosen:
        model = scorecard_of(work.history.scene(run_id).snapshot.model)
        edits = edited(model, text, weight, reason, output).edits
        return chosen.model_copy(update={"edits": edits, "undone": ()})

    return work.history.choose(run_id, with_edit, at)


def undo_edit(
    work: Workspace, run_id: str, position: int | None, at: int | None = None, *, among: int | None = None
) -> Run:
    """None undoes them all. `among` is how many the analyst saw: a repeated request then does nothing."""

    def without_edit(chosen: Chosen) -> Chosen:
        edits, undone = list(chosen.edits), list(chosen.undone)
        if among not in (None, len(edits)):
            return chosen
        if position is not None and position not in range(-len(edits), len(edits)):
            raise NotFound(f"There is no edit {position}: the run has {len(edits)}, counted from 0.")
        positions = list(range(len(edits))) if position is None else [position % len(edits)]
        for place in reversed(positions):
            undone.append((place, edits.pop(place)))
        return chosen.model_copy(update={"edits": tuple(edits), "undone": tuple(undone)})

    scorecard_of(work.history.scene(run_id).snapshot.model)
    return work.history.choose(run_id, without_edit, at)


def redo_edit(work: Workspace, run_id: str, at: int | None = None, *, among: int | None = None) -> Run:
    """Put the edit that was undone last back in its place."""

    def with_edit(chosen: Chosen) -> Chosen:
        if among not in (None, len(chosen.edits)):
            return chosen
        if not chosen.undone:
            raise Conflict("There is no edit to redo.")
        place, edit = chosen.undone[-1]
        edits = (*chosen.edits[:place], edit, *chosen.edits[place:])
        return chosen.model_copy(update={"edits": edits, "undone": chosen.undone[:-1]})

    return work.history.choose(run_id, with_edit, at)


def train_with_direction(
    work: Workspace, run_id: str, feature: str, direction: int, at: int | None = None
) -> Run:
    """A new run with this run's choices, but for edits that could go against the direction. 0 drops one."""

    def stays(edit: Edit) -> bool:
        return not (direction and _shapes_scale(edit, feature))

    work.history.require_newest(run_id, at)
    return _train_again(work, run_id, "monotonic", feature, direction or None, stays)


def train_with_cuts(work: Workspace, run_id: str, feature: str, cuts: Any, at: int | None = None) -> Run:
    """A new run with this run's choices, but for edits on that column. None leaves its cuts to the data."""

    def stays(edit: Edit) -> bool:
        return all(own.field != feature for own in edit.conditions)

    work.history.require_newest(run_id, at)
    return _train_again(work, run_id, "cuts", feature, cuts, stays)


def _train_again(
    work: Workspace, run_id: str, setting: str, feature: str, value: Any, stays: Callable[[Edit], bool]
) -> Run:
    """With one column's value of a setting changed, or dropped for None, and with the edits that stay."""
    run = work.runs.get(run_id)
    scorecard_of(work.history.scene(run_id).snapshot.model)
    if run.dataset_id is None:
        raise Conflict(f"This model was trained in Python, so train it again there, with `{setting}`.")
    if feature not in run.features:
        raise SettingError(f"feature: expected a column that the run learns from, found {feature!r}.")
    former = run.settings.get(setting)
    by_column = (former if isinstance(former, dict) else {}) | {feature: value}
    given = {name: own for name, own in by_column.items() if own is not None}
    chosen = run.chosen.model_copy(update={"edits": tuple(filter(stays, run.chosen.edits)), "undone": ()})
    return work.runs.create(run.request_again(settings=run.settings | {setting: given or None}), chosen)


def _shapes_scale(edit: Edit, feature: str) -> bool:
    """A struck rule adds nothing, so it fits any direction."""
    if edit.is_rule and edit.weight == 0:
        return False
    return any(values.field == feature and values.span is not None for values in edit.conditions)
