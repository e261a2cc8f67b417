"""`clauselens train` and `clauselens tune`. The same choices give the same model as on the server."""

import json
import shlex
from collections.abc import Collection
from pathlib import Path

from pydantic import JsonValue

from clauselens import evaluate, tuning
from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.choosing import chosen_estimator, target_of, with_loss
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.estimators.surrogates import judged_on
from clauselens.estimators.tsetlin import TsetlinRegressor
from clauselens.evaluate.fidelity import fidelity_lines
from clauselens.model.snapshot import Model
from clauselens.tables import Note, Problem, Split, prepare
from clauselens.tables.checks.follow_up import in_words
from clauselens.tables.checks.target import implied_task
from clauselens.tables.notes import counted, quoted
from clauselens.tables.problem import prepare_imitation
from clauselens.tables.splits import folds
from clauselens_cli.files import read_dataset, warn
from clauselens_cli.options import Overrides, TrainingOptions, pairs
from clauselens_cli.terminal import check_writable, progress_bar, show, show_table, tell
from clauselens_dashboard import text
from clauselens_server.models.drafts import check_model
from clauselens_server.models.estimators import columns_in_origin, file_in_origin
from clauselens_server.settings import Settings

_TOP_FEATURES = 10
_SUMMARY_LINES = 60  # with more, the metrics above it would scroll out of a terminal
_EXPLAINED_ROWS = 1000  # enough to rank the features, in a moment


def train(file: Path, overrides: Overrides, choices: TrainingOptions, out: Path) -> None:
    check_writable(out, file)
    estimator, problem = _set_up(file, overrides, choices)
    _fit(estimator, problem)
    _finish(estimator, problem, out)


def surrogate(file: Path, overrides: Overrides, choices: TrainingOptions, out: Path) -> None:
    """How faithful it is comes first: a scorecard that is not says nothing of the other model."""
    check_writable(out, file)
    estimator, problem = _set_up(file, overrides, choices, imitate=True)
    assert isinstance(estimator, TsetlinRegressor)
    _fit(estimator, problem)
    if len(problem.held_out):
        estimator = judged_on(estimator, *problem.testing(), problem.weights(problem.held_out))
    show("\n".join([*fidelity_lines(estimator.model_, choices.target), ""]))
    _finish(estimator, problem, out)


def _fit(estimator: Estimator, problem: Problem) -> None:
    X, y = problem.training()
    with progress_bar(f"Training on {counted(len(X), 'row')} of {counted(X.shape[1], 'column')}") as advance:
        for progress in estimator.steps(X, y, **problem.fit_options(problem.train)):
            advance(progress.fraction, 1)


