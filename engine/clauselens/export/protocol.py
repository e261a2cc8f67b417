"""What every export answers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from clauselens.export.source import Exportable
from clauselens.model.target import Target


@dataclass(frozen=True)
class ExportOptions:
    """An export takes those that it has a use for."""

    table: str | Sequence[str] = "data"  # one name, taken as typed, or the parts of one
    coverage: float | None = None  # of the interval to add to a predicted number
    dialect: str | None = None  # of SQL; None is what the databases have in common
    points: bool = False  # whether the prediction is a row's whole points, on the model's scale


class Export(ABC):
    name: ClassVar[str]
    """As it is typed: `--format sql`."""

    title: ClassVar[str]
    suffix: ClassVar[str]
    media_type: ClassVar[str]

    about: ClassVar[str]
    """A sentence for the page, in which `{table}` stands for the table's name."""

    interval: ClassVar[str | None] = None
    """What a coverage adds, if the export has intervals."""

    dialects: ClassVar[Mapping[str, str]] = {}
    """The title of each dialect that it can be written in."""

    is_text: ClassVar[bool] = True

    def suits(self, target: Target) -> bool:
        """Whether it is worth offering for such a target at all."""
        return True

    def refusal(self, model: Exportable) -> str | None:
        """What it cannot express of this model, as a sentence that names the column."""
        return None

    @abstractmethod
    def write(self, model: Exportable, options: ExportOptions) -> bytes: ...

    def file_name(self, stem: str) -> str:
        return stem + self.suffix
