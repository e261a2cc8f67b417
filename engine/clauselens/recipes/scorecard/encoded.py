"""From the user's table to what a scorecard learns from: an encoder, the target's coding, and the rows."""

from collections.abc import Mapping

import numpy as np

from clauselens.encoding import Encoder, fit_encoder
from clauselens.errors import SettingError
from clauselens.recipes.protocol import TrainingData
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.given_cuts import scale_cuts
from clauselens.recipes.scorecard.plan import Plan
from clauselens.recipes.targets import TargetCoding


def encoded(
    plan: Plan, data: TrainingData, n_jobs: int | None, n_guiding: int | None
) -> tuple[Encoder, TargetCoding, Sample]:
    """The cuts see no target. The target chooses among them later, as bins are merged into steps.

    A text's terms are chosen against the targets of the first `n_guiding` rows, or of all.
    """
    coding = data.coding()
    y = coding.encode(data.y)
    known = y.copy()
    if n_guiding is not None:
        known[n_guiding:] = np.nan
    guide = data.target.task.guide(known)
    encoder = fit_encoder(
        data.frame,
        None,
        plan.n_bins,
        plan.binning,
        n_jobs,
        plan.special,
        plan.max_terms,
        guide,
        scale_cuts(plan.cuts, data.frame),
    ).completed()
    check_directions(plan.monotonic, encoder)
    return encoder, coding, Sample(encoder.encode(data.frame), y, data.weights)


def check_directions(monotonic: Mapping[str, int], encoder: Encoder) -> None:
    """The parts of a date go round in circles, so no direction could hold for all of it."""
    for name in monotonic:
        if name not in encoder.features:
            raise SettingError(f"monotonic: expected the name of a column to learn from, found {name!r}.")
        first, *others = encoder.fields_of[name]
        if others or not first.scale:
            kind = first.schema.kind
            raise SettingError(f"monotonic: expected a column with one order, but {name!r} is a {kind}.")
