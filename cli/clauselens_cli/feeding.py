"""`clauselens feed`."""

import json
import queue
import re
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import httpx

from clauselens.errors import ClauseLensError
from clauselens.tables import ReadOptions
from clauselens.tables.formats.containers import can_rewind
from clauselens.tables.notes import counted, listed, quoted
from clauselens.tables.relaying import Row, file_rows, line_rows
from clauselens_cli.files import read_options, source_of, warn
from clauselens_cli.options import Overrides
from clauselens_cli.terminal import tell
from clauselens_server.settings import is_loopback

_BATCH_ROWS = 1000
_BATCH_CELLS = 50_000
_PATIENCE_SECONDS = 120
"""How long a server that has answered before may be away, as for a restart."""


def run(url: str, run_id: str, token: str | None, file: Path, overrides: Overrides) -> None:
    sent = 0
    with client_for(url, token) as client:
        sender = _Sender(client, run_id)
        try:
            for batch in _batches(_rows(file, read_options(overrides))):
                sender.send(batch)
                sent += len(batch)
        except ClauseLensError as error:
            before = f" The {counted(sent, 'row')} before were accepted." if sent else ""
            raise ClauseLensError(f"{error}{before}") from None
        except KeyboardInterrupt:
            tell(f"Stopped after {counted(sent, 'row')}.")
            raise
    tell(f"Sent {counted(sent, 'row')}.")


def client_for(url: str, token: str | None) -> httpx.Client:
    """The link that `serve` prints will do, token and all."""
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise ClauseLensError(
            f"Expected a server's address, such as http://127.0.0.1:8050, found {quoted(url)}."
        )
    token = token or address.params.get("token")
    if token and not (token.isascii() and token.isprintable() and token == token.strip()):
        raise ClauseLensError("A token consists of printable ASCII characters, without spaces.")
    return httpx.Client(
        base_url=address.copy_with(query=None, fragment=None),
        headers={"Authorization": f"Bearer {token}"} if token else {},
        timeout=60,
        trust_env=not is_loopback(address.host),
    )


def _rows(file: Path, options: ReadOptions) -> Iterator[Row]:
    is_stdin = str(file) == "-"
    is_pipe = not can_rewind(sys.stdin.buffer) if is_stdin else file.is_fifo()
    if not is_pipe:
        yield from file_rows(source_of(file), options, warn)
        return
    # Not sys.stdin itself: Python cannot shut down while a thread waits on that.
    encoding = options.encoding or "utf-8-sig"
    with open(sys.stdin.fileno() if is_stdin else file, encoding=encoding, closefd=not is_stdin) as lines:
        try:
            yield from line_rows(lines, options, warn)
        except UnicodeError:
            raise ClauseLensError("The input is not text in the expected encoding. Set --encoding.") from None


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """Whatever has come since the last batch: single rows from a slow pipe, full batches from a file."""
    waiting: queue.Queue[Row | Exception | None] = queue.Queue(2 * _BATCH_ROWS)

    def gather() -> None:
        try:
            for row in rows:
                waiting.put(row)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=gather, daemon=True).start()
    item = waiting.get()
    while isinstance(item, tuple):
        batch, most = [item], min(_BATCH_ROWS, _BATCH_CELLS // max(1, len(item[1])))
        deadline = time.monotonic() + 0.1
        try:
            while isinstance(item := waiting.get(timeout=max(0, deadline - time.monotonic())), tuple):
                if len(batch) >= most:
                    break
                batch.append(item)
        except queue.Empty:
            yield batch
            item = waiting.get()
        else:
            yield batch
    if item is not None:
        raise item


class _Sender:
    """Sends each batch until it is accepted. Its key stays the same, so it is learnt only once."""

    def __init__(self, client: httpx.Client, run_id: str) -> None:
        self._client = client
        self._path = f"api/runs/{quote(run_id, safe='')}/rows"
        self._has_answered = False

    def send(self, batch: list[Row]) -> None:
        body = json.dumps({"rows": [cells for _, cells in batch]})
        headers = {"Idempotency-Key": uuid.uuid4().hex, "Content-Type": "application/json"}
        while (response := self._answer(body, headers)).status_code == 429:
            wait = response.headers.get("Retry-After", "")
            time.sleep(float(wait) if wait.replace(".", "", 1).isdecimal() else 1)
        if response.status_code == 413 and len(batch) > 1:
            self.send(batch[: len(batch) // 2])
            self.send(batch[len(batch) // 2 :])
        elif response.status_code != 202:
            raise ClauseLensError(_refusal(response, batch))
        elif response.content and (new_classes := response.json().get("new_classes")):
            tell(f"The run has a new class: {listed(new_classes)}.", "Warning")

    def _answer(self, body: str, headers: dict[str, str]) -> httpx.Response:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                response = self._client.post(self._path, content=body, headers=headers)
                if response.status_code not in (502, 503, 504):
                    self._has_answered = True
                    return response
                cause = f"status {response.status_code}"
            except httpx.TransportError as error:
                cause = str(error) or type(error).__name__
                if isinstance(error, httpx.ConnectError) and not self._has_answered:
                    deadline = 0
            if time.monotonic() > deadline:
                raise ClauseLensError(f"The server at {self._client.base_url} does not answer: {cause}.")
            time.sleep(0.5)


def refusal_of(response: httpx.Response) -> str:
    try:
        detail = str(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        return (
            f"Expected a ClauseLens server, but {response.url} answered with status {response.status_code}."
        )
    if response.status_code == 401:
        return "The server needs its token. Give it with --token, or in CLAUSELENS_TOKEN."
    return detail


def _refusal(response: httpx.Response, batch: list[Row]) -> str:
    """The server's reason. It counts rows within the batch; the user needs the line of the input."""
    detail = refusal_of(response)
    if found := re.match(r"Row (\d+(?:,\d{3})*)", detail):
        line = batch[min(int(found[1].replace(",", "")), len(batch) - 1)][0]
        return f"Line {line:,}{detail[found.end() :]} Nothing from line {batch[0][0]:,} on was sent."
    return detail
