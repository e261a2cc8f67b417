"""A run's odd rows: ranked, grouped by their main reason, and explained one at a time."""

from dataclasses import asdict, dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Floats, Ints
from clauselens.errors import DataError, SettingError
from clauselens.evaluate import Metrics
from clauselens.model.snapshot import Model
from clauselens.outliers import ranking
from clauselens.outliers.learning import MOST_ROWS
from clauselens.outliers.model import OutlierModel
from clauselens.outliers.ranking import RankedRows
from clauselens.outliers.reasons import MOST_REASONS, OutlierReason, reasons
from clauselens.tables.notes import no_such_column
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.cells import records
from clauselens_server.views.frame import Json
from clauselens_server.views.samples import PLOTTED, draw

REASONS_OF_A_ROW = 5
_IN_A_FRAME = 10


@dataclass(frozen=True)
class Ranked:
    """The rows that a model has scored. While it trains on a large table, those are a sample."""

    positions: Ints  # in the run's table
    ranking: RankedRows
    is_odd: Bools
    is_fed: Bools


@dataclass(frozen=True)
class OddRow:
    row: int
    rank: int
    surprise: float
    odd: bool
    fed: bool
    reasons: list[OutlierReason]


@dataclass(frozen=True)
class ReasonCloud:
    numbers: Ints
    points: Floats  # (rows, dimensions), within 1 of the origin
    reason: Ints  # the column of each odd row's main reason; -1 for a usual row
    directions: Floats  # (columns, dimensions)


def outlier_model(model: Model) -> OutlierModel:
    if not isinstance(model, OutlierModel):
        raise SettingError(
            'This run predicts a column. To find unusual rows, start one with model "outliers".'
        )
    return model


@cached
def ranked(rows: RunRows, model: OutlierModel) -> Ranked:
    arrived = rows.positions(Role.FED)
    n_first = len(rows.table) - len(arrived)
    first = np.arange(n_first)
    if len(model.scorecards) < len(model.facts.modelled):
        first = draw(first, MOST_ROWS)
    kept = _kept_ranking(rows.run_id, len(model.scorecards), model.facts.cutoff) if rows.run_id else []
    if not kept:
        kept.append(RankedRows.of(model, rows.table.iloc[first]))
    whole = kept[0].joined(RankedRows.of(model, rows.table.iloc[arrived])) if len(arrived) else kept[0]
    positions = np.append(first, arrived)
    return Ranked(positions, whole, is_odd=whole.surprise > model.facts.cutoff, is_fed=positions >= n_first)


@lru_cache(8)
def _kept_ranking(run_id: str, columns_learnt: int, cutoff: float) -> list[RankedRows]:
    """A place for the first table's ranking. Fed rows make new moments of the same model, which reuse it."""
    return []


def metrics(rows: RunRows, model: OutlierModel) -> Metrics:
    found = ranked(rows, model)
    return {
        "scored_rows": len(found.positions),
        "odd_rows": int(found.is_odd.sum()),
        "odd_share": float(found.is_odd.mean()),
        "cutoff": model.facts.cutoff,
    }


def chosen(rows: RunRows, model: OutlierModel, reason: str | None = None, fed: bool = False) -> Ints:
    """Places in `ranked`, oddest first: of all rows, or of the odd ones with this main reason."""
    found = ranked(rows, model)
    is_chosen = found.is_fed | (not fed)
    if reason is not None:
        if reason not in model.encoder.features:
            raise DataError(no_such_column(reason, model.encoder.features, "among the reasons"))
        is_chosen &= found.is_odd & (found.ranking.reason == model.encoder.features.index(reason))
    order = _order(rows, model)
    return np.asarray(order[is_chosen[order]])


