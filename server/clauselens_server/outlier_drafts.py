"""The draft of a run that finds unusual rows. It has no target, and holds no rows out."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from clauselens.errors import DataError, SettingError
from clauselens.tables.problem import columns_to_judge
from clauselens_server.datasets import Dataset
from clauselens_server.drafts import NOTHING_HELD_OUT, Draft, reading_of
from clauselens_server.estimators import new_estimator
from clauselens_server.records import Run, RunRequest
from clauselens_server.rows import Role
from clauselens_server.settings import in_words
from clauselens_server.store.home import new_id


def requested(request: RunRequest, dataset: Dataset, table: pd.DataFrame, max_model_bytes: int) -> Draft:
    for name in ("target", "task", "replay", "weight", "imitate"):
        if getattr(request, name):
            raise SettingError(f"A run that finds unusual rows takes no {name}. Leave it out.")
    if len(table) < 2:
        raise DataError(f"Expected at least two rows to compare, found {len(table)}.")
    features = columns_to_judge(table, dataset.kinds, request.drop)
    run = Run(
        **request.model_dump(include={"target", "task", "model", "rows_per_second", "pace_seconds"}),
        id=new_id(),
        created=datetime.now(UTC),
        dataset_id=dataset.id,
        name=dataset.name,
        data_hash=dataset.sha256,
        reading=reading_of(dataset),
        overrides=dataset.options,
        found=dataset.found,
        features=features,
        drop=tuple(name for name in table.columns if name not in features),
        settings=request.settings | {"random_state": request.settings.get("random_state") or 0},
        split=NOTHING_HELD_OUT,
        table_rows=len(table),
    )
    if (needed := new_estimator(run).memory_needed(table[list(features)], None)) > max_model_bytes:
        raise SettingError(
            f"This model would need about {in_words(needed)} of memory, and the limit is "
            f"{in_words(max_model_bytes)} (CLAUSELENS_MAX_MODEL_BYTES). Use fewer columns."
        )
    return Draft(run, table, np.full(len(table), Role.TRAINED, np.uint8), table.iloc[:0])
