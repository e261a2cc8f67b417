"""A scorecard's curves, rules and sizes as tables, with the training rows behind each line."""

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Floats, Ints
from clauselens.encoding import Field
from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import Steps, card_of, steps_of


def curves(model: ClauseSet, output: int | None = None) -> pd.DataFrame:
    """One row for each step, with the curves that move the score most first. The index is its clause.

    `low` and `high` are NaN off a scale. `observed` is the share of the output's class, or the mean value.
    Given an `output`, it lists only the steps of that one.
    """
    steps = steps_of(card_of(model), model.encoder)
    clauses = np.arange(len(steps.field))
    if output is not None:
        clauses = clauses[model.output[clauses] == output]
        steps = Steps(*(part[clauses] for part in steps))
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
    return table.iloc[np.lexsort((-_importance(steps), steps.score))]


def rules(model: ClauseSet) -> pd.DataFrame:
    """One row for each rule, in the order in which they help most. The index is its clause.

    `expected` is the mean prediction on its rows by the curves alone: the size without rules.
    """
    card, clauses = card_of(model), rule_clauses(model)
    own = np.flatnonzero(card.weights)
    columns = {
        "output": _outputs(model, clauses),
        "text": _texts(model, clauses),
        "features": pd.Series([_features(model, clause) for clause in clauses], clauses, dtype=object),
        "weight": model.weight[clauses],
        "rows": np.rint(card.rule_rows[own]).astype(np.int64),
        "share": card.rule_rows[own] / training_rows(model),
        "observed": card.rule_observed[own],
        "expected": card.rule_expected[own],
    }
    return pd.DataFrame(columns, index=clauses)


def rule_clauses(model: ClauseSet) -> Ints:
    """The numbers of a scorecard's rules among its clauses, where they follow the steps."""
    n_rules = np.count_nonzero(card_of(model).weights)
    return np.arange(len(model) - n_rules, len(model))


def sizes(model: ClauseSet) -> pd.DataFrame:
    """`rules`, and the `loss` on the validation rows: log loss, or RMSE. A stream has none, and gives NaN."""
    card = card_of(model)
    table = pd.DataFrame({"rules": card.size_rules, "loss": card.size_losses})
    return table.drop_duplicates("rules", keep="last").sort_values("rules", ignore_index=True)


def edits(model: ClauseSet) -> pd.DataFrame:
    """One row for each edit, oldest first."""
    columns = ["output", "text", "weight", "before", "reason"]
    return pd.DataFrame([[getattr(edit, name) for name in columns] for edit in model.edits], columns=columns)


def training_rows(model: ClauseSet) -> float:
    """How many rows the evidence is of: a fit's, or those that a stream remembers."""
    return float(card_of(model).code_rows[: model.encoder.first_codes[1]].sum())


def _importance(steps: Steps) -> Floats:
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
