"""`clauselens cutoff` and `clauselens edit`. Each reads a model file and writes another."""

from pathlib import Path

from clauselens.errors import SettingError
from clauselens.estimators.loading import load_for_rows
from clauselens.estimators.tsetlin import TsetlinClassifier, TsetlinRegressor
from clauselens.explain.summary import cutoff_sentence, edit_sentence
from clauselens_cli.terminal import check_writable, show, tell

Steerable = TsetlinClassifier | TsetlinRegressor


def set_cutoff(
    model: Path, at: float | None, miss: float | None, false_alarm: float | None, out: Path
) -> None:
    check_writable(out)
    if at is not None and miss is None and false_alarm is None:
        changed = _load(model).with_cutoff(at)
    elif at is None and miss is not None and false_alarm is not None:
        changed = _load(model).with_costs(miss=miss, false_alarm=false_alarm)
    else:
        raise SettingError("Give either --at, or both --miss and --false-alarm.")
    show(cutoff_sentence(changed.model_))
    _save(changed, out)


def edit(model: Path, text: str, weight: float, reason: str, output: str | None, out: Path) -> None:
    check_writable(out)
    _list_and_save(_load(model).edit(text, weight, reason, output), out)


def undo(model: Path, position: int, out: Path) -> None:
    check_writable(out)
    _list_and_save(_load(model).undo(position), out)


def _load(model: Path) -> Steerable:
    estimator = load_for_rows(model)
    if not isinstance(estimator, Steerable):
        raise SettingError(f"A {type(estimator).__name__} takes no cut-off and no edits.")
    return estimator


def _list_and_save(estimator: Steerable, out: Path) -> None:
    for position, made in enumerate(estimator.model_.edits):
        show(f"{position}. {edit_sentence(estimator.model_, made)}")
    _save(estimator, out)


def _save(estimator: Steerable, out: Path) -> None:
    estimator.save(out)
    tell(f"Saved the model to {out}.")
