"""A model at one moment of its training."""

from dataclasses import dataclass
from typing import Protocol

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding import Encoder
from clauselens.model.automata import Automata
from clauselens.model.cutoff import Cutoff
from clauselens.model.machine_state import MachineState
from clauselens.model.target import Target


class Model(Protocol):
    """The immutable value that predicts, such as a `ClauseSet` or a checklist."""

    @property
    def kind(self) -> str:
        """Its name in `MODEL_KINDS`, and in model files."""

    @property
    def encoder(self) -> Encoder: ...

    @property
    def target(self) -> Target: ...

    def scores(self, codes: Codes) -> Floats:
        """(rows, target.n_scores)."""

    def probabilities(self, codes: Codes) -> Floats:
        """(rows, classes)."""

    def predictions(self, codes: Codes) -> Array:
        """(rows,): labels, or values for regression."""

    def answers(self, codes: Codes) -> tuple[Array, Floats | None]:
        """The predicted class numbers or values, and any probabilities, in one pass."""

    @property
    def cutoff(self) -> Cutoff | None: ...

    def has_intervals(self) -> bool: ...

    def intervals(self, codes: Codes, coverage: float) -> Floats:
        """(rows, 2), or an error that says why this model has none."""

    def store(self, archive: Archive) -> None:
        """Add itself to a model file. A class method `restore(archive)` reads it back and checks it."""


@dataclass(frozen=True)
class Progress:
    """`fraction` is the share of the planned fit that is done; stopping early takes it to 1.

    `rows_seen` counts a row each time that it is learnt; `rows_streamed` are those from `partial_fit`.
    """

    rows_seen: int = 0
    epoch: int = 0
    epochs: int = 0
    fraction: float = 0.0
    rows_streamed: int = 0


@dataclass(frozen=True)
class Snapshot:
    """`automata` and `machine` are None in older files, and if no Tsetlin Machine led to the model."""

    model: Model
    progress: Progress
    automata: Automata | None = None
    machine: MachineState | None = None

    def to_archive(self) -> Archive:
        archive = Archive({"kind": self.model.kind})
        archive.put("progress", self.progress)
        self.model.store(archive)
        if self.automata is not None:
            self.automata.store(archive)
        if self.machine is not None:
            self.machine.store(archive)
        return archive
