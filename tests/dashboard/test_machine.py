"""The Machine tab's numbers, over HTTP and as they are drawn, and another library's machine under watch."""

import base64
import time
from itertools import pairwise

import httpx
import numpy as np
import pytest

from clauselens import DataError
from clauselens.estimators.loading import from_bytes
from clauselens.explain.bank import MOST_LINES, bank_picture, clause_order
from clauselens_dashboard import watch
from clauselens_dashboard.run.machine.diagnosis import with_setting
from tests.dashboard.test_painters import painted, traces
from tests.engine.tsetlin.test_inside import X, Y, all_states, paper
from tests.kinds import requested


def ended(workspace, run):
    while (run := workspace.runs.get(run.id)).state.wants_worker:
        time.sleep(0.02)
    return run


def model_of(workspace, run):
    return from_bytes(workspace.history.model_file(run.id))


def test_the_picture_has_each_automaton_once_with_copies_side_by_side(background, run_named):
    workspace, run = background.workspace, run_named("paper")
    model = model_of(workspace, run)
    states, encoder = all_states(model), model.model_.encoder
    [drawn] = traces(workspace, run, "bank")
    clauses = drawn["meta"]["lines"]
    cells = np.frombuffer(base64.b64decode(drawn["z"]["bdata"]), np.uint8).reshape(len(clauses), -1)
    assert sorted(clauses) == list(range(80))
    assert np.array_equal(np.sort(cells), np.sort(states[clauses]))
    column = drawn["x"].index("member is true")
    [literal] = [k for k in range(encoder.n_literals) if encoder.literal_text(k) == "member is true"]
    assert cells[:, column].tolist() == states[clauses, literal].tolist()

    kinds = [(clause // 40, clause % 2, (states[clause] >= 128).tobytes()) for clause in clauses]
    assert len(set(kinds)) == 1 + sum(a != b for a, b in pairwise(kinds))


def test_a_large_bank_is_pooled_and_no_included_literal_is_lost():
    snapshot = paper(n_clauses=800, epochs=1).fit(X, Y).snapshot()
    encoder, state = snapshot.model.encoder, snapshot.machine
    order = clause_order(encoder, state)
    pooled = bank_picture(encoder, state, order).cells
    first = bank_picture(encoder, state, order[:10]).cells
    assert pooled.shape == (MOST_LINES, encoder.n_literals)
    assert np.array_equal(pooled[0] >= 128, (first >= 128).any(axis=0))


def test_http_tells_of_a_clause_the_signs_and_a_row_as_python_does(api, background, run_named):
    workspace, run = background.workspace, run_named("paper")
    model, rows, path = model_of(workspace, run), workspace.history.rows(run.id), f"/runs/{run.id}"
    own = model.machine_clauses(workspace.history.training_table(run.id))
    number = int((own.literals * (own.coverage > 0)).idxmax())
    clause = api.get(f"{path}/machine/clauses/{number}").json()
    assert (clause["text"], clause["coverage"]) == (model.model_.text(number), own.coverage[number])
    assert (
        max(states[-1] for states in clause["history"]["states"].values()) == all_states(model)[number].max()
    )
    assert api.get(f"{path}/machine/clauses/80").status_code == 404
    assert len(api.get(f"{path}/machine", params={"near": 3, "feature": "member"}).json()["cells"][0]) == 2

    first, *_, last = api.get(f"{path}/vitals").json()
    assert own.attrs.items() <= last["clauses"].items()
    assert last["activity"]["votes_for"][1] > first["activity"]["votes_for"][1]
    assert last["activity"]["type_one"] < first["activity"]["type_one"] == pytest.approx(0.25, abs=0.05)
    assert api.get(f"{path}/vitals", params={"at": first["seq"]}).json() == [first]

    expected = model.trace(rows.X.iloc[[5]], rows.y.iloc[[5]])
    assert api.get(f"{path}/rows/5/trace").json()["clauses"] == expected.to_dict("records")
    early = api.get(f"{path}/rows/5/trace", params={"at": first["seq"]}).json()
    assert early["exact"] and len(early["clauses"]) > 10
    assert api.get(f"{path}/outlook").json() is None  # three epochs are no more rows than one

    about = painted(workspace, run, {}, only="automata")["automata-about"]["children"]
    assert "is the automata's own clause" in about and "alike" not in about


def test_a_model_that_learns_nothing_says_so_and_its_remedy_works(api, background):
    workspace, table = background.workspace, X.assign(y=Y)
    run = ended(
        workspace, requested(table, settings={"recipe": "paper", "specificity": 900, "epochs": 12})(workspace)
    )
    assert "no better than its baseline" in str(painted(workspace, run, {}, only="header")["run-notices"])
    [finding] = api.get(f"/runs/{run.id}/diagnosis").json()
    assert "vote of exactly 0" in finding["text"]
    again = ended(workspace, workspace.runs.create(with_setting(run, finding["setting"], finding["value"])))
    assert again.metrics["accuracy"] > run.metrics["accuracy"] + 0.1
    assert painted(workspace, again, {}, only="header")["run-notices"] == {"children": []}


def test_a_paused_run_changes_its_settings_and_is_replayed_exactly(api, background, run_named):
    workspace, settings = background.workspace, {"recipe": "paper", "n_clauses": 40, "epochs": 3}
    run = requested(X.assign(y=Y), settings=settings, pace_seconds=60)(workspace)
    path = f"/runs/{run.id}"
    while workspace.runs.get(run.id).rows_seen < 32:
        time.sleep(0.02)
    assert api.post(f"{path}/settings", json={"threshold": 20}).status_code == 409
    seen = api.post(f"{path}/pause").json()["rows_seen"]
    assert api.post(f"{path}/settings", json={"specificity": 0.5}).status_code == 422
    changed = api.post(f"{path}/settings", json={"threshold": 20, "max_literals": 3}).json()
    assert changed["settings"]["schedule"] == {str(seen): {"threshold": 20, "max_literals": 3}}
    api.post(f"{path}/pace", json={})
    api.post(f"{path}/resume")
    run = ended(workspace, run)
    assert api.get(f"{path}/machine").json()["settings"]["threshold"] == 20
    [mark] = painted(workspace, run, {}, only="curve")["curve"]["figure"]["layout"]["shapes"]
    assert (mark["x0"], mark["label"]["text"]) == (seen, "budget = 3, T = 20")

    again = ended(workspace, workspace.runs.create(run.request_again()))
    assert np.array_equal(all_states(model_of(workspace, again)), all_states(model_of(workspace, run)))
    assert api.post(f"/runs/{run_named('cascade').id}/settings", json={"threshold": 20}).status_code == 409


@pytest.mark.filterwarnings("ignore")
def test_each_update_of_a_real_machine_is_a_moment(peer_libraries):
    from pyTsetlinMachine.tm import MultiClassTsetlinMachine

    from tests.engine.tsetlin.peer_machines import CLASSES
    from tests.engine.tsetlin.peer_machines import X as BITS

    machine, accuracies = MultiClassTsetlinMachine(40, 8, 3.0), []
    with watch(machine, BITS, CLASSES) as watcher, httpx.Client(trust_env=False) as client:
        for _ in range(3):
            machine.fit(BITS, CLASSES, epochs=1, incremental=True)
            watcher.update()
            accuracies.append(np.mean(machine.predict(BITS) == CLASSES))
        path = watcher.url.replace("/runs/", "/api/runs/")
        _, *moments = client.get(f"{path}/history").json()
        assert [moment["metrics"]["accuracy"] for moment in moments] == pytest.approx(accuracies)
        activity = client.get(f"{path}/vitals").json()[-1]["activity"]
        assert activity["votes_for"][1] > 0 > activity["votes_against"][1]
        assert activity["crossings"] > 0
    with pytest.raises(httpx.ConnectError):
        httpx.get(watcher.url, trust_env=False)


@pytest.mark.filterwarnings("ignore")
def test_a_convolutional_machine_is_watched_from_before_its_first_epoch(peer_libraries):
    from pyTsetlinMachine.tm import MultiClassConvolutionalTsetlinMachine2D

    from tests.engine.tsetlin.peer_machines import CLASSES, PICTURES

    machine = MultiClassConvolutionalTsetlinMachine2D(30, 8, 3.0, (2, 3))
    pictures, accuracies = PICTURES[:400], []
    with pytest.raises(DataError, match=r"patch of \(2, 3\) fits, found rows of \(24,\)"):
        watch(machine, pictures.reshape(400, -1), CLASSES)
    with watch(machine, pictures, CLASSES) as watcher, httpx.Client(trust_env=False) as client:
        for _ in range(2):
            machine.fit(pictures, CLASSES, epochs=1, incremental=True)
            watcher.update()
            accuracies.append(np.mean(machine.predict(pictures) == CLASSES))
        path = watcher.url.replace("/runs/", "/api/runs/")
        _, *moments = client.get(f"{path}/history").json()
        assert [moment["metrics"]["accuracy"] for moment in moments] == pytest.approx(accuracies)
        assert np.shape(client.get(f"{path}/rows/0/heat").json()["heat"]) == (4, 3, 2)
