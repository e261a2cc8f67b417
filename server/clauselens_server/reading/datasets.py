"""Uploaded files, and the tables that they are read as."""

import hashlib
import shutil
import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path

import pandas as pd

from clauselens.errors import ClauseLensError
from clauselens.schema import TargetKind
from clauselens.tables import Description, ReadOptions
from clauselens_server.errors import NotFound
from clauselens_server.reading.readers import Readers
from clauselens_server.records.datasets import DatabaseSource, Dataset
from clauselens_server.store.files import replacing
from clauselens_server.store.home import INCOMING, Home, new_id
from clauselens_server.store.parquet import convert, read_table

ORIGINAL = "original"


class Datasets:
    def __init__(self, home: Home, on_delete: Callable[[str], None], readers: Readers) -> None:
        self._home, self._on_delete, self._readers = home, on_delete, readers
        self._known = {each.id: each for each in map(Dataset.model_validate_json, home.records("datasets"))}
        self._changing = threading.RLock()
        self._read_table = lru_cache(1)(read_table)

    def all(self) -> list[Dataset]:
        """Newest first."""
        return list(self._known.values())[::-1]

    def get(self, id: str) -> Dataset:
        if dataset := self._known.get(id):
            return dataset
        raise NotFound(f"There is no data set {id!r}. It may have been deleted.")

    def table(self, id: str) -> pd.DataFrame:
        return self.with_table(id)[1]

    def with_table(self, id: str) -> tuple[Dataset, pd.DataFrame]:
        """A record and a table that are of the same reading."""
        with self._changing:
            dataset = self.get(id)
            return dataset, self._read_table(self._table_path(dataset))

    def read_with(self, id: str, options: ReadOptions | None) -> tuple[Dataset, pd.DataFrame]:
        """As `with_table`, but by these options, if any. The data set keeps its own reading."""
        dataset, table = self.with_table(id)
        if options is None or options == dataset.options:
            return dataset, table
        original = self._home.folder("datasets", dataset.id) / ORIGINAL
        with self._home.incoming() as path:
            description = self._converted(original, path, options)
            return dataset.model_copy(update=dict(description)), read_table(path)

    def for_target(self, id: str, target: str, task: TargetKind | None = None) -> Dataset:
        """With the warnings for this target."""
        dataset, table = self.with_table(id)
        return dataset.for_target(table, target, task)

    def add(
        self,
        name: str,
        source: Path | bytes,
        options: ReadOptions | None = None,
        target: str | None = None,
        database: DatabaseSource | None = None,
    ) -> Dataset:
        """Returns once it is safe on disk. The name is only ever a label."""
        id, label = new_id(), name.replace("\\", "/").rpartition("/")[2].strip()[:255] or "table"
        with self._home.incoming() as table, self._home.new_folder("datasets", id) as folder:
            description = self._converted(source, table, options, target)
            with replacing(folder / ORIGINAL) as copy:
                if isinstance(source, bytes):
                    copy.write_bytes(source)
                elif source.parent == self._home.path / INCOMING:
                    source.replace(copy)
                else:
                    shutil.copyfile(source, copy)
            sha256, now = _sha256(folder / ORIGINAL), datetime.now(UTC)
            dataset = Dataset(
                **dict(description), id=id, name=label, created=now, sha256=sha256, source=database
            )
            return self._save(dataset, table)

    def replace(self, id: str, fetched: Path, database: DatabaseSource) -> Dataset:
        """With the rows that its database has now, read by the same options."""
        with self._home.incoming() as table:
            description = self._converted(fetched, table, self.get(id).options)
            changes = {**dict(description), "sha256": _sha256(fetched), "source": database}
            with self._changing:
                with replacing(self._home.folder("datasets", self.get(id).id) / ORIGINAL) as copy:
                    fetched.replace(copy)
                return self._revised(id, changes, table)

    def reread(self, id: str, options: ReadOptions | Mapping[str, object]) -> Dataset:
        """Read the file again: with these options, or with these changes to the ones it has."""
        if not isinstance(options, ReadOptions):
            options = self.get(id).options.updated(options)
        original = self._home.folder("datasets", self.get(id).id) / ORIGINAL
        with self._home.incoming() as table:
            try:
                description = self._converted(original, table, options)
            except ClauseLensError:
                self.get(id)  # if it was deleted meanwhile, that is the cause
                raise
            return self._revised(id, dict(description), table)

    def delete(self, id: str) -> None:
        """Its runs go too, as they hold copies of its rows."""
        with self._changing:
            dataset = self._known.pop(self.get(id).id)  # from here on, no run can start on it
            try:
                self._on_delete(id)
                self._home.delete("datasets", id)
            except BaseException:
                self._known[id] = dataset
                raise
            self._read_table.cache_clear()

    def _revised(self, id: str, changes: Mapping[str, object], table: Path) -> Dataset:
        with self._changing:
            old = self.get(id)
            new = self._save(old.model_copy(update={**changes, "revision": old.revision + 1}), table)
            self._table_path(old).unlink(missing_ok=True)
            return new

    def _save(self, dataset: Dataset, table: Path) -> Dataset:
        with replacing(self._table_path(dataset)) as unsynced:
            table.replace(unsynced)
        self._home.save("datasets", dataset.id, dataset.model_dump_json())
        self._known[dataset.id] = dataset
        return dataset

    def _table_path(self, dataset: Dataset) -> Path:
        return self._home.folder("datasets", dataset.id) / f"table-{dataset.revision}.parquet"

    def _converted(
        self, source: Path | bytes, to: Path, options: ReadOptions | None, target: str | None = None
    ) -> Description:
        """Bytes are no upload: they come from the program that runs this server."""
        task = partial(convert, source, to, options, target)
        if isinstance(source, bytes):
            return task()
        return self._readers.call(task, source)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
