"""A run of two classes as a lender validates it."""

from dataclasses import dataclass

import pandas as pd

from clauselens.evaluate import credit
from clauselens.evaluate.slices import levels_of
from clauselens.explain import scorecard
from clauselens.model.clause_set import ClauseSet
from clauselens.model.point_scale import PointScale
from clauselens.model.points import in_points
from clauselens.model.scorecard import Scorecard
from clauselens.tables.notes import no_such_column
from clauselens_server.errors import NotFound
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import coded, judged


@dataclass(frozen=True)
class PointsLine:
    """A rule has no feature."""

    feature: str | None
    text: str
    points: int
    rows: int
    observed: float | None


@dataclass(frozen=True)
class PointsCard:
    """A row has the `base`, plus each line that holds."""

    base: int
    lines: list[PointsLine]
    auc_lost: float | None
    """To rounding, on the judged rows."""


@cached
def points_card(rows: RunRows, model: Scorecard) -> PointsCard:
    base, sample = int(in_points(model).bias[0]), judged(rows)
    lines = [
        PointsLine(line.get("feature"), line["text"], line["points"], line["rows"], _known(line["observed"]))
        for table in (scorecard.curves(model), scorecard.rules(model))
        for line in table.to_dict("records")
    ]
    cost = credit.rounding_cost(model, coded(rows, model.encoder, sample), outcomes(rows, model, sample))
    return PointsCard(base, lines, cost)


@cached
def discrimination(rows: RunRows, model: ClauseSet) -> credit.Discrimination | None:
    return credit.discrimination(outcomes(rows, model, judged(rows)))


def information_values(model: ClauseSet) -> dict[str, float]:
    """Highest first. Only a scorecard has them."""
    return dict(credit.information_values(model).to_numpy().tolist())


def good_output(model: ClauseSet) -> int:
    return (model.points or PointScale()).good_output(model.target)


@cached
def group_gaps(rows: RunRows, model: ClauseSet, column: str) -> list[credit.GroupGaps]:
    if column not in rows.table.columns:
        raise NotFound(no_such_column(column, rows.table.columns, "to group by"))
    sample = judged(rows)
    levels, names = levels_of(rows.table[column].iloc[sample.positions])
    return credit.group_gaps(outcomes(rows, model, sample), levels, names, good_output(model))


def _known(share: float) -> float | None:
    return None if pd.isna(share) else share
