"""What is predicted: classes, a number, a rate, or a time to an event. Reach a task as `target.task`."""

from typing import Literal

from clauselens.model.task.classes import ManyClasses, TwoClasses
from clauselens.model.task.numbers import LogNumbers, Numbers
from clauselens.model.task.protocol import Metrics, Task
from clauselens.model.task.rates import Counts, MostlyZeroAmounts, PositiveAmounts
from clauselens.model.task.survival import TimeToEvent
from clauselens.model.task.wording import Wording

__all__ = [
    "TASKS",
    "LinkName",
    "LossName",
    "Metrics",
    "Numbers",
    "Task",
    "TwoClasses",
    "Wording",
    "number_task",
    "task_for",
]

LinkName = Literal["identity", "log"]
LossName = Literal["squared", "poisson", "gamma", "tweedie"]

_BY_LOSS = {task.name: task for task in (Counts, PositiveAmounts, MostlyZeroAmounts)}

TASKS = (TwoClasses.name, ManyClasses.name, Numbers.name, LogNumbers.name, *_BY_LOSS, TimeToEvent.name)
"""The same checks run over all of them."""


def task_for(n_classes: int, link: LinkName = "identity") -> Task:
    """No classes means a number."""
    if n_classes:
        return TwoClasses() if n_classes == 2 else ManyClasses(n_classes)
    return number_task(link)


def number_task(link: LinkName, loss: LossName = "squared", exposure: str | None = None) -> Numbers:
    if loss in _BY_LOSS:
        return _BY_LOSS[loss](exposure)
    return LogNumbers(exposure) if link == "log" else Numbers(exposure)
