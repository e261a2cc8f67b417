"""The estimator for a kind of model and a target, with settings as they come from JSON."""

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.model.target import Target, class_labels, number_target
from clauselens.model.task import LossName
from clauselens.model.task.numbers import checked_values
from clauselens.tables import Problem
from clauselens.tables.checks.follow_up import fitting_loss


def target_of(problem: Problem) -> Target:
    """With the classes of all labelled rows, held out or not."""
    target = Target(problem.target, exposure=problem.exposure, event=problem.event)
    y = problem.labels()
    return target if y is None else target.with_classes(class_labels(y, len(y)))


def with_loss(problem: Problem, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with the loss that suits an exposure. Every row is checked, the held-out ones too."""
    settings = dict(settings)
    if problem.exposure is not None and settings.get("loss") is None:
        settings["loss"] = fitting_loss(problem.y.to_numpy(np.float64, na_value=np.nan))
    if problem.labels() is None and (problem.event or settings.get("loss") in get_args(LossName)):
        target = number_target(problem.target, None, settings.get("loss"), problem.exposure, problem.event)
        checked_values(target.number_task, problem.y)
        target.observe(problem.table)
    return settings


def chosen_estimator(kind: str, target: Target, settings: Mapping[str, Any]) -> Estimator:
    """Unfitted, with its settings checked."""
    estimator = MODEL_KINDS[kind].estimator_class(target)()
    known = estimator.get_params()
    for name in settings:
        if name not in known:
            raise SettingError(f"Unknown setting {name!r}. Expected one of: {', '.join(known)}.")
    estimator.set_params(**settings)
    if isinstance(weights := settings.get("class_weight"), Mapping):
        by_text = {str(label): label for label in target.classes}  # the keys of JSON are always text
        estimator.set_params(class_weight={by_text.get(key, key): weight for key, weight in weights.items()})
    estimator.check_settings()
    return estimator
