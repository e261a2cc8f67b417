"""What reading costs: a model beside the most accurate recipe and a linear model, on the same rows."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import pandas as pd

from clauselens.arrays import Floats
from clauselens.encoding.columns import Rows
from clauselens.errors import SettingError
from clauselens.evaluate.gap import Gap, gap, with_scores
from clauselens.evaluate.outcomes import Outcomes, assess
from clauselens.model.clause_set import ClauseSet
from clauselens.recipes import RECIPES
from clauselens.recipes.linear import LinearModel
from clauselens.recipes.sample import Sample
from clauselens.recipes.targets import TargetCoding

MOST_ACCURATE = "ensemble"
LINEAR = "linear"

# These say what is to be learnt. The other settings say how, which the ensemble chooses for itself.
_OF_THE_PROBLEM = (
    "link",
    "loss",
    "class_weight",
    "special",
    "monotonic",
    "max_terms",
    "random_state",
    "n_jobs",
)


def most_accurate_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """For the same problem, as far as that recipe takes its settings."""
    of_any_recipe = {name for recipe in RECIPES.values() for name in recipe.settings}
    foreign = of_any_recipe - RECIPES[MOST_ACCURATE].settings
    kept = {name: settings[name] for name in _OF_THE_PROBLEM if name in settings and name not in foreign}
    return kept | {"recipe": MOST_ACCURATE}


def rival_scores(
    fitted: Any, X: Rows, y: Any, X_test: Rows, max_bytes: float = math.inf, **weights: Any
) -> dict[str, Floats]:
    """By name, the scores (rows, scores) on `X_test` of each rival, once it has learnt X and y.

    `weights` are the `sample_weight` and `exposure` of X, if it has any.
    """
    model: ClauseSet = fitted.model_
    frame, test = model.encoder.select(X), model.encoder.select(X_test)
    settings = fitted.get_params()
    linear = _linear(model, frame, assess(model, X, y, **weights), settings.get("class_weight"))
    found = {LINEAR: linear.scores(test)}
    with suppress(SettingError):  # not every task has an ensemble
        rival = type(fitted)(**most_accurate_settings(settings))
        if "exposure" not in weights and rival.memory_needed(frame, y) <= max_bytes:
            *_, _ = rival.steps(frame, y, **weights)
            best = rival.model_
            found = {MOST_ACCURATE: best.scores(best.encoder.encode(test)) / best.temperature} | found
    return found


def gaps(own: Outcomes, rivals: Mapping[str, Floats]) -> dict[str, Gap]:
    return {name: gap(own, with_scores(own, scores)) for name, scores in rivals.items()}


def reading_cost(own: Outcomes, rivals: Mapping[str, Floats]) -> pd.DataFrame:
    return pd.DataFrame([{"rival": name, **asdict(one)} for name, one in gaps(own, rivals).items()])


def _linear(model: ClauseSet, frame: pd.DataFrame, seen: Outcomes, class_weight: Any) -> LinearModel:
    target = model.target
    counts = seen.labelled & (seen.weights > 0)
    frame, seen = frame[counts], seen.where(counts)
    values = target.labels_of(seen.truth)
    coding = TargetCoding.of(target, values, class_weight, seen.weights)
    rows = Sample(model.encoder.encode(frame), coding.encode(values), seen.weights)
    return LinearModel.fitted(model.encoder, coding, frame, rows)
