"""Why a Tsetlin Machine learns badly, and which setting to change.

A finding needs a symptom in the automata, and a setting that is far from usual on the side that causes it.
Symptoms alone mislead: votes stay short of T if T is too high, if s is, and if there are too few epochs.
"""

import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from clauselens.arrays import Codes
from clauselens.errors import DataError
from clauselens.evaluate.metrics import Metrics, measure
from clauselens.evaluate.outcomes import Outcomes
from clauselens.evaluate.vital_signs import count_clauses, firing, votes_of
from clauselens.model.clause_set import ClauseSet
from clauselens.model.machine_state import MachineState

MOST_ROWS = 2000  # enough to know a share within two points
_FAR = 3  # a setting within this factor of the usual one is seldom the cause
_TOO_FEW_CLAUSES = 8  # times fewer than usual. The usual number is generous
_NARROW = 0.06  # the share of the rows on which the median clause fires. Healthy ones have 0.06 to 0.2
_BROAD = 0.25
_MANY_IDLE = 0.1  # the share of clauses that are empty or copies
_OVERSHOOT = 3  # times T. Healthy votes average 1 to 2
_SHORT_OF_T = 1.0
_TINY_VOTE = 0.1  # of T. A healthy machine without weights may stay at a third
_UNDERFIT = 0.1  # the share of the baseline's error that is left on the training rows
_FLAWLESS = 0.01  # the same, on the judged rows: whatever the settings, there is nothing to win
_CLEARLY_LESS = 0.85  # of an error
_TREES = 30
_CARRIES_OVER = 0.4  # overfitting keeps less than this share of its skill on new rows
_CHANCE_AUC = 0.6  # below this, a ranking is of little use
_SHORT_CLAUSES = 2  # literals: too few to pick out single rows


@dataclass(frozen=True)
class Finding:
    """`setting` is the estimator's name for it, and `value` the one to try. Both are None if none helps."""

    text: str
    setting: str | None
    value: float | None


@dataclass(frozen=True)
class KeySettings:
    """Those that a diagnosis is about. None is not known, or not in question."""

    n_clauses: int
    threshold: float | None = None
    specificity: float | None = None
    epochs: int | None = None
    has_rules: bool = False  # then fewer rules restrain it, and not shorter clauses


class AssessedRows(NamedTuple):
    """Some rows with a label, and what the model says of them."""

    codes: Codes
    outcomes: Outcomes


def judging_metric(metrics: Metrics) -> str:
    """The one by which `is_no_better` goes."""
    return next((name for name in ("accuracy", "rmse", "deviance") if name in metrics), "concordance")


def is_no_better(metrics: Metrics, n_rows: int, favours_a_class: bool = False) -> bool:
    """Whether these metrics, with their `baseline_...`, show a model that does no better than a constant.

    A model that ranks rows well may still always say the commonest class, and one that `favours_a_class`,
    by a cut-off or by weights, gives up accuracy on purpose. Neither is a failure.
    """
    accuracy, usual = metrics.get("accuracy"), metrics.get("baseline_accuracy")
    if accuracy is None or usual is None:
        name = judging_metric(metrics)
        own, usual = metrics.get(name), metrics.get(f"baseline_{name}")
        if own is None or usual is None:
            return False
        return own <= usual if name == "concordance" else own >= usual
    ranks_well = (metrics.get("auc") or 0) >= _CHANCE_AUC
    luck = math.sqrt(usual * (1 - usual) / max(n_rows, 1))  # one standard error
    if ranks_well:
        return accuracy < usual - luck and not favours_a_class
    return accuracy <= usual + luck


