"""`PictureClassifier` and `SignalClassifier`: one convolutional machine, for two shapes of row."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Floats
from clauselens.convolution.grid import Grid, as_numbers
from clauselens.convolution.heat import heat, importance
from clauselens.convolution.learning import ConvolutionalFit, make_plan
from clauselens.convolution.machine import ConvolutionPlan
from clauselens.convolution.model import BITS, PatternSet
from clauselens.convolution.stream import PatternStream
from clauselens.convolution.windows import Layers, Size
from clauselens.convolution.words import pattern_table
from clauselens.encoding.columns import Rows, as_frame, with_names
from clauselens.errors import DataError, ModelFileError, SettingError
from clauselens.estimators.base import Classifier
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.target import Label, Target, class_labels, refuse_one_value, target_name
from clauselens.settings import check_range, check_seed
from clauselens.tables.layout.numbered import NumberedColumns, numbered_columns, square_shape
from clauselens.threads import each, n_threads

Shape = tuple[int, ...]
_ROWS_A_THREAD = 256  # on fewer, starting a thread costs more than it saves


class ConvolutionalClassifier(Classifier):
    """The settings that both kinds share. None leaves a setting to the data."""

    kind: ClassVar[str]
    expected_shapes: ClassVar[str]
    _phase: ConvolutionalFit | PatternStream | Snapshot | None = None

    def __init__(
        self,
        shape: Sequence[int] | int | None = None,
        patch: Sequence[int] | int | None = None,
        n_clauses: int | None = None,
        threshold: int | None = None,
        specificity: float | None = None,
        max_literals: int | None = None,
        epochs: int | None = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.shape = shape
        self.patch = patch
        self.n_clauses = n_clauses
        self.threshold = threshold
        self.specificity = specificity
        self.max_literals = max_literals
        self.epochs = epochs
        self.n_jobs = n_jobs
        self.random_state = random_state

    @abstractmethod
    def _layers(self, shape: Shape) -> Layers | None:
        """None if this kind has no rows of such a shape."""

    @abstractmethod
    def flat_shape(self, n_points: int, numbered: NumberedColumns | None) -> Shape | None:
        """What flat rows are taken to be when `shape` does not say."""

    @abstractmethod
    def _patch(self) -> Size | None: ...

    @property
    def model_(self) -> PatternSet:
        model = self.snapshot().model
        assert isinstance(model, PatternSet)
        return model

    @property
    def plan_(self) -> ConvolutionPlan:
        """The settings in force, with those that were left at None filled in."""
        if isinstance(self._phase, ConvolutionalFit):
            return self._phase.machine.plan
        if isinstance(self._phase, PatternStream):
            return self._phase.plan
        raise AttributeError("The model has not been trained here, so it has no plan.")

    def heat(self, X: Rows, output: Label | None = None) -> Floats:
        """What each point counts toward the predicted class, or the one named. It is shaped like X.

        A row's sum is its score for that class, less a constant of the class.
        """
        model = self.model_
        codes = model.encoder.encode(X)
        if output is None:
            outputs = model.outputs(codes)
        elif output in model.target.classes:
            outputs = np.full(codes.shape[1], model.target.classes.index(output))
        else:
            raise SettingError(f"output: expected one of {list(model.target.classes)}, found {output!r}.")
        return model.encoder.like(X, heat(model, model.encoder.values(codes), outputs))

    def patterns(self) -> pd.DataFrame:
        """The clauses that count, heaviest first.

        `output` is the class that each favours most, and `weight` what one match adds to its score. `text`
        is what it asks of a patch of `patch` points, `dilation` apart, and `where` is where it may match.
        """
        return pattern_table(self.model_)

    def check_settings(self) -> None:
        if self.shape is not None and self._layers(_sides("shape", self.shape)) is None:
            raise SettingError(f"Setting shape: expected {self.expected_shapes}, found {self.shape!r}.")
        self._patch()
        check_range("n_clauses", self.n_clauses, 1, 100_000, whole=True)
        check_range("threshold", self.threshold, 1, 1_000_000, whole=True)
        check_range("specificity", self.specificity, 1, 1000)
        check_range("max_literals", self.max_literals, 1, 100_000, whole=True)
        check_range("epochs", self.epochs, 1, 1_000_000, whole=True)
        if self.n_jobs != -1:
            check_range("n_jobs", self.n_jobs, 1, 1024, whole=True)
        check_seed(self.random_state)

    def grid_for(self, X: Rows) -> Grid:
        """How these rows are read. A table's numbered columns are put in order, and its others left out."""
        self.check_settings()
        given = None if self.shape is None else _sides("shape", self.shape)
        columns: list[str] = []
        numbered = None
        if isinstance(X := with_names(X), pd.DataFrame):
            columns = as_frame(X).columns.tolist()
            numbered = numbered_columns(columns)
            if numbered and given and numbered.names.size != math.prod(given):
                numbered = None
            found: Shape = (numbered.names.size if numbered else len(columns),)
        else:
            found = as_numbers(X).shape[1:]
        shape = given or (self.flat_shape(found[0], numbered) if len(found) == 1 else found)
        layers = self._layers(shape) if shape and min(shape) > 0 else None
        if shape is None or layers is None or math.prod(shape) != math.prod(found):
            expected = f"rows of shape {given}" if given else f"rows of shape {self.expected_shapes}"
            raise DataError(f"Expected {expected}, found {found}. `shape` says how to read flat rows.")
        if (patch := self._patch()) and (patch[0] > layers[1] or patch[1] > layers[2]):
            raise SettingError(f"Setting patch: {self.patch!r} does not fit in a row of shape {shape}.")
        has_colours = len(shape) == 3
        if numbered:
            columns = numbered.in_order(layers[0] if has_colours else 1)
        return Grid((), (), shape=shape, layers=layers, columns=tuple(columns), channels_last=has_colours)

    def memory_needed(self, X: Rows, y: Any) -> int:
        grid = self.grid_for(X)
        values, _, _ = self._examples(grid, X, y)
        plan = self._plan(0, len(values))
        bits = BITS[self.kind].fit(values, plan.patch, plan.n_banks)
        a_row = values[0].nbytes + 2 * bits.planes(values[:1]).nbytes + plan.n_clauses
        a_clause = 4 * max(window.n_literals for window in bits.windows) + 24 * min(len(values), 2048)
        return int(len(values) * a_row + plan.n_clauses * a_clause)

    def tuning_space(self, n_rows: int) -> dict[str, list[Any]]:
        return {"specificity": [1.5, 2, 3, 5, None], "max_literals": [6, 10, 16, 24, None]}

    def steps(self, X: Rows, y: Any, resume: bool = False) -> Iterator[Progress]:
        if resume and isinstance(self._phase, PatternStream):  # the fit is over
            return
        fit = self._phase if resume and isinstance(self._phase, ConvolutionalFit) else None
        grid = fit.model.encoder if fit else self.grid_for(X)
        values, labels, target = self._examples(grid, X, y)
        refuse_one_value(target.name, labels)
        classes = target.class_numbers(labels)
        if fit is None:
            plan = self._plan(self._new_seed(), len(values))
            fit = ConvolutionalFit.start(self.kind, plan, grid, target, values, classes)
        for _ in fit.steps(values, classes, self.n_jobs):
            self._phase = fit if fit.progress.fraction < 1 else PatternStream.after(fit, values, classes)
            yield fit.progress

    def partial_fit(self, X: Rows, y: Any, classes: Any = None) -> Self:
        """Learn these rows, in order. How rows are split into batches has no effect."""
        self.score_then_learn(X, y, classes)
        return self

    def score_then_learn(self, X: Rows, y: Any, classes: Any = None) -> Array:
        """Like `partial_fit`, but returns what was predicted for each row before it was learnt."""
        phase = self._phase
        if isinstance(phase, Snapshot):
            raise ModelFileError(
                "This model was adopted, or is a moment of a run: it predicts, but cannot learn."
            )
        self.check_settings()
        grid = phase.model.encoder if phase else self.grid_for(X)
        values, labels, target = self._examples(grid, X, y)
        if not len(values):
            return labels
        n_opening = 0
        if phase is None:  # nothing can be predicted for the very first row, so it is its own guess
            known = labels[:1] if classes is None else class_labels([*classes, labels[0]], len(classes) + 1)
            phase, n_opening = (
                self._opened(grid, Target(target.name).with_classes(known), values[:1], labels[:1]),
                1,
            )
        elif isinstance(phase, ConvolutionalFit):
            phase = PatternStream.after(phase, values[:0], np.zeros(0, np.int64))
        planner = partial(self._plan, phase.plan.seed)
        guesses = phase.learn(values[n_opening:], labels[n_opening:], planner, self.n_jobs)
        self._phase = phase
        return np.concatenate([labels[:n_opening], guesses]).astype(phase.model.target.labels.dtype)

    def _opened(self, grid: Grid, target: Target, values: Array, labels: Array) -> PatternStream:
        classes = target.class_numbers(labels)
        fit = ConvolutionalFit.start(
            self.kind, self._plan(self._new_seed(), 1), grid, target, values, classes
        )
        stream = PatternStream.fitted(fit, values, classes, self.n_jobs)
        return replace(stream, progress=Progress(rows_seen=1, fraction=1, rows_streamed=1))

    def _examples(self, grid: Grid, X: Rows, y: Any) -> tuple[Array, Array, Target]:
        values = grid.values(grid.encode(X))
        labels = class_labels(y, len(values))
        return values, labels, Target(target_name(y)).with_classes(labels)

    def _new_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    def _plan(self, seed: int, n_rows: int) -> ConvolutionPlan:
        return make_plan(self.kind, self.get_params(), self._patch(), n_rows, seed)

    def _apply(self, function: Any, X: Rows) -> Array:
        codes = self.model_.encoder.encode(X)
        n_parts = max(min(n_threads(self.n_jobs), codes.shape[1] // _ROWS_A_THREAD), 1)
        parts = np.array_split(codes, n_parts, axis=1)
        return np.concatenate(each(lambda number: function(parts[number]), n_parts, n_parts))

    def _importance(self, codes: Codes) -> Floats:
        return importance(self.model_, codes)

    def _snapshot(self) -> Snapshot | None:
        return self._phase if isinstance(self._phase, Snapshot | None) else self._phase.snapshot()

    def _store(self, archive: Archive) -> None:
        if isinstance(self._phase, ConvolutionalFit | PatternStream):
            self._phase.store(archive)

    def _restore(self, snapshot: Snapshot, archive: Archive) -> None:
        self._phase = snapshot
        if "plan" in archive.header:
            phase = ConvolutionalFit if "checksum" in archive.header else PatternStream
            self._phase = phase.restore(self.model_, snapshot.progress, archive)

    @classmethod
    def _setting_from_json(cls, value: Any) -> Any:
        return tuple(value) if isinstance(value, list) else value

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = False
        tags.input_tags.three_d_array = True
        return tags


class PictureClassifier(ConvolutionalClassifier):
    """A convolutional Tsetlin Machine for (rows, height, width) or (rows, height, width, colours).

    Its clauses are patterns of a few pixels, which count wherever they match. None leaves a setting to the
    data.

    Parameters
    ----------
    shape : (height, width) or (height, width, colours), to read flat rows. By default they are square, or as
        the numbers in a table's column names say.
    patch : the side of the window, or (height, width). By default there are several, of 3 to 5 pixels.
    n_clauses : in all, shared by the classes: 3,072 to 9,216 by the number of rows.
    threshold : T, of each bank of clauses. By default it is the bank's size.
    specificity : s. A higher one makes patterns that match more rarely.
    max_literals : a longer clause only forgets.
    epochs : passes of the machine over the rows.
    n_jobs : threads, with -1 for all cores. They do not change the model.
    random_state : the seed.
    """

    kind = "pictures"
    expected_shapes = "(height, width) or (height, width, colours)"

    def _layers(self, shape: Shape) -> Layers | None:
        if len(shape) not in (2, 3):
            return None
        return math.prod(shape[2:]), shape[0], shape[1]

    def flat_shape(self, n_points: int, numbered: NumberedColumns | None) -> Shape | None:
        return numbered.picture_shape if numbered else square_shape(n_points)

    def _patch(self) -> Size | None:
        if self.patch is None:
            return None
        sides = _sides("patch", self.patch)
        if len(sides) > 2:
            raise SettingError(
                f"Setting patch: expected a side, or a height and a width, found {self.patch!r}."
            )
        return sides[0], sides[-1]


class SignalClassifier(ConvolutionalClassifier):
    """A convolutional Tsetlin Machine for (rows, steps) or (rows, channels, steps).

    Its clauses are bands that a few steps must pass through, at several dilations. The settings are those of
    `PictureClassifier`, but for these.

    Parameters
    ----------
    shape : (steps,) or (channels, steps), to read flat rows. By default they are one channel, or as a
        table's column names say.
    patch : the steps in a window, 9 by default.
    """

    kind = "signals"
    expected_shapes = "(steps,) or (channels, steps)"

    def _layers(self, shape: Shape) -> Layers | None:
        return (math.prod(shape[:-1]), 1, shape[-1]) if len(shape) in (1, 2) else None

    def flat_shape(self, n_points: int, numbered: NumberedColumns | None) -> Shape | None:
        return numbered.signal_shape if numbered else (n_points,)

    def _patch(self) -> Size | None:
        if self.patch is None:
            return None
        sides = _sides("patch", self.patch)
        if len(sides) > 1:
            raise SettingError(f"Setting patch: expected a number of steps, found {self.patch!r}.")
        return 1, sides[0]


def _sides(name: str, value: Any) -> Shape:
    sides = list(value) if isinstance(value, list | tuple | np.ndarray) else [value]
    are_sizes = [
        isinstance(side, Integral) and not isinstance(side, bool) and int(side) > 0 for side in sides
    ]
    if not (sides and all(are_sizes)):
        raise SettingError(f"Setting {name}: expected whole numbers from 1 up, found {value!r}.")
    return tuple(map(int, sides))
