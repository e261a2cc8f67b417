"""A row's few main reasons, in percentage points or the target's units.

Shapley values add up to a score, which may be log-odds or a log. Here the few that matter most, and the rest
as one, are the players of a second game, whose payoff is the prediction that their sum leads to. Its Shapley
values add up from the usual prediction to the row's, and none depends on an order of adding.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import comb

from clauselens.arrays import Codes, Floats
from clauselens.explain.shapley import base_values, shapley_values
from clauselens.model.clause_set import ClauseSet

MOST_REASONS = 5  # what a person takes in at a glance
_NEGLIGIBLE = 1e-9  # beside the largest effect: rounding, and no reason


class Reason(NamedTuple):
    feature: str
    effect: float


@dataclass(frozen=True)
class TopReasons:
    """`usual`, the effects and `remainder` add up to `predicted`.

    All are percentage points of the probability of class number `output`, or in the target's units.
    """

    output: int
    usual: float
    """The prediction at the background's mean score."""
    reasons: list[Reason]
    """The largest first."""
    remainder: float
    predicted: float
    on_score: list[float]
    """What each reason, and last the remainder, adds to the first score. Under a log link these multiply."""


def top_reasons(model: ClauseSet, row: Codes, output: int | None = None) -> TopReasons:
    """For one row, as (fields, 1), and one output: by default the predicted one."""
    scores, base = model.scores(row), base_values(model)
    if output is None:
        output = int(model.outputs_of(scores)[0])
    contributions = shapley_values(model, row)[0]  # (features, scores)
    usual, predicted = _predictions(model, np.vstack([base, scores]), output).tolist()

    if_added_first = _predictions(model, base + contributions, output) - usual
    if_added_last = predicted - _predictions(model, scores - contributions, output)
    sizes = np.abs(if_added_first + if_added_last)
    chosen = np.argsort(-sizes, kind="stable")[:MOST_REASONS]
    chosen = chosen[sizes[chosen] > _NEGLIGIBLE * sizes.max()]

    rest = np.delete(contributions, chosen, axis=0).sum(axis=0)
    *effects, remainder = _shared_out(model, base, np.vstack([contributions[chosen], rest]), output)
    names = [model.encoder.features[feature] for feature in chosen]
    reasons = sorted(map(Reason, names, effects), key=lambda reason: -abs(reason.effect))
    on_score = [contributions[model.encoder.features.index(reason.feature), 0] for reason in reasons]
    return TopReasons(output, usual, reasons, remainder, predicted, [*map(float, on_score), float(rest[0])])


def _predictions(model: ClauseSet, scores: Floats, output: int) -> Floats:
    task = model.target.task
    return task.in_reason_units(task.expected(scores / model.temperature)[:, output])


def _shared_out(model: ClauseSet, base: Floats, players: Floats, output: int) -> list[float]:
    """Each player's Shapley value, over every coalition. `players` is (players, scores)."""
    n_players = len(players)
    coalitions = np.arange(2**n_players)  # bit j says that player j is in it
    members = (coalitions[:, None] >> np.arange(n_players)) & 1
    payoffs = _predictions(model, base + members @ players, output)
    values = []
    for player in range(n_players):
        without = coalitions[members[:, player] == 0]
        gains = payoffs[without + 2**player] - payoffs[without]
        weights = 1 / (n_players * comb(n_players - 1, members[without].sum(axis=1)))
        values.append(float(gains @ weights))
    return values
