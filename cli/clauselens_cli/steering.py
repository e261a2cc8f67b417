"""`clauselens cutoff` and `clauselens edit`. Each reads a model file and writes another."""

from pathlib import Path

from clauselens.errors import SettingError
from clauselens.estimators.loading import load_for_rows
from clauselens.estimators.survival import TsetlinSurvival
from clauselens.estimators.tsetlin import TsetlinClassifier, TsetlinRegressor
from clauselens.explain.summary import cutoff_sentence, edit_sentence, points_sentences
from clauselens.model.scorecard import as_scorecard
from clauselens_cli.terminal import check_writable, show, tell

Steerable = TsetlinClassifier | TsetlinRegressor | TsetlinSurvival


def set_cutoff(
    model: Path, at: float | None, miss: float | None, false_alarm: float | None, out: Path, data: Path | None
) -> None:
    before = _load(model)
    if at is not None and miss is None and false_alarm is None:
        after = before.with_cutoff(at)
    elif at is None and miss is not None and false_alarm is not None:
        after = before.with_costs(miss=miss, false_alarm=false_alarm)
    else:
        raise SettingError("Give either --at, or both --miss and --false-alarm.")
    _finish(before, after, [cutoff_sentence(after.model_)], out, data)


def set_points(
    model: Path,
    out: Path,
    scale: tuple[float, float, float, str | None],
    reasons: list[str],
    codes: list[str],
) -> None:
    before = _load(model)
    if not isinstance(before, TsetlinClassifier):
        raise SettingError("Points need a scorecard of two classes.")
    after = before.with_points(*scale)
    if reasons or codes:
        features = after.model_.encoder.features
        after = after.with_reasons(_by_column(reasons, features), _by_column(codes, features))
    _finish(before, after, points_sentences(as_scorecard(after.model_)), out, None)


def _by_column(given: list[str], features: tuple[str, ...]) -> dict[str, str]:
    """COL=TEXT, where both may hold an equals sign."""
    found = {}
    for pair in given:
        names = [name for name in features if pair.startswith(f"{name}=")]
        if not names:
            raise SettingError(f"Expected COL=TEXT, for a column of the model, found {pair!r}.")
        name = max(names, key=len)
        found[name] = pair[len(name) + 1 :]
    return found


def edit(
    model: Path, text: str, weight: float, reason: str, output: str | None, out: Path, data: Path | None
) -> None:
    before = _load(model)
    after = before.edit(text, weight, reason, output)
    _finish(before, after, _edits(after), out, data)


def undo(model: Path, position: int, out: Path, data: Path | None) -> None:
    before = _load(model)
    after = before.undo(position)
    _finish(before, after, _edits(after), out, data)


def _load(model: Path) -> Steerable:
    estimator = load_for_rows(model)
    if not isinstance(estimator, Steerable):
        raise SettingError(f"A {type(estimator).__name__} takes no cut-off and no edits.")
    return estimator


def _edits(estimator: Steerable) -> list[str]:
    model = estimator.model_
    return [f"{position}. {edit_sentence(model, made)}" for position, made in enumerate(model.edits)]


def _finish(before: Steerable, after: Steerable, lines: list[str], out: Path, data: Path | None) -> None:
    check_writable(out, *filter(None, [data]))
    for line in lines:
        show(line)
    if data is not None:
        from clauselens_cli.reporting import show_effect  # it brings the dashboard, which is slow to import

        show_effect(before, after, data)
    after.save(out)
    tell(f"Saved the model to {out}.")
