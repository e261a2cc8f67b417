"""The tasks of a number, whose effects add or multiply."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from clauselens.arrays import Array, Bools, Floats, Ints
from clauselens.encoding.columns import numbers
from clauselens.errors import DataError
from clauselens.model.loss import POISSON, SQUARED, Loss
from clauselens.model.task.answers import Answers, Differences, Observations
from clauselens.model.task.decision import DecisionWriter, Written
from clauselens.model.task.protocol import Metrics
from clauselens.model.task.wording import Wording, digits
from clauselens.schema import Kind
from clauselens.tables.checks.follow_up import exposures
from clauselens.tables.checks.wild import refuse_huge

# Two models of a number nearly always differ a little. They disagree beyond this share of its deviation.
_FAR_APART = 0.25


@dataclass(frozen=True)
class Numbers:
    """One score, the prediction itself, with half the squared error as the loss."""

    exposure: str | None = None
    """With such a column, the target holds totals, and it is their rate that is learnt and predicted."""

    name: ClassVar[str] = "regression"
    estimator_type: ClassVar[str] = "regressor"
    loss: ClassVar[Loss] = SQUARED
    wording: ClassVar[Wording] = Wording(
        subject="{name}",
        prediction="{name}",
        row_prediction="its predicted {name}",
        for_output="",
        score="the predicted {name}",
        score_unit="units of {name}",
        score_title="prediction",
        raises="raises {name}",
        lowers="lowers {name}",
        reason_unit="{name}",
        starting_point="",
        outcome="mean {name}",
        their_outcome="their mean {name}",
        observed=("the mean is ", ""),
        effects="",
        precision="Mean target",
        precision_hint="The mean true value of those rows",
        by_truth="By value",
        contrast="the lower half",
        loss="RMSE",
        holds="is a number",
        highest_first="Highest first",
        voted_for="high targets",
        voted_against="low targets",
    )
    headline: ClassVar[str] = "rmse"
    group_metrics: ClassVar[tuple[str, ...]] = ("rmse", "mae")
    rolling: ClassVar[str] = "rmse"
    error_plots: ClassVar[str] = "fit"
    ranked_by: ClassVar[str] = "prediction"
    tiers: ClassVar[tuple[str, ...]] = ("low", "middle", "high")
    has_cutoff: ClassVar[bool] = False
    default_output: ClassVar[int | None] = 0
    n_scores: ClassVar[int] = 1
    scored_outputs: ClassVar[tuple[int, ...]] = (0,)
    beside_kind: ClassVar[Kind] = "number"

    @property
    def has_intervals(self) -> bool:
        return self.exposure is None  # the range of a rate depends on how long it is watched

    @property
    def beside(self) -> tuple[str, ...]:
        return () if self.exposure is None else (self.exposure,)

    def out_of_range(self, values: Floats) -> tuple[Array, str]:
        """Which of these it cannot learn, and what it expects."""
        return self.loss.multiplies & (values < 0), "the log link expects 0 or more"

    def observe(self, y: pd.Series, beside: pd.DataFrame) -> Observations:
        """From the target's own column, and a table with those `beside` it. A row without a label is NaN."""
        if self.exposure is None:
            return Observations(numbers(y).astype(np.float64))
        totals = checked_values(self, y)
        exposure = exposures(beside[self.exposure], totals)
        return Observations(totals / np.where(exposure > 0, exposure, 1), exposure)

    def checked(self, y: pd.Series, beside: pd.DataFrame) -> pd.DataFrame:
        """The same columns as floats, once it is sure that they can be learnt."""
        refuse_huge(str(y.name), checked_values(self, y))
        self.observe(y, beside)
        return beside.astype(np.float64)

    def is_known(self, truth: Array) -> Bools:
        return np.ones(len(truth), bool)

    def outcomes(self, y: Array, output: int) -> Floats:
        return np.asarray(y, np.float64)

    def outputs(self, y: Floats) -> Ints:
        return np.zeros(len(y), np.int64)

    def amounts(self, y: Floats) -> Floats:
        return y

    def guide(self, y: Floats) -> Array:
        return y

    def contrasted(self, y: Array, output: int) -> Array:
        return np.asarray(y <= np.nanmedian(y))

    def vote_goals(self, y: Floats, outputs: Sequence[int], value_of_t: float, offset: float = 0.0) -> Floats:
        return (y[None] - offset) / value_of_t

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """A cascade is also pruned by this, with (scores, rows) to imitate as `y`."""
        losses, expected = self.loss.losses_and_expected(scores, y)
        pull_of_a_miss = expected ** (1 - self.loss.power) if self.loss.multiplies else 1.0
        return losses.sum(axis=0), (expected - y) * pull_of_a_miss

    def curvature(self, scores: Floats) -> Floats:
        if self.loss.is_squared:
            return np.ones_like(scores)
        return np.asarray(self.expected(scores) ** (2 - self.loss.power))

    def reported_loss(self, scores: Floats, y: Floats, weight: Floats) -> float:
        misses = self.values(scores[0]) - y
        return float(np.sqrt(np.average(misses**2, weights=weight)))

    def probabilities(self, scores: Floats) -> Floats:
        return np.ones_like(scores)

    def expected(self, scores: Floats) -> Floats:
        return self.loss.expected(scores)

    def values(self, scores: Floats) -> Floats:
        return self.expected(scores)

    def score_of(self, value: float) -> float:
        """The inverse of `values`."""
        return value

    def further_predictions(self, scores: Callable[[], Floats]) -> dict[str, Floats]:
        return {}

    def predicted_outputs(self, scores: Floats) -> Ints:
        return np.zeros(len(scores), np.int64)

    def decision(self, writer: DecisionWriter[Written]) -> Written:
        return writer.score()

    def answers(self, scores: Floats, outputs: Ints) -> tuple[Array, Floats | None]:
        return self.expected(scores[:, 0]), None

    def toward(self, output: int) -> tuple[int, float]:
        return 0, 1.0

    def in_reason_units(self, expected: Floats) -> Floats:
        return expected

    def reason_sizes(self, contributions: Floats) -> Floats:
        return np.abs(contributions)

    def borne_out(self, outcomes: Floats, weight: float) -> Floats:
        return outcomes

    def measure(self, seen: Answers) -> Metrics:
        squared_error = seen.mean(seen.misses**2)
        variance = seen.mean((seen.truth - seen.mean(seen.truth)) ** 2)
        r2 = 1 - squared_error / variance if np.ptp(seen.truth) and variance else None
        return {"rmse": squared_error**0.5, "mae": seen.mean(seen.misses), "r2": r2}

    def differences(self, first: Answers, second: Answers) -> Differences:
        gap = np.abs(first.predicted - second.predicted)
        return Differences(
            {"gap": gap}, second.misses - first.misses, _FAR_APART * float(np.nanstd(first.truth))
        )

    def baseline(self, y: Array, weights: Floats) -> tuple[float, Floats | None]:
        return float(np.average(y, weights=weights)), None

    def rows_with_totals(self, totals: list[float], rows: float) -> tuple[Floats, Floats]:
        return np.array(totals) / rows, np.array([rows])

    def row_losses(self, seen: Answers) -> Floats:
        return seen.misses

    def group_loss(self, seen: Answers) -> float:
        return math.sqrt(seen.mean(seen.misses**2))

    def stated_and_observed(self, seen: Answers) -> tuple[Floats, Floats]:
        return seen.predicted, seen.truth

    def confidence_bounds(self, rows: int, mean: float, squares: float) -> tuple[float, float]:
        """Student's."""
        if rows < 2:
            return math.nan, math.nan
        reach = float(stdtrit(rows - 1, 0.975)) * math.sqrt(squares / (rows - 1) / rows)
        return mean - reach, mean + reach

    def stream_losses(self, y: Array, guesses: Array) -> Array:
        return np.asarray((y.astype(float) - guesses.astype(float)) ** 2)

    def rolling_metric(self, mean_loss: Floats) -> Floats:
        return np.sqrt(mean_loss)

    def title(self, name: str) -> str:
        return name if self.exposure is None else f"{name} per {self.exposure}"

    def say_truth(self, seen: Answers, row: int) -> str | None:
        if seen.exposure is None:
            return None
        total = seen.truth[row] * seen.exposure[row]
        return f"{digits(total)} in {digits(seen.exposure[row], 3)} {self.exposure}"

    def say_effect(self, effect: float) -> str:
        return digits(effect, 3, sign=True)

    def say_weight(self, weight: float) -> str:
        return digits(weight, sign=True)

    def say_outcome(
        self, mean: float, say_value: Callable[[float], str] = digits, finer: bool = False
    ) -> str:
        return say_value(mean)