def diagnose(
    model: ClauseSet,
    state: MachineState,
    usual: KeySettings,
    epochs: int | None,
    judged: AssessedRows,
    trained: AssessedRows | None,
) -> list[Finding]:
    """Worst first. `epochs` are those that the user asked for, and `trained` some rows that it has learnt."""
    signs = _Signs.of(model, state, judged, trained)
    if signs.judged_error < _FLAWLESS:
        return []
    facts = state.facts
    specificity = median(facts.specificity) if facts.specificity else None
    own = KeySettings(facts.n_clauses, facts.threshold, specificity, epochs)
    checks = (_high_s, _low_s, _high_t, _low_t, _few_clauses, _few_epochs)
    findings = [finding for check in checks if (finding := check(signs, own, usual))]
    findings.sort(key=lambda finding: _distance(finding, own), reverse=True)
    if findings:
        return findings
    if overfitting := _overfitting(signs, facts.max_literals, usual.has_rules):
        return [overfitting]
    if signs.is_no_better:
        words = "The model is no better than its baseline, though its automata look healthy."
        return [Finding(f"{words} The columns may say little about the target.", None, None)]
    return []


@dataclass(frozen=True)
class _Signs:
    """Shares are of the clauses or of the judged rows. Errors are shares of the baseline's."""

    n_rows: int
    n_clauses: int
    dead: int
    idle: int  # empty, or duplicates
    length: float  # of the median clause
    coverage: float  # the same
    unvoted: float  # the share of rows on which every vote is 0
    vote: float  # its mean size
    judged_error: float
    trained_error: float | None
    skills: tuple[float, float]  # on the judged rows, and on the trained ones
    is_no_better: bool
    scores: tuple[str, str]  # in words: on the judged rows, and on the trained ones
    has_classes: bool
    fitted: AssessedRows  # the trained rows, or for want of those the judged ones
    fit: Metrics  # on those

    @classmethod
    def of(
        cls, model: ClauseSet, state: MachineState, judged: AssessedRows, trained: AssessedRows | None
    ) -> "_Signs":
        fired = firing(model, state, judged.codes)
        counts = count_clauses(state, fired)
        votes = votes_of(state, fired, len(model.target.outputs))[np.unique(state.output)]
        vote = float(np.abs(votes).mean())
        n_rows, _, squares = state.vote_sums.sum(axis=0)
        if state.facts.staged and n_rows:  # the sum over all stages is not what learning compares with T
            vote = (state.facts.threshold or 0) * math.sqrt(squares / n_rows)
        on_judged = _metrics(judged.outcomes)
        on_trained = on_judged if trained is None else _metrics(trained.outcomes)
        return cls(
            n_rows=fired.shape[1],
            n_clauses=counts.clauses,
            dead=counts.dead,
            idle=counts.empty + counts.duplicate,
            length=counts.length.middle,
            coverage=float(np.median(fired.mean(axis=1))),
            unvoted=float((votes == 0).all(axis=0).mean()),
            vote=vote,
            judged_error=_error_left(on_judged),
            trained_error=None if trained is None else _error_left(on_trained),
            skills=(_skill(on_judged), _skill(on_trained)),
            is_no_better=is_no_better(on_judged, len(judged.outcomes.truth), model.cutoff is not None),
            scores=(_in_words(on_judged), _in_words(on_trained)),
            has_classes=bool(model.target.classes),
            fitted=trained or judged,
            fit=on_trained,
        )

    @property
    def underfits(self) -> bool:
        return (self.judged_error if self.trained_error is None else self.trained_error) > _UNDERFIT

    @cached_property
    def forest_score(self) -> float:
        """The accuracy, or R², of a quick random forest on rows that its trees have not seen."""
        kind = RandomForestClassifier if self.has_classes else RandomForestRegressor
        forest = kind(_TREES, min_samples_leaf=2, max_features="sqrt", oob_score=True, random_state=0)
        codes, seen = self.fitted
        # scikit-learn warns if a few rows were in every tree's sample, and so have no out-of-bag score.
        with warnings.catch_warnings(action="ignore"):
            forest.fit(codes.T[seen.labelled], seen.truth[seen.labelled])
        return float(forest.oob_score_)

    @property
    def leaves_patterns(self) -> bool:
        """Whether part of its error could be learnt. Noise in the labels is no reason for more effort."""
        score = self.fit.get("accuracy" if self.has_classes else "r2")
        return score is not None and self.underfits and 1 - self.forest_score < _CLEARLY_LESS * (1 - score)

    @property
    def fit_in_words(self) -> str:
        rows = "the rows" if self.trained_error is None else "its training rows"
        words = f"it has {self.scores[1]} on {rows}"
        if not self.leaves_patterns:
            return words
        forest = _in_words({"accuracy" if self.has_classes else "r2": self.forest_score})
        return f"{words}, where a quick random forest has {forest}"


