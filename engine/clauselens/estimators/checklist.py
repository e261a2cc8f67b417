"""`ChecklistClassifier`: the scikit-learn estimator."""

import math
from collections.abc import Iterator
from typing import Any, NoReturn, Self, get_args

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Floats
from clauselens.checklist.search import PROGRAM_CLAUSES, ChecklistPlan, ChecklistSearch, NoRuleInTime, Solver
from clauselens.encoding import fit_encoder
from clauselens.encoding.columns import Rows
from clauselens.encoding.fitting import most_literals, most_terms
from clauselens.encoding.vocabulary import MOST_TERMS
from clauselens.errors import DataError, SettingError
from clauselens.estimators.base import Classifier
from clauselens.estimators.exporting import Exporting
from clauselens.model.checklist import Checklist
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.target import MAX_CLASSES, Target, class_labels, refuse_one_value, target_name
from clauselens.settings import check_choice, check_range, check_seed

_NOT_FOR_NUMBERS = "A checklist predicts classes: group the values into a few, or use TsetlinRegressor."
_NO_CUTOFF = "A checklist says yes or no, so it has no cut-off to move. Use TsetlinClassifier for that."


class ChecklistClassifier(Classifier, Exporting):
    """A short rule of the form "at least 2 of these 4 hold", which minimises errors + penalty x literals.

    Parameters
    ----------
    solver : {"anneal", "ilp", "incremental"}, default="anneal"
        Simulated annealing, the integer program, or that program on parts of the rows.
    n_clauses : int, optional
        The most clauses in a rule, from 1 to 50. Settings left at None are chosen from the data.
    penalty : float, optional
        What a literal costs, in wrong rows.
    time_limit : float, optional
        The seconds that the search may take: by default no limit for annealing, and 30 for the others.
    random_state : int or RandomState, optional
        The same seed and rows give the same rule, unless a time limit cuts the search short.
    n_bins : int, optional
        The most bins for a number, from 2 to 255.
    max_terms : int, optional
        The most words and pairs of words to choose from, shared among the text columns.

    Attributes
    ----------
    rule_, model_ : Checklist
        The immutable rule. It prints as a checklist.
    rule_size_ : int
        Its number of literals.
    classes_ : ndarray
        The labels, sorted.
    schema_ : mapping of str to ColumnSchema
        The kind of each training column.
    origin_ : mapping
        JSON values that say where the training rows came from. They are saved with the model.
    n_features_in_ : int
        The number of training columns.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> import itertools
    >>> import pandas as pd
    >>> from clauselens import ChecklistClassifier
    >>> signs = list(itertools.product([False, True], repeat=3))
    >>> X = pd.DataFrame(signs * 10, columns=["fever", "cough", "rash"])
    >>> ill = X.sum(axis=1) >= 2
    >>> model = ChecklistClassifier(random_state=0).fit(X, ill)
    >>> model.rule_size_, model.score(X, ill)
    (3, 1.0)
    """

    has_graded_scores = False

    _shown: Checklist | None = None
    _search: ChecklistSearch | None = None
    _progress = Progress()
    _seed: int | None = None

    def __init__(
        self,
        solver: Solver = "anneal",
        n_clauses: int | None = None,
        penalty: float | None = None,
        time_limit: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_bins: int | None = None,
        max_terms: int | None = None,
    ) -> None:
        self.solver = solver
        self.n_clauses = n_clauses
        self.penalty = penalty
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_bins = n_bins
        self.max_terms = max_terms

    def check_settings(self) -> None:
        check_choice("solver", self.solver, *get_args(Solver))
        check_range("n_clauses", self.n_clauses, 1, 50, whole=True)
        check_range("penalty", self.penalty, 0, 10**9)
        check_range("time_limit", self.time_limit, 0.001, 10**6)
        check_range("n_bins", self.n_bins, 2, 255, whole=True)
        check_range("max_terms", self.max_terms, 1, MOST_TERMS, whole=True)
        check_seed(self.random_state)

    def memory_needed(self, X: Rows, y: Any) -> int:
        """Each rule has a bit for each literal and row. The whole program has every row in every clause."""
        frame = self._frame_to_fit(X, y)
        n_classes = len(_classes(y, len(frame))[0].classes)
        n_rules = n_classes if n_classes > 2 else 1
        n_terms = most_terms(frame, self._max_terms)
        n_literals = most_literals(frame, self._n_bins(len(frame))) + 2 * n_terms
        entries = (self.n_clauses or PROGRAM_CLAUSES) * (frame.shape[1] + 10) if self.solver == "ilp" else 0
        return len(frame) * (
            n_rules * (n_literals // 8 + 30) + 3 * (frame.shape[1] + n_terms) + 60 + 150 * entries
        )

    def tuning_space(self, n_rows: int) -> dict[str, list[Any]]:
        usual_penalty = max(1, 0.0005 * n_rows)
        penalties = [round(times * usual_penalty, 1) for times in (0.25, 0.5, 1, 2, 4)]
        return {"n_clauses": [1, 2, 3, 5, 10], "penalty": penalties, "n_bins": [8, 16, 32, 64]}

    def steps(self, X: Rows, y: Any, resume: bool = False) -> Iterator[Progress]:
        """Resuming repeats the search from its seed, and shows the saved rule until it has caught up."""
        self.check_settings()
        saved = self._snapshot() if resume else None
        if saved is not None and saved.progress.fraction == 1:
            return
        if saved is None or self._seed is None:
            self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        frame = self._frame_to_fit(X, y)
        search = self._new_search(frame, y, self._seed)
        try:
            for fraction in search.run():
                if saved is None or fraction > saved.progress.fraction:
                    self._shown, self._search = None, search
                    self._progress = Progress(math.ceil(fraction * len(frame)), 1, 1, min(fraction, 0.999))
                yield self._progress
            self._shown, self._progress = search.checklist(), Progress(len(frame), 1, 1, 1.0)
        except NoRuleInTime:
            self._shown = self._search = None
            raise
        self._search = None
        yield self._progress

    @property
    def rule_(self) -> Checklist:
        """Prints as a checklist."""
        model = self.model_
        assert isinstance(model, Checklist)
        return model

    @property
    def rule_size_(self) -> int:
        """The number of literals."""
        return self.rule_.size

    def curve(self, X: Rows | None = None, y: Any = None) -> pd.DataFrame:
        """`size` and `accuracy` of the best rule found at each size: on these rows, or the training rows."""
        rule = self.rule_
        if X is None:
            accuracy = [1 - card.errors / card.rows for card in rule.curve]
        else:
            codes = rule.encoder.encode(X)
            accuracy = rule.accuracies(codes, rule.target.class_numbers(class_labels(y, codes.shape[1])))
        return pd.DataFrame({"size": [card.size for card in rule.curve], "accuracy": accuracy})

    def pick(self, size: int) -> Self:
        """From now on predict, print, save and export the rule of this size from `curve`."""
        self._shown, self._search = self.rule_.picked(size), None
        return self

    def with_cutoff(self, p: float | None) -> NoReturn:
        """Refused: a checklist has no cut-off."""
        raise SettingError(_NO_CUTOFF)

    def with_costs(self, *, miss: float, false_alarm: float) -> NoReturn:
        """Refused: a checklist has no cut-off."""
        raise SettingError(_NO_CUTOFF)

    def _importance(self, codes: Codes) -> Floats:
        return self.rule_.reliance(codes)

    def _n_bins(self, n_rows: int) -> int:
        """On a few hundred rows, some of many cuts fit the noise. Programs slow down with every literal."""
        return self.n_bins or int(np.clip(round(n_rows**0.5 / 2), 8, 32 if self.solver == "anneal" else 10))

    @property
    def _max_terms(self) -> int:
        """A short rule takes only the most telling words, and programs slow down with every literal."""
        return self.max_terms or (200 if self.solver == "anneal" else 40)

    def _new_search(self, frame: pd.DataFrame, y: Any, seed: int) -> ChecklistSearch:
        target, labels = _classes(y, len(frame))
        classes = target.class_numbers(labels)
        encoder = fit_encoder(frame, classes, self._n_bins(len(frame)), max_terms=self._max_terms)
        if not encoder.bits:
            raise DataError("Expected a column whose values differ between rows, found none.")
        plan = ChecklistPlan(self.solver, self.n_clauses, self.penalty, self.time_limit, seed)
        return ChecklistSearch(plan, encoder, target, encoder.encode(frame), classes)

    def _snapshot(self) -> Snapshot | None:
        if self._shown is None and self._search is not None:
            self._shown = self._search.checklist()
        return None if self._shown is None else Snapshot(self._shown, self._progress)

    def _store(self, archive: Archive) -> None:
        if self._seed is not None:
            archive.put("seed", self._seed)

    def _restore(self, snapshot: Snapshot, archive: Archive) -> None:
        assert isinstance(snapshot.model, Checklist)
        self._shown, self._progress = snapshot.model, snapshot.progress
        self._seed = abs(archive.take("seed", int)) if "seed" in archive.header else None


def _classes(y: Any, n_rows: int) -> tuple[Target, Array]:
    """The checked target and labels, with advice for a target that is a quantity."""
    values = np.asarray(y)
    if values.dtype.kind in "iuf" and values.size:
        if values.dtype.kind == "f" and (np.modf(values[np.isfinite(values)])[0] != 0).any():
            raise DataError(
                f"Unknown label type: target {target_name(y)!r} is continuous. {_NOT_FOR_NUMBERS}"
            )
        if (count := len(np.unique(values))) > MAX_CLASSES:
            raise DataError(f"Target {target_name(y)!r} has {count:,} different numbers. {_NOT_FOR_NUMBERS}")
    labels = class_labels(y, n_rows)
    refuse_one_value(target_name(y), labels)
    return Target(target_name(y)).with_classes(labels), labels
