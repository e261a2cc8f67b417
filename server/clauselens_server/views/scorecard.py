"""A scorecard's curves, rules and sizes as typed records."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from clauselens.errors import SettingError
from clauselens.explain import scorecard
from clauselens.explain.pairs import PairGrid as PairGrid
from clauselens.explain.pairs import strongest_pair
from clauselens.model.scorecard import Scorecard, as_scorecard
from clauselens.model.snapshot import Model
from clauselens.model.target import Label
from clauselens_server.errors import Conflict
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.samples import coded, learnt_from


@dataclass(frozen=True)
class StepView:
    output: Label
    feature: str
    text: str
    low: float | None
    high: float | None
    weight: float
    rows: int
    observed: float | None


@dataclass(frozen=True)
class RuleView:
    output: Label
    text: str
    features: tuple[str, ...]
    weight: float
    rows: int
    share: float
    observed: float | None
    expected: float | None


@dataclass(frozen=True)
class PieceView:
    output: Label
    feature: str
    text: str
    start: float
    end: float
    start_at: float | None
    end_at: float | None
    deviation: float
    rows: int
    observed: float | None


@dataclass(frozen=True)
class RuleGroupView:
    features: tuple[str, ...]
    rules: tuple[str, ...]
    share: float


@dataclass(frozen=True)
class SizeView:
    rules: int
    loss: float | None
    """Log loss or RMSE on training rows that were set aside. Unknown during a fit, and in a stream."""


@dataclass(frozen=True)
class CountedSize(SizeView):
    distinct: int
    """`rules` counts a rule for each class that it adds to, and this counts it once."""


def scorecard_of(model: Model) -> Scorecard:
    try:
        return as_scorecard(model)
    except SettingError:
        raise Conflict(
            'Only a scorecard has curves, rules and sizes. Train with the recipe "scorecard".'
        ) from None


def steps(model: Scorecard) -> list[StepView]:
    return [StepView(**record) for record in _records(scorecard.curves(model), StepView)]


def rules(model: Scorecard) -> list[RuleView]:
    return [RuleView(**record) for record in _records(scorecard.rules(model), RuleView)]


def pieces(model: Scorecard) -> list[PieceView]:
    return [PieceView(**record) for record in _records(scorecard.pieces(model), PieceView)]


def groups(model: Scorecard) -> list[RuleGroupView]:
    return [RuleGroupView(**record) for record in _records(scorecard.groups(model), RuleGroupView)]


def sizes(model: Scorecard) -> list[SizeView]:
    return [SizeView(size.rules, size.loss) for size in counted_sizes(model)]


def counted_sizes(model: Scorecard) -> list[CountedSize]:
    card, table = model.with_all_sizes().card, scorecard.sizes(model)
    size_of = {int(n_rules): size for size, n_rules in enumerate(model.size_rules)}
    table["distinct"] = [card.distinct_rules(size_of[n_rules]) for n_rules in table["rules"]]
    return [CountedSize(**record) for record in _records(table, CountedSize)]


def rule_number(model: Scorecard, clause: int) -> int:
    """A rule's place in `rules`."""
    return list(model.rule_clauses).index(clause)


@cached
def pair_grid(rows: RunRows, model: Scorecard, rule: int) -> PairGrid:
    """For the rule at this place in `rules`."""
    sample = learnt_from(rows)
    truth, exposure, _ = rows.observed(model.target, sample.positions)
    return strongest_pair(model, rule, coded(rows, model.encoder, sample), truth, exposure)


def _records(table: pd.DataFrame, kind: type) -> list[dict[Any, Any]]:
    """With the fields of this dataclass, and None for what is missing or infinite, as JSON has neither."""
    table = table[[field.name for field in fields(kind)]].replace([np.inf, -np.inf], np.nan)
    return table.astype(object).where(table.notna(), None).to_dict("records")
