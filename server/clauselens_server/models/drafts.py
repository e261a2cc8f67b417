"""From a request to a run that is ready to be stored. Whatever is wrong with it is found here."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic_core import to_jsonable_python

from clauselens.encoding.columns import kind_of, level_text
from clauselens.encoding.fitting import fit_encoder
from clauselens.errors import DataError, SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.choosing import target_of, with_loss
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.evaluate.outcomes import target_table
from clauselens.model.clause_set import ClauseSet
from clauselens.recipes import recipe_of
from clauselens.recipes.scorecard.encoded import check_directions
from clauselens.recipes.scorecard.given_cuts import check_cuts, plain
from clauselens.recipes.targets import refuse_unknown_classes
from clauselens.schema import TargetKind
from clauselens.tables import Note, Problem, ReadOptions, Split, prepare
from clauselens.tables.checks.target import implied_task, is_labelled
from clauselens.tables.checks.wild import refuse_huge
from clauselens.tables.notes import no_such_column
from clauselens.tables.problem import prepare_imitation
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.rows import Role
from clauselens_server.records.runs import Replay, Run, RunRequest, State
from clauselens_server.settings import in_words
from clauselens_server.store.home import new_id

NOTHING_HELD_OUT = Split(share=0)
BY_COLUMN = ("special", "monotonic", "cuts")  # the settings whose keys are the names of features
NO_STREAM_OF_EVENTS = "A time to an event is learnt from a whole table, and takes no stream of rows."
_MOST_NOTES = 20  # of a kind, as a run's record is written again at every moment


@dataclass(frozen=True)
class RunDraft:
    run: Run
    table: pd.DataFrame
    roles: NDArray[np.uint8]
    to_replay: pd.DataFrame
    """The rows that start out in the feed log."""
    problem: Problem | None = None


def to_predict(request: RunRequest, dataset: Dataset, table: pd.DataFrame) -> RunDraft:
    """Of a run that predicts one column from the others."""
    split = request.split
    if request.replay and request.event:
        raise SettingError(NO_STREAM_OF_EVENTS)
    if request.replay:
        table, split = _in_order(table, request.replay), NOTHING_HELD_OUT
    choices = request.model_dump(include={"drop", "keep", "weight", "exposure", "event"})
    choices["task"] = implied_task(request.task, request.settings)
    pose = prepare_imitation if request.imitate else prepare
    problem = pose(table, request.target, kinds=dataset.kinds, split=split, **choices)
    request = request.model_copy(update={"settings": with_loss(problem, request.settings)})
    return of_problem(request, dataset, problem, split, _leaks(dataset, table, request.target, problem.task))


def of_problem(
    request: RunRequest,
    dataset: Dataset,
    problem: Problem,
    split: Split,
    leaks: Sequence[Note] = (),
    **fields: Any,
) -> RunDraft:
    """`fields` are those of the run that only its kind knows."""
    table = problem.table
    first = _opening_rows(problem) if request.replay else len(table)
    run = new_run(
        request,
        dataset,
        imitates=problem.imitates,
        exposure=problem.exposure,
        event=problem.event,
        notes=_notes(dataset, problem, leaks),
        features=problem.features,
        drop=problem.left_out,
        task=problem.task,
        classes=target_of(problem).classes,
        split=split,
        table_rows=first,
        fed_rows=len(table) - first,
        **{"target": problem.target} | fields,
    )
    roles = np.full(len(table), Role.UNLABELLED, np.uint8)
    roles[problem.train], roles[problem.held_out] = Role.TRAINED, Role.HELD_OUT
    rest = table.iloc[first:]
    rest = rest.assign(**{run.target: rest[run.target].where(is_labelled(rest[run.target]))})
    return RunDraft(run, table.iloc[:first], roles[:first], rest, problem)


def new_run(request: RunRequest, dataset: Dataset, **fields: Any) -> Run:
    """With all that the request and the data set say directly. `fields` are the rest."""
    return Run(
        **request.model_dump(include={"weight", "model", "replay", "rows_per_second", "pace_seconds"}),
        settings=request.settings | {"random_state": request.settings.get("random_state") or 0},
        id=new_id(),
        created=datetime.now(UTC),
        dataset_id=dataset.id,
        name=dataset.name,
        data_hash=dataset.sha256,
        reading=_reading_of(dataset),
        overrides=dataset.options,
        found=dataset.found,
        **fields,
    )


def _leaks(dataset: Dataset, table: pd.DataFrame, target: str, task: TargetKind) -> list[Note]:
    if (dataset.target, dataset.task) != (target, task):
        dataset = dataset.for_target(table, target, task)
    return [note for note in dataset.warnings if note.kind == "leak"]


def _reading_of(dataset: Dataset) -> ReadOptions:
    """How the cells of a run's further rows are read: as those of its table were."""
    return ReadOptions(
        decimal=dataset.found.decimal,
        day_first=dataset.found.day_first,
        missing=dataset.options.missing,
        latest_year=dataset.options.latest_year,
    )


def _notes(dataset: Dataset, problem: Problem, leaks: Sequence[Note]) -> tuple[Note, ...]:
    """Those about the whole file, or about a column that is learnt from."""
    relevant = {None, *problem.features}
    leaks = [note for note in leaks if note.column in relevant]
    guesses = [note for note in dataset.notes if note.kind == "guess" and note.column in relevant]
    return (*leaks[:_MOST_NOTES], *guesses[:_MOST_NOTES])