def odd_rows(rows: RunRows, model: OutlierModel, places: Ints, most: int = MOST_REASONS) -> list[OddRow]:
    """The rows at these places in `ranked`, with their reasons, whose `row` is their number in the run."""
    found = ranked(rows, model)
    table = rows.table.iloc[found.positions[places]]
    ranks = _order(rows, model).argsort()[places] + 1
    facts = (table.index, ranks, found.ranking.surprise[places], found.is_odd[places], found.is_fed[places])
    listed = [
        OddRow(int(number), int(rank), float(surprise), bool(is_odd), bool(is_fed), reasons=[])
        for number, rank, surprise, is_odd, is_fed in zip(*facts, strict=True)
    ]
    for reason in reasons(model, table, most):
        row = listed[reason.row]
        row.reasons.append(replace(reason, row=row.row))
    return listed


def with_reasons(rows: RunRows, model: OutlierModel, places: Ints) -> pd.DataFrame:
    """For a download: each row's number, surprise and reasons, and then its own columns."""
    found = ranked(rows, model)
    table = rows.table.iloc[found.positions[places]]
    leading = pd.DataFrame({"row": table.index, "surprise": found.ranking.surprise[places]}, table.index)
    return pd.concat([leading, ranking.reason_columns(model, table, MOST_REASONS), table], axis=1)


@cached
def reason_cloud(rows: RunRows, model: OutlierModel, dimensions: int, also: int | None = None) -> ReasonCloud:
    """The oddest rows, a sample of the rest, and the row with the number `also`."""
    found, order = ranked(rows, model), _order(rows, model)
    oddest = order[: min(int(found.is_odd.sum()), PLOTTED // 2)]
    numbers = rows.table.index.to_numpy()[found.positions]
    usual = draw(np.arange(len(order)), PLOTTED - len(oddest))
    places = np.unique(np.concatenate([oddest, usual, np.flatnonzero(numbers == also)]))
    return ReasonCloud(
        numbers[places],
        ranking.points(model, rows.table.iloc[found.positions[places]], dimensions),
        np.where(found.is_odd[places], found.ranking.reason[places], -1),
        ranking.directions(len(model.encoder.features), dimensions),
    )


@dataclass(frozen=True)
class RowSurprise:
    """Why one row is as odd as it is. Its `surprises` add up to its surprise."""

    surprise: float
    odd: bool
    rank: int
    surprises: dict[str, float]  # largest first
    reasons: list[OutlierReason]


def oddness(rows: RunRows, model: OutlierModel, number: int) -> RowSurprise:
    table = rows.table.iloc[[rows.position(number)]]
    surprises = model.surprises(table)
    surprise = float(surprises.sum(axis=1)[0])
    by_column = pd.Series(surprises[0], model.encoder.features).sort_values(ascending=False, kind="stable")
    return RowSurprise(
        surprise,
        surprise > model.facts.cutoff,
        1 + int((ranked(rows, model).ranking.surprise > surprise * (1 + 1e-9)).sum()),
        {str(name): float(value) for name, value in by_column.items()},
        reasons(model, table, REASONS_OF_A_ROW),
    )


def oddness_json(rows: RunRows, model: OutlierModel, number: int) -> Json:
    why, position = oddness(rows, model, number), rows.position(number)
    [values] = records(rows.table.iloc[[position]])
    about = {"row": number, "role": Role(rows.roles[position]).words, "values": values}
    numbered = [asdict(reason) | {"row": number} for reason in why.reasons]
    return about | asdict(why) | {"prediction": -1 if why.odd else 1, "reasons": numbered}


def outliers_json(rows: RunRows, model: OutlierModel) -> Json:
    """For a frame."""
    oddest = odd_rows(rows, model, chosen(rows, model)[:_IN_A_FRAME])
    by_reason = ranked(rows, model).ranking.odd_by_reason(model)
    return {"oddest": [asdict(row) for row in oddest], "by_reason": by_reason}


@cached
def _order(rows: RunRows, model: OutlierModel) -> Ints:
    return ranked(rows, model).ranking.oddest_first()
