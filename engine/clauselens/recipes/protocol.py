"""What the estimators and the stream ask of a recipe."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd

from clauselens.archive import Archive
from clauselens.arrays import Array, Floats
from clauselens.encoding import Encoder
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Progress
from clauselens.model.target import Target
from clauselens.recipes.memory import Memory
from clauselens.recipes.pace import RefitSchedule
from clauselens.recipes.sample import Sample
from clauselens.recipes.targets import ClassWeight, TargetCoding
from clauselens.tsetlin.machine import Machine


@dataclass(frozen=True)
class Shape:
    """`n_classes` is 0 for regression. A stream has no number of rows."""

    n_rows: int | None
    n_features: int
    n_classes: int


@dataclass(frozen=True)
class TrainingData:
    """Rows as the user gave them, with their checked labels or values."""

    frame: pd.DataFrame
    y: Array
    target: Target
    class_weight: ClassWeight = None
    weight: Floats | None = None  # (rows,), all above 0
    exposure: Floats | None = None  # (rows,): with it, `y` holds rates

    @property
    def weights(self) -> Floats:
        """A rate counts by its exposure."""
        weights = np.ones(len(self.y)) if self.weight is None else self.weight
        return weights if self.exposure is None else weights * self.exposure

    def coding(self) -> TargetCoding:
        return TargetCoding.of(self.target, self.y, self.class_weight, self.weights)

    def take(self, rows: Array | slice) -> "TrainingData":
        weight = None if self.weight is None else self.weight[rows]
        exposure = None if self.exposure is None else self.exposure[rows]
        return replace(self, frame=self.frame.iloc[rows], y=self.y[rows], weight=weight, exposure=exposure)

    @property
    def shape(self) -> Shape:
        return Shape(len(self.frame), self.frame.shape[1], len(self.target.classes))


class Recipe(Protocol):
    """The class describes a way to learn. An instance is one model in training, and changes in place."""

    settings: ClassVar[frozenset[str]]
    """The estimator's settings that it understands. Those of other recipes must stay at their defaults."""

    tuning_space: ClassVar[Mapping[str, Sequence[float]]]

    follows_every_row: ClassVar[bool]
    """Whether a stream shows `model()`. If not, it shows the model of the last `refit()`."""

    pace: ClassVar[RefitSchedule]
    """Of its refits in a stream."""

    takes_weights: ClassVar[bool]
    """Whether rows may have weights."""

    plan: Any
    """A frozen dataclass of the settings in force. Its field `recipe` is the key in `RECIPES`."""

    memory: Memory
    """The target and some rows. A fit leaves its own here, and a stream then adds and forgets rows."""

    @property
    def machine(self) -> Machine:
        """Its automata, of which a snapshot carries a sample."""

    @classmethod
    def make_plan(cls, given: Mapping[str, Any], shape: Shape, seed: int) -> Any:
        """`given` has those of its settings that are not None. It chooses the rest."""

    @classmethod
    def memory_needed(cls, plan: Any, data: TrainingData) -> int:
        """About how many bytes a fit would take, beyond the table itself."""

    # A fit

    @classmethod
    def start(cls, plan: Any, data: TrainingData, n_jobs: int | None) -> tuple[Self, Iterator[None]]:
        """A new instance, and the steps that fit it. Between any two it can be looked at or stored."""

    def resume(self, data: TrainingData, n_jobs: int | None) -> Iterator[None]:
        """The steps that are left. Raises `DataError` if the rows are not those that the fit began with."""

    def progress(self) -> Progress:
        """Of the fit. Its `fraction` is 1 after the last step, and not before."""

    def model(self) -> ClauseSet:
        """The model of this very moment. Asking for it changes nothing."""

    # A stream, which may follow a whole fit or a broken one

    @classmethod
    def open_stream(cls, plan: Any, data: TrainingData) -> tuple[Self, ClauseSet]:
        """A new instance that has learnt and remembers these first rows (perhaps one), and its model."""

    def learn(self, rows: Sample, n_jobs: int | None) -> None:
        """See these rows once, before they are remembered. How they are batched must leave no mark."""

    def refit(self) -> ClauseSet:
        """Fit to the remembered rows."""

    def learn_on_from(self, model: ClauseSet) -> None:
        """Take a model that the user has changed in place of its own, if a refit starts from the last."""

    def grow_encoder(self, encoder: Encoder) -> None:
        """The encoder has gained bits, for a new level, new terms or a first missing value. Old bits stay."""

    def add_class(self, old: Target) -> None:
        """`memory` has gained a class since `old`, and the others may be renumbered. A refit follows."""

    # The model file

    def store(self, archive: Archive) -> None:
        """Add all that it needs to carry on, with its plan under the name "plan"."""

    @classmethod
    def restore(cls, archive: Archive, model: ClauseSet) -> Self:
        """`model` is the one that was saved with it. Raises `ValueError` for parts that do not fit."""
