"""The estimator for a kind of model and a target, with settings as they come from JSON."""

from collections.abc import Mapping
from typing import Any

from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.model.target import Target, class_labels
from clauselens.tables import Problem


def target_of(problem: Problem) -> Target:
    """With the classes of all labelled rows, held out or not."""
    target = Target(problem.target)
    y = problem.labels()
    return target if y is None else target.with_classes(class_labels(y, len(y)))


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
