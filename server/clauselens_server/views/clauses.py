"""One output's clauses in words, with how often they fire and how often they are right."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Floats, unpack
from clauselens.encoding import Encoder
from clauselens.explain.observed import outcome_values
from clauselens.model.clause_set import ClauseSet
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.samples import RowSample, coded, draw, judged

COUNTED_ROWS = 20_000


@dataclass(frozen=True)
class ClauseView:
    literals: tuple[int, ...]
    text: str
    weight: float
    """What it adds to the output's score."""
    coverage: float
    precision: float | None
    """Of the rows it covers: the share on the side that it votes for. For regression, their mean target."""


@cached
def clause_list(rows: RunRows, model: ClauseSet, output: int) -> list[ClauseView]:
    """The heaviest first, and equal clauses as one."""
    weights = weights_toward(model, output)
    kept = np.flatnonzero(model.live & (weights != 0))
    _, first, same = np.unique(model.include[kept], axis=0, return_index=True, return_inverse=True)
    kept, sums = kept[first], np.bincount(same, weights[kept], len(first))
    sample = counted(rows)
    truth = rows.observed(model.target, sample.positions).truth
    values = outcome_values(model.target, truth, output)
    firing = model.firing(coded(rows, model.encoder, sample))
    found = []
    for clause, weight in zip(kept.tolist(), sums.tolist(), strict=True):
        covered = model.target.task.borne_out(values[unpack(firing[clause], len(sample))], weight)
        precision = float(covered.mean()) if len(covered) else None
        coverage = len(covered) / len(sample) if len(sample) else np.nan
        literals = np.flatnonzero(unpack(model.include[clause], model.encoder.n_literals)).tolist()
        found.append(ClauseView(tuple(literals), model.text(clause), weight, coverage, precision))
    return sorted(found, key=lambda clause: -abs(clause.weight))


def weights_toward(model: ClauseSet, output: int) -> Floats:
    """(clauses,): what each adds to one output's score when it fires."""
    score, sign = model.target.task.toward(output)
    return np.where(model.score_column == score, sign * model.score_weight, 0.0)


@cached
def counted(rows: RunRows) -> RowSample:
    """The rows that coverage and precision are counted on."""
    return RowSample(draw(judged(rows).positions, COUNTED_ROWS), judged(rows).words)


def literals_text(encoder: Encoder, literals: Sequence[int]) -> str:
    """An AND of literals in words, one condition for each field."""
    passes, fields = encoder.passes[list(literals)], encoder.literal_field[list(literals)]
    return " AND ".join(encoder.describe(int(f), passes[fields == f].all(axis=0)) for f in np.unique(fields))