def adopted(estimator: Estimator, X: Any, y: Any, name: str, *, trained: bool) -> RunDraft:
    if not isinstance(estimator, Estimator):
        raise SettingError(
            f"Expected a ClauseLens model, found {type(estimator).__name__}. To look into another model, "
            "learn a scorecard of it with clauselens.surrogate(model, X), and show that, with the other "
            "model's output (log-odds, for two classes) as y."
        )
    model = estimator.model_
    features, target = model.encoder.features, model.target.name
    table = model.encoder.select(X).reset_index(drop=True)
    has_target = MODEL_KINDS[model.kind].has_target
    if not has_target:
        y = pd.Series(np.nan, table.index)
    if len(y) != len(table) or not len(table):
        raise DataError(
            f"Expected some rows, each with a target, found {len(table)} rows and {len(y)} targets."
        )
    if isinstance(X, pd.DataFrame) and set(features) <= set(X.columns):
        table = X.rename(columns=str).reset_index(drop=True)
    while target in features:
        target += "_"
    given = target_table(model.target, y, X).reset_index(drop=True)
    if given[model.target.name].isna().all():  # rows without labels need nothing beside them
        given = given.reindex(columns=model.target.columns)
    elif model.target.task.beside:
        model.target.observe(given)
    y = _storable(given[model.target.name])
    table = table.assign(**{name: given[name] for name in model.target.task.beside})
    table = pd.DataFrame({column: _storable(table[column]) for column in table.columns})
    task: TargetKind | None = None
    if has_target:
        table[target], task = y, model.target.kind
    if has_target and y.dtype.kind == "f":
        refuse_huge(target, y.to_numpy(np.float64, na_value=np.nan))
    run = Run(
        id=new_id(),
        created=datetime.now(UTC),
        dataset_id=None,
        name=name,
        data_hash=hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy().tobytes()).hexdigest(),
        target=target,
        features=features,
        drop=tuple(column for column in table.columns if column not in (*features, target)),
        task=task,
        classes=model.target.classes,
        exposure=model.target.exposure,
        event=model.target.event,
        model=model.kind,
        imitates=target if "imitates" in estimator.origin_ else None,
        settings=_settings_of(estimator),
        split=NOTHING_HELD_OUT,
        state=State.FINISHED,
        table_rows=len(table),
    )
    roles = np.where(is_labelled(y), Role.TRAINED if trained else Role.HELD_OUT, Role.UNLABELLED)
    return RunDraft(run, table, roles.astype(np.uint8), table.iloc[:0])


def _settings_of(estimator: Estimator) -> dict[str, Any]:
    """The file of a moment has no settings, but its model still shows whether it is a scorecard."""
    settings: dict[str, Any] = to_jsonable_python(estimator.get_params(), fallback=str)
    model = estimator.model_
    if type(model) is ClauseSet and recipe_of(settings) == "scorecard":
        return settings | {"recipe": "cascade"}
    return settings


def _in_order(table: pd.DataFrame, replay: Replay) -> pd.DataFrame:
    """Equal values keep their order, and missing ones come last."""
    if replay.order_by is None:
        return table
    if replay.order_by not in table.columns:
        raise DataError(no_such_column(replay.order_by, table.columns, "to order the replay by"))
    if table[replay.order_by].dtype.kind not in "iufM":
        raise DataError(f"A replay is ordered by dates or numbers, but {replay.order_by!r} holds text.")
    return table.sort_values(replay.order_by, kind="stable", ignore_index=True)


def _opening_rows(problem: Problem) -> int:
    """A replay learns these in one go, so that its first moment has something to show."""
    weights = problem.weights(problem.train)
    counted = problem.train if weights is None else problem.train[weights > 0]
    y = problem.y.iloc[counted].to_numpy()
    second_value = counted[np.argmax(y != y[0])]
    return int(min(len(problem.table), max(np.clip(len(problem.table) // 10, 50, 1000), second_value + 1)))


def check_model(estimator: Estimator, problem: Problem, limit: int) -> None:
    """Refuse, before training, what would fail in it. `limit` is in bytes."""
    refuse_unknown_classes(estimator.get_params().get("class_weight"), target_of(problem))
    _check_columns(estimator, problem)
    check_memory(estimator.memory_needed(*problem.training()), limit, "clauses, bins or columns")


def check_memory(needed: int, limit: int, to_reduce: str) -> None:
    if needed > limit:
        raise SettingError(
            f"This model would need about {in_words(needed)} of memory, and the limit is {in_words(limit)} "
            f"(CLAUSELENS_MAX_MODEL_BYTES). Use fewer {to_reduce}."
        )


def _check_columns(estimator: Estimator, problem: Problem) -> None:
    settings = estimator.get_params()
    if problem.imitates is not None and not estimator.can_imitate:
        raise SettingError("Another model's scores are imitated by a scorecard. Choose that recipe.")
    if (problem.exposure or problem.event) and not estimator.takes_exposure:
        raise SettingError("Only a scorecard takes an exposure or an event. Choose that recipe.")
    if problem.weight is not None and not estimator.takes_weights:
        raise SettingError(
            "Only a scorecard takes a weight for each row, or the ensemble. Choose one, or use no weights."
        )
    if settings.get("cuts"):
        X, _ = problem.training()
        check_cuts(plain(settings["cuts"]), X)
    for setting in BY_COLUMN:
        for name in settings.get(setting) or ():
            if name not in problem.features:
                raise SettingError(no_such_column(name, problem.features, f"to learn from, for {setting}"))
    for name, sign in (settings.get("monotonic") or {}).items():
        check_directions({name: sign} if sign else {}, fit_encoder(problem.training()[0][[name]]))


def _storable(column: pd.Series) -> pd.Series:
    """With one of the types that the reader gives."""
    if column.dtype != object and not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    column = column.astype(object)
    match kind_of(column):
        case "number":
            return pd.to_numeric(column)
        case "boolean":
            return column.astype("boolean")
        case "date":
            return pd.to_datetime(column)
        case _:
            return column.map(level_text, na_action="ignore").astype("str")
