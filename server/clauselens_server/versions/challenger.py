"""A copy of a version that learns from its late labels, and how the two compare on labels kept from both."""

import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field
from sklearn.base import clone

from clauselens.errors import ModelFileError, SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.loading import from_bytes
from clauselens.evaluate import assess
from clauselens.model.task.wording import digits
from clauselens.monitor.agreement import AgreementEstimate, estimates, loss_difference
from clauselens.storage.fingerprint import fingerprint
from clauselens_server.errors import Conflict
from clauselens_server.models.choices import applied
from clauselens_server.versions.served import MODEL, LabelledRows, Served, stored

FEWEST_LABELS = 100  # a quarter of these can tell two models apart only if one is far better
_HELD_OUT = 4  # one row in so many, by its key, so that a row never changes sides as more labels come


class ChallengeResult(BaseModel):
    fingerprint: str = Field(description="The challenger's.")
    learnt: int
    compared: int = Field(description="Labelled rows that neither has learnt.")
    version: dict[str, AgreementEstimate]
    challenger: dict[str, AgreementEstimate]
    difference: AgreementEstimate = Field(description="The challenger's loss less the version's.")
    is_better: bool = Field(description="Whether the whole interval of that is below 0.")
    words: str


@dataclass(frozen=True)
class Challenge:
    estimator: Estimator
    rows: LabelledRows
    is_held_out: pd.Series
    contest: ChallengeResult


class Challenger:
    """It is made anew from the log whenever that has other labels, so their order of arrival has no say."""

    def __init__(self, served: Served) -> None:
        self._served = served
        self._lock = threading.Lock()
        self._latest: tuple[tuple[int, ...], Challenge] | None = None

    def challenge(self, shown: str | None = None) -> Challenge:
        """With `shown`, the one of that fingerprint, even if more labels have come since."""
        log = self._served.log
        with self._lock:
            state = (*log.labelled_extent(), log.clearings)
            if self._latest and self._latest[1].contest.fingerprint == shown:
                return self._latest[1]
            if state[0] < FEWEST_LABELS:
                self._latest = None
                raise Conflict(
                    f"A challenger needs {FEWEST_LABELS} labelled rows, and the log has {state[0]}."
                )
            if self._latest is None or self._latest[0] != state:
                self._latest = state, self._train()
            challenge = self._latest[1]
        if shown not in (None, challenge.contest.fingerprint):
            raise Conflict(
                "That challenger has given way to one with more labels. Look at the new one first."
            )
        return challenge

    def _train(self) -> Challenge:
        rows, model = self._served.labelled(), self._served.model
        is_held_out = pd.Series([zlib.crc32(key.encode()) % _HELD_OUT == 0 for key in rows.keys], dtype=bool)
        if is_held_out.sum() < 2 or is_held_out.all():
            raise Conflict("Too few of the labelled rows are held out to compare a challenger on.")
        # A stream leans to its last rows. Shuffled, they are like all the rest, and like those held out.
        order = np.random.default_rng(0).permutation(np.flatnonzero(~is_held_out))
        estimator = self._learnt(rows.X.iloc[order], rows.y.iloc[order])
        old, new = (
            assess(each, rows.X[is_held_out], rows.y[is_held_out]) for each in (model, estimator.model_)
        )
        difference = loss_difference(old, new)
        contest = ChallengeResult(
            fingerprint=fingerprint(estimator.model_),
            learnt=int(np.count_nonzero(~is_held_out)),
            compared=len(old.truth),
            version=estimates(old),
            challenger=estimates(new),
            difference=difference,
            is_better=difference.high < 0,
            words=_conclusion(difference, model.target.task.wording.loss),
        )
        return Challenge(estimator, rows, is_held_out, contest)

    def _learnt(self, X: pd.DataFrame, y: pd.DataFrame) -> Estimator:
        """The version learns on. One that cannot, such as a checklist, is fitted to these rows alone."""
        version, target = self._served.version, self._served.model.target
        estimator: Any = from_bytes(stored(self._served.folder / MODEL))
        labels = y[target.name] if target.event is None else y
        options = {} if target.exposure is None else {"exposure": y[target.exposure]}
        if self._served.kind.takes_fed_rows:
            with suppress(ModelFileError, SettingError):  # an earlier moment of a run, or a time to an event
                learnt: Estimator = estimator.partial_fit(X, labels, **options)
                return learnt
        fresh = clone(estimator).set_params(**version.settings)
        return applied(fresh.fit(X, labels, **options), version.chosen)


def _conclusion(difference: AgreementEstimate, loss: str) -> str:
    if difference.low <= 0 <= difference.high:
        return f"The challenger is not clearly better or worse: the difference in {loss} could be chance."
    judgement, side = ("better", "lower") if difference.high < 0 else ("worse", "higher")
    low, high = sorted(map(abs, (difference.low, difference.high)))
    amount = f"{digits(abs(difference.value), 2)} ({digits(low, 2)} to {digits(high, 2)})"
    return f"The challenger is {judgement}: its {loss} is {side} by {amount}."
