"""Why one row got its prediction. Everything here is quick enough to follow every moment of training."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Codes
from clauselens.evaluate import Outcomes
from clauselens.evaluate.outcomes import outcomes_of
from clauselens.explain.shapley import base_values, for_output, shapley_values
from clauselens.explain.similar import similar_rows
from clauselens.explain.strength import local_strength
from clauselens.explain.top_reasons import top_reasons
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Model
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.cells import records
from clauselens_server.views.clauses import weights_toward
from clauselens_server.views.importance import mean_shapley
from clauselens_server.views.outcomes import in_own_units
from clauselens_server.views.samples import coded, learnt_from

CLAUSES_IN_WORDS = 100


@dataclass(frozen=True)
class Row:
    number: int
    role: Role
    table: pd.DataFrame
    """This row alone, with every column."""
    codes: Codes
    outcome: Outcomes


@dataclass(frozen=True)
class Contribution:
    feature: str
    shapley: float
    plain: int
    negated: int


@dataclass(frozen=True)
class FiredClause:
    weight: float
    """What it adds to the score of the explained output."""
    text: str


@dataclass(frozen=True)
class Explanation:
    """The base value and the contributions add up to one output's score. The largest come first."""

    output: int
    base_value: float
    score: float
    contributions: list[Contribution]
    clauses: list[FiredClause]
    clauses_fired: int


def find_row(rows: RunRows, model: Model, number: int) -> Row:
    position = rows.position(number)
    table = rows.table.iloc[[position]]
    codes = model.encoder.encode(table)
    return Row(
        number,
        Role(rows.roles[position]),
        table,
        codes,
        outcomes_of(model, codes, rows.targets(model.target, table)),
    )


def row_outcome(rows: RunRows, model: Model, number: int) -> Outcomes:
    """In the units of the user's own target."""
    return in_own_units(rows, find_row(rows, model, number).outcome)


def explain(
    model: ClauseSet, codes: Codes, output: int | None = None, in_words: int = CLAUSES_IN_WORDS
) -> Explanation:
    """For one output: by default the second of two classes, or the predicted one of more."""
    scores = model.scores(codes)
    if output is None:
        output = int(model.target.explained_outputs(model.outputs_of(scores))[0])
    values = for_output(model, shapley_values(model, codes), output)[0]
    counts = local_strength(model, codes)[0].tolist()
    contributions = [
        Contribution(model.encoder.features[i], float(values[i]), *counts[i])
        for i in np.argsort(-np.abs(values), kind="stable")
    ]
    weights = weights_toward(model, output) * (model.firing(codes)[:, 0] & np.uint64(1))
    fired = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
    clauses = [FiredClause(float(weights[clause]), model.text(int(clause))) for clause in fired[:in_words]]
    base, score = (float(for_output(model, values, output)) for values in (base_values(model), scores[0]))
    return Explanation(output, base, score, contributions, clauses, len(fired))


def neighbours(rows: RunRows, model: ClauseSet, row: Row, count: int = 5) -> list[tuple[int, float]]:
    """The numbers of the most similar training rows, each with its similarity from 0 to 1."""
    sample, weights = learnt_from(rows), mean_shapley(rows, model, None).mean(axis=0)
    codes = coded(rows, model.encoder, sample)
    nearest, similarity = similar_rows(model.encoder, row.codes, codes, count + 1, weights)
    found = zip(rows.table.index[sample.positions[nearest]].tolist(), similarity.tolist(), strict=True)
    return [(number, alike) for number, alike in found if number != row.number][:count]


def row_json(rows: RunRows, model: Model, row: Row) -> dict[str, Any]:
    """What any kind of model says of a row."""
    values = records(row.table)[0]
    scores = model.scores(row.codes)[0].tolist()
    answer = {
        "row": row.number,
        "role": row.role.words,
        "values": values,
        "truth": values[rows.target],
        "prediction": model.predictions(row.codes).tolist()[0],
        "score": scores if len(scores) > 1 else scores[0],
    }
    if (shares := row.outcome.probabilities) is not None:
        answer |= {"classes": list(model.target.classes), "probabilities": shares[0].tolist()}
    return answer


def shapley_json(model: ClauseSet, codes: Codes) -> dict[str, Any]:
    why = explain(model, codes)
    return {
        "output": model.target.outputs[why.output],
        "base_value": why.base_value,
        "shapley": {part.feature: part.shapley for part in why.contributions},
        "local_strength": [
            {"feature": part.feature, "plain": part.plain, "negated": part.negated}
            for part in why.contributions
        ],
        "clauses": [asdict(clause) for clause in why.clauses],
        "clauses_fired": why.clauses_fired,
        "reasons": _reasons_json(model, codes),
    }


def _reasons_json(model: ClauseSet, codes: Codes) -> dict[str, Any]:
    why = top_reasons(model, codes)
    return {
        "output": model.target.outputs[why.output],
        "unit": model.target.wording().reason_unit,
        "usual": why.usual,
        "effects": {reason.feature: reason.effect for reason in why.reasons},
        "remainder": why.remainder,
        "predicted": why.predicted,
        **({"rivals": why.rivals} if model.target.n_scores > 1 else {}),
    }
