"""Data sets from the databases that the server's settings name. A visitor gives a name, and never a URL."""

import logging
import re
import threading
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from clauselens.databases import fetch, tables_of
from clauselens.errors import ClauseLensError
from clauselens.tables.notes import listed, quoted
from clauselens_server.errors import Busy, Conflict, NotFound
from clauselens_server.reading.datasets import Datasets
from clauselens_server.reading.readers import AT_ONCE, Readers
from clauselens_server.records.datasets import DatabaseSource, Dataset
from clauselens_server.settings import Settings
from clauselens_server.store.home import Home, new_id

log = logging.getLogger(__name__)

_READS_AT_ONCE = AT_ONCE - 1  # slow queries must leave a reader for uploads
_REMEMBERED = 100  # reads that have ended


class DatabaseRead(BaseModel):
    """A read from a database, as far as it has come."""

    id: str
    connection: str
    query: str
    state: Literal["reading", "done", "failed", "cancelled"] = "reading"
    rows: int = 0
    error: str | None = None
    dataset_id: str | None = None
    """The data set that it made, or that it reads again."""


class Connections:
    def __init__(self, settings: Settings, home: Home, datasets: Datasets, readers: Readers) -> None:
        self._urls = settings.connection_urls()
        self._home, self._datasets, self._readers = home, datasets, readers
        self._reads: dict[str, DatabaseRead] = {}
        self._running: dict[str, tuple[threading.Thread, threading.Event]] = {}
        self._lock = threading.Lock()

    def names(self) -> list[str]:
        return list(self._urls)

    def tables(self, connection: str) -> list[str]:
        return self._readers.call(partial(tables_of, self._url(connection)), Path())

    def read(self, connection: str, query: str, dataset_id: str | None = None) -> DatabaseRead:
        """Returns at once. The same read that is under way already is not started twice."""
        url = self._url(connection)
        read = DatabaseRead(id=new_id(), connection=connection, query=query, dataset_id=dataset_id)
        with self._lock:
            for other in map(self._reads.__getitem__, self._running):
                is_alike = (other.connection, other.query, other.dataset_id) == (
                    connection,
                    query,
                    dataset_id,
                )
                if is_alike and other.state == "reading":
                    return other
            if len(self._running) >= _READS_AT_ONCE:
                raise Busy(f"{_READS_AT_ONCE} tables are being read already. Wait for one, or cancel it.")
            for ended in [id for id in self._reads if id not in self._running][:-_REMEMBERED]:
                del self._reads[ended]
            stop = threading.Event()
            thread = threading.Thread(target=self._run, args=(read, url, stop), name="read", daemon=True)
            self._reads[read.id], self._running[read.id] = read, (thread, stop)
            thread.start()
        return read

    def read_again(self, dataset_id: str) -> DatabaseRead:
        dataset = self._datasets.get(dataset_id)
        if dataset.source is None:
            raise Conflict(f"{quoted(dataset.name)} was uploaded, so there is no database to read it from.")
        return self.read(dataset.source.connection, dataset.source.query, dataset.id)

    def get(self, id: str) -> DatabaseRead:
        if read := self._reads.get(id):
            return read
        raise NotFound(f"There is no read {id!r}. The server may have restarted.")

    def under_way(self, dataset_id: str | None) -> DatabaseRead | None:
        """The newest that reads this data set again, or for None, that makes a new one."""
        reads = reversed([*self._reads.values()])
        return next((r for r in reads if r.state == "reading" and r.dataset_id == dataset_id), None)

    def cancel(self, id: str) -> DatabaseRead:
        """Returns once it has ended. One that has ended already stays as it is."""
        if running := self._running.get(self.get(id).id):
            thread, stop = running
            stop.set()
            thread.join()
        return self.get(id)

    def close(self) -> None:
        for id in [*self._running]:
            self.cancel(id)

    def _url(self, connection: str) -> str:
        if connection not in self._urls:  # the name is not repeated: it could be a URL with a password
            raise NotFound(f"There is no such connection. The server has {listed(self._urls, 20) or 'none'}.")
        return self._urls[connection]

    def _run(self, read: DatabaseRead, url: str, stop: threading.Event) -> None:
        try:
            read.dataset_id = self._dataset_of(read, url, stop).id
            read.state = "done"
        except Exception as error:
            if not isinstance(error, ClauseLensError):
                log.exception("A database could not be read")
            read.error = None if stop.is_set() else str(error)
            read.state = "cancelled" if stop.is_set() else "failed"
        finally:
            with self._lock:
                del self._running[read.id]

    def _dataset_of(self, read: DatabaseRead, url: str, stop: threading.Event) -> Dataset:
        source = DatabaseSource(connection=read.connection, query=read.query, read_at=datetime.now(UTC))
        with self._home.incoming() as path:
            with closing(self._readers.stream(partial(fetch, url, read.query, path), path, stop)) as counts:
                for n_rows in counts:
                    read.rows = n_rows
                    if stop.is_set():
                        raise Conflict("The reading was cancelled.")
            if read.dataset_id is not None:
                return self._datasets.replace(read.dataset_id, path, source)
            return self._datasets.add(_name(source), path, database=source)


def _name(source: DatabaseSource) -> str:
    """The table's, or that of the first table that the query selects from."""
    found = re.search(r'(?i)\sfrom\s+("[^"]+"|[\w.]+)', source.query)
    if found is None and re.match(r"(?i)\s*(select|with|values)\s", source.query):
        return source.connection
    return (found[1] if found else source.query).replace('"', "").rpartition(".")[2]
