"""The settings that a fit runs with: those that were given, and the rest chosen from the table's shape."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from clauselens.encoding import Binning
from clauselens.encoding.fitting import most_literals
from clauselens.errors import SettingError
from clauselens.settings import check_choice, check_range, check_seed

Recipe = Literal["cascade", "paper"]
NO_BUDGET = 1 << 30
_STREAM_ROWS = 1000  # a stream is planned as a table of this size


@dataclass(frozen=True)
class Plan:
    """The stages of a cascade take the values of `specificity` and `max_literals` in turn."""

    recipe: Recipe
    n_clauses: int
    threshold: float
    specificity: tuple[float, ...]
    max_literals: tuple[int, ...]
    boost: bool
    n_bins: int
    binning: Binning
    epochs: int
    stop_early: bool
    seed: int

    def __post_init__(self) -> None:
        if not (
            self.specificity
            and self.max_literals
            and min(self.n_clauses, self.threshold, *self.specificity) >= 1
        ):
            raise SettingError(f"Expected settings of at least 1, found {self}.")


@dataclass(frozen=True)
class Shape:
    """`n_classes` is 0 for regression. A stream has no number of rows."""

    n_rows: int | None
    n_features: int
    n_classes: int


def check_settings(settings: Mapping[str, Any]) -> None:
    check_choice("recipe", settings["recipe"], "cascade", "paper")
    check_range("n_clauses", settings["n_clauses"], 1, 100_000, whole=True)
    check_range("threshold", settings["threshold"], 1, 1_000_000)
    check_range("specificity", settings["specificity"], 1, 1000)
    check_range("max_literals", settings["max_literals"], 1, 100_000, whole=True)
    check_choice("boost", settings["boost"], True, False, None)
    check_range("n_bins", settings["n_bins"], 2, 255, whole=True)
    check_choice("binning", settings["binning"], "auto", "quantile", "uniform", None)
    check_range("epochs", settings["epochs"], 1, 1_000_000, whole=True)
    if settings["n_jobs"] != -1:
        check_range("n_jobs", settings["n_jobs"], 1, 1024, whole=True)
    check_seed(settings["random_state"])


def make_plan(settings: Mapping[str, Any], shape: Shape, seed: int) -> Plan:
    """Fill in the settings that are None."""
    given = {name: value for name, value in settings.items() if name in Plan.__annotations__}
    given = {name: np.asarray(value).item() for name, value in given.items() if value is not None}
    given |= {name: (given[name],) for name in ("specificity", "max_literals") if name in given}
    choose = _paper if settings["recipe"] == "paper" else _cascade
    plan = replace(choose(shape, given.get("n_clauses"), seed), **given)
    return replace(plan, stop_early=plan.stop_early and "epochs" not in given)


def _paper(shape: Shape, n_clauses: int | None, seed: int) -> Plan:
    n_rows = shape.n_rows or 10_000
    n_clauses = n_clauses or (500 if shape.n_classes else 2000)
    return Plan(
        "paper",
        n_clauses,
        threshold=max(1.0, n_clauses * (4.0 if shape.n_classes else 2.5) / (1 if shape.n_rows else 5)),
        specificity=(5.0,),
        max_literals=(NO_BUDGET,),
        boost=True,
        n_bins=int(np.clip(360 / max(1, shape.n_features), 12, 32)),
        binning="auto",
        epochs=int(np.clip(300_000 // n_rows, 2, 30 if shape.n_classes else 100)),
        stop_early=False,
        seed=seed,
    )


def _cascade(shape: Shape, n_clauses: int | None, seed: int) -> Plan:
    """Tables differ in the clause lengths that suit them, so stages differ too, and the readout chooses."""
    n_rows = shape.n_rows or _STREAM_ROWS
    n_cascades = shape.n_classes if shape.n_classes > 2 else 1
    n_stages = np.clip(math.sqrt(n_rows) / 5, 12 if shape.n_rows else 8, 32) / n_cascades**0.4
    return Plan(
        "cascade",
        n_clauses or 64 * max(2, round(n_stages)),
        threshold=float(np.clip(round(7 * math.sqrt(n_rows)), 50, 2000)),
        specificity=(3.0, 6.0, 12.0, 24.0),
        max_literals=(NO_BUDGET, 12, 6),
        boost=True,
        n_bins=int(np.clip(min(800 / max(1, shape.n_features), 0.7 * math.sqrt(n_rows)), 6, 128)),
        binning="auto",
        epochs=int(np.clip(200_000 // n_rows, 1, 20)),
        stop_early=True,
        seed=seed,
    )


def memory_needed(plan: Plan, shape: Shape, frame: pd.DataFrame) -> int:
    """An automaton takes a byte, and is copied three times on its way into a checkpoint."""
    n_literals = 256 + most_literals(frame, plan.n_bins)
    n_slots = plan.n_clauses * max(1, shape.n_classes - (shape.n_classes == 2 and plan.recipe == "cascade"))
    readout_rows = min(len(frame), 100_000) if plan.recipe == "cascade" else 0
    return (
        4 * n_slots * n_literals
        + readout_rows * (n_slots // 4 + 40 * shape.n_classes)
        + len(frame) * (2 * shape.n_features + 80)
    )
