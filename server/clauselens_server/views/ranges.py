"""Range bars: for each field, its bands with their effects and outcomes, and the published range."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from clauselens.arrays import Floats
from clauselens.encoding import Field
from clauselens.explain.bands import Band, bands
from clauselens.explain.effects import effects
from clauselens.explain.evidence import SeenRows, curves_seen
from clauselens.explain.observed import part_of
from clauselens.explain.ranges import Ranges, ranges, tier_ranges, tiers_of
from clauselens.explain.words import telling_fields
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.evidence import EvidenceView, evidence
from clauselens_server.views.importance import thinned
from clauselens_server.views.samples import RowSample, coded, plotted

WORDS_SHOWN = 6  # of a text column's thousands
SEEN_ROWS = 50_000  # at most: more would slow every frame, and hardly move a mean
BACKGROUND_ROWS = 100  # at most, for a group or tier: the bars are redrawn with every frame


@dataclass(frozen=True)
class RangeBar:
    field: Field
    position: int
    """Of the field, in the encoder."""
    effects: dict[int, float]
    """By code: a curve's own weights or, in a model without curves, the partial dependence."""
    published: tuple[float, float] | None
    inverted: bool
    bands: list[Band]
    """The scale's in order, then the others."""
    target: Target
    output: int
    counted: str
    """Which rows the bands count, such as "training rows"."""

    @cached_property
    def has_rules(self) -> bool:
        """Whether rules add anything beside the curve."""
        return any(band.evidence and band.evidence.rows and band.evidence.rules for band in self.bands)

    @cached_property
    def n_rows(self) -> int:
        return sum(band.observed.rows for band in self.bands)


def range_bars(
    rows: RunRows,
    model: ClauseSet,
    features: list[str],
    output: int,
    tier: int | None = None,
    group: RowSample | None = None,
    whole_steps: bool = False,
) -> list[RangeBar]:
    """In the order of `features`. A group, or a tier of a regression's predictions, narrows the rows.

    With `whole_steps`, the bands are the steps of the card, and are not divided by the rules or the rows.
    """
    moves, spans = effects_and_ranges(rows, model, tier, group)
    target, seen = model.target, _evidence_in_tier(rows, model, tier, group)
    line = output if tier is None else tier
    curves, bars = seen_rows(rows, model, output, tier, group), []
    by_feature = (
        telling_fields(model.encoder, name, moves[output], seen.codes, WORDS_SHOWN) for name in features
    )
    for i in chain.from_iterable(by_feature):
        field = model.encoder.fields[i]
        low, high = float(spans.low[line, i]), float(spans.high[line, i])
        published = None if np.isnan(low) else (low, high)
        counts, shown = seen.tally(model, i, output), model.encoder.seen_codes(i)
        own = None if curves is None else curves.evidence(i)
        heights = moves[output, i] if own is None else own.weight
        by_code = dict(zip(shown, heights[shown].tolist(), strict=True))
        pooled_by = heights if whole_steps else moves[output, i]
        pooled = bands(target, field, shown, pooled_by, counts, own, whole_steps)
        inverted = bool(spans.inverted[line, i])
        bars.append(RangeBar(field, i, by_code, published, inverted, pooled, target, output, seen.words))
    return bars


@cached
def effects_and_ranges(
    rows: RunRows, model: ClauseSet, tier: int | None, group: RowSample | None
) -> tuple[Floats, Ranges]:
    if tier is None and group is None:
        return effects(model), ranges(model)
    codes = coded(rows, model.encoder, plotted(rows) if group is None else thinned(rows, group))
    spans = ranges(model, codes) if tier is None else tier_ranges(model, codes)
    if tier is not None and (inside := tiers_of(model.scores(codes)[:, 0]) == tier).any():
        codes = codes[:, inside]
    return effects(model, codes[:, :: -(-codes.shape[1] // BACKGROUND_ROWS)]), spans


@cached
def seen_rows(
    rows: RunRows, model: ClauseSet, output: int, tier: int | None, group: RowSample | None
) -> SeenRows | None:
    """The rows on which to count what rules and other columns add to a step, if the model has curves."""
    codes = _evidence_in_tier(rows, model, tier, group).codes
    stride = max(-(-codes.shape[1] // SEEN_ROWS), 1)
    return curves_seen(model, codes[:, ::stride], output)


def _evidence_in_tier(
    rows: RunRows, model: ClauseSet, tier: int | None, group: RowSample | None
) -> EvidenceView:
    seen = evidence(rows, model.encoder, model.target, group)
    if tier is None:
        return seen
    inside = tiers_of(model.scores(seen.codes)[:, 0]) == tier
    return EvidenceView(
        seen.codes[:, inside], seen.truth[inside], f"{seen.words} in the tier", part_of(seen.exposure, inside)
    )
