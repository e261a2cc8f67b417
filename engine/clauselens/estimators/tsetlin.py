"""`TsetlinClassifier` and `TsetlinRegressor`."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state

from clauselens.archive import Archive
from clauselens.arrays import Array
from clauselens.encoding import Binning, as_frame
from clauselens.encoding.columns import Rows
from clauselens.errors import DataError, ModelFileError
from clauselens.estimators.base import Classifier, Estimator
from clauselens.estimators.explanations import Explanations
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.target import Target, class_labels, refuse_one_value, target_name, target_values
from clauselens.settings import check_choice, check_range
from clauselens.tsetlin.epochs import Course, Epochs, fingerprint
from clauselens.tsetlin.examples import new_learner, refuse_unknown_classes
from clauselens.tsetlin.learner import Learner
from clauselens.tsetlin.opening import Opening
from clauselens.tsetlin.plan import Plan, Recipe, Shape, check_settings, make_plan, memory_needed
from clauselens.tsetlin.sample import Sample
from clauselens.tsetlin.stream import Stream


class _Tsetlin(Explanations, Estimator):
    _learner: Learner | None = None
    _course: Course | None = None  # of the fit, if there was one
    _stream: Stream | None = None  # once the fit is over, or if there was none
    _seen: Snapshot | None = None  # kept until the learner moves on

    def __init__(
        self,
        *,
        recipe: Recipe = "cascade",
        n_clauses: int | None = None,
        threshold: float | None = None,
        specificity: float | None = None,
        max_literals: int | None = None,
        boost: bool | None = True,
        n_bins: int | None = None,
        binning: Binning | None = "auto",
        epochs: int | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.recipe = recipe
        self.n_clauses = n_clauses
        self.threshold = threshold
        self.specificity = specificity
        self.max_literals = max_literals
        self.boost = boost
        self.n_bins = n_bins
        self.binning = binning
        self.epochs = epochs
        self.n_jobs = n_jobs
        self.random_state = random_state

    @abstractmethod
    def _targets(self, y: Any, n_rows: int) -> tuple[Array, Target]:
        """The checked targets, and what they are."""

    @property
    def model_(self) -> ClauseSet:
        model = self.snapshot().model
        assert isinstance(model, ClauseSet)
        return model

    @property
    def plan_(self) -> Plan:
        """The settings in force, with those that were left at None filled in."""
        if self._learner is None:
            raise AttributeError("The model has not been trained here, so it has no plan.")
        return self._learner.plan

    def check_settings(self) -> None:
        check_settings(self.get_params())

    def memory_needed(self, X: Rows, y: Any) -> int:
        frame = as_frame(X)
        shape = Shape(len(frame), frame.shape[1], len(self._targets(y, len(frame))[1].classes))
        return memory_needed(self._plan(shape), shape, frame)

    def steps(self, X: Rows, y: Any, resume: bool = False) -> Iterator[Progress]:
        epochs = self._resumed(X, y) if resume and self._learner else self._started(X, y)
        if epochs is None:
            return
        assert self._learner is not None
        for _ in epochs.steps(self.n_jobs):
            self._course, self._seen = epochs.course, None
            if epochs.course.finished:
                self._stream = Stream.after_fit(self._learner, self._learner.fitted())
                self.snapshot()
            yield self._progress()

    def partial_fit(self, X: Rows, y: Any) -> Self:
        """Learn these rows once each, in order. How rows are split into batches has no effect."""
        self.score_then_learn(X, y)
        return self

    def score_then_learn(self, X: Rows, y: Any) -> Array:
        """Like `partial_fit`, but returns what was predicted for each row before it was learnt."""
        return self._learn(X, y, None)

    def _learn(self, X: Rows, y: Any, classes: Any) -> Array:
        if self._learner is None and self._seen is not None:
            raise ModelFileError("This model is a moment of a run's history: it predicts, but cannot learn.")
        frame = self._learner.machine.encoder.select(X) if self._learner else as_frame(X)
        values, target = self._targets(y, len(frame))
        if not len(frame):
            return values
        first = values[:0]
        if self._learner is None:
            first = values[:1]  # nothing can be predicted for the very first row, so it is its own guess
            if not target.is_regression:
                known = first if classes is None else class_labels([*classes, *first], len(classes) + 1)
                target = Target(target.name).with_classes(known)
            plan = self._plan(Shape(None, frame.shape[1], len(target.classes)))
            self._stream = Stream.opened(
                plan, Opening(frame.iloc[:1].copy(), first.copy()), target, self._class_weight
            )
            frame, values = frame.iloc[1:], values[1:]
        elif self._stream is None:  # the fit was broken off
            self._stream = Stream.after_fit(self._learner, self.model_)
        stream = self._stream
        stream.check(frame, values)
        predictions = stream.learn(frame, values, self._class_weight, self.n_jobs) if len(values) else values
        self._learner, self._seen = stream.learner, None
        return np.concatenate([first, predictions]) if len(first) else predictions

    @property
    def _class_weight(self) -> Any:
        return getattr(self, "class_weight", None)

    def _plan(self, shape: Shape) -> Plan:
        self.check_settings()
        seed = int(check_random_state(self.random_state).randint(2**31))
        return make_plan(self.get_params(), shape, seed)

    def _started(self, X: Rows, y: Any) -> Epochs:
        frame = as_frame(X)
        values, target = self._targets(y, len(frame))
        refuse_one_value(target.name, values)
        plan = self._plan(Shape(len(frame), frame.shape[1], len(target.classes)))
        refuse_unknown_classes(self._class_weight, target)
        learner, rows = new_learner(
            plan, frame, values, target, self._class_weight, check=True, n_jobs=self.n_jobs
        )
        if (rows.codes == rows.codes[:, :1]).all():
            raise DataError("No usable feature: every column is empty, constant or different in each row.")
        epochs = Epochs(learner, rows)
        self._learner, self._course, self._stream, self._seen = learner, epochs.course, None, None
        return epochs

    def _resumed(self, X: Rows, y: Any) -> Epochs | None:
        if self._learner is None or self._course is None or self._stream is not None:
            return None
        codes = self._learner.machine.encoder.encode(X)
        values = self._learner.values(self._targets(y, codes.shape[1])[0])
        rows = Sample(codes, values, np.ones(len(values)))
        if fingerprint(rows) != self._course.rows:
            raise DataError("Expected the rows that the fit began with, found others.")
        return Epochs(self._learner, rows, self._course)

    def _progress(self) -> Progress:
        assert self._learner is not None
        tally, course = self._learner.tally, self._course
        if course is None:
            return Progress(tally.rows_seen, fraction=1.0, rows_streamed=tally.rows_streamed)
        fitted = tally.rows_seen - tally.rows_streamed
        epoch = -(-fitted // course.epoch_rows)
        epochs, fraction = (
            (epoch, 1.0) if course.finished else (self.plan_.epochs, fitted / course.total_rows)
        )
        return Progress(tally.rows_seen, epoch, epochs, fraction, tally.rows_streamed)

    def _snapshot(self) -> Snapshot | None:
        if self._seen is None and self._learner is not None:
            # The paper recipe needs no readout, so its model never lags behind its automata.
            lags = self.plan_.recipe == "paper" and self._learner.tally.rows_streamed > 0
            model = self._learner.current() if self._stream is None or lags else self._stream.model
            self._seen = Snapshot(model, self._progress())
        return self._seen

    def _store(self, archive: Archive) -> None:
        if self._learner is not None:
            self._learner.store(archive)
        if self._course is not None:
            archive.put("course", self._course)
        if self._stream is not None:
            self._stream.store(archive)

    def _restore(self, snapshot: Snapshot, archive: Archive) -> None:
        self._seen = snapshot
        if "plan" in archive.header:
            self._learner = Learner.restore(archive, self.model_)
            self._course = archive.take("course", Course) if "course" in archive.header else None
            self._stream = Stream.restore(archive, self._learner) if "due" in archive.header else None


class TsetlinClassifier(_Tsetlin, Classifier):
    """A weighted sum of readable AND-rules that predicts a class. docs/python.md lists the settings."""

    def __init__(
        self,
        *,
        recipe: Recipe = "cascade",
        n_clauses: int | None = None,
        threshold: float | None = None,
        specificity: float | None = None,
        max_literals: int | None = None,
        boost: bool | None = True,
        n_bins: int | None = None,
        binning: Binning | None = "auto",
        epochs: int | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
    ) -> None:
        super().__init__(
            recipe=recipe,
            n_clauses=n_clauses,
            threshold=threshold,
            specificity=specificity,
            max_literals=max_literals,
            boost=boost,
            n_bins=n_bins,
            binning=binning,
            epochs=epochs,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.class_weight = class_weight

    def check_settings(self) -> None:
        super().check_settings()
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                check_range(f"class_weight[{label!r}]", weight or 0, 1e-9, 10**9)
        else:
            check_choice("class_weight", self.class_weight, None, "balanced")

    def partial_fit(self, X: Rows, y: Any, classes: Any = None) -> Self:
        """Learn these rows once each, in order. `classes` is optional: a new class is added when it comes."""
        self._learn(X, y, classes)
        return self

    def _targets(self, y: Any, n_rows: int) -> tuple[Array, Target]:
        labels = class_labels(y, n_rows)
        return labels, Target(target_name(y)).with_classes(labels)


class TsetlinRegressor(RegressorMixin, _Tsetlin):  # type: ignore[misc]
    """A weighted sum of readable AND-rules that predicts a number. docs/python.md lists the settings."""

    def _targets(self, y: Any, n_rows: int) -> tuple[Array, Target]:
        return target_values(y, n_rows), Target(target_name(y))