def _high_s(signs: _Signs, own: KeySettings, usual: KeySettings) -> Finding | None:
    if not _is_far_above(own.specificity, usual.specificity) or signs.coverage >= _NARROW:
        return None
    evidence = (
        f"The median clause has {signs.length:.0f} literals, and {signs.dead:,} of {signs.n_clauses:,} "
    )
    evidence += f"clauses fire on none of the {signs.n_rows:,} rows that it is judged on."
    if signs.unvoted >= 0.005:
        evidence += f" {signs.unvoted:.0%} of the rows get a vote of exactly 0."
    text = (
        f"s = {own.specificity:g} is too high: clauses are so narrow that they learn single rows. {evidence}"
    )
    return Finding(text, "specificity", usual.specificity)


def _low_s(signs: _Signs, own: KeySettings, usual: KeySettings) -> Finding | None:
    has_symptom = signs.coverage > _BROAD or signs.idle > _MANY_IDLE * signs.n_clauses
    if not (_is_far_above(usual.specificity, own.specificity) and has_symptom):
        return None
    text = (
        f"s = {own.specificity:g} is too low: clauses forget their literals as fast as they gain them. "
        f"The median one fires on {signs.coverage:.0%} of the rows, and {_idle(signs)}."
    )
    return Finding(text, "specificity", usual.specificity)


def _high_t(signs: _Signs, own: KeySettings, usual: KeySettings) -> Finding | None:
    if own.threshold is None or signs.vote > _SHORT_OF_T * own.threshold:
        return None
    better = usual.threshold or _rounded(signs.vote)
    is_far = _is_far_above(own.threshold, better)
    # With no usual T to compare with, tiny votes are the only sign. Narrow clauses also cause those.
    if usual.threshold is None:
        is_far = signs.vote < _TINY_VOTE * own.threshold and signs.coverage >= _NARROW and signs.has_classes
    if not is_far:
        return None
    text = (
        f"T = {own.threshold:,.0f} is too high: votes average {signs.vote:,.0f}, so feedback goes on for "
        "rows that are learnt already, and the clauses do not share out the work."
    )
    return Finding(text, "threshold", better)


def _low_t(signs: _Signs, own: KeySettings, usual: KeySettings) -> Finding | None:
    if own.threshold is None:
        return None
    overshoots = signs.vote > _OVERSHOOT * own.threshold
    is_coarse = not signs.has_classes and signs.underfits  # a vote of 1 is a T-th of the target's range
    better = usual.threshold or _rounded(signs.vote)
    if not (_is_far_above(better, own.threshold) and (overshoots or is_coarse)):
        return None
    cause = "a few clauses decide a row, and feedback stops before the rest have learnt"
    if not signs.has_classes:
        cause = f"each vote moves the prediction by {1 / own.threshold:.1%} of the target's range"
    text = (
        f"T = {own.threshold:,.0f} is too low: {cause}. Votes average {signs.vote:,.0f}, and {_idle(signs)}."
    )
    return Finding(text, "threshold", better)


