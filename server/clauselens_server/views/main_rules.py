"""The rules that tell most about a model whose columns say little one at a time, as in "a or b, not both"."""

from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Codes, unpack
from clauselens.explain.observed import Observed, observe, outcome_values, part_of
from clauselens.model.clause_set import ClauseSet
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.clauses import weights_toward
from clauselens_server.views.evidence import evidence
from clauselens_server.views.ranges import effects_and_ranges

MAIN_RULES = 8  # as many as fit beside the live view
_MOST_ROWS = 5000  # enough to rank the rules, and to tell their outcomes
_TOLD_BY_COLUMNS = 0.6  # of the score's variance: with less, a picture of each column alone misleads
_FAINT = 0.25  # of the strongest rule's effect


@dataclass(frozen=True)
class MainRule:
    text: str
    weight: float
    share: float
    """Of the rows, on which it holds."""
    observed: Observed


@cached
def main_rules(rows: RunRows, model: ClauseSet, output: int) -> list[MainRule]:
    """The strongest first. There are none if the effects of single columns tell most of the score."""
    seen = evidence(rows, model.encoder, model.target, None)
    n_rows = len(seen.truth)
    sample = np.arange(0, n_rows, n_rows // _MOST_ROWS + 1)
    codes = np.ascontiguousarray(seen.codes[:, sample])
    if not n_rows or _share_of_columns(rows, model, codes, output) >= _TOLD_BY_COLUMNS:
        return []

    toward = weights_toward(model, output)
    clauses = np.flatnonzero(model.live & (toward != 0))
    _, first, same = np.unique(model.include[clauses], axis=0, return_index=True, return_inverse=True)
    clauses, weights = clauses[first], np.bincount(same, toward[clauses], len(first))
    holds = unpack(model.firing(codes)[clauses], len(sample))
    shares = holds.mean(axis=1)
    effects = np.abs(weights) * np.sqrt(shares * (1 - shares))  # the deviation of what each adds

    values = outcome_values(model.target, seen.truth[sample], output)
    exposure = part_of(seen.exposure, sample)
    found = []
    for at in np.argsort(-effects, kind="stable")[:MAIN_RULES]:
        if effects[at] > _FAINT * effects.max():
            observed = observe(model.target, values[holds[at]], part_of(exposure, holds[at]))
            found.append(MainRule(model.text(clauses[at]), float(weights[at]), float(shares[at]), observed))
    return found


def _share_of_columns(rows: RunRows, model: ClauseSet, codes: Codes, output: int) -> float:
    """How much of the score's variance the sum of each field's own effect accounts for."""
    effects, _ = effects_and_ranges(rows, model, None, None)
    by_columns = np.zeros(codes.shape[1])
    for field_effects, field_codes in zip(effects[output], codes, strict=True):
        by_columns += field_effects[field_codes]
    score, _ = model.target.task.toward(output)
    scores = model.scores(codes)[:, score]
    if not np.ptp(scores):
        return 1.0
    return float(np.corrcoef(scores, by_columns)[0, 1] ** 2) if np.ptp(by_columns) else 0.0
