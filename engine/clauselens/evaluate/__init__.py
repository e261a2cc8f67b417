"""How good a model is, and where it is not. `assess` gives the outcomes that most of the others take."""

from clauselens.evaluate.comparison import Disagreement, disagreement
from clauselens.evaluate.coverage import Coverage, bin_coverage
from clauselens.evaluate.cutoff import Curves, Rates, confusion, cutoff_curves, rates
from clauselens.evaluate.drift import Drift, find_drift
from clauselens.evaluate.marks import Change
from clauselens.evaluate.metrics import Metrics, auc, baseline, measure
from clauselens.evaluate.outcomes import Outcomes, assess
from clauselens.evaluate.slices import Slice, slice_by
from clauselens.evaluate.stream_record import StreamRecord

__all__ = [
    "Change",
    "Coverage",
    "Curves",
    "Disagreement",
    "Drift",
    "Metrics",
    "Outcomes",
    "Rates",
    "Slice",
    "StreamRecord",
    "assess",
    "auc",
    "baseline",
    "bin_coverage",
    "confusion",
    "cutoff_curves",
    "disagreement",
    "find_drift",
    "measure",
    "rates",
    "slice_by",
]
