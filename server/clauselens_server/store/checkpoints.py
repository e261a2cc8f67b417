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

    def add(self, checkpoint: Checkpoint, last_feed: int | None = None) -> None:
        """Older ones go, but for the newest from before the offset `last_feed`: undoing a feed needs it."""
        offset = "table" if checkpoint.offset is None else checkpoint.offset
        with replacing(self._folder / f"checkpoint-{checkpoint.seq:012}-{offset}.clauselens") as partial:
            partial.write_bytes(checkpoint.model)
        spared = [] if last_feed is None else self._newest_first(last_feed)[:1]
        for path in self._newest_first()[KEPT:]:
            if path not in spared:
                path.unlink()

    def newest_readable(self, most_rows: int | None = None) -> tuple[Checkpoint | None, int]:
        """The newest that loads, and the number of damaged ones after it. `most_rows` limits its offset."""
        damaged = 0
        for path in self._newest_first(most_rows):
            try:
                model = path.read_bytes()
                from_bytes(model)
            except FileNotFoundError:
                continue
            except (OSError, ModelFileError):
                damaged += 1
            else:
                return Checkpoint(*_seq_and_offset(path), model), damaged
        return None, damaged

    def drop_after(self, seq: int) -> None:
        for path in self._newest_first():
            if _seq_and_offset(path)[0] > seq:
                path.unlink()

    def _newest_first(self, most_rows: int | None = None) -> list[Path]:
        ours = re.compile(r"checkpoint-\d+-(table|\d+)\.clauselens")
        paths = sorted((path for path in self._folder.glob("*") if ours.fullmatch(path.name)), reverse=True)
        if most_rows is None:
            return paths
        return [path for path in paths if (_seq_and_offset(path)[1] or 0) <= most_rows]


def _seq_and_offset(path: Path) -> tuple[int, int | None]:
    _, seq, offset = path.stem.split("-")
    return int(seq), None if offset == "table" else int(offset)
