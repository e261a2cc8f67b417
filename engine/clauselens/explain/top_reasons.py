"""A row's few main reasons, in percentage points or the target's units.

Shapley values add up to a score, which may be log-odds or a log. Here the few that matter most, and the rest
as one, are the players of a second game, whose payoff is the prediction that their sum leads to. Its Shapley
values add up from the usual prediction to the row's, and none depends on an order of adding.

With many classes a reason is a feature's part in this class's own score, as in every other view, so it has
the same sign there. The scores of the rival classes are one more player.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import comb

from clauselens.arrays import Codes, Floats, Ints
from clauselens.explain.shapley import base_values, pieces_of_rows, shapley_values
from clauselens.model.clause_set import ClauseSet

MOST_REASONS = 5  # what a person takes in at a glance
_ROWS_AT_ONCE = 256  # each has a score of every class for each of 128 coalitions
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
    """The prediction at the training rows' mean score."""
    reasons: list[Reason]
    """The largest first."""
    remainder: float
    predicted: float
    on_score: list[float]
    """What each reason, and last the remainder, adds to the first score. Under a log link these multiply."""
    rivals: float = 0.0
    """The part of `remainder` that is due to the scores of the other classes."""


def top_reasons(model: ClauseSet, row: Codes, output: int | None = None) -> TopReasons:
    """For one row, as (fields, 1), and one output: by default the predicted one."""
    return reasons_of_rows(model, row, output)[0]


def reasons_of_rows(model: ClauseSet, codes: Codes, output: int | None = None) -> list[TopReasons]:
    found, base = [], base_values(model)
    for part in pieces_of_rows(model, codes.shape[1], _ROWS_AT_ONCE):
        scores = model.scores(codes[:, part])
        outputs = model.outputs_of(scores) if output is None else np.full(len(scores), output)
        found += _reasons(model, base, shapley_values(model, codes[:, part]), outputs)
    return found


def _reasons(model: ClauseSet, base: Floats, values: Floats, outputs: Ints) -> list[TopReasons]:
    """`values` are the Shapley values (rows, features, scores), and `outputs` (rows,) are those explained."""
    every_row = np.arange(len(outputs))
    score = np.array([model.target.task.toward(output)[0] for output in outputs.tolist()])
    is_own = np.arange(len(base)) == score[:, None]  # (rows, scores)
    own = values[every_row, :, score]  # (rows, features)

    chosen = np.argsort(-np.abs(own), axis=1, kind="stable")[:, :MOST_REASONS]
    added = np.take_along_axis(own, chosen, axis=1)
    is_reason = np.abs(added) > _NEGLIGIBLE * np.abs(added[:, :1])
    others = own.copy()
    np.put_along_axis(others, chosen, 0.0, axis=1)
    added = np.column_stack([added * is_reason, others.sum(axis=1)])

    by_rivals = values.sum(axis=1) * ~is_own
    players = np.concatenate([added[:, :, None] * is_own[:, None], by_rivals[:, None]], axis=1)
    effects, usual, predicted = _shared_out(model, base, players, outputs)
    found = []
    for row, output in enumerate(outputs.tolist()):
        *of_features, rest, rivals = effects[row].tolist()
        n_reasons = int(is_reason[row].sum())
        order = sorted(range(n_reasons), key=lambda place: -abs(of_features[place]))
        reasons = [Reason(model.encoder.features[chosen[row, place]], of_features[place]) for place in order]
        on_score = added[row, [*order, -1]].tolist()
        found.append(TopReasons(output, usual[row], reasons, rest + rivals, predicted[row], on_score, rivals))
    return found


def _shared_out(
    model: ClauseSet, base: Floats, players: Floats, outputs: Ints
) -> tuple[Floats, list[float], list[float]]:
    """Each player's Shapley value (rows, players), and the payoffs of none and of all of them.

    `players` is (rows, players, scores).
    """
    n_rows, n_players, n_scores = players.shape
    coalitions = np.arange(2**n_players)  # bit j says that player j is in it
    members = (coalitions[:, None] >> np.arange(n_players)) & 1
    task, scores = model.target.task, base + members.astype(np.float64) @ players
    expected = task.expected(scores.reshape(-1, n_scores) / model.temperature)
    payoffs = task.in_reason_units(
        expected.reshape(n_rows, len(coalitions), -1)[np.arange(n_rows), :, outputs]
    )
    values = np.empty((n_rows, n_players))
    for player in range(n_players):
        without = coalitions[members[:, player] == 0]
        gains = payoffs[:, without + 2**player] - payoffs[:, without]
        weights = 1 / (n_players * comb(n_players - 1, members[without].sum(axis=1)))
        # A player that adds nothing to any score gets exactly 0, and not a rounding error.
        values[:, player] = gains @ weights * players[:, player].any(axis=1)
    return values, payoffs[:, 0].tolist(), payoffs[:, -1].tolist()
