"""What a version's log says of its health. Each batch is tallied once, and only the tallies are held."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from pydantic import BaseModel, Field

from clauselens.evaluate import Metrics, measure
from clauselens.evaluate.bands import BandMeans, prediction_bands
from clauselens.evaluate.outcomes import outcomes_of
from clauselens.monitor import agreement
from clauselens.monitor.agreement import LOSS, AgreementEstimate, ClauseCheck
from clauselens.monitor.shift import FeatureShift, Shift, shift
from clauselens.monitor.tally import Reference, ScoredTally
from clauselens.tables.notes import counted
from clauselens_server.store.row_log import LoggedBatch
from clauselens_server.versions.served import Served

RECENT_ROWS = 1000  # these are also checked by themselves, or a long steady log would hide a new shift
PERIODS_LISTED = 30
_ROWS_AT_ONCE = 5000  # read from the log in one go, during which it takes no new rows
_FEATURES_ALERTED = 10  # if a picture's every pixel shifts, the rest are counted


class Period(BaseModel):
    """A day in UTC, or a batch."""

    start: str
    rows: int
    score_psi: float
    score_change: float
    feature: str = Field(description="The one that has shifted most. Empty for pictures and signals.")
    psi: float
    missing: int = Field(description="Cells, as are the next two.")
    out_of_range: int
    unseen: int
    alerts: list[str]


class Health(BaseModel):
    rows: int = Field(description="In the log.")
    labelled: int
    alerts: list[str]
    score_psi: float | None = None
    score_change: float | None = Field(default=None, description="Of the mean. The effects add up to it.")
    features: list[FeatureShift] = Field(default=[], description="Over the whole log, the largest PSI first.")
    whole: Shift | None = Field(default=None, exclude=True)
    recent: Shift | None = Field(default=None, description="Of the newest 1,000 rows, if there are more.")
    days: list[Period] = Field(default=[], description="The newest 30, as are the batches.")
    batches: list[Period] = []
    metrics: Metrics = Field(default={}, description="On the newest 50,000 labelled rows.")
    intervals: dict[str, AgreementEstimate] = {}
    signed: dict[str, AgreementEstimate] = Field(description="The metrics at signing.")
    calibration: list[BandMeans] = []
    clauses: list[ClauseCheck] = Field(default=[], description="Steps and rules that the labels contradict.")


@dataclass(frozen=True)
class _Findings:
    alerts: list[str] = field(default_factory=list)
    fields: dict[str, object] = field(default_factory=dict)
    """Of `Health`."""


class Monitor:
    def __init__(self, served: Served) -> None:
        self._served = served
        self._lock = threading.Lock()
        self._health: tuple[int, Health] | None = None
        self._tallies: dict[tuple[int, LoggedBatch], ScoredTally] = {}
        self._of_labels: tuple[tuple[int, ...], _Findings] = ((), _Findings())

    def health(self) -> Health:
        with self._lock:
            changes = self._served.log.changes
            if self._health is None or self._health[0] != changes:
                self._health = changes, self._work_out()
            return self._health[1]

    def _work_out(self) -> Health:
        log, reference = self._served.log, self._served.reference
        batches = log.batches()
        of_rows = _Findings() if reference is None else self._shifts(reference, batches)
        labels = (*log.labelled_extent(), log.clearings)
        if self._of_labels[0] != labels:
            self._of_labels = labels, _judged_by_labels(self._served)
        of_labels = self._of_labels[1]
        fields = {
            "rows": sum(batch.stop - batch.start for batch in batches),
            "labelled": labels[0],
            "alerts": of_rows.alerts + of_labels.alerts,
            "signed": self._served.version.metrics,
        }
        return Health.model_validate(fields | of_rows.fields | of_labels.fields)

    def _shifts(self, reference: Reference, batches: list[LoggedBatch]) -> _Findings:
        tallies = self._tallied(reference, batches)
        if not tallies:
            return _Findings()
        whole = shift(reference, ScoredTally.total(tally for _, tally in tallies))
        by_day = groupby(tallies, key=lambda timed: timed[0][:10])
        days = [(day, ScoredTally.total(tally for _, tally in own)) for day, own in by_day]

        windows, recent, stop = {"": whole}, None, batches[-1].stop
        if len(days) > 1:
            windows[f"On {days[-1][0]}: "] = shift(reference, days[-1][1])
        if whole.rows > RECENT_ROWS and (newest := self._tally(reference, stop - RECENT_ROWS, stop)):
            recent = windows[f"In the newest {RECENT_ROWS:,} rows: "] = shift(reference, newest)
        fields = {
            "score_psi": whole.score_psi,
            "score_change": whole.score_change,
            "features": whole.features,
            "whole": whole,
            "recent": recent,
            "days": [_period(day, shift(reference, tally)) for day, tally in days[-PERIODS_LISTED:]],
            "batches": [_period(time, shift(reference, tally)) for time, tally in tallies[-PERIODS_LISTED:]],
        }
        return _Findings(_shift_alerts(windows), fields)

    def _tallied(self, reference: Reference, batches: list[LoggedBatch]) -> list[tuple[str, ScoredTally]]:
        """Each batch's time and tally. Those of batches that have left the log are let go."""
        tallies = {}
        for batch in batches:
            key = self._served.log.clearings, batch
            if tally := self._tallies.get(key) or self._tally(reference, batch.start, batch.stop):
                tallies[key] = tally
        self._tallies = tallies
        return [(batch.time, tally) for (_, batch), tally in tallies.items()]

    def _tally(self, reference: Reference, start: int, stop: int) -> ScoredTally | None:
        """None if those rows have left the log meanwhile."""
        parts = []
        for first in range(start, stop, _ROWS_AT_ONCE):
            rows = self._served.rows(first, min(stop, first + _ROWS_AT_ONCE))
            if len(rows):
                parts.append(reference.tally_of(rows))
        return ScoredTally.total(parts) if parts else None


