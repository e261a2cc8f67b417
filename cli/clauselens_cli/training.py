"""`clauselens train` and `clauselens tune`. They set up and measure a run exactly as the server does."""

import json
from pathlib import Path

from pydantic import JsonValue

from clauselens import tuning
from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.tables import Split
from clauselens.tables.notes import counted
from clauselens.tables.splits import folds
from clauselens_cli.files import read_dataset, warn
from clauselens_cli.options import Choices, Overrides, pairs
from clauselens_cli.terminal import check_writable, progress_bar, show, show_table, tell
from clauselens_dashboard import text
from clauselens_server.drafts import requested
from clauselens_server.estimators import examples, new_estimator
from clauselens_server.records import Run, RunRequest
from clauselens_server.rows import Role, RunRows
from clauselens_server.settings import Settings
from clauselens_server.views.summary import summarize

_TOP_FEATURES = 10


def train(file: Path, overrides: Overrides, choices: Choices, out: Path) -> None:
    check_writable(out, file)
    estimator, run, rows = _set_up(file, overrides, choices)
    X, y = examples(run, rows.trained)
    with progress_bar(f"Training on {counted(len(X), 'row')} of {counted(X.shape[1], 'column')}") as advance:
        for progress in estimator.steps(X, y):
            advance(progress.fraction, 1)
    _finish(estimator, run, rows, out)


def tune(
    file: Path, overrides: Overrides, choices: Choices, out: Path, trials: int, scheduler: str | None
) -> None:
    """The search sees only the training rows, so the held-out metrics stay honest."""
    check_writable(out, file)
    estimator, run, rows = _set_up(file, overrides, choices)
    X, y = examples(run, rows.trained)
    splits = folds(rows.trained, run.split)
    with progress_bar(f"Trying {counted(trials, 'setting')}") as advance:
        result = tuning.tune(
            estimator, X, y, trials=trials, folds=splits, scheduler=scheduler, progress=advance
        )
    result.model.origin_ = estimator.origin_
    ranking = [
        (
            " ".join(f"{name}={value}" for name, value in trial.settings.items()) or "(as given)",
            text.metric(result.metric, trial.score),
        )
        for place, trial in enumerate(result.trials)
        if place < 5 or not trial.settings
    ]
    show_table(["Settings, best first", f"Cross-validated {text.METRIC_NAMES[result.metric]}"], ranking)
    show()
    _finish(result.model, run, rows, out)


def _set_up(file: Path, overrides: Overrides, choices: Choices) -> tuple[Estimator, Run, RunRows]:
    settings = {name: _value(given) for name, given in pairs("--set", choices.setting)}
    split = _split(choices)
    dataset, table = read_dataset(file, overrides, choices.target, choices.task)
    request = RunRequest(
        dataset_id=dataset.id,
        target=choices.target,
        drop=tuple(choices.drop or ()),
        keep=tuple(choices.keep or ()),
        task=choices.task,
        model=choices.model,
        settings={"random_state": choices.seed, **settings},
        split=split,
    )
    draft = requested(request, dataset, table, Settings(allowed_hosts=()).max_model_bytes)
    settled = {*request.drop, *request.keep}
    for note in (*dataset.notes, *dataset.warnings):
        if note.column not in settled or (note.kind == "leak" and note.column not in request.drop):
            warn(note)
    estimator = new_estimator(draft.run)
    estimator.origin_ = {**estimator.origin_, "options": dataset.options.model_dump(mode="json")}
    return estimator, draft.run, RunRows(draft.table, draft.roles, draft.run.target, draft.run.features)


def _value(given: str) -> JsonValue:
    try:
        value: JsonValue = json.loads({"True": "true", "False": "false", "None": "null"}.get(given, given))
    except ValueError:
        return given
    return value


def _split(choices: Choices) -> Split:
    group, time = choices.split_by_group, choices.split_by_time
    if group and time:
        raise SettingError("Give --split-by-group or --split-by-time, not both.")
    return Split(
        kind="group" if group else "time" if time else "stratified",
        column=group or time or None,
        share=choices.held_out,
        seed=choices.seed,
    )


def _finish(estimator: Estimator, run: Run, rows: RunRows, out: Path) -> None:
    estimator.save(out)
    summary = summarize(rows, estimator.snapshot())
    metrics = [
        (title, *(text.metric(name, summary.metrics.get(key)) for key in (name, f"baseline_{name}")))
        for name, title in text.METRIC_NAMES.items()
        if name in summary.metrics
    ]
    if metrics:
        held_out = counted(len(rows.positions(Role.HELD_OUT)), "held-out row")
        show_table([f"On {held_out}", "Model", "Baseline"], metrics)
        show()
    if run.model == "checklist":
        show(f"{estimator.model_}\n")
    top = sorted(summary.importance.items(), key=lambda item: -item[1])[:_TOP_FEATURES]
    show_table(["Top features", "Importance"], [(name, text.number(size)) for name, size in top if size > 0])
    tell(f"Saved the model to {out}.")
