"""Searches of a run's settings and fits with several seeds. One runs at a time, in a process of its own."""

import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, cast, get_args

from pydantic import Field, ValidationError

from clauselens.errors import ClauseLensError
from clauselens.tables.splits import folds
from clauselens.tuning import NO_SEARCH, Folds
from clauselens_server.errors import Conflict
from clauselens_server.models.kinds import kind_of, new_estimator
from clauselens_server.records.runs import Request, Run
from clauselens_server.records.studies import Kind, Study
from clauselens_server.settings import Settings
from clauselens_server.store.files import disk_faults, replacing
from clauselens_server.store.home import Home
from clauselens_server.timeline.history import History
from clauselens_server.timeline.ledger import Ledger
from clauselens_server.training.pipes import OWN_GROUP


class StudyRequest(Request):
    kind: Kind
    count: int = Field(ge=2, le=500, description="Trials, or seeds.")


class Studies:
    """A study uses the run's training rows only. Its last result is kept in the run's folder."""

    def __init__(self, settings: Settings, home: Home, ledger: Ledger, history: History) -> None:
        self._settings, self._home, self._ledger, self._history = settings, home, ledger, history
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._running: tuple[str, Study] | None = None

    def get(self, run_id: str, kind: Kind) -> Study | None:
        running = self._running
        if running and running[0] == run_id and running[1].kind == kind:
            return running[1]
        if self._marker(run_id, kind).exists():
            return Study(kind=kind, state="failed", error="It was interrupted when the server stopped.")
        try:
            return Study.model_validate_json(self._path(run_id, kind).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def start(self, run_id: str, request: StudyRequest) -> Study:
        run, study = self._ledger.get(run_id), Study(kind=request.kind)
        task = self._task(run, request)
        with self._lock:
            if self._running:
                raise Conflict("Another search or seed study is running. Wait for it, or cancel it.")
            with disk_faults():
                self._marker(run_id, study.kind).touch()
            command = [sys.executable, "-P", "-m", "clauselens_server.training.study"]
            pipe = subprocess.PIPE
            self._process = process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, start_new_session=True, creationflags=OWN_GROUP
            )
            self._running = run_id, study
        threading.Thread(target=self._follow, args=(run_id, study, process, task), daemon=True).start()
        self._ledger.change(run_id)
        return study

    def cancel(self, run_id: str) -> None:
        """The result of the study before it comes back."""
        with self._lock:
            if self._running and self._running[0] == run_id:
                self._end()
            for kind in get_args(Kind):
                self._marker(run_id, kind).unlink(missing_ok=True)
        self._ledger.change(run_id)

    def close(self) -> None:
        with self._lock:
            self._end()

    def _end(self) -> None:
        if self._process:
            self._process.terminate()
        self._process = self._running = None

    def _task(self, run: Run, request: StudyRequest) -> bytes:
        if run.predicts.task.beside:
            raise Conflict(NO_SEARCH)
        table = self._history.training_table(run.id)
        if table.empty:
            raise Conflict("This run has no training rows of its own to fit other models to.")
        options: dict[str, object] = {"scheduler": self._settings.scheduler}
        if request.kind == "search":
            options |= {"trials": request.count, "folds": self._folds(run)}
        else:
            options |= {"seeds": request.count}
        options |= kind_of(run).weights(run, table)
        X, y = kind_of(run).examples(run, table)
        return pickle.dumps((request.kind, new_estimator(run), X, y, options), pickle.HIGHEST_PROTOCOL)

    def _folds(self, run: Run) -> int | Folds:
        return folds(self._history.rows(run.id).trained, run.split)

    def _follow(self, run_id: str, study: Study, process: "subprocess.Popen[bytes]", task: bytes) -> None:
        """Leaving the block closes the child's input, which ends it, as the server's own end would."""
        with suppress(OSError, ClauseLensError), process:
            try:
                with suppress(OSError):
                    cast(IO[bytes], process.stdin).write(task)
                    cast(IO[bytes], process.stdin).flush()
                for line in cast(IO[bytes], process.stdout):
                    study = Study.model_validate_json(line)
                    if study.state != "running" or not self._note(run_id, process, study):
                        break
                if study.state == "running":
                    study = Study(kind=study.kind, state="failed", error="Its process ended unexpectedly.")
                self._note(run_id, process, study)
            finally:
                with self._lock:
                    if self._process is process:
                        self._process = self._running = None

    def _note(self, run_id: str, process: object, study: Study) -> bool:
        """Whether the study is still wanted. Raises if the run has been deleted."""
        with self._lock:
            if self._process is not process:
                return False
            self._running = run_id, study
            if study.state != "running":
                with replacing(self._path(run_id, study.kind)) as partial:
                    partial.write_text(study.model_dump_json(), encoding="utf-8")
                self._marker(run_id, study.kind).unlink(missing_ok=True)
                self._process = self._running = None
            self._ledger.change(run_id)  # wakes whoever watches the run
        return True

    def _path(self, run_id: str, kind: Kind) -> Path:
        return self._home.folder("runs", self._ledger.get(run_id).id) / f"{kind}.json"

    def _marker(self, run_id: str, kind: Kind) -> Path:
        """An empty file that exists while a study runs, and so stays if the server ends first."""
        return self._path(run_id, kind).with_suffix(".running")
