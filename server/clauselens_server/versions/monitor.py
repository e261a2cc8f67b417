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
from clauselens.model.scorecard import Scorecard
from clauselens.monitor import agreement
from clauselens.monitor.agreement import LOSS, ClauseCheck, Estimate
from clauselens.monitor.shift import FeatureShift, Shift, shift
from clauselens.monitor.tally import Tally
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
    feature: str = Field(description="The one that has shifted most.")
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
    intervals: dict[str, Estimate] = {}
    signed: dict[str, Estimate] = Field(description="The metrics at signing.")
    calibration: list[BandMeans] = []
    clauses: list[ClauseCheck] = Field(default=[], description="Steps and rules that the labels contradict.")


@dataclass(frozen=True)
class _LabelFindings:
    alerts: list[str] = field(default_factory=list)
    fields: dict[str, object] = field(default_factory=dict)


class Monitor:
    def __init__(self, served: Served) -> None:
        self._served = served
        self._lock = threading.Lock()
        self._health: tuple[int, Health] | None = None
        self._tallies: dict[tuple[int, LoggedBatch], Tally] = {}
        self._findings: tuple[tuple[int, ...], _LabelFindings] = ((), _LabelFindings())

    def health(self) -> Health:
        with self._lock:
            changes = self._served.log.changes
            if self._health is None or self._health[0] != changes:
                self._health = changes, self._work_out()
            return self._health[1]

    def _work_out(self) -> Health:
        served = self._served
        tallies = self._tallied_batches()
        if not tallies:
            return Health(rows=0, labelled=0, alerts=[], signed=served.version.metrics)
        whole = shift(served.reference, Tally.total(tallies.values()))
        by_day = groupby(tallies.items(), key=lambda item: item[0].time[:10])
        days = [(day, Tally.total(tally for _, tally in batches)) for day, batches in by_day]
        batches = [(batch.time, tally) for batch, tally in tallies.items()]

        windows, recent = {"": whole}, None
        if len(days) > 1:
            windows[f"On {days[-1][0]}: "] = shift(served.reference, days[-1][1])
        stop = max(batch.stop for batch in tallies)
        if whole.rows > RECENT_ROWS and (newest := self._tally(stop - RECENT_ROWS, stop)):
            recent = windows[f"In the newest {RECENT_ROWS:,} rows: "] = shift(served.reference, newest)

        labelled, findings = self._label_findings()
        return Health.model_validate(
            {
                "rows": whole.rows,
                "labelled": labelled,
                "alerts": _shift_alerts(windows) + findings.alerts,
                "score_psi": whole.score_psi,
                "score_change": whole.score_change,
                "features": whole.features,
                "whole": whole,
                "recent": recent,
                "days": [self._period(*day) for day in days[-PERIODS_LISTED:]],
                "batches": [self._period(*batch) for batch in batches[-PERIODS_LISTED:]],
                "signed": served.version.metrics,
                **findings.fields,
            }
        )

    def _tallied_batches(self) -> dict[LoggedBatch, Tally]:
        log, tallies = self._served.log, {}
        for batch in log.batches():
            key = log.clearings, batch
            if tally := self._tallies.get(key) or self._tally(batch.start, batch.stop):
                tallies[key] = tally
        self._tallies = tallies
        return {batch: tally for (_, batch), tally in tallies.items()}

    def _tally(self, start: int, stop: int) -> Tally | None:
        """None if those rows have left the log meanwhile."""
        parts = []
        for first in range(start, stop, _ROWS_AT_ONCE):
            rows = self._served.rows(first, min(stop, first + _ROWS_AT_ONCE))
            if len(rows):
                parts.append(self._served.reference.tally_of(rows))
        return Tally.total(parts) if parts else None

    def _period(self, start: str, tally: Tally) -> Period:
        found = shift(self._served.reference, tally)
        return Period(
            start=start,
            rows=found.rows,
            score_psi=found.score_psi,
            score_change=found.score_change,
            feature=found.features[0].feature,
            psi=found.features[0].psi,
            missing=round(sum(feature.missing for feature in found.features) * found.rows),
            out_of_range=sum(feature.out_of_range for feature in found.features),
            unseen=sum(feature.unseen for feature in found.features),
            alerts=_shift_alerts({"": found}),
        )

    def _label_findings(self) -> tuple[int, _LabelFindings]:
        log = self._served.log
        state = (*log.labelled_extent(), log.clearings)
        if self._findings[0] != state:
            self._findings = state, _judged_by_labels(self._served) if state[0] else _LabelFindings()
        return state[0], self._findings[1]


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


def _judged_by_labels(served: Served) -> _LabelFindings:
    model, rows = served.model, served.labelled()
    if not rows.keys:  # the log has just been emptied
        return _LabelFindings()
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
    clauses = agreement.disagreeing_clauses(model, codes, seen) if isinstance(model, Scorecard) else []
    if clauses:
        others = f", and for {len(clauses) - 1} more of its lines" if len(clauses) > 1 else ""
        alerts.append(f"Outcomes no longer agree with the model where {clauses[0].text}{others}.")
    fields = {
        "metrics": measure(seen),
        "intervals": agreement.estimates(seen),
        "calibration": prediction_bands(seen),
        "clauses": clauses,
    }
    return _LabelFindings(alerts, fields)
