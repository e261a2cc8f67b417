"""Rows as an estimator takes them, and what its file says of where they came from."""

from typing import Any

import pandas as pd

from clauselens.model.weights import weighting
from clauselens.tables import ReadOptions
from clauselens.tables.checks.target import TARGET_COLUMNS
from clauselens.tables.weights import weights_in
from clauselens_server.records.runs import Run


def origin_of(run: Run) -> dict[str, Any]:
    reading = run.reading.model_dump(mode="json", include={"day_first", "missing", "latest_year"})
    origin: dict[str, Any] = {"sha256": run.data_hash, "split": run.split.model_dump(), "reading": reading}
    if run.overrides is not None and run.found is not None:
        origin |= file_in_origin(run.overrides, run.found)
    return origin | columns_in_origin(run.weight, run.imitates)


def file_in_origin(overrides: ReadOptions, found: ReadOptions) -> dict[str, Any]:
    """What a model file says of how its table was read. The columns' kinds are in its encoder."""
    found_plainly = found.model_dump(mode="json", exclude_defaults=True, exclude={"kinds", "missing"})
    return {"options": overrides.model_dump(mode="json"), "found": found_plainly}


def columns_in_origin(weight: str | None, imitates: str | None) -> dict[str, str]:
    """What a model file says of the columns that were neither target nor feature, if there were any."""
    return {part: name for part, name in {"weight": weight, "imitates": imitates}.items() if name is not None}


def weights_of(run: Run, rows: pd.DataFrame) -> dict[str, Any]:
    """The rows' weights as an argument of `fit` and its like, if the run has any."""
    options = weighting(None if run.weight is None else weights_in(rows[run.weight]))
    return options if run.exposure is None else options | {"exposure": rows[run.exposure]}


def examples(run: Run, rows: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
    """X and y of rows that all have a label."""
    if run.event is not None:
        return rows[list(run.features)], rows[[run.target, run.event]]
    y = rows[run.learnt]
    return rows[list(run.features)], TARGET_COLUMNS[run.task].as_learnt(y) if run.task else y
