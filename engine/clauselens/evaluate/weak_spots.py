"""Where does a model do clearly worse? Segments are found on half of the rows, and confirmed on the rest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from clauselens.arrays import Bools, Codes, Floats
from clauselens.encoding import Encoder
from clauselens.evaluate.outcomes import Outcomes
from clauselens.evaluate.segments import Segment, in_words, inside, worst_segment

_CANDIDATES = 6
_FALSE_ALARMS = 0.01  # the chance of any weak spot in pure noise, shared among the candidates
_CLEARLY = 1.25  # times the overall loss: with many rows, far smaller differences are certain
_LARGEST_SHARE = 0.5  # more rows than this are the rule, not a spot
_SEARCHED_ROWS = 20_000  # enough to place the cuts; all other rows confirm
_FEWEST_TO_CONFIRM = 10
_CLIPPED_SHARE = 0.01  # of the losses, so that a few wild rows make no segment


@dataclass(frozen=True)
class WeakSpot:
    """`loss` is the log loss, or the RMSE, of its rows, and `overall` that of all rows.

    `predicted` and `observed` are its mean value, or its share of the second of two classes.
    """

    text: str
    features: tuple[str, ...]
    rows: int
    loss: float
    overall: float
    predicted: float | None
    observed: float | None
    segment: Segment


def weak_spots(outcomes: Outcomes, codes: Codes, encoder: Encoder) -> list[WeakSpot]:
    """Worst first. `codes` are the same rows as the outcomes."""
    counts = outcomes.labelled & (outcomes.weights > 0)
    seen, codes = outcomes.where(counts), codes[:, counts]
    if len(seen.truth) < 2 * _FEWEST_TO_CONFIRM:
        return []
    losses = seen.target.task.row_losses(seen)
    clipped = np.minimum(losses, np.quantile(losses, 1 - _CLIPPED_SHARE))
    turn = np.random.RandomState(0).permutation(len(losses))
    searched = turn < min(len(losses) // 2, _SEARCHED_ROWS)
    confirming = ~searched
    overall, found = _loss(seen, np.ones(len(losses), bool)), []
    share = _LARGEST_SHARE
    for _ in range(_CANDIDATES):
        segment = worst_segment(encoder, codes[:, searched], clipped[searched], seen.weights[searched], share)
        if not segment:
            break
        members = inside(segment, codes)
        chance = _chance(clipped[confirming], seen.weights[confirming], members[confirming])
        if chance < _FALSE_ALARMS / _CANDIDATES:
            if min(_loss(seen, members), _loss(seen, members & confirming)) < _CLEARLY * overall:
                # A broad segment that is a little worse may hold a smaller one that is much worse.
                share = float(np.average(members[searched], weights=seen.weights[searched])) / 2
                continue
            found.append(_described(segment, encoder, seen, members, overall))
            confirming &= ~members  # so that no later spot merely repeats this one
        searched &= ~members
    return sorted(found, key=lambda spot: -spot.loss)


def as_table(spots: list[WeakSpot]) -> pd.DataFrame:
    kinds = {"text": "str", "features": "object", "rows": "int64", "loss": "float64", "overall": "float64"}
    return pd.DataFrame([vars(spot) for spot in spots], columns=list(kinds)).astype(kinds)


def _loss(seen: Outcomes, members: Bools) -> float:
    return seen.target.task.group_loss(seen.where(members))


def _chance(losses: Floats, weights: Floats, members: Bools) -> float:
    """Of so high a mean loss among the members, if they were like the others: a one-sided t-test.

    It takes the larger of the members' variance and that of all rows, since a few rows misjudge their own.
    """
    if min(members.sum(), (~members).sum()) < _FEWEST_TO_CONFIRM or not np.ptp(losses):
        return 1.0
    means, squared_error = [], 0.0
    for side in (members, ~members):
        shares = weights[side] / weights[side].sum()
        means.append(shares @ losses[side])
        variance = max(shares @ (losses[side] - means[-1]) ** 2, losses.var())
        squared_error += variance * (shares @ shares)
    return float(stdtr(members.sum() - 1, (means[1] - means[0]) / squared_error**0.5))


def _described(
    segment: Segment, encoder: Encoder, seen: Outcomes, members: Bools, overall: float
) -> WeakSpot:
    group = seen.where(members)
    predicted = observed = None
    if group.target.n_scores == 1:
        predicted, observed = map(group.mean, group.target.task.stated_and_observed(group))
    return WeakSpot(
        text=in_words(segment, encoder),
        features=tuple(dict.fromkeys(encoder.fields[field].feature for field, _ in segment)),
        rows=int(members.sum()),
        loss=_loss(seen, members),
        overall=overall,
        predicted=predicted,
        observed=observed,
        segment=segment,
    )
