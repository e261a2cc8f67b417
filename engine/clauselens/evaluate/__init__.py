"""How good a model is, and where it is not. `assess` gives the outcomes that most of the others take."""

from clauselens.evaluate.comparison import Disagreement, disagreement
from clauselens.evaluate.coverage import Coverage, bin_coverage
from clauselens.evaluate.cutoff import (
    Calibration,
    Curves,
    Rates,
    calibration,
    confusion,
    cutoff_curves,
    rates,
)
from clauselens.evaluate.decisions import CostCurve, Effect, Lift, cost_curve, effect, lift
from clauselens.evaluate.drift import Drift, find_drift
from clauselens.evaluate.marks import Change
from clauselens.evaluate.metrics import Metrics, auc, baseline, measure
from clauselens.evaluate.outcomes import Outcomes, assess
from clauselens.evaluate.slices import Slice, slice_by
from clauselens.evaluate.stream_record import StreamRecord

__all__ = [
    "Calibration",
    "Change",
    "CostCurve",
    "Coverage",
    "Curves",
    "Disagreement",
    "Drift",
    "Effect",
    "Lift",
    "Metrics",
    "Outcomes",
    "Rates",
    "Slice",
    "StreamRecord",
    "assess",
    "auc",
    "baseline",
    "bin_coverage",
    "calibration",
    "confusion",
    "cost_curve",
    "cutoff_curves",
    "disagreement",
    "effect",
    "find_drift",
    "lift",
    "measure",
    "rates",
    "slice_by",
]
