"""How the risk of an event builds up over time: Breslow's baseline hazard, and Kaplan and Meier's curve."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Floats

_MOST_KNOTS = 200  # between two of so many, survival falls by half a point at most


class RiskSets(NamedTuple):
    """For each time at which an event happened, ascending."""

    times: Floats
    events: Floats
    at_risk: Floats

    @classmethod
    def of(cls, times: Floats, happened: Bools, weights: Floats, ratios: Floats | float = 1.0) -> "RiskSets":
        """A row is at risk up to its own time, and counts there by its hazard ratio."""
        distinct, place = np.unique(times, return_inverse=True)
        events = np.bincount(place, weights * happened, len(distinct)).astype(np.float64)
        at_risk = np.bincount(place, weights * ratios, len(distinct))[::-1].cumsum(dtype=np.float64)[::-1]
        return cls(distinct[events > 0], events[events > 0], at_risk[events > 0])

    def survival(self, times: Floats) -> Floats:
        """Kaplan and Meier's estimate at these times."""
        curve = np.cumprod(np.maximum(1 - self.events / self.at_risk, 0))
        return np.asarray(np.append(1.0, curve)[self.times.searchsorted(times, side="right")])


@dataclass(frozen=True)
class BaselineHazard:
    """The cumulative hazard of a row whose score is 0. It is straight between these times, and flat after."""

    times: tuple[float, ...] = (0.0, 1.0)
    cumulative: tuple[float, ...] = (0.0, 1.0)

    def __post_init__(self) -> None:
        knots = np.array([self.times, self.cumulative], float)
        if not (np.isfinite(knots).all() and (knots >= 0).all() and (np.diff(knots) >= 0).all()):
            raise ValueError("the baseline hazard does not rise with time")

    @classmethod
    def of(cls, sets: RiskSets) -> "BaselineHazard":
        """Breslow's estimate."""
        cumulative = np.cumsum(sets.events / sets.at_risk)
        kept = np.unique(np.linspace(0, len(cumulative) - 1, _MOST_KNOTS).round().astype(int))
        start = () if sets.times[0] == 0 else (0.0,)
        return cls((*start, *sets.times[kept].tolist()), (*start, *cumulative[kept].tolist()))

    def at(self, times: Floats) -> Floats:
        return np.asarray(np.interp(times, self.times, self.cumulative))

    def survival(self, scores: Floats, times: Floats) -> Floats:
        """(rows, times): the chance of no event by each time."""
        return np.asarray(np.exp(-np.exp(scores)[:, None] * self.at(times)))

    def round_times(self) -> Floats:
        """Three round times within the follow-up, at which to quote survival."""
        wanted = np.quantile(self.times[1:] or self.times, [0.25, 0.5, 0.9])
        unit = 10 ** np.floor(np.log10(np.maximum(wanted, 1e-9)))
        nearest = np.round(wanted / unit) * unit
        within = np.where(nearest > self.times[-1], nearest - unit, nearest)
        return np.unique([float(f"{time:.1g}") for time in within])
