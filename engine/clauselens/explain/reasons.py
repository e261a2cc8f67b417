"""Predictions as a table, with each row's top reasons in words."""

from functools import cache

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Codes
from clauselens.encoding import level_text
from clauselens.encoding.columns import Rows
from clauselens.explain.adverse import adverse_columns
from clauselens.explain.shapley import for_output, pieces_of_rows, shapley_values
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens.model.points import row_points
from clauselens.model.snapshot import Model


def scored(model: ClauseSet, X: Rows, n_reasons: int = 0, coverage: float | None = None) -> pd.DataFrame:
    """The `table_of_answers` for a sum of clauses."""
    rows = model.encoder.select(X)
    codes = model.encoder.encode(rows)
    further = further_predictions(model, rows, codes, n_reasons)
    reasons = reason_texts(model, rows, codes, n_reasons)
    return table_of_answers(model, codes, further, reasons, coverage).set_axis(rows.index)


def table_of_answers(
    model: Model, codes: Codes, further: dict[str, Array], reasons: Array, coverage: float | None
) -> pd.DataFrame:
    """`prediction`, `probability_CLASS` for each class, the `further` columns, and `reason_1` onward.

    With a `coverage`, the ends of each row's interval come last, as `low` and `high`.
    """
    columns = {"prediction": model.predictions(codes)}
    if names := [f"probability_{level_text(label)}" for label in model.target.classes]:
        columns |= dict(zip(names, model.probabilities(codes).T, strict=True))
    columns |= further | {f"reason_{n + 1}": column for n, column in enumerate(reasons.T)}
    if coverage is not None:
        columns["low"], columns["high"] = model.intervals(codes, coverage).T
    return pd.DataFrame(columns)


def reason_texts(model: ClauseSet, rows: pd.DataFrame, codes: Codes, n_reasons: int) -> Array:
    """(rows, n_reasons), the strongest first. A row with fewer has empty texts."""
    reasons = np.full((len(rows), n_reasons), "", object)
    if n_reasons:
        for part in pieces_of_rows(model, len(rows)):
            _write_contributions(model, rows.iloc[part], codes[:, part], reasons[part])
    return reasons


def further_predictions(
    model: ClauseSet, rows: pd.DataFrame, codes: Codes, n_reasons: int
) -> dict[str, Array]:
    """Columns beside the prediction: what its task adds, and any points with where they were lost."""
    columns: dict[str, Array] = {**model.target.task.further_predictions(lambda: model.scores(codes))}
    if model.points is not None:
        columns["points"] = row_points(model, codes)
    if model.points is not None and n_reasons:
        columns |= {
            name: np.array(own, object) for name, own in adverse_columns(model, rows, n_reasons).items()
        }
    return columns


def usual_coverage(model: Model) -> float | None:
    """For where intervals are shown unasked: None if this model has none."""
    return DEFAULT_COVERAGE if model.has_intervals() else None


def _write_contributions(model: ClauseSet, rows: pd.DataFrame, codes: Codes, reasons: Array) -> None:
    """The largest Shapley values toward the predicted class, or in either direction for a regression."""
    by_score = shapley_values(model, codes)
    predicted = model.outputs_of(model.scores(codes))
    contributions = np.empty(by_score.shape[:2])
    for output in np.unique(predicted).tolist():
        contributions[predicted == output] = for_output(model, by_score[predicted == output], output)
    sizes = model.target.task.reason_sizes(contributions)
    top = np.argsort(-sizes, axis=1, kind="stable")[:, : reasons.shape[1]]
    say = model.target.task.say_effect if model.target.link == "log" else "{:+.3g}".format
    row, rank = np.nonzero(np.take_along_axis(sizes, top, axis=1) > 0)
    feature = top[row, rank]
    cells = rows.to_numpy(object)[row, feature]
    cells[pd.isna(cells)] = None

    @cache
    def subject(position: int, cell: object) -> str:
        name = model.encoder.features[position]
        return f"{name} is missing" if cell is None else f"{name} = {level_text(cell)}"

    @cache  # most rows share their reasons with others
    def text(position: int, cell: object, effect: float) -> str:
        return f"{subject(position, cell)} ({say(effect)})"

    reasons[row, rank] = list(
        map(text, feature.tolist(), cells.tolist(), contributions[row, feature].tolist())
    )


def tick_texts(model: Checklist, codes: Codes, n_reasons: int) -> Array:
    """(rows, n_reasons): the ticks in the groups that made a rule hold, or else what fell short."""
    reasons = np.full((codes.shape[1], n_reasons), "", object)
    deciding, written = model.deciding(codes), np.zeros(len(reasons), np.int64)
    for position, branch in enumerate(model.card.branches):
        for clause in branch.rule.clauses:
            ticks = np.array([model.truth(literal, codes) for literal in clause.literals])
            holds = ticks.sum(axis=0) >= clause.threshold
            for literal, ticked in zip(clause.literals, ticks, strict=True):
                text = model.encoder.literal_text(literal)
                met = (deciding == position) & holds & ticked
                unmet = (deciding == len(model.card.branches)) & ~holds & ~ticked
                for chosen, words in ((met, text), (unmet, f"not met: {text}")):
                    row = np.flatnonzero(chosen & (written < reasons.shape[1]))
                    reasons[row, written[row]] = words
                    written[row] += 1
    return reasons
