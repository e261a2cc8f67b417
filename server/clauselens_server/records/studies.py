"""What is known of a study: its process reports this, and the server keeps it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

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
