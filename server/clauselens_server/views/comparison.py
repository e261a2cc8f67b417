"""Two runs side by side: what each leans on, and the rows on which they disagree."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from clauselens import evaluate
from clauselens.encoding import level_text
from clauselens.model.snapshot import Model
from clauselens_server.errors import Conflict
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import judged


@dataclass(frozen=True)
class DisagreementView(evaluate.Disagreement):
    """Its `table` also has the `truth`, and `words` say which rows were compared."""

    words: str


def importance_shares(totals: Mapping[str, float]) -> dict[str, float]:
    """Each feature's share of a moment's importance, since two models' scores differ in scale."""
    whole = sum(totals.values()) or 1.0
    return {feature: total / whole for feature, total in totals.items()}


def same_held_out(first: RunRows, second: RunRows) -> bool:
    """For runs on one table."""
    return np.array_equal(first.positions(Role.HELD_OUT), second.positions(Role.HELD_OUT))


def disagreement(rows: RunRows, first: Model, second: Model) -> DisagreementView:
    """Both models are asked about the rows that the first is judged on."""
    if (first.target.name, first.target.kind) != (second.target.name, second.target.kind):
        raise Conflict("The runs predict different things, so their rows cannot be compared.")
    sample = judged(rows)
    found = evaluate.disagreement(outcomes(rows, first, sample), outcomes(rows, second, sample))
    truth = rows.table[rows.own_target].loc[found.table.index]
    found.table["truth"] = truth.map(level_text) if found.tolerance is None else truth.astype(float)
    return DisagreementView(**vars(found), words=sample.words)