def _few_clauses(signs: _Signs, own: KeySettings, usual: KeySettings) -> Finding | None:
    if own.n_clauses * _TOO_FEW_CLAUSES > usual.n_clauses or not signs.leaves_patterns:
        return None
    text = f"Too few clauses: with {own.n_clauses:,} in a bank, {signs.fit_in_words}."
    return Finding(text, "n_clauses", usual.n_clauses)


def _few_epochs(signs: _Signs, own: KeySettings, usual: KeySettings) -> Finding | None:
    if not _is_far_above(usual.epochs, own.epochs) or own.threshold is None:
        return None
    reach = signs.vote / own.threshold
    is_unfinished = reach < _SHORT_OF_T / 2 and signs.underfits
    if not (is_unfinished or (reach < _SHORT_OF_T and signs.leaves_patterns)):
        return None
    text = f"Too few epochs: after {own.epochs:,}, {signs.fit_in_words}."
    if signs.has_classes:
        text += f" Votes average only {reach:.0%} of T, so most rows still bring feedback."
    return Finding(text, "epochs", usual.epochs)


def _overfitting(signs: _Signs, budgets: tuple[int, ...], has_rules: bool) -> Finding | None:
    if signs.trained_error is None or signs.trained_error > 0.5:  # it has not even fitted
        return None
    on_new_rows, in_training = signs.skills
    if on_new_rows >= _CARRIES_OVER * in_training or max(budgets, default=math.inf) <= _SHORT_CLAUSES:
        return None
    judged, trained = signs.scores
    text = f"Overfitting: it has {trained} on its training rows, but {judged} on new ones."
    if has_rules:
        return Finding(f"{text} Curves alone cannot learn single rows by heart.", "max_rules", 0)
    return Finding(f"{text} Short clauses cannot learn single rows by heart.", "max_literals", _SHORT_CLAUSES)


def _is_far_above(high: float | None, low: float | None) -> bool:
    return high is not None and low is not None and high >= _FAR * low


def _distance(finding: Finding, own: KeySettings) -> float:
    """How far a setting is from the value to try, as the log of their ratio."""
    assert finding.setting is not None
    return abs(math.log(finding.value / getattr(own, finding.setting)))


def _rounded(value: float) -> float:
    return max(float(f"{value:.1g}"), 1.0)


def _idle(signs: _Signs) -> str:
    return f"{signs.idle:,} of {signs.n_clauses:,} clauses are empty or copies of another"


def _metrics(outcomes: Outcomes) -> Metrics:
    """With those of the best constant for the same rows."""
    seen = outcomes.counted()
    is_known = seen.target.task.is_known(seen.truth)
    if not is_known.any():
        raise DataError("Expected some rows with a target that the model knows, found none.")
    usual, shares = seen.target.task.baseline(seen.truth[is_known], seen.weights[is_known])
    probabilities = None if shares is None else np.tile(shares, (len(is_known), 1))
    constant = measure(replace(seen, predicted=np.full(len(is_known), usual), probabilities=probabilities))
    return measure(seen) | {f"baseline_{name}": value for name, value in constant.items()}


def _error_left(metrics: Metrics) -> float:
    """The share of wrong rows, or the mean squared error, as a share of the baseline's."""
    if (accuracy := metrics.get("accuracy")) is None:
        return 1 - (metrics.get("r2") or 0)
    return (1 - accuracy) / max(1 - (metrics.get("baseline_accuracy") or 0), 1e-9)


def _skill(metrics: Metrics) -> float:
    """From 0 for the baseline to 1. Where one class is rare, accuracy would hide what the AUC shows."""
    auc = metrics.get("auc")
    return 1 - _error_left(metrics) if auc is None else 2 * auc - 1


def _in_words(metrics: Metrics) -> str:
    if (accuracy := metrics.get("accuracy")) is not None:
        return f"{accuracy:.1%} right"
    if (r2 := metrics.get("r2")) is not None:
        return f"an R² of {r2:.2f}"
    name = judging_metric(metrics)
    return f"a {name} of {metrics.get(name) or 0:.3g}"
