"""A run's checkpoints: model files whose names say how far the run had come."""

import re
from dataclasses import dataclass
from pathlib import Path

from clauselens.errors import ModelFileError
from clauselens.estimators.loading import from_bytes
from clauselens_server.store.files import replacing

KEPT = 2


@dataclass(frozen=True)
class Checkpoint:
    seq: int
    offset: int | None
    """How many fed rows the model has been through, or None while it is still on the first table."""
    model: bytes


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, checkpoint: Checkpoint) -> None:
        offset = "table" if checkpoint.offset is None else checkpoint.offset
        with replacing(self._folder / f"checkpoint-{checkpoint.seq:012}-{offset}.clauselens") as partial:
            partial.write_bytes(checkpoint.model)
        for path in self._newest_first()[KEPT:]:
            path.unlink()

    def newest_readable(self) -> tuple[Checkpoint | None, int]:
        """The newest checkpoint that loads, and the number of damaged ones after it."""
        damaged = 0
        for path in self._newest_first():
            _, seq, offset = path.stem.split("-")
            try:
                model = path.read_bytes()
                from_bytes(model)
            except FileNotFoundError:
                continue
            except (OSError, ModelFileError):
                damaged += 1
            else:
                return Checkpoint(int(seq), None if offset == "table" else int(offset), model), damaged
        return None, damaged

    def drop_after(self, seq: int) -> None:
        for path in self._newest_first():
            if int(path.stem.split("-")[1]) > seq:
                path.unlink()

    def _newest_first(self) -> list[Path]:
        ours = re.compile(r"checkpoint-\d+-(table|\d+)\.clauselens")
        return sorted((path for path in self._folder.glob("*") if ours.fullmatch(path.name)), reverse=True)
