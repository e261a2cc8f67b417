"""What is known of a study: its process reports this, and the server keeps it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from clauselens.evaluate.gap import Gap
from clauselens.tuning import Ranking

Kind = Literal["search", "seeds"]


class Study(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Kind
    state: Literal["running", "finished", "failed"] = "running"
    done: int = 0
    total: int = 0
    error: str | None = None
    ranking: Ranking | None = None
    importance: dict[str, list[float]] | None = Field(default=None, description="Each feature's, by seed.")


class ReadingCost(BaseModel):
    state: Literal["running", "finished", "failed"]
    error: str | None = None
    loss: str = Field(default="", description="Which loss is compared.")
    rows: int = Field(default=0, description="The held-out rows that it is measured on.")
    gaps: dict[str, Gap] = Field(default={}, description='Against "ensemble" and "linear".')
