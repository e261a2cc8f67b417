"""How far some rows have moved from those that a model learnt, and what that does to its scores.

PSI, the population stability index, is the sum over bins of (now - before) * log(now / before), in shares.
A feature's effect is the change in its mean Shapley value. The background of those values is fixed, so the
effects add up exactly to the change in the mean score.

An alert needs a change that is both large enough to matter and too large for chance, so neither a short
log nor a long one raises it in vain.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, chdtrc, xlogy

from clauselens.arrays import Floats, Ints
from clauselens.encoding import MISSING, Field
from clauselens.model.target import Label
from clauselens.model.task.wording import digits
from clauselens.monitor.tally import N_BINS, Reference, ScoredTally
from clauselens.tables.notes import listed, quoted

NOTABLE_PSI = 0.1  # by convention, a population below this is stable
FALSE_ALARMS = 1e-4  # the chance of one, for each kind of test: a monitor is asked again and again
_NOTABLE_SHARE = 0.01  # of the rows: how many more must be missing, new or out of range
_RARE_SHARE = 0.02  # levels below this share of the training rows are pooled
_LEVELS_NAMED = 5


@dataclass(frozen=True)
class FeatureShift:
    feature: str
    psi: float
    effect: float | None
    """On the mean score. None for a model without Shapley values."""
    missing: float
    missing_before: float
    """Shares of the rows."""
    out_of_range: int
    unseen: int
    """Numbers of rows. The second are those with a new level."""
    new_levels: list[str]
    alerts: dict[str, str]
    """By what is amiss: "psi", "missing", "out_of_range" or "unseen"."""


@dataclass(frozen=True)
class Shift:
    rows: int
    output: Label
    """Whose score is meant. Of many classes, it is the one whose mean score has moved most."""
    score_psi: float
    score_change: float
    score_shares: list[float]
    score_shares_before: list[float]
    score_edges: list[float]
    """Between the bins of those shares."""
    words: str
    is_notable: bool
    """Whether the scores have shifted enough for an alert."""
    features: list[FeatureShift]
    """The largest shift first."""

    @property
    def alerts(self) -> dict[str | None, dict[str, str]]:
        """By feature. None stands for the scores."""
        found: dict[str | None, dict[str, str]] = {None: {"psi": self.words}} if self.is_notable else {}
        return found | {feature.feature: feature.alerts for feature in self.features if feature.alerts}


def shift(reference: Reference, now: ScoredTally) -> Shift:
    """`now` has at least one row."""
    before, target = reference.tally, reference.model.target
    changes = now.score_sums / now.rows - before.score_sums / before.rows
    score = int(np.abs(changes).argmax())
    effects = now.contributions[:, score] / now.rows - before.contributions[:, score] / before.rows
    features = [
        _feature_shift(reference, now, position, float(effects[position]))
        for position in np.unique(reference.model.encoder.field_feature).tolist()
    ]
    features.sort(key=lambda feature: -feature.psi)
    psi, chance = compare(before.score_bins[score], now.score_bins[score])
    output = target.task.scored_outputs[score]
    subject = "Scores" if target.n_scores == 1 else f"Scores{target.wording(output).for_output}"
    return Shift(
        rows=now.rows,
        output=target.outputs[output],
        score_psi=psi,
        score_change=float(changes[score]),
        score_shares=(now.score_bins[score] / now.rows).tolist(),
        score_shares_before=(before.score_bins[score] / before.rows).tolist(),
        score_edges=reference.score_edges[score].tolist(),
        words=_score_words(subject, float(changes[score]), psi, features),
        is_notable=psi >= NOTABLE_PSI and chance * target.n_scores < FALSE_ALARMS,
        features=features,
    )


def compare(before: Floats, now: Floats) -> tuple[float, float]:
    """The PSI of two sets of counts, and the chance of such a difference in one population (a G-test)."""
    counts = np.array([before, now])[:, before + now > 0]
    if counts.shape[1] < 2:
        return 0.0, 1.0
    filled = np.where(counts > 0, counts, 0.5)  # an empty bin would make the index infinite
    old, new = filled / filled.sum(axis=1, keepdims=True)
    psi = ((new - old) * np.log(new / old)).sum()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic = 2 * xlogy(counts, counts / expected).sum()
    return float(psi), float(chdtrc(counts.shape[1] - 1, max(statistic, 0)))


def _feature_shift(reference: Reference, now: ScoredTally, position: int, effect: float) -> FeatureShift:
    """A date or a text has several fields, and the one that has moved most speaks for it."""
    encoder, feature = reference.model.encoder, reference.model.encoder.features[position]
    counts = []
    for field in np.flatnonzero(encoder.field_feature == position):
        codes = slice(*encoder.first_codes[field : field + 2])
        counts.append((encoder.fields[field], reference.tally.codes[codes], now.codes[codes]))
    psi, chance = max(_compare_field(*each) for each in counts)

    first, old, new = counts[0]
    n_tests, n_before = len(encoder.fields), old.sum()
    out_of_range, unseen = int(now.out_of_range[position]), int(now.unseen[position])
    commonest = now.new_levels[feature].most_common(_LEVELS_NAMED) if unseen else []
    new_levels = [level for level, _ in commonest]

    def has_grown(rows: float, rows_before: float) -> bool:
        """In one population, each such row would be a new one with the chance of any row."""
        if rows / now.rows - rows_before / n_before < _NOTABLE_SHARE:
            return False
        chance = bdtrc(int(rows) - 1, int(rows + rows_before), now.rows / (now.rows + n_before))
        return bool(chance * n_tests < FALSE_ALARMS)

    name, alerts = quoted(feature), {}
    moves_with_time = first.schema.kind == "date"  # so it would be in alert for good
    if psi >= NOTABLE_PSI and chance * n_tests < FALSE_ALARMS and not moves_with_time:
        alerts["psi"] = f"{name} has shifted (PSI {psi:.2f})."
    if has_grown(new[MISSING], old[MISSING]):
        shares = f"{new[MISSING] / now.rows:.1%} of the rows, against {old[MISSING] / n_before:.1%}"
        alerts["missing"] = f"{name} is missing in {shares} in training."
    if has_grown(out_of_range, reference.tally.out_of_range[position]) and not moves_with_time:
        share = out_of_range / now.rows
        alerts["out_of_range"] = f"{name} is outside its training range in {share:.1%} of the rows."
    if first.other is not None and has_grown(unseen, old[first.other]):
        share = unseen / now.rows
        alerts["unseen"] = f"{name} has a new level in {share:.1%} of the rows: {listed(new_levels)}."
    return FeatureShift(
        feature=feature,
        psi=psi,
        effect=effect if reference.has_contributions else None,
        missing=float(new[MISSING] / now.rows),
        missing_before=float(old[MISSING] / n_before),
        out_of_range=out_of_range,
        unseen=unseen,
        new_levels=new_levels,
        alerts=alerts,
    )


def _compare_field(field: Field, before: Floats, now: Floats) -> tuple[float, float]:
    bins = _bins(field, before)
    old, new = (np.bincount(bins, counts).astype(np.float64) for counts in (before, now))
    return compare(old, new)


def _bins(field: Field, before: Floats) -> Ints:
    """(codes,): deciles along the scale, one bin for each common level, one for the rare, one for missing."""
    shares = before / before.sum()
    pooled = N_BINS
    bins = np.where(shares < _RARE_SHARE, pooled, pooled + 1 + np.arange(len(shares)))
    bins[MISSING] = pooled + 1
    if field.scale:
        on_scale = shares[field.scale]
        middles = np.cumsum(on_scale) - on_scale / 2
        bins[field.scale] = np.minimum(N_BINS * middles, N_BINS - 1)
    return bins


def _score_words(subject: str, change: float, psi: float, features: list[FeatureShift]) -> str:
    words = f"{subject} are {'up' if change >= 0 else 'down'} {digits(abs(change), 2)}"
    sign = 1 if change >= 0 else -1
    leading = max(features, key=lambda feature: sign * (feature.effect or 0), default=None)
    if leading and leading.effect:
        words += f", of which {quoted(leading.feature)} accounts for {digits(abs(leading.effect), 2)}"
    return f"{words}. Their PSI is {psi:.2f}."
