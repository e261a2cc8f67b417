"""Keeping a model as a version, finding it again, and deleting it."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from clauselens.estimators.base import Estimator
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.estimators.loading import from_bytes, load_for_rows
from clauselens.explain.page.tags import tag
from clauselens.model.snapshot import Model
from clauselens.monitor.agreement import estimates
from clauselens.monitor.tally import Reference
from clauselens.storage.fingerprint import fingerprint
from clauselens.tables import ReadOptions
from clauselens_server.errors import Conflict, NotFound
from clauselens_server.models import drafts
from clauselens_server.models.choices import taken_apart
from clauselens_server.models.estimators import origin_of
from clauselens_server.models.kinds import RUN_KINDS, kind_of
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import Moment
from clauselens_server.records.versions import Version, VersionRequest
from clauselens_server.settings import Settings
from clauselens_server.store.files import replacing
from clauselens_server.store.home import Home, new_id
from clauselens_server.timeline.history import History, Scene
from clauselens_server.versions.challenger import Challenger
from clauselens_server.versions.monitor import Monitor
from clauselens_server.versions.served import MODEL, REFERENCE, REPORT, Served
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import judged

RenderReport = Callable[[Scene, Sequence[Moment], bool], str]
"""HTML, from a scene, the moments up to it, and whether to include rows."""

_NEEDS_ITS_PAST = "A forecast needs its series' past, so it cannot be a version, which scores rows alone."


@dataclass(frozen=True)
class OpenVersion:
    served: Served
    monitor: Monitor
    challenger: Challenger


class Versions:
    def __init__(self, settings: Settings, home: Home, history: History, render: RenderReport | None) -> None:
        self._settings, self._home, self._history, self._render = settings, home, history, render
        records = map(Version.model_validate_json, home.records("versions"))
        self._versions = {version.id: version for version in records}
        self._open: dict[str, OpenVersion] = {}
        self._lock = threading.RLock()

    def all(self) -> list[Version]:
        """Newest first."""
        with self._lock:
            return list(self._versions.values())[::-1]

    def get(self, version_id: str) -> Version:
        with self._lock:
            if version := self._versions.get(version_id):
                return version
        raise NotFound(f"There is no version {version_id!r}. It may have been deleted.")

    def open(self, version_id: str) -> OpenVersion:
        with self._lock:
            version = self.get(version_id)
            if version_id not in self._open:
                served = Served(version, self.folder(version_id), self._settings.max_logged_rows)
                self._open[version_id] = OpenVersion(served, Monitor(served), Challenger(served))
            return self._open[version_id]

    def folder(self, version_id: str) -> Path:
        return self._home.folder("versions", self.get(version_id).id)

    def keep(self, run_id: str, request: VersionRequest) -> Version:
        """A moment of a run, with the choices that were in force."""
        scene = self._history.scene(run_id, request.at)
        run, moment = scene.run, scene.moment
        if not kind_of(run).scores_rows_alone:
            raise Conflict(_NEEDS_ITS_PAST)
        estimator = from_bytes(self._history.model_file(run_id, moment.seq))
        estimator.origin_ = estimator.origin_ or origin_of(run)  # the file of an earlier moment has none
        columns, _ = kind_of(run).columns_to_score(run, self._history.schema(run_id))
        facts = {
            "source": f"{run.title}, moment {moment.seq}",
            "run_id": run.id,
            "moment": moment.seq,
            "model": run.model,
            "columns": columns,
            "reading": run.reading,
            "settings": run.settings,
            "chosen": moment.chosen,
        }
        moments = self._history.moments(run_id, until=moment)
        return self._add_scene(scene, moments, estimator, facts | request.model_dump(exclude={"at"}))

    def add_file(self, path: Path, name: str, log: bool) -> Version:
        estimator = load_for_rows(path, _NEEDS_ITS_PAST)
        model = estimator.model_
        facts = {
            "name": name,
            "log": log,
            "source": "a model file",
            "model": model.kind,
            "columns": model.encoder.schema,
            "reading": ReadOptions.model_validate(estimator.origin_.get("reading", {})),
            "settings": to_jsonable_python(estimator.get_params(), fallback=str),
            "chosen": taken_apart(estimator)[1],
        }
        reference = Reference.of_model(model) if RUN_KINDS[model.kind].has_target else None
        return self._add(model, path.read_bytes(), reference, _plain_report(estimator, name), facts)

    def keep_challenger(self, version_id: str, name: str, shown: str | None) -> Version:
        """Its monitor compares with the labelled rows that it has learnt. `shown` is its fingerprint."""
        former = self.get(version_id)
        challenge = self.open(version_id).challenger.challenge(shown)
        estimator, labelled = challenge.estimator, challenge.rows
        draft = drafts.adopted(estimator, labelled.X, labelled.y, name, trained=True)
        run = draft.run.model_copy(update={"chosen": former.chosen})
        roles = np.where(challenge.is_held_out, Role.HELD_OUT, Role.FED).astype(np.uint8)
        rows, snapshot = RunRows(draft.table, roles, run.target, run.features), estimator.snapshot()
        summary = kind_of(run).summary(rows, snapshot.model)
        progress: dict[str, Any] = {"rows_seen": snapshot.progress.rows_seen, "fraction": 1, "learnt_rows": 0}
        moment = Moment(seq=0, time=run.created, chosen=former.chosen, **progress, **vars(summary))
        facts = {name: getattr(former, name) for name in ("log", "model", "columns", "reading", "settings")}
        source = f"the challenger of {former.name}"
        facts |= {"name": name, "source": source, "follows": former.id, "chosen": former.chosen}
        return self._add_scene(Scene(run, moment, rows, snapshot), [moment], estimator, facts)

    def set_logging(self, version_id: str, log: bool) -> Version:
        with self._lock:
            version = self.get(version_id).model_copy(update={"log": log})
            self._save(version)
            if opened := self._open.get(version_id):
                opened.served.version = version
            return version

    def delete(self, version_id: str) -> None:
        with self._lock:
            self.get(version_id)
            if opened := self._open.pop(version_id, None):
                opened.served.log.close()
            self._home.delete("versions", version_id)
            del self._versions[version_id]

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].served.log.close()

    def _add_scene(
        self, scene: Scene, moments: Sequence[Moment], estimator: Estimator, facts: dict[str, Any]
    ) -> Version:
        """The report has no rows, as a version outlives the table that they came from."""
        rows, model = scene.rows, scene.snapshot.model
        reference = None
        if kind_of(scene.run).has_target:
            usual = kind_of(scene.run).usual_rows(rows)
            reference = Reference.of_rows(model, facts["columns"], rows.X.iloc[usual.positions])
        if len(rows.positions(Role.HELD_OUT)):
            facts = facts | {"metrics": estimates(outcomes(rows, model, judged(rows)))}
        if self._render is None:
            report = _plain_report(estimator, facts["name"])
        else:
            report = self._render(scene, moments, False)
        return self._add(model, estimator.to_bytes(), reference, report, facts)

    def _add(
        self, model: Model, model_file: bytes, reference: Reference | None, report: str, facts: dict[str, Any]
    ) -> Version:
        version = Version(
            id=new_id(),
            created=datetime.now(UTC),
            fingerprint=fingerprint(model),
            target=model.target.name if RUN_KINDS[facts["model"]].has_target else "",
            classes=model.target.classes,
            reference_rows=reference.tally.rows if reference else 0,
            **facts,
        )
        files = {MODEL: model_file, REPORT: report.encode()}
        if reference is not None:
            files[REFERENCE] = reference.to_bytes()
        with self._home.new_folder("versions", version.id) as folder:
            for name, content in files.items():
                with replacing(folder / name) as partial:
                    partial.write_bytes(content)
            self._save(version)
        return version

    def _save(self, version: Version) -> None:
        with self._lock:
            self._home.save("versions", version.id, version.model_dump_json())
            self._versions[version.id] = version


def _plain_report(estimator: Estimator, name: str) -> str:
    """The model in words, for where there are no rows to judge it on, or no dashboard to draw them."""
    model = estimator.model_
    words = MODEL_KINDS[model.kind].in_words(model) or repr(estimator)
    head = tag("head", "", tag("meta", charset="utf-8"), tag("title", "", name))
    signed = tag("p", "", f"The model's fingerprint is {fingerprint(model)}.")
    body = tag("body", "", tag("h1", "", name), signed, tag("pre", "", words))
    return "<!doctype html>" + str(tag("html", "", head, body, lang="en"))
