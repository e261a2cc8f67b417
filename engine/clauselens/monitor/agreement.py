"""Whether late labels bear a model out: its metrics with intervals, its calibration, and its clauses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from clauselens.arrays import Bools, Codes, Floats, unpack
from clauselens.evaluate import Metrics, Outcomes, measure
from clauselens.model.clause_set import ClauseSet
from clauselens.model.loss import POISSON, Loss
from clauselens.model.target import Label
from clauselens.model.task.wording import digits
from clauselens.monitor.shift import FALSE_ALARMS

LOSS = "loss"
"""Among the estimates: the task's own loss, by which models are compared."""

_GROUPS = 40  # left out in turn: the standard error is then known to about a ninth
_CLAUSES_LISTED = 10
_FEWEST_ROWS = 50  # below this a mean is too far from normal to test
_NOTABLE_RISE = 0.1  # of the loss, as a share of what it was
_NOTABLE_GAP = 0.15  # between observed and predicted, in standard deviations of one row's error


@dataclass(frozen=True)
class AgreementEstimate:
    """With its standard error, and its 95% interval."""

    value: float
    error: float
    low: float
    high: float


@dataclass(frozen=True)
class ClauseCheck:
    """The mean outcome of a clause's labelled rows, and what the model predicted for them."""

    text: str
    output: Label
    weight: float
    rows: int
    observed: float
    predicted: float


def estimates(outcomes: Outcomes) -> dict[str, AgreementEstimate]:
    """The task's metrics, and `LOSS`. One that the rows do not define is left out."""
    seen = outcomes.counted()

    def metrics(kept: Bools) -> Metrics:
        some = seen.where(kept)
        return measure(some) | {LOSS: some.target.task.group_loss(some)}

    return _jackknife(metrics, len(seen.truth))


def loss_difference(first: Outcomes, second: Outcomes) -> AgreementEstimate:
    """The second model's loss less the first's, on the same labelled rows."""
    loss, first, second = first.target.task.group_loss, first.counted(), second.counted()

    def difference(kept: Bools) -> Metrics:
        return {LOSS: loss(second.where(kept)) - loss(first.where(kept))}

    return _jackknife(difference, len(first.truth))[LOSS]


def loss_alert(seen: Outcomes, signed: AgreementEstimate | None) -> str | None:
    if signed is None or len(seen.counted().truth) < _FEWEST_ROWS:
        return None
    task, seen = seen.target.task, seen.counted()
    now = _jackknife(lambda kept: {LOSS: task.group_loss(seen.where(kept))}, len(seen.truth))[LOSS]
    rise, error = now.value - signed.value, np.hypot(now.error, signed.error)
    if rise < _NOTABLE_RISE * signed.value or rise <= -ndtri(FALSE_ALARMS) * error:
        return None
    return f"The {task.wording.loss} is {digits(now.value, 3)}, against {digits(signed.value, 3)} at signing."


def calibration_alert(seen: Outcomes) -> str | None:
    task = seen.target.task
    stated, observed = task.stated_and_observed(seen)
    if not _disagreement(observed, stated, seen.weights, task.loss, n_tests=1):
        return None
    found, expected = (task.say_outcome(seen.mean(values), finer=True) for values in (observed, stated))
    return f"The model is miscalibrated: {found} is observed where it predicted {expected}."


def disagreeing_clauses(model: ClauseSet, codes: Codes, seen: Outcomes) -> list[ClauseCheck]:
    """The steps and rules whose rows do not turn out as predicted, the clearest first.

    Each is tested without the rows of those before it. One group of rows that has changed would otherwise
    put every clause that overlaps it on the list.
    """
    if not len(model.lines):
        return []
    task, firing, n_rows = model.target.task, model.firing(codes), len(seen.truth)
    expected = task.expected(model.scores(codes) / model.temperature)
    outcomes = {output: task.outcomes(seen.truth, output) for output in np.unique(model.output).tolist()}

    def sides(clause: int, among: Bools) -> tuple[Floats, Floats, Floats]:
        rows, output = unpack(firing[clause], n_rows) & among, int(model.output[clause])
        return outcomes[output][rows], expected[rows, output], seen.weights[rows]

    found: list[ClauseCheck] = []
    suspects, unexplained = model.lines.tolist(), np.ones(n_rows, bool)
    while len(found) < _CLAUSES_LISTED:
        clarity = {
            clause: _disagreement(*sides(clause, unexplained), task.loss, len(model)) for clause in suspects
        }
        suspects = [clause for clause in suspects if clarity[clause]]
        if not suspects:
            break
        clearest = max(suspects, key=clarity.__getitem__)
        observed, predicted, weights = sides(clearest, np.ones(n_rows, bool))
        check = ClauseCheck(
            text=model.text(clearest),
            output=model.target.outputs[model.output[clearest]],
            weight=float(model.weight[clearest]),
            rows=len(observed),
            observed=float(np.average(observed, weights=weights)),
            predicted=float(np.average(predicted, weights=weights)),
        )
        found.append(check)
        unexplained &= ~unpack(firing[clearest], n_rows)
    return found


def _disagreement(observed: Floats, predicted: Floats, weights: Floats, loss: Loss, n_tests: int) -> float:
    """The gap between their weighted means in standard errors, or 0 if it is small or could be chance."""
    if len(observed) < _FEWEST_ROWS:
        return 0.0
    errors = weights * (observed - predicted)
    variance = np.var(errors)
    # Rows without one rare event show no variance, though the model expects some.
    if loss.is_logistic:
        variance = max(variance, np.mean(predicted * (1 - predicted)))
    elif loss == POISSON:
        variance = max(variance, np.mean(weights * predicted))
    gap = abs(errors.mean()) / np.sqrt(variance) if variance else 0.0
    clarity = float(gap * np.sqrt(len(errors)))
    return clarity if gap >= _NOTABLE_GAP and clarity > -ndtri(FALSE_ALARMS / n_tests / 2) else 0.0


def _jackknife(statistics: Callable[[Bools], Metrics], n_rows: int) -> dict[str, AgreementEstimate]:
    """Each of some random groups of rows is left out in turn. That serves any metric, the AUC too."""
    n_groups = min(_GROUPS, n_rows)
    if n_groups < 2:
        return {}
    group = np.random.default_rng(0).permutation(n_rows) % n_groups
    without = [statistics(group != left_out) for left_out in range(n_groups)]
    reach = float(stdtrit(n_groups - 1, 0.975))
    found = {}
    for name, value in statistics(np.ones(n_rows, bool)).items():
        values = np.array([each.get(name) for each in without], np.float64)
        if value is not None and np.isfinite(values).all():
            error = float(np.sqrt((n_groups - 1) * values.var()))
            found[name] = AgreementEstimate(value, error, value - reach * error, value + reach * error)
    return found
