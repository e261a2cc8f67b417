"""After any sequence of edits, sizes, cut-offs, feeds and restarts, every view of a run shows one model."""

import random

import httpx
import numpy as np
import pytest

from clauselens.estimators.loading import from_bytes
from clauselens.storage.fingerprint import fingerprint
from clauselens_dashboard import text
from clauselens_dashboard.app import create_app
from clauselens_dashboard.run import answers, header
from clauselens_dashboard.run.viewer import Viewer
from clauselens_server.records.rows import Role
from clauselens_server.records.runs import RunRequest
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings
from tests.engine.test_steering import MORE, MORE_Y, X, Y
from tests.server.process import eventually
from tests.server.samples import as_json

PROBE = X[:60]


class Analyst:
    """Each of `STEPS` acts over HTTP, and notes what should be true from then on."""

    def __init__(self, home, seed):
        self.settings = Settings(home=home, port=0, warm_up=False, max_moments=8, workers=1)
        self.random, self.server = random.Random(seed), serve_in_background(self.settings, create_app)
        work = self.server.workspace
        dataset = work.datasets.add("loans.csv", X.assign(default=Y).to_csv(index=False).encode())
        self.id = work.runs.create(RunRequest(dataset_id=dataset.id, target="default")).id
        self.links, self.struck, self.events, self.cutoff = {}, [], [], 0.5
        self.rest()

    def ask(self, method, path, **options):
        url = f"{self.server.url}api/runs/{self.id}{path}"
        response = httpx.request(method, url, trust_env=False, timeout=120, **options).raise_for_status()
        return response.json() if "json" in response.headers["content-type"] else response.content

    def scores(self, **params):
        return self.ask("POST", "/predict", json=as_json(PROBE), params=params)["scores"]

    def rest(self):
        eventually(lambda: not self.server.workspace.runs.get(self.id).state.wants_worker)

    def note_link(self):
        self.links[self.ask("GET", "")["moment"]] = self.scores()

    def strike(self):
        lines = self.ask("GET", "/rules")["rules"] or self.ask("GET", "/curves")["curves"]
        self._edit(self.random.choice(lines)["text"], 0)

    def set_step(self):
        steps = [step["text"] for step in self.ask("GET", "/curves")["curves"]]
        self._edit(self.random.choice([step for step in steps if step not in self.struck]), 0.75)

    def undo_and_redo(self):
        before = self.scores()
        if edits := self.ask("GET", "/edits")["edits"]:
            self.ask("DELETE", "/edits", params={"position": self.random.randrange(len(edits))})
            self.note_link()
            assert self.ask("POST", "/edits/redo")["edits"] == edits
        assert self.scores() == before

    def resize(self):
        sizes = [size["rules"] for size in self.ask("GET", "/size")["sizes"]]
        before = self.ask("GET", "")["moment"]
        if (
            self.ask("PUT", "/size", json={"rules": self.random.choice(sizes[1:] or sizes)})["moment"]
            != before
        ):
            self.note_link()

    def set_cutoff(self):
        self.cutoff = self.random.uniform(0.1, 0.9)
        self.ask("PUT", "/cutoff", json={"cutoff": self.cutoff})
        self.note_link()

    def feed(self):
        self.ask("POST", "/rows", json=as_json(self._more()))
        self.rest()

    def feed_a_misspelling_and_undo(self):
        before, rows = self.scores(), self._more()
        rows["default"] = rows["default"].mask(rows.index == rows.index[0], THIRD_CLASS)
        assert self.ask("POST", "/rows", json=as_json(rows))["new_classes"] == [THIRD_CLASS]
        self.rest()
        assert THIRD_CLASS not in self.ask("DELETE", "/rows")["classes"]
        self.rest()
        assert self.scores() == before

    def restart(self):
        self.server.stop()
        self.server = serve_in_background(self.settings, create_app)

    def _more(self):
        start = self.random.randrange(len(MORE) - 200)
        return MORE.assign(default=MORE_Y)[start : start + 200]

    def _edit(self, words, weight):
        edit = {"text": words, "weight": weight}
        preview = self.ask("POST", "/edits", json=edit, params={"preview": True})["effect"]
        before = self._held_out_scores()
        self.ask("POST", "/edits", json=edit)
        assert np.count_nonzero(np.abs(self._held_out_scores() - before) > 1e-8) == preview["moved"]
        assert self.ask("GET", "")["metrics"]["log_loss"] == pytest.approx(preview["after"]["log_loss"])
        self.struck += [words] * (weight == 0)
        self.note_link()

    def _held_out(self):
        rows = self.server.workspace.history.rows(self.id)
        return rows.table.iloc[rows.positions(Role.HELD_OUT)]

    def _held_out_scores(self):
        return from_bytes(self.ask("GET", "/model")).decision_function(self._held_out()[X.columns])

    def check(self):
        model, held_out = from_bytes(self.ask("GET", "/model")), self._held_out()
        assert self.scores() == pytest.approx(model.decision_function(PROBE))
        assert model.cutoff_ == self.ask("GET", "/cutoff")["cutoff"] == self.cutoff
        assert not set(self.struck) & set(model.rules()["text"])

        accuracy = text.metric("accuracy", np.mean(model.predict(held_out[X.columns]) == held_out["default"]))
        report = self.ask("GET", "/report", params={"rows": False}).decode()
        assert fingerprint(model.model_) in report
        assert f"<strong>{accuracy}</strong>" in report
        work = self.server.workspace
        viewer = Viewer(work, work.runs.get(self.id), {})
        assert f"<strong>{accuracy}</strong>" in header.paint(viewer)["metrics"]["markup"]

        events = [(event["rows_seen"], event["text"]) for event in self.ask("GET", "/events")]
        assert events[: len(self.events)] == self.events, "thinning loses no event"
        self.events = events
        for at, scores in self.links.items():
            assert self.scores(at=at) == scores, "the link of a choice always gives the same model"


THIRD_CLASS = "yse"
STEPS = ["strike", "set_step", "resize", "set_cutoff", "feed"] * 2
STEPS += ["undo_and_redo", "feed_a_misspelling_and_undo", "restart"]


@pytest.fixture(scope="module")
def analyst(tmp_path_factory):
    analyst = Analyst(tmp_path_factory.mktemp("sequences"), seed=0)
    yield analyst
    analyst.server.stop()


def test_the_page_http_the_report_and_the_file_agree_after_every_step(analyst):
    for step in ["resize", "strike", *analyst.random.sample(STEPS, len(STEPS))]:
        getattr(analyst, step)()
        analyst.check()


def test_an_earlier_moment_is_told_of_as_it_was_and_cannot_be_changed(analyst):
    first, work = analyst.ask("GET", "/history")[0], analyst.server.workspace
    report = analyst.ask("GET", "/report", params={"rows": False, "at": first["seq"]}).decode()
    assert f"({first['rows_seen']:,} trained on" in report
    assert "fed later" not in report
    viewer = Viewer(work, work.runs.get(analyst.id), {"at": str(first["seq"])})
    assert "fed row" not in answers.what_changed(viewer)
    analyst.set_cutoff()
    with pytest.raises(httpx.HTTPStatusError, match="409"):
        analyst.ask("PUT", "/cutoff", json={"cutoff": 0.3}, params={"at": first["seq"]})
