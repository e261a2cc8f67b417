"""`TsetlinOutlierDetector`: the scikit-learn estimator."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OutlierMixin
from sklearn.utils import check_random_state

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Floats, Ints
from clauselens.encoding import as_frame
from clauselens.encoding.columns import Rows
from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.outliers.learning import MOST_ROWS, Contamination, OutlierSettings, learn
from clauselens.outliers.model import OutlierModel
from clauselens.outliers.reasons import MOST_REASONS, reasons
from clauselens.outliers.summary import notes, summary
from clauselens.settings import check_range, check_seed

MAX_COLUMNS = 60  # a fit's time grows with the square of the columns modelled


class TsetlinOutlierDetector(OutlierMixin, Estimator):  # type: ignore[misc]
    """Finds unusual rows, and says why. It learns each column from the others, with a scorecard.

    A value's surprise is minus the log of how likely its scorecard is to miss by so much, plus half of the
    same for its distance from the middle of its own column. One that contradicts its row counts more.
    A row's surprise is the sum over its values.

    Parameters
    ----------
    contamination : "auto" or float, default="auto"
        The share of the training rows to call odd, up to 0.5. "auto" takes those whose surprise stands
        apart from the rest, and at most 5%.
    random_state : int or RandomState, optional
        The same seed and rows give the same model.
    max_columns : int, optional
        The most columns to learn from each other, by default 60. The rest are judged on their own.

    Attributes
    ----------
    offset_ : float
        `decision_function` is `score_samples` less this.
    modelled_ : tuple of str
        The columns that were learnt from each other.
    notes_ : list of str
        What was left out or capped, in sentences.
    model_ : OutlierModel
        The immutable model.
    schema_ : mapping of str to ColumnSchema
        The kind of each column that it judges.
    origin_ : mapping
        JSON values that say where the training rows came from. They are saved with the model.
    n_features_in_ : int
        The number of training columns, with the free text and identifiers that were left out.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> import pandas as pd
    >>> from clauselens import TsetlinOutlierDetector
    >>> X = pd.DataFrame({"age": [2, 40] * 100, "weight": [11, 70, 13, 80] * 50})
    >>> X.loc[5, "weight"] = 11
    >>> odd = TsetlinOutlierDetector(random_state=0).fit(X)
    >>> int(odd.score_samples(X).argmin())
    5
    >>> odd.reasons(X.iloc[[5]]).set_index("feature").text["weight"]
    'weight is 11; most rows with age >= 20 have 70 to 80'
    """

    _shown: Snapshot | None = None
    _seed: int | None = None

    def __init__(
        self,
        contamination: Contamination = "auto",
        random_state: int | np.random.RandomState | None = None,
        max_columns: int | None = None,
    ) -> None:
        self.contamination = contamination
        self.random_state = random_state
        self.max_columns = max_columns

    def check_settings(self) -> None:
        share = self.contamination
        if share != "auto" and not (isinstance(share, float | np.floating) and 0 < share <= 0.5):
            raise SettingError(
                f"Setting contamination: expected 'auto' or a share above 0 and up to 0.5, found {share!r}."
            )
        check_range("max_columns", self.max_columns, 2, 1000, whole=True)
        check_seed(self.random_state)

    def memory_needed(self, X: Rows, y: Any = None) -> int:
        """A surprise for each cell, some floats for each cell learnt from, and each pair's correlation."""
        n_rows, n_columns = as_frame(X).shape
        return n_columns * (16 * n_rows + 48 * min(n_rows, MOST_ROWS) + 8 * n_columns) + (64 << 20)

    def tuning_space(self, n_rows: int) -> dict[str, list[Any]]:
        raise SettingError("Without a target there is nothing to tune an outlier detector by.")

    def fit(self, X: Rows, y: Any = None, callback: Callable[[Snapshot], object] | None = None) -> Self:
        """`y` is ignored. `callback` receives a snapshot after each column."""
        return super().fit(X, None, callback)

    def steps(self, X: Rows, y: Any = None, resume: bool = False) -> Iterator[Progress]:
        self.check_settings()
        begun = self.model_ if resume and self._shown and self._seed is not None else None
        if begun is None or self._seed is None:
            self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        settings = OutlierSettings(self.contamination, self.max_columns or MAX_COLUMNS, self._seed)
        for model in learn(as_frame(X), settings, begun):
            done, planned = len(model.scorecards) + 1, len(model.facts.modelled) + 1
            self._shown = Snapshot(model, Progress(done * model.facts.n_rows, 1, 1, done / planned))
            yield self._shown.progress

    @property
    def model_(self) -> OutlierModel:
        model = self.snapshot().model
        assert isinstance(model, OutlierModel)
        return model

    @property
    def offset_(self) -> float:
        return -self.model_.facts.cutoff

    @property
    def modelled_(self) -> tuple[str, ...]:
        return self.model_.modelled

    @property
    def notes_(self) -> list[str]:
        return notes(self.model_)

    @property
    def n_features_in_(self) -> int:
        return len(self.model_.facts.names)

    @property
    def feature_names_in_(self) -> Array:
        names = self.model_.facts.names
        if names == tuple(f"x{i}" for i in range(len(names))):
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(names, dtype=object)

    def summary(self) -> str:
        """Each column, with those that it is mainly judged against."""
        return summary(self.model_)

    def surprises(self, X: Rows) -> pd.DataFrame:
        """The surprise of each value. A row's sum is minus its `score_samples`."""
        return pd.DataFrame(self.model_.surprises(X), columns=self.model_.encoder.features)

    def score_samples(self, X: Rows) -> Floats:
        """Lower is odder."""
        return np.asarray(-self.model_.surprises(X).sum(axis=1))

    def decision_function(self, X: Rows) -> Floats:
        """Negative for an odd row."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Rows) -> Ints:
        """-1 for an odd row, and 1 for any other."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def reasons(self, X: Rows, most: int = MOST_REASONS) -> pd.DataFrame:
        """`row` (a position), `feature`, `surprise`, `text` and `against`, the columns that it contradicts.

        Every row has its most surprising value, and then other notable ones, up to `most` in all.
        """
        check_range("most", most, 1, 10**6, whole=True)
        found = [vars(reason) for reason in reasons(self.model_, X, most)]
        return pd.DataFrame(found, columns=["row", "feature", "surprise", "text", "against"])

    def _importance(self, codes: Codes) -> Floats:
        raise SettingError("An outlier detector has no importance. Its `surprises` say which values matter.")

    def _snapshot(self) -> Snapshot | None:
        return self._shown

    def _store(self, archive: Archive) -> None:
        if self._seed is not None:
            archive.put("seed", self._seed)

    def _restore(self, snapshot: Snapshot, archive: Archive) -> None:
        self._shown = snapshot
        self._seed = abs(archive.take("seed", int)) if "seed" in archive.header else None
