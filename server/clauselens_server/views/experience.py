"""Actual against expected on a run's judged rows, for a model whose effects multiply."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.evaluate import experience
from clauselens.evaluate.experience import SurvivalCurve
from clauselens.model.rating import NO_RATING
from clauselens.model.scorecard import Scorecard, as_scorecard, has_rating
from clauselens.model.snapshot import Model
from clauselens_server.errors import Conflict
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import coded, judged, learnt_from


@dataclass(frozen=True)
class Experience:
    """`actual` and `expected` are totals. `low` and `high` bound their `ratio` with 95% confidence."""

    text: str
    rows: int
    exposure: float
    actual: float
    expected: float
    ratio: float | None
    low: float | None
    high: float | None
    feature: str | None = None
    multiplier: float | None = None


def rated(model: Model) -> Scorecard:
    if not has_rating(model):
        raise Conflict(NO_RATING)
    return as_scorecard(model)


@cached
def tenths(rows: RunRows, model: Scorecard) -> list[Experience]:
    table = experience.by_tenth(outcomes(rows, model, judged(rows)))
    return _lines(table.assign(text=table.pop("tenth").astype(str)))


@cached
def steps(rows: RunRows, model: Scorecard) -> list[Experience]:
    """The first is the base, with all rows."""
    sample = judged(rows)
    return _lines(
        experience.by_step(model, coded(rows, model.encoder, sample), outcomes(rows, model, sample))
    )


@cached
def survival_curves(rows: RunRows, model: Scorecard, feature: str | None) -> list[SurvivalCurve]:
    """Of the training rows behind each step of a feature, or else of each third of the judged rows."""
    if model.target.event is None:
        raise Conflict("Only a run of a time to an event has survival curves.")
    if feature is None:
        return experience.survival_by_third(outcomes(rows, model, judged(rows)))
    if feature not in model.encoder.features:
        raise Conflict(f"The model does not use a column {feature!r}. Choose another.")
    sample = learnt_from(rows)
    codes, seen = coded(rows, model.encoder, sample), outcomes(rows, model, sample)
    return experience.survival_by_step(model, codes, seen, feature)


def _lines(table: pd.DataFrame) -> list[Experience]:
    records = table.astype(object).replace({np.nan: None}).to_dict("records")
    return [Experience(**{str(name): value for name, value in record.items()}) for record in records]
