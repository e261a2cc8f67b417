"""A Tsetlin Machine that another library has trained. It comes from Python, by `show` or `watch`."""

import pandas as pd

from clauselens.errors import SettingError
from clauselens_server.models.drafts import RunDraft
from clauselens_server.models.kinds.tsetlin import TsetlinRuns
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.runs import RunRequest


class AdoptedRuns(TsetlinRuns):
    name = "adopted Tsetlin Machine"
    progress = "by update"
    counted = "update"
    takes_fed_rows = False

    def pose(self, request: RunRequest, dataset: Dataset, table: pd.DataFrame) -> RunDraft:
        raise SettingError(
            "An adopted machine is trained by its own library. Open it with `show` or `watch`."
        )
