"""The time to an event, with proportional hazards.

Given its baseline hazard, Cox's model is a Poisson model of the event. A row's exposure is the cumulative
baseline hazard at its time, and its rate is its hazard ratio. So all that serves counts serves here.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Floats
from clauselens.model.hazard import BaselineHazard
from clauselens.model.ranks import concordance
from clauselens.model.task.answers import Answers, Observations
from clauselens.model.task.decision import DecisionWriter, Written
from clauselens.model.task.numbers import checked_values
from clauselens.model.task.protocol import Metrics
from clauselens.model.task.rates import Counts
from clauselens.model.task.wording import Wording, digits
from clauselens.schema import Kind
from clauselens.tables.checks.follow_up import event_flags

_LEAST_EXPOSURE = 1e-6  # of an event at time 0, whose rate would be infinite


@dataclass(frozen=True)
class TimeToEvent(Counts):
    """The target's own column has the time. The score, which is the prediction, is the log hazard ratio."""

    event: str = "event"
    hazard: BaselineHazard = field(default_factory=BaselineHazard)

    name: ClassVar[str] = "survival"
    estimator_type: ClassVar[str] = "survival"
    beside_kind: ClassVar[Kind] = "empty"  # read freely, as 1, true or yes
    wording: ClassVar[Wording] = Counts.wording._replace(
        subject="the hazard of {name}",
        prediction="the hazard of {name}",
        row_prediction="its hazard ratio for {name}",
        score="the natural log of the hazard ratio for {name}",
        score_unit="the log hazard ratio",
        score_title="log of the hazard ratio",
        raises="raises the hazard of {name}",
        lowers="lowers the hazard of {name}",
        reason_unit="hazard ratio",
        starting_point=", as a hazard ratio. The changes multiply",
        outcome="hazard ratio",
        their_outcome="their own hazard ratio",
        observed=("the hazard ratio is ", ""),
        effects=" In brackets is each line’s hazard ratio, against the column’s average.",
        precision="Hazard ratio",
        predicted="Hazard ratio",
        by_truth="By event",
        contrast="the rows without an event",
        holds="is a time to an event",
    )
    headline: ClassVar[str] = "concordance"
    group_metrics: ClassVar[tuple[str, ...]] = ("concordance", "actual_to_expected")

    @property
    def has_intervals(self) -> bool:
        return False

    @property
    def beside(self) -> tuple[str, ...]:
        return (self.event,)

    def title(self, name: str) -> str:
        return self.event

    def out_of_range(self, values: Floats) -> tuple[Array, str]:
        return values < 0, "a time to an event is 0 or more"

    def observe(self, y: pd.Series, beside: pd.DataFrame) -> Observations:
        times = checked_values(self, y)
        happened = event_flags(beside[self.event], needed=~np.isnan(times))
        exposure = np.maximum(np.nan_to_num(self.hazard.at(times)), _LEAST_EXPOSURE)
        return Observations(np.where(np.isnan(times), np.nan, happened / exposure), exposure, times)

    def checked(self, y: pd.Series, beside: pd.DataFrame) -> pd.DataFrame:
        happened = event_flags(beside[self.event], needed=y.notna().to_numpy())
        return super().checked(y, beside.assign(**{self.event: happened}))

    def values(self, scores: Floats) -> Floats:
        return scores

    def score_of(self, value: float) -> float:
        return value

    def decision(self, writer: DecisionWriter[Written]) -> Written:
        return writer.score()

    def further_predictions(self, scores: Callable[[], Floats]) -> dict[str, Floats]:
        score, times = scores()[:, 0], self.hazard.round_times()
        curves = self.hazard.survival(score, times)
        by_time = {f"survival_{digits(time)}": curve for time, curve in zip(times, curves.T, strict=True)}
        return {"hazard_ratio": np.exp(score)} | by_time

    def measure(self, seen: Answers) -> Metrics:
        assert seen.times is not None
        return {
            "concordance": concordance(seen.times, seen.truth > 0, seen.predicted, seen.row_weights),
            "actual_to_expected": seen.mean(seen.truth) / seen.mean(seen.predicted),
        }

    def say_truth(self, seen: Answers, row: int) -> str:
        assert seen.times is not None
        time = digits(seen.times[row], 6)
        return f"{self.event} at {time}" if seen.truth[row] else f"no {self.event} by {time}"