def tune(
    file: Path, overrides: Overrides, choices: TrainingOptions, out: Path, trials: int, scheduler: str | None
) -> None:
    """The search sees only the training rows, so the held-out metrics stay honest."""
    check_writable(out, file)
    if choices.exposure or choices.event:
        raise SettingError(tuning.NO_SEARCH)
    estimator, problem = _set_up(file, overrides, choices)
    X, y = problem.training()
    splits = folds(problem.table.iloc[problem.train], _split(choices))
    with progress_bar(f"Trying {counted(trials, 'setting')}") as advance:
        result = tuning.tune(
            estimator,
            X,
            y,
            trials=trials,
            folds=splits,
            scheduler=scheduler,
            progress=advance,
            sample_weight=problem.weights(problem.train),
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
    _finish(result.model, problem, out)


def _set_up(
    file: Path, overrides: Overrides, choices: TrainingOptions, imitate: bool = False
) -> tuple[Estimator, Problem]:
    settings = {name: _value(given) for name, given in pairs("--set", choices.setting)}
    for name in settings.keys() & choices.steering().keys():
        raise SettingError(f"Give {name} by its own option or by --set, not both.")
    settings |= choices.steering()
    seed = settings.get("random_state", choices.seed) or 0
    split, drop, keep = _split(choices), choices.drop or [], choices.keep or []
    dataset, table = read_dataset(file, overrides, choices.target, choices.task)
    others = table.drop(columns=[choices.target], errors="ignore")
    drop, keep = MODEL_KINDS[choices.model].columns(others, drop, keep, settings)
    pose = prepare_imitation if imitate else prepare
    problem = pose(
        table,
        choices.target,
        kinds=dataset.kinds,
        drop=drop,
        keep=keep,
        task=implied_task(choices.task, settings),
        split=split,
        weight=choices.weight,
        exposure=choices.exposure,
        event=choices.event,
    )
    settings = with_loss(problem, settings)
    estimator = chosen_estimator(choices.model, target_of(problem), settings | {"random_state": seed})
    check_model(estimator, problem, Settings(allowed_hosts=()).max_model_bytes)
    for note in (*dataset.notes, *dataset.warnings):
        if not _is_answered(note, choices, estimator.get_params().get("special") or {}):
            warn(note)
    is_plain = estimator.takes_exposure and not (imitate or choices.event or choices.exposure)
    if (
        is_plain
        and dataset.suggested
        and "loss" not in settings
        and (problem.labels() is None or not choices.task)
    ):
        flags = " ".join(f"--{name} {shlex.quote(value)}" for name, value in dataset.suggested.items())
        tell(
            f"{quoted(choices.target)} looks like {in_words(dataset.suggested)}. To learn it so: {flags}",
            "Note",
        )
    elif is_plain and dataset.suggested_link and not {"link", "loss"} & settings.keys():
        tell(
            f"{quoted(choices.target)} looks like a count or a price. For effects as percentages: --link log",
            "Note",
        )
    options = dataset.options.model_dump(mode="json")
    estimator.origin_ = {
        "sha256": dataset.sha256,
        "split": split.model_dump(),
        "reading": {
            "day_first": dataset.found.day_first,
            "missing": options["missing"],
            "latest_year": options["latest_year"],
        },
        **file_in_origin(dataset.options, dataset.found),
        **columns_in_origin(choices.weight, problem.imitates),
    }
    return estimator, problem


def _is_answered(note: Note, choices: TrainingOptions, special: Collection[str]) -> bool:
    """Whether the command has already answered the note."""
    if note.column is None:
        return False
    if note.column in (*(choices.drop or ()), choices.weight, choices.exposure, choices.event) or (
        note.kind == "task" and choices.task
    ):
        return True
    offers_codes = any(remedy and remedy.special for remedy in (note.remedy, note.alternative))
    if offers_codes and note.column in special:
        return True
    return note.column in (choices.keep or ()) and note.kind != "leak"


def _value(given: str) -> JsonValue:
    try:
        value: JsonValue = json.loads({"True": "true", "False": "false", "None": "null"}.get(given, given))
    except ValueError:
        return given
    return value


def _split(choices: TrainingOptions) -> Split:
    group, time = choices.split_by_group, choices.split_by_time
    if group and time:
        raise SettingError("Give --split-by-group or --split-by-time, not both.")
    return Split(
        kind="group" if group else "time" if time else "stratified",
        column=group or time or None,
        share=choices.held_out,
        seed=choices.seed,
    )


def _finish(estimator: Estimator, problem: Problem, out: Path) -> None:
    estimator.save(out)
    model = estimator.model_
    if len(problem.held_out):
        _show_metrics(model, problem)
    if words := MODEL_KINDS[model.kind].in_words(model):
        show(f"{_shortened(words)}\n")
    _show_top_features(model, problem)
    tell(f"Saved the model to {out}.")


def _shortened(summary: str) -> str:
    lines = summary.splitlines()
    if (more := len(lines) - _SUMMARY_LINES) > 0:
        lines[_SUMMARY_LINES:] = [f"... {more:,} more lines. For all of it: clauselens summary MODEL"]
    return "\n".join(lines)


def _show_metrics(model: Model, problem: Problem) -> None:
    X, y = problem.testing()
    _, y_train = problem.training()
    if model.target.task.beside:
        y, y_train = problem.table.iloc[problem.held_out], problem.table.iloc[problem.train]
    weights, train_weights = problem.weights(problem.held_out), problem.weights(problem.train)
    metrics = evaluate.measure(evaluate.assess(model, X, y, weights))
    baseline = evaluate.measure(evaluate.baseline(model.target, y, y_train, weights, train_weights))
    lines = [
        (title, text.metric(name, metrics[name]), text.metric(name, baseline[name]))
        for name, title in text.METRIC_NAMES.items()
        if name in metrics
    ]
    show_table([f"On {counted(len(y), 'held-out row')}", "Model", "Baseline"], lines)
    show()


def _show_top_features(model: Model, problem: Problem) -> None:
    rows = problem.X.sample(min(len(problem.table), _EXPLAINED_ROWS), random_state=0)
    importance = MODEL_KINDS[model.kind].importance(model, model.encoder.encode(rows))
    ranked = sorted(zip(model.encoder.features, importance, strict=True), key=lambda pair: -pair[1])
    lines = [(name, text.number(size)) for name, size in ranked[:_TOP_FEATURES] if size > 0]
    show_table(["Top features", "Importance"], lines)
