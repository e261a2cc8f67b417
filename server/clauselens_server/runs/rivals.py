"""What reading costs: a readable run beside the ensemble and a linear model, trained on the same split.

They are trained in the background, one run at a time, once somebody looks at the finished run. Their scores
on held-out rows are kept in its folder, so the gap follows every change of size and every edit.
"""

import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

from clauselens.archive import Archive, opened
from clauselens.errors import ClauseLensError, ModelFileError
from clauselens.estimators.rivals import gaps, most_accurate_settings
from clauselens.evaluate.gap import FEWEST_ROWS
from clauselens.model.snapshot import Model
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import Run, RunRequest
from clauselens_server.records.studies import ReadingCost
from clauselens_server.settings import Settings
from clauselens_server.store.files import replacing
from clauselens_server.store.home import Home
from clauselens_server.timeline.history import History, Scene
from clauselens_server.timeline.ledger import Ledger
from clauselens_server.training.pipes import OWN_GROUP
from clauselens_server.versions.registry import RenderReport
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import RowSample, draw

_COMPARED_ROWS = 50_000  # at most: the gap is then known to a fraction of a percent


def most_accurate_request(run: Run) -> RunRequest:
    return run.request_again(settings=most_accurate_settings(run.settings))


class Rivals:
    def __init__(self, settings: Settings, home: Home, ledger: Ledger, history: History) -> None:
        self._settings, self._home, self._ledger, self._history = settings, home, ledger, history
        self._queue = ThreadPoolExecutor(1, "rivals")
        self._lock = threading.Lock()
        self._waiting: set[str] = set()
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def reading_cost(self, scene: Scene) -> ReadingCost | None:
        """None unless it is a readable model that has learnt the whole of its table, and nothing since."""
        if not self._settings.measure_reading_cost or not _has_rivals(scene):
            return None
        run_id, path = scene.run.id, self._path(scene.run.id)
        with self._lock:
            if not path.exists():
                if run_id not in self._waiting and not self._closed:
                    self._waiting.add(run_id)
                    self._queue.submit(self._train, scene)
                return ReadingCost(state="running")
        return _measured(scene.rows, scene.snapshot.model, path)

    def with_cost(self, scene: Scene) -> Scene:
        """For a report."""
        return replace(scene, reading_cost=self.reading_cost(scene))

    def in_reports(self, render: RenderReport | None) -> RenderReport | None:
        if render is None:
            return None
        return lambda scene, moments, with_rows: render(self.with_cost(scene), moments, with_rows)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._process:
                self._process.terminate()
        self._queue.shutdown(cancel_futures=True)

    def _train(self, scene: Scene) -> None:
        """If the run is deleted meanwhile, or the disk is full, there is nothing to keep."""
        try:
            with suppress(ClauseLensError, OSError):
                found = self._run_process(self._task(scene))
                if not self._closed:
                    with replacing(self._path(scene.run.id)) as partial:
                        partial.write_bytes(found)
                    self._ledger.change(scene.run.id)  # wakes whoever watches the run
        finally:
            with self._lock:
                self._waiting.discard(scene.run.id)

    def _task(self, scene: Scene) -> bytes:
        run, rows, kind = scene.run, scene.rows, kind_of(scene.run)
        table = self._history.training_table(run.id)
        X, y = kind.examples(run, table)
        test = rows.table.iloc[_compared(rows).positions][list(run.features)]
        archive = scene.snapshot.to_archive()
        archive.header["settings"] = run.settings
        arguments = {"X": X, "y": y, "X_test": test, **kind.weights(run, table)}
        arguments["max_bytes"] = self._settings.max_model_bytes
        return pickle.dumps((archive.to_bytes(), arguments), pickle.HIGHEST_PROTOCOL)

    def _run_process(self, task: bytes) -> bytes:
        """Leaving the block closes the child's input, which ends it, as the server's own end would."""
        command, pipe = [sys.executable, "-P", "-m", "clauselens_server.training.rivals"], subprocess.PIPE
        with self._lock:
            if self._closed:
                return b""
            self._process = process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, start_new_session=True, creationflags=OWN_GROUP
            )
        with suppress(OSError), process:
            cast(IO[bytes], process.stdin).write(task)
            cast(IO[bytes], process.stdin).flush()
            return cast(IO[bytes], process.stdout).read()
        return b""

    def _path(self, run_id: str) -> Path:
        return self._home.folder("runs", self._ledger.get(run_id).id) / "rivals.zip"


def _has_rivals(scene: Scene) -> bool:
    run, moment = scene.run, scene.moment
    is_readable = run.recipe == "scorecard" and kind_of(run).scores_rows_alone and run.dataset_id is not None
    is_fitted = moment.fraction == 1 and not moment.learnt_rows and not run.replay
    return (
        is_readable
        and is_fitted
        and run.imitates is None
        and len(scene.rows.positions(Role.HELD_OUT)) >= FEWEST_ROWS
    )


@cached
def _compared(rows: RunRows) -> RowSample:
    return RowSample(draw(rows.positions(Role.HELD_OUT), _COMPARED_ROWS), "held-out rows")


@cached
def _measured(rows: RunRows, model: Model, path: Path) -> ReadingCost:
    try:
        with opened(path.read_bytes()) as archive:
            found = archive
    except ModelFileError:
        found = Archive({"error": "Its process ended unexpectedly."})
    if "error" in found.header:
        return ReadingCost(state="failed", error=found.header["error"])
    own, loss = outcomes(rows, model, _compared(rows)), model.target.wording().loss
    return ReadingCost(
        state="finished", loss=loss, rows=len(own.counted().truth), gaps=gaps(own, found.arrays)
    )
