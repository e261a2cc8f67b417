"""From a table to an `OutlierModel`: first each column on its own, then one after another from the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Codes, Floats
from clauselens.encoding import Levels, fit_encoder
from clauselens.encoding.columns import kind_of
from clauselens.errors import DataError
from clauselens.model.target import Target
from clauselens.outliers.columns import Choice, Column, Quantity, column_of
from clauselens.outliers.model import Facts, Judged, OutlierModel
from clauselens.outliers.scorecards import FOLDS, Scorecards, folds_of, hashes_of
from clauselens.recipes.protocol import Shape
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.clauses import Clauses
from clauselens.recipes.scorecard.learning import Learner
from clauselens.recipes.scorecard.plan import Plan
from clauselens.recipes.scorecard.proposals import Proposer
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.targets import TargetCoding
from clauselens.tables.checks import kinds
from clauselens.threads import one_blas_thread

Contamination = float | Literal["auto"]

MOST_ROWS = 20_000  # learnt from. All rows are scored
_BACKGROUND_ROWS = 4096  # enough to find some dozens of peers for most rows
_FEWEST_ROWS = 20  # with a value, to learn a column from the others
_CLAUSES = 32  # the automata propose rules once, and only a few are taken
_BINS_A_ROOT = 0.6  # times the root of the rows: few rows fit noise with many bins
_ROWS_A_BIN = 80  # on many rows
_CUTS_IN_ALL = 2000  # shared among the columns
_MOST_RULES = 6  # in one scorecard
_SET_ASIDE = 0.25  # of the rows, whose numbers are most extreme, are not learnt from: see `_core`
_FENCE = 1.5  # interquartile ranges above the upper quartile, as in a box plot
_MOST_ODD = 0.05  # of the training rows, unless the user names a share


@dataclass(frozen=True)
class OutlierSettings:
    contamination: Contamination
    max_columns: int
    seed: int


def usable(frame: pd.DataFrame) -> pd.DataFrame:
    """Without free text and identifiers, in which every row is unusual."""
    names = [name for name, column in frame.items() if not _is_unique_by_nature(str(name), column)]
    if not names:
        raise DataError("Expected a column that is neither free text nor an identifier, found none.")
    return frame[names]


def learn(
    frame: pd.DataFrame, settings: OutlierSettings, begun: OutlierModel | None
) -> Iterator[OutlierModel]:
    """Yields a model after each column. Those that `begun` has already are not learnt again."""
    if len(frame) < 2:
        raise DataError(f"Expected at least two rows to learn from, found {len(frame)} sample(s).")
    chosen = np.random.default_rng(settings.seed).permutation(len(frame))[:MOST_ROWS]
    sample = usable(frame).iloc[chosen]
    shape = Shape(len(sample), min(sample.shape[1], settings.max_columns), n_classes=0)
    plan = Plan.made({"n_clauses": _CLAUSES, "n_bins": _n_bins(shape)}, shape, settings.seed)
    model = _columns_alone(sample, tuple(frame.columns), plan, settings.max_columns)
    if begun is not None:
        if not np.array_equal(begun.background, model.background):
            raise DataError("Expected the rows that the fit began with, found others.")
        model = begun
    judged = model.judge(sample)
    folded = model.folded(judged.codes)
    extremeness = _extremeness(model, judged)
    for position in model.facts.modelled[len(model.scorecards) :]:
        yield _with_cutoff(model, judged.surprises.sum(axis=1), settings.contamination)
        is_present = ~np.isnan(judged.values[:, position])
        values = judged.values[is_present, position]
        core = _core(extremeness, is_present)
        scorecards = _scorecards(model, position, judged.codes[:, core], judged.values[core, position], plan)
        scores = scorecards.scores(folded)[is_present]
        columns = list(model.facts.columns)
        columns[position] = columns[position].calibrated(values, scores)
        facts = replace(model.facts, columns=tuple(columns))
        model = replace(model, facts=facts, scorecards={**model.scorecards, position: scorecards})
        judged.given[is_present, position] = columns[position].surprise_given(values, scores)
    yield _with_cutoff(model, model.surprises(frame).sum(axis=1), settings.contamination)


def _n_bins(shape: Shape) -> int:
    """Coarser than a scorecard's, as a row's peers share its bins."""
    n_rows = shape.n_rows or 0
    by_rows = max(_BINS_A_ROOT * n_rows**0.5, n_rows / _ROWS_A_BIN)
    return int(np.clip(min(by_rows, _CUTS_IN_ALL / shape.n_features), 16, 255))


def _is_unique_by_nature(name: str, column: pd.Series) -> bool:
    if column.dtype == object and kind_of(column) != "category":  # numbers, dates or truths, held as objects
        return False
    if column.dtype == object:
        column = column.map(str, na_action="ignore")
    return kinds.kind_of(name, column) in ("text", "identifier")


def _columns_alone(sample: pd.DataFrame, names: tuple[str, ...], plan: Plan, most: int) -> OutlierModel:
    encoder = fit_encoder(sample, None, plan.n_bins).completed()
    codes = encoder.encode(sample)
    first_fields = encoder.field_feature.searchsorted(np.arange(len(encoder.features))).tolist()
    columns, places = [], []
    for position in first_fields:
        field, cells = encoder.fields[position], sample[encoder.fields[position].feature]
        column = column_of(position, field, cells, codes[position])
        columns.append(column)
        places.append(column.places(column.values(field, cells, codes[position])[:_BACKGROUND_ROWS]))
    facts = Facts(names, len(sample), tuple(columns), _to_model(columns, codes[first_fields], most), 0.0)
    background = np.ascontiguousarray(codes[:, :_BACKGROUND_ROWS])
    return OutlierModel(encoder, facts, {}, background, np.array(places))


def _to_model(columns: list[Column], codes: Codes, most: int) -> tuple[int, ...]:
    """The columns that can be learnt. Of too many, those that go most closely with some other."""
    learnable = np.flatnonzero([_is_learnable(*pair) for pair in zip(columns, codes, strict=True)])
    if len(learnable) < 2:
        return ()
    if len(learnable) > most:
        centred = codes[learnable, :_BACKGROUND_ROWS].astype(np.float32)
        centred -= centred.mean(axis=1, keepdims=True)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
        closeness = np.abs(centred @ centred.T)
        np.fill_diagonal(closeness, 0)
        learnable = np.sort(learnable[np.argsort(-closeness.max(axis=1), kind="stable")[:most]])
    return tuple(learnable.tolist())


def _is_learnable(column: Column, codes: Codes) -> bool:
    present = codes[codes > 0]
    if isinstance(column, Choice) and column.n_classes < 2:
        return False
    return len(present) >= _FEWEST_ROWS and bool((present != present[0]).any())


def _extremeness(model: OutlierModel, judged: Judged) -> Floats:
    """(rows,), by their numbers. It is 0 for the milder half of each level, so that all are learnt."""
    is_quantity = [isinstance(column, Quantity) for column in model.facts.columns]
    totals = pd.Series(np.where(np.isnan(judged.values), 0, judged.alone)[:, is_quantity].sum(axis=1))
    extremeness, limit = totals.to_numpy(copy=True), totals.quantile(1 - _SET_ASIDE)
    for field, codes in zip(model.encoder.fields, judged.codes, strict=True):
        if isinstance(field, Levels):
            is_spared = (totals > limit) & (totals <= totals.groupby(codes).transform("median"))
            extremeness[is_spared.to_numpy()] = 0
    return extremeness


def _core(extremeness: Floats, is_present: Bools) -> Bools:
    """The rows to learn a column from. Odd rows that resemble each other would be learnt as a pattern."""
    return np.asarray(is_present & (extremeness <= np.quantile(extremeness[is_present], 1 - _SET_ASIDE)))


@one_blas_thread
def _scorecards(model: OutlierModel, position: int, codes: Codes, values: Floats, plan: Plan) -> Scorecards:
    """Learn one column from the other modelled ones, once for each fold."""
    column = model.facts.columns[position]
    others = [other for other in model.facts.modelled if other != position]
    inputs = np.flatnonzero(np.isin(model.encoder.field_feature, others))
    encoder = model.encoder.of_fields(inputs)
    coding = TargetCoding(Target("value"))
    if isinstance(column, Choice):
        coding = TargetCoding(Target("class", tuple(range(column.n_classes))))
    scores = Scores(encoder, coding)
    sample = Sample(codes[inputs], column.outcomes(values), np.ones(len(values)))
    fits = []
    for held_out in _held_out(codes):
        learner = Learner(scores, Proposer.fresh(plan, encoder, coding.target), _MOST_RULES)
        searches = learner.update(sample.take(np.flatnonzero(~held_out)), [Clauses.blank(0)] * scores.count)
        fits.append([search.fit for search in searches])
    return Scorecards.of(fits, inputs)


def _held_out(codes: Codes) -> Bools:
    """(folds, rows). Equal rows share a fold, which sets aside just one of them: the rest are evidence."""
    is_first = np.zeros(codes.shape[1], bool)
    is_first[np.unique(hashes_of(codes), return_index=True)[1]] = True
    return np.asarray((folds_of(codes) == np.arange(FOLDS)[:, None]) & is_first)


def _with_cutoff(model: OutlierModel, totals: Floats, contamination: Contamination) -> OutlierModel:
    if contamination == "auto":
        lower, upper, least = np.quantile(totals, [0.25, 0.75, 1 - _MOST_ODD])
        cutoff = max(upper + _FENCE * (upper - lower), least)
    else:
        cutoff = np.quantile(totals, 1 - contamination)
    return replace(model, facts=replace(model.facts, cutoff=float(cutoff)))
