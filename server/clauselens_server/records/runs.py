"""What is asked of the server, and what it keeps about a run. These are also the API's JSON."""

from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from clauselens.evaluate import Metrics
from clauselens.explain.events import EventKind
from clauselens.forecast.lags import Lags
from clauselens.model.cutoff import Cutoff
from clauselens.model.edit import Edit
from clauselens.model.point_scale import PointScale
from clauselens.model.target import Label, Target, number_target
from clauselens.recipes import RECIPES, recipe_of
from clauselens.schema import TargetKind
from clauselens.tables import Note, ReadOptions, Split

_MOST_FIELDS = 100  # more than any request has


class Request(BaseModel):
    """A misspelt field is refused, not ignored."""

    # With any limit on its length, pydantic also refuses text that holds half of a surrogate pair.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_max_length=2**24)

    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, body: object) -> object:
        """Each unknown field would get a complaint of its own, and there may be a million."""
        if isinstance(body, dict) and len(body) > _MOST_FIELDS:
            raise ValueError(f"expected the fields {', '.join(cls.model_fields)}, found {len(body):,} fields")
        return body


class Replay(Request):
    """Learn a file as a stream: in file order, or in the order of a column."""

    order_by: str | None = None


class Pace(Request):
    """How fast a run may go. With neither set it goes at full speed. Pace never changes the result."""

    rows_per_second: float | None = Field(default=None, ge=0.1)
    pace_seconds: float | None = Field(
        default=None, gt=0, le=3600, description="Make training last this long."
    )


class RunRequest(Pace):
    dataset_id: str
    target: str = Field(default="", description='Required, but for the model "outliers", which takes none.')
    drop: tuple[str, ...] = Field(default=(), fail_fast=True)
    keep: tuple[str, ...] = Field(
        default=(), fail_fast=True, description="Identifier and text columns to use all the same."
    )
    task: TargetKind | None = None
    model: str = Field(default="tsetlin", description='The kind of run, such as "checklist" or "forecast".')
    settings: dict[str, JsonValue] = {}
    split: Split = Split()
    replay: Replay | None = None
    weight: str | None = Field(default=None, description="A column that says how much each row counts.")
    surrogate: bool = Field(default=False, description="The target holds another model's scores.")
    imitate: bool = Field(default=False, description="The same as `surrogate`.")
    overrides: ReadOptions | None = Field(
        default=None, description="How to read the file for this run alone. Null: as the data set is read."
    )
    exposure: str | None = Field(default=None, description="A column over which the target is a total.")
    event: str | None = Field(default=None, description="A column: did an event happen at the target's time?")

    @model_validator(mode="before")
    @classmethod
    def _by_either_name(cls, body: object) -> object:
        return (
            body | {"imitate": body["surrogate"]}
            if isinstance(body, dict) and body.get("surrogate")
            else body
        )

    @field_validator("target", mode="before")
    @classmethod
    def _null_is_none(cls, target: object) -> object:
        return "" if target is None else target

    @field_validator("replay", mode="before")
    @classmethod
    def _short_forms(cls, replay: object) -> object:
        """`true` is file order, and a name is the column to order by."""
        if isinstance(replay, bool):
            return Replay() if replay else None
        return Replay(order_by=replay) if isinstance(replay, str) else replay


class RowsRequest(Request):
    model_config = ConfigDict(str_max_length=None)  # it would check the names in every row

    rows: list[dict[str, Any]] = Field(min_length=1, fail_fast=True)


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    STOPPED = "stopped"
    FAILED = "failed"

    @property
    def wants_worker(self) -> bool:
        return self in (State.QUEUED, State.RUNNING)


RuleCount = Annotated[int, Field(ge=0, le=1_000_000, strict=True)]


class Chosen(BaseModel):
    """What the analyst has decided about a run's model. `choices.applied` makes the model follow it."""

    model_config = ConfigDict(frozen=True)

    rules: RuleCount | None = Field(default=None, description="The most rules, or null for the model's own.")
    cutoff: Cutoff | None = None
    edits: tuple[Edit, ...] = ()
    undone: tuple[tuple[int, Edit], ...] = Field(
        default=(), description="Edits that can be redone, each with its position. The latest is last."
    )
    points: PointScale | None = None


class LastFeed(BaseModel):
    """What it takes to undo it."""

    model_config = ConfigDict(frozen=True)

    offset: int = Field(description="How many rows had been fed before it.")
    classes: tuple[Label, ...] = Field(description="The run's classes before it.")


