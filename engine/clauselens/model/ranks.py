"""How well scores put rows in order."""

import numpy as np

from clauselens.arrays import Bools, Floats, Ints


def auc(positive: Bools, scores: Floats, weights: Floats | None = None) -> float | None:
    """The chance that a positive row outscores another row, with a tie as half. None without both.

    It is asked for each class of each moment, where scikit-learn's input checks alone would cost more.
    """
    if weights is None:
        weights = np.ones(len(scores))
    _, rank = np.unique(scores, return_inverse=True)
    positives = np.bincount(rank, weights * positive)
    negatives = np.bincount(rank, weights * ~positive)
    pairs = positives.sum() * negatives.sum()
    if not pairs:
        return None
    outscored = np.cumsum(negatives) - negatives / 2
    return float((positives * outscored).sum() / pairs)


def top_share(scores: Floats, weights: Floats, share: float) -> Floats:
    """(rows,): how much of each lies in this top share of the weight. Tied rows get the same."""
    _, rank = np.unique(-scores, return_inverse=True)
    tied = np.bincount(rank, weights)
    left_for_them = share * tied.sum() - (np.cumsum(tied) - tied)
    return np.asarray(np.clip(left_for_them / tied, 0, 1)[rank])


def concordance(times: Floats, happened: Bools, risks: Floats, weights: Floats) -> float | None:
    """Harrell's: the chance that a row's risk is above that of one which outlasted it. A tie is half."""
    _, risk = np.unique(risks, return_inverse=True)
    _, time = np.unique(times, return_inverse=True)
    exits = 2 * time + ~happened  # a row that is censored at the time of an event outlasts it
    events, event_weights = exits[happened], weights[happened]
    pairs = event_weights @ _weight_after(exits, weights, events)
    if not pairs:
        return None
    # Each pair of unequal risks is counted at the highest bit in which their ranks differ.
    span, balance = exits.max() + 1, 0.0
    for bit in range(int(risk.max()).bit_length()):
        group = risk >> bit
        other = (group[happened] ^ 1) * span
        later = _weight_after(group * span + exits, weights, other + events, other + span - 1)
        balance += float(event_weights @ np.where(group[happened] & 1, later, -later))
    return float(0.5 + balance / pairs / 2)


def _weight_after(keys: Ints, weights: Floats, starts: Ints, ends: Ints | None = None) -> Floats:
    """For each start: the weight of the keys above it, and up to its end."""
    order = np.argsort(keys)
    ascending, running = keys[order], np.append(0, np.cumsum(weights[order]))
    stops = len(keys) if ends is None else ascending.searchsorted(ends, side="right")
    return np.asarray(running[stops] - running[ascending.searchsorted(starts, side="right")])
