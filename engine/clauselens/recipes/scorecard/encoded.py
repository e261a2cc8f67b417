"""From the user's table to what a scorecard learns from: an encoder, the target's coding, and the rows."""

from collections.abc import Mapping

import numpy as np

from clauselens.encoding import Encoder, fit_encoder
from clauselens.errors import SettingError
from clauselens.recipes.protocol import TrainingData
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.plan import Plan
from clauselens.recipes.targets import TargetCoding


def encoded(
    plan: Plan, data: TrainingData, n_jobs: int | None, n_guiding: int | None
) -> tuple[Encoder, TargetCoding, Sample]:
    """The cuts see no target. The target chooses among them later, as bins are merged into steps.

    A text's terms are chosen against the targets of the first `n_guiding` rows, or of all.
    """
    coding = target_coding(data)
    y = coding.encode(data.y)
    if data.target.is_regression:
        guide, unknown = y.copy(), np.nan
    else:
        guide, unknown = y.astype(np.int64), -1
    if n_guiding is not None:
        guide[n_guiding:] = unknown
    encoder = fit_encoder(
        data.frame, None, plan.n_bins, plan.binning, n_jobs, plan.special, plan.max_terms, guide
    ).completed()
    _check_directions(plan.monotonic, encoder)
    return encoder, coding, Sample(encoder.encode(data.frame), y, data.weights)


def target_coding(data: TrainingData) -> TargetCoding:
    """A number is standardised or, for the log link, divided by its mean."""
    target = data.target
    if not target.is_regression:
        return TargetCoding.of_classes(target, target.class_numbers(data.y), data.class_weight, data.weight)
    ascending = np.sort(data.y)  # a sum in the rows' own order would round differently for each order
    if target.link == "log":
        return TargetCoding(target, 0.0, float(ascending.mean()) or 1.0)
    return TargetCoding(target, float(ascending.mean()), float(ascending.std()) or 1.0)


def _check_directions(monotonic: Mapping[str, int], encoder: Encoder) -> None:
    """The parts of a date go round in circles, so no direction could hold for all of it."""
    for name in monotonic:
        if name not in encoder.features:
            raise SettingError(f"monotonic: expected the name of a column to learn from, found {name!r}.")
        first, *others = encoder.fields_of[name]
        if others or not first.scale:
            kind = first.schema.kind
            raise SettingError(f"monotonic: expected a column with one order, but {name!r} is a {kind}.")