@dataclass(frozen=True)
class LogNumbers(Numbers):
    """One score, the log of the prediction, with the Poisson loss. Effects multiply."""

    name: ClassVar[str] = "log_regression"
    loss: ClassVar[Loss] = POISSON
    wording: ClassVar[Wording] = Numbers.wording._replace(
        score="the natural log of the predicted {name}",
        score_unit="the log of {name}",
        score_title="log of the prediction",
        effects=" A percentage is how much a line changes the prediction.",
        starting_point=", which lies below their mean. The changes multiply",
    )

    def score_of(self, value: float) -> float:
        return float(np.log(max(value, np.finfo(float).tiny)))  # no prediction falls to 0

    def decision(self, writer: DecisionWriter[Written]) -> Written:
        return writer.exponential()

    def say_effect(self, effect: float) -> str:
        return digits(100 * np.expm1(effect), 3, sign=True) + "%"

    def say_weight(self, weight: float) -> str:
        return f"({self.say_effect(weight)}) {weight:+.3f}"


def checked_values(task: Numbers, y: pd.Series) -> Floats:
    values = numbers(y).astype(np.float64)
    is_wrong, expects = task.out_of_range(values)
    for row in np.flatnonzero(is_wrong):
        raise DataError(f"Row {row}, target {y.name!r}: {expects}, found {values[row]}.")
    return values
