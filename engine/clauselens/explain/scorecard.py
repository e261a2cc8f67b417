"""A scorecard's curves, rules and sizes as tables, with the training rows behind each line."""

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Floats, Ints
from clauselens.encoding import Field
from clauselens.explain.rule_groups import rule_groups, rule_lines
from clauselens.model.clause_set import ClauseSet
from clauselens.model.points import in_points
from clauselens.model.scorecard import Scorecard
from clauselens.model.terms.steps import CurveSteps, steps_of


def curves(model: Scorecard, output: int | None = None) -> pd.DataFrame:
    """One row for each step, with the curves that move the score most first. The index is its clause.

    `low` and `high` are NaN off a scale. `observed` is the share of the output's class, or the mean value.
    Given an `output`, it lists only the steps of that one.
    """
    steps = steps_of(model.card, model.encoder)
    clauses = np.arange(len(steps.field))
    if output is not None:
        clauses = clauses[model.output[clauses] == output]
        steps = CurveSteps(*(part[clauses] for part in steps))
    fields = [model.encoder.fields[field] for field in steps.field]
    bounds = np.array([_bounds(*step) for step in zip(fields, steps.allowed, strict=True)]).reshape(-1, 2)
    table = pd.DataFrame(
        {
            "output": _outputs(model, clauses),
            "feature": pd.array([field.feature for field in fields], dtype="str"),
            "text": _texts(model, clauses),
            "low": bounds[:, 0],
            "high": bounds[:, 1],
            "weight": model.weight[clauses],
            "rows": np.rint(steps.rows).astype(np.int64),
            "observed": steps.observed,
        },
        index=clauses,
    )
    return _with_points(model, table).iloc[np.lexsort((-_importance(steps), steps.score))]


def rules(model: Scorecard) -> pd.DataFrame:
    """One row for each rule, in the order in which they help most. The index is its clause.

    `expected` is the mean prediction on its rows by the curves alone: the size without rules.
    """
    card, clauses = model.card, model.rule_clauses
    own = np.flatnonzero(card.weights)
    columns = {
        "output": _outputs(model, clauses),
        "text": _texts(model, clauses),
        "features": pd.Series([_features(model, clause) for clause in clauses], clauses, dtype=object),
        "weight": model.weight[clauses],
        "rows": np.rint(card.rule_rows[own]).astype(np.int64),
        "share": card.rule_rows[own] / model.training_rows,
        "observed": card.rule_observed[own],
        "expected": card.rule_expected[own],
    }
    return _with_points(model, pd.DataFrame(columns, index=clauses))


def _with_points(model: Scorecard, lines: pd.DataFrame) -> pd.DataFrame:
    if model.points is None:
        return lines
    return lines.assign(points=in_points(model).weight[lines.index.to_numpy(np.int64)].astype(np.int64))


def pieces(model: Scorecard) -> pd.DataFrame:
    """The curves as they are read. A piece's weight runs in a straight line from `start` to `end`."""
    lines = []
    for score in range(model.target.n_scores):
        for term in model.curves_of(score):
            (output,), (feature,) = _outputs(model, term.clauses[:1]), term.features
            for piece in term.pieces:
                figures = (
                    piece.start,
                    piece.end,
                    piece.start_at,
                    piece.end_at,
                    piece.deviation,
                    round(piece.rows),
                    piece.observed,
                )
                lines.append((output, feature, term.text_of(piece), *figures))
    columns = [
        "output",
        "feature",
        "text",
        "start",
        "end",
        "start_at",
        "end_at",
        "deviation",
        "rows",
        "observed",
    ]
    return pd.DataFrame(lines, columns=columns)


def groups(model: Scorecard) -> pd.DataFrame:
    """The rules by their `features`, with the largest `share` of their effect first."""
    lines = []
    for group in rule_groups(rule_lines(model)):
        features = tuple(dict.fromkeys(model.encoder.fields[field].feature for field in group.fields))
        lines.append((features, tuple(rule.term.title for rule in group.rules), group.share))
    return pd.DataFrame(lines, columns=["features", "rules", "share"])


def sizes(model: Scorecard) -> pd.DataFrame:
    """`rules`, and the `loss` on the validation rows: log loss, or RMSE. A stream has none, and gives NaN."""
    card = model.with_all_sizes().card
    table = pd.DataFrame({"rules": model.size_rules, "loss": card.size_losses})
    return table.drop_duplicates("rules", keep="last").sort_values("rules", ignore_index=True)


def edits(model: ClauseSet) -> pd.DataFrame:
    """One row for each edit, oldest first."""
    columns = ["output", "text", "weight", "before", "reason"]
    return pd.DataFrame([[getattr(edit, name) for name in columns] for edit in model.edits], columns=columns)


def _importance(steps: CurveSteps) -> Floats:
    """(steps,): the size of each one's whole curve, summed over the rows."""
    curve = np.unique(np.column_stack([steps.score, steps.field]), axis=0, return_inverse=True)[1]
    return np.asarray(np.bincount(curve, np.abs(steps.weight) * steps.rows)[curve])


def _features(model: ClauseSet, clause: int) -> tuple[str, ...]:
    starts, fields, _ = model.conditions
    own = fields[starts[clause] : starts[clause + 1]]
    return tuple(dict.fromkeys(model.encoder.fields[field].feature for field in own))


def _bounds(field: Field, allowed: Bools) -> tuple[float, float]:
    codes = np.flatnonzero(allowed)
    return field.bounds(int(codes[0]))[0], field.bounds(int(codes[-1]))[1]


def _outputs(model: ClauseSet, clauses: Ints) -> Array:
    return np.asarray(model.target.labels[model.output[clauses]])


def _texts(model: ClauseSet, clauses: Ints) -> pd.api.extensions.ExtensionArray:
    return pd.array([model.text(int(clause)) for clause in clauses], dtype="str")
