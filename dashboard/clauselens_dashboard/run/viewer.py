"""One person's view of a run: what they have chosen, and the model that they see."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, TypeVar

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, NonNegativeInt, ValidationError

from clauselens.evaluate.slices import natural_order
from clauselens.model.snapshot import Model
from clauselens_dashboard.shell.routing import Query
from clauselens_server.errors import NotFound
from clauselens_server.records.rows import RunRows
from clauselens_server.records.runs import Run
from clauselens_server.timeline.history import Scene
from clauselens_server.views.groups import find_group
from clauselens_server.views.outcomes import class_names
from clauselens_server.views.samples import RowSample
from clauselens_server.workspace import Workspace

Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
"""A key that the address may repeat."""


class Choices(BaseModel):
    """Keys of the address that a panel reads. Every field needs a default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Selection(Choices):
    """The choices that all panels share."""

    row: NonNegativeInt | None = None
    output: str | None = None
    feature: str | None = None
    at: NonNegativeInt | None = None
    """The seq of an earlier moment; otherwise the newest is followed."""
    group: str | None = None
    tab: str | None = None
    """The key of a tab, or of a section in one."""


SomeChoices = TypeVar("SomeChoices", bound=Choices)


@dataclass(frozen=True)
class Viewer:
    workspace: Workspace
    run: Run
    query: Query

    def choices(self, kind: type[SomeChoices]) -> SomeChoices:
        """Read these keys from the address. One that makes no sense falls back to its default."""
        try:
            return kind.model_validate(self.query)
        except ValidationError as error:
            wrong = {problem["loc"][0] for problem in error.errors()}
            return kind.model_validate({key: value for key, value in self.query.items() if key not in wrong})

    @cached_property
    def selection(self) -> Selection:
        return self.choices(Selection)

    @property
    def scene(self) -> Scene:
        """The rows and the model of the chosen moment. Raises while the run has no model."""
        # cached_property holds one lock for all instances before Python 3.12, and loading can be slow.
        if "_scene" not in self.__dict__:
            self.__dict__["_scene"] = self._load_scene()
        scene: Scene = self.__dict__["_scene"]
        return scene

    @property
    def earlier(self) -> int | None:
        """The seq of the moment shown, unless that is the newest."""
        if self.selection.at is None or self.run.moment is None:
            return None
        seq = self.scene.moment.seq
        return seq if seq < self.run.moment else None

    @property
    def rows(self) -> RunRows:
        return self.scene.rows

    @property
    def model(self) -> Model:
        return self.scene.snapshot.model

    @property
    def output(self) -> int:
        """The chosen class's number: by default the second of two, or the selected row's, or the first."""
        names = class_names(self.model.target)
        if self.selection.output in names:
            return names.index(self.selection.output)
        if len(names) > 2 and (row := self.row_values) is not None:
            return int(self.model.probabilities(self.model.encoder.encode(row)).argmax())
        return 1 if len(names) == 2 else (natural_order(names) or [0])[0]

    @property
    def group(self) -> RowSample | None:
        return find_group(self.rows, self.model, self.selection.group) if self.selection.group else None

    @property
    def row_values(self) -> pd.DataFrame | None:
        """The selected row alone, if there is such a row."""
        number, table = self.selection.row, self.rows.table
        return table.loc[[number]] if number is not None and number in table.index else None

    def _load_scene(self) -> Scene:
        history, selection = self.workspace.history, self.selection
        try:
            return history.scene(self.run.id, selection.at, selection.row)
        except NotFound:  # a link to a moment that this run never had
            return history.scene(self.run.id, None, selection.row)
