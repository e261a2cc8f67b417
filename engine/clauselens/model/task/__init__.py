"""What is predicted: two classes, many, or a number. Reach a task as `target.task`."""

from typing import Literal

from clauselens.model.task.classes import ManyClasses, TwoClasses
from clauselens.model.task.numbers import LogNumbers, Numbers
from clauselens.model.task.protocol import Metrics, Task
from clauselens.model.task.wording import Wording

__all__ = ["TASKS", "LinkName", "Metrics", "Numbers", "Task", "TwoClasses", "Wording", "task_for"]

LinkName = Literal["identity", "log"]

TASKS: dict[str, Task] = {task.name: task for task in (TwoClasses(), ManyClasses(3), Numbers(), LogNumbers())}
"""One of each. The same checks run over all of them."""


def task_for(n_classes: int, link: LinkName = "identity") -> Task:
    """No classes means a number."""
    if n_classes:
        return TwoClasses() if n_classes == 2 else ManyClasses(n_classes)
    return LogNumbers() if link == "log" else Numbers()
