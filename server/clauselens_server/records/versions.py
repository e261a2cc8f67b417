"""A kept model, and what is asked of one. These are also the API's JSON."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StrictInt, StringConstraints

from clauselens.model.target import Label
from clauselens.monitor.agreement import AgreementEstimate
from clauselens.schema import ColumnSchema
from clauselens.tables import ReadOptions
from clauselens_server.records.runs import Chosen, Request, RowsRequest

LONGEST_NAME = 200
VersionName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_NAME)]
RowKey = Annotated[str, StringConstraints(min_length=1, max_length=255)] | StrictInt


class VersionRequest(Request):
    name: VersionName
    at: int | None = Field(default=None, description="A moment of the run. Null is the newest.")
    log: bool = Field(default=True, description="Whether to log the rows that it scores, for its monitor.")


class KeyedRows(RowsRequest):
    keys: list[RowKey] | None = Field(
        default=None, fail_fast=True, description="One for each row, by which its label is sent later."
    )


class LabelsRequest(Request):
    keys: list[RowKey] = Field(min_length=1, fail_fast=True)
    labels: list[Any]


class LabelsReceipt(BaseModel):
    joined: int = Field(description="Labels that their logged rows have gained.")
    waiting: int = Field(description="Their keys are not in the log. They are joined if those rows come.")
    repeated: int = Field(description="Their keys had this label already.")
    conflicting: int = Field(description="Their keys had another label, which stays.")


class FileReceipt(BaseModel):
    rows: int
    logged: int | None = Field(default=None, description="Rows that were new. Null for a file of labels.")
    labels: LabelsReceipt | None = Field(default=None, description="Null if the file has no target.")


class Version(BaseModel):
    """Only `log` can change."""

    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    created: datetime
    fingerprint: str
    log: bool
    source: str = Field(description="Where it came from, in words.")
    run_id: str | None = Field(default=None, description="That run may have been deleted since.")
    moment: int | None = None
    follows: str | None = Field(default=None, description="The version whose challenger it was.")
    model: str = Field(description="The kind of run that makes such a model.")
    target: str
    classes: tuple[Label, ...]
    columns: dict[str, ColumnSchema] = Field(description="Those that a row needs, and how they are read.")
    reading: ReadOptions
    settings: dict[str, JsonValue]
    chosen: Chosen
    reference_rows: int = Field(
        description="Training rows that its scores are compared with. With 0, none are."
    )
    metrics: dict[str, AgreementEstimate] = Field(
        default={}, description="At signing, on rows it had not learnt."
    )