class Run(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    created: datetime
    dataset_id: str | None = Field(description="None for a model that was trained in Python.")
    name: str
    number: int = Field(default=1, description="Among the runs with this name and target, from 1.")
    data_hash: str
    reading: ReadOptions = Field(default=ReadOptions(), description="How the cells of further rows are read.")
    overrides: ReadOptions | None = Field(
        default=None, description="What the user said of the file, if known."
    )
    found: ReadOptions | None = Field(default=None, description="How it was read, by override or by guess.")
    notes: tuple[Note, ...] = Field(default=(), description="Features that may leak; the reader's guesses.")
    target: str = Field(description="Empty if the run finds unusual rows. Its task is then null.")
    features: tuple[str, ...]
    drop: tuple[str, ...] = Field(description="Every column that is left out, asked for or not.")
    task: TargetKind | None
    classes: tuple[Label, ...] = Field(default=(), description="Fed rows' classes included.")
    model: str
    settings: dict[str, JsonValue]
    split: Split
    lags: Lags | None = Field(default=None, description="A forecast's step, seasons, level and lags.")
    replay: Replay | None = None
    weight: str | None = None
    exposure: str | None = None
    event: str | None = None
    imitates: str | None = Field(
        default=None, description="A column of another model's scores. The target is it, or its log-odds."
    )
    rows_per_second: float | None = None
    pace_seconds: float | None = None
    chosen: Chosen = Chosen()

    state: State = State.QUEUED
    error: str | None = Field(default=None, description="Why the run failed.")
    notice: str | None = Field(default=None, description="A fault that the run got over.")
    seq: int = Field(default=0, description="Grows with every change of the run.")
    moment: int | None = Field(default=None, description="The seq of the newest model, once there is one.")
    rows_seen: int = 0
    fraction: float = Field(default=0.0, description="How much of the training on the first table is done.")
    cut_short: bool = Field(
        default=False, description="That training was stopped, so only fed rows are left."
    )
    metrics: Metrics = {}

    table_rows: int = Field(description="Rows in the first table. Fed rows are numbered on from here.")
    fed_rows: int = Field(default=0, description="Fed rows that are safe on disk.")
    learnt_rows: int = Field(default=0, description="Fed rows that the newest model has been through.")
    only_scored_rows: int = Field(default=0, description="Those of them that had no label to learn from.")
    last_feed: LastFeed | None = Field(default=None, description="Null unless there is a feed to undo.")

    @property
    def title(self) -> str:
        title = f"{self.name} → {self.target or 'unusual rows'}"
        return title if self.number == 1 else f"{title} ({self.number})"

    @property
    def pace(self) -> Pace:
        return Pace(rows_per_second=self.rows_per_second, pace_seconds=self.pace_seconds)

    @property
    def recipe(self) -> str | None:
        """The recipe by which a Tsetlin Machine's run learns, whether its settings name it or not."""
        if self.model == "forecast":
            return "scorecard"
        return recipe_of(self.settings) if self.model == "tsetlin" else None

    @property
    def takes_schedule(self) -> bool:
        """Whether T, s and the budget of literals can change as it learns."""
        return self.recipe is not None and "schedule" in RECIPES[self.recipe].settings

    @property
    def learnt(self) -> str:
        """The column that the model predicts: the target, or for a forecast its distance from the level."""
        return self.lags.learnt if self.lags else self.target

    @property
    def predicts(self) -> Target:
        """Its target, as far as that is known before there is a model."""
        link, loss = self.settings.get("link"), self.settings.get("loss")
        return replace(
            number_target(self.learnt, link, loss, self.exposure, self.event), classes=self.classes
        )

    def has_table_of(self, other: "Run") -> bool:
        """Whether both have the same file and, as far as is known, read it in the same way."""
        is_unknown = self.overrides is None or other.overrides is None
        return self.data_hash == other.data_hash and (is_unknown or self.overrides == other.overrides)

    def request_again(self, **changes: object) -> RunRequest:
        """For the same table and reading, columns, split and settings, at full speed."""
        same = self.model_dump(
            include={"dataset_id", "task", "model", "settings", "split", "replay", "weight", "overrides"}
        )
        columns = {"target": self.imitates or self.target, "drop": self.drop, "keep": self.features}
        same |= {"exposure": self.exposure, "event": self.event}
        return RunRequest.model_validate(same | columns | {"imitate": self.imitates is not None} | changes)

    def changed(self, **fields: object) -> Self:
        return self.model_copy(update={"seq": self.seq + 1, **fields})


class EventRecord(BaseModel):
    """Curves or a rule that came or went, or a class that came, since the kept moment before."""

    model_config = ConfigDict(frozen=True)

    kind: EventKind | Literal["new_class"]
    text: str
    features: tuple[str, ...]
    clause: int | None = Field(description="A new rule's number among the clauses of that moment's model.")
    moment: int
    rows_seen: int
    metric: str
    change: float | None = Field(description="Of the metric, by all that was learnt since the moment before.")


class Moment(BaseModel):
    """One kept state of a run's model."""

    model_config = ConfigDict(frozen=True)

    seq: int
    time: datetime
    rows_seen: int
    fraction: float
    learnt_rows: int
    metrics: Metrics
    importance: dict[str, float]
    chosen: Chosen = Field(default=Chosen(), description="The choices that were in force.")
    revises: int | None = Field(
        default=None, description="If a new choice made this moment: the seq at which its model was learnt."
    )
    events: tuple[EventRecord, ...] = ()

    @property
    def learnt_at(self) -> int:
        return self.revises or self.seq


class Receipt(BaseModel):
    """Fed rows are safe on disk, numbered from `first_row`."""

    first_row: int
    rows: int
    repeated: bool = Field(default=False, description="The same key had brought these rows before.")
    new_classes: tuple[Label, ...] = Field(default=(), description="Labels that the run did not have.")
