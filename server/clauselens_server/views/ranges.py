"""Range bars: for each field, the effect of every bin and the published range."""

from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Floats
from clauselens.encoding import Field
from clauselens.explain.effects import effects
from clauselens.explain.ranges import Ranges, ranges, tier_ranges, tiers_of
from clauselens.model.clause_set import ClauseSet
from clauselens_server.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.importance import thinned
from clauselens_server.views.samples import Sample, coded, plotted

BACKGROUND_ROWS = 100  # at most, for a group or tier: the bars are redrawn with every frame


@dataclass(frozen=True)
class RangeBar:
    field: Field
    position: int
    """Of the field, in the encoder."""
    effects: dict[int, float]
    """By code, in the order to show them."""
    published: tuple[float, float] | None
    inverted: bool


def range_bars(
    rows: RunRows,
    model: ClauseSet,
    features: list[str],
    output: int,
    tier: int | None = None,
    group: Sample | None = None,
) -> list[RangeBar]:
    """In the order of `features`. A group, or a tier of a regression's predictions, narrows the rows."""
    moves, spans = effects_and_ranges(rows, model, tier, group)
    line = output if tier is None else tier
    rank = {feature: i for i, feature in enumerate(features)}
    bars = []
    for i, field in enumerate(model.encoder.fields):
        if field.feature in rank:
            low, high = float(spans.low[line, i]), float(spans.high[line, i])
            by_code = {code: float(moves[output, i, code]) for code in model.encoder.seen_codes(i)}
            published = None if np.isnan(low) else (low, high)
            bars.append(RangeBar(field, i, by_code, published, bool(spans.inverted[line, i])))
    return sorted(bars, key=lambda bar: rank[bar.field.feature])


@cached
def effects_and_ranges(
    rows: RunRows, model: ClauseSet, tier: int | None, group: Sample | None
) -> tuple[Floats, Ranges]:
    if tier is None and group is None:
        return effects(model), ranges(model)
    codes = coded(rows, model.encoder, plotted(rows) if group is None else thinned(rows, group))
    spans = ranges(model, codes) if tier is None else tier_ranges(model, codes)
    if tier is not None and (inside := tiers_of(model.scores(codes)[:, 0]) == tier).any():
        codes = codes[:, inside]
    return effects(model, codes[:, :: -(-codes.shape[1] // BACKGROUND_ROWS)]), spans