def _period(start: str, found: Shift) -> Period:
    return Period(
        start=start,
        rows=found.rows,
        score_psi=found.score_psi,
        score_change=found.score_change,
        feature=found.features[0].feature if found.features else "",
        psi=found.features[0].psi if found.features else 0.0,
        missing=round(sum(feature.missing for feature in found.features) * found.rows),
        out_of_range=sum(feature.out_of_range for feature in found.features),
        unseen=sum(feature.unseen for feature in found.features),
        alerts=_shift_alerts({"": found}),
    )


def _shift_alerts(windows: dict[str, Shift]) -> list[str]:
    """Each finding once, from the narrowest window that shows it. The keys open the sentences."""
    by_subject: dict[str | None, dict[str, str]] = defaultdict(dict)
    for opening, found in reversed(windows.items()):
        for subject, own in found.alerts.items():
            for what, words in own.items():
                by_subject[subject].setdefault(what, opening + words)
    of_scores, of_features = by_subject.pop(None, {}), list(by_subject.values())
    alerts = [words for own in (of_scores, *of_features[:_FEATURES_ALERTED]) for words in own.values()]
    if rest := len(of_features[_FEATURES_ALERTED:]):
        alerts.append(f"There are alerts for {counted(rest, 'more column')}.")
    return alerts


def _judged_by_labels(served: Served) -> _Findings:
    model, rows = served.model, served.labelled()
    if not rows.keys:
        return _Findings()
    codes = model.encoder.encode(rows.X)
    seen = outcomes_of(model, codes, rows.y)
    recent = seen.where(np.arange(len(rows.y))[::-1] < RECENT_ROWS)
    signed = served.version.metrics.get(LOSS)

    alerts = []
    for check in (lambda some: agreement.loss_alert(some, signed), agreement.calibration_alert):
        if alert := check(seen):
            alerts.append(alert)
        elif len(rows.y) > RECENT_ROWS and (alert := check(recent)):
            alerts.append(f"In the newest {RECENT_ROWS:,} labelled rows: {alert}")
    clauses = served.kind.disagreeing_clauses(model, codes, seen)
    if clauses:
        others = f", and for {len(clauses) - 1} more of its lines" if len(clauses) > 1 else ""
        alerts.append(f"Outcomes no longer agree with the model where {clauses[0].text}{others}.")
    fields = {
        "metrics": measure(seen),
        "intervals": agreement.estimates(seen),
        "calibration": prediction_bands(seen),
        "clauses": clauses,
    }
    return _Findings(alerts, fields)
