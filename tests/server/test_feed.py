"""Rows that come after the first table."""

import time

import numpy as np
import pandas as pd
import pytest

import clauselens
from tests.server.process import ServerProcess, eventually
from tests.server.samples import (
    EVERY_ROW,
    FEATURES,
    QUICK,
    as_json,
    assert_same_model,
    downloaded,
    table,
    unbroken,
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    limits = {"max_backlog_rows": 3000, "max_moments": 8, "max_shown_fed_rows": 500}
    with ServerProcess(tmp_path_factory.mktemp("feed") / "home", workers=1, **limits) as server:
        yield server


@pytest.fixture
def run_id(server, dataset):
    return server.finished(server.train(dataset, settings=QUICK, split=EVERY_ROW))["id"]


def feed(server, run_id, rows, status=202, key=None):
    headers = {"Idempotency-Key": key} if key else {}
    body = as_json(rows) if isinstance(rows, pd.DataFrame) else {"rows": rows}
    return server.post(f"/api/runs/{run_id}/rows", status, json=body, headers=headers)


def test_rows_are_scored_then_learnt_once_in_order_however_they_are_batched(server, dataset):
    fed = table(900, seed=1)
    run_id = server.train(dataset, settings=QUICK, split=EVERY_ROW, pace_seconds=1)
    firsts = [feed(server, run_id, fed.iloc[a:b])["first_row"] for a, b in [(0, 1), (1, 700)]]
    server.finished(run_id)
    server.post(f"/api/runs/{run_id}/file?name=more.csv", 202, content=fed.iloc[700:].to_csv(index=False))
    run = server.finished(run_id)

    expected = unbroken(table(), **QUICK)
    guesses = expected.score_then_learn(fed[FEATURES], fed["y"])
    assert (firsts, run["fed_rows"], run["learnt_rows"]) == ([600, 601], 900, 900)
    assert run["metrics"]["rolling_accuracy"] == pytest.approx(np.mean(guesses == fed["y"]))
    assert_same_model(downloaded(server, run_id), expected)
    for number in (600, 1499):  # the first is older than the rows that are held in memory
        explained = server.get(f"/api/runs/{run_id}/rows/{number}/explanation")
        assert (explained["values"], explained["role"]) == (fed.iloc[number - 600].to_dict(), "fed")


def test_a_row_without_a_label_is_shown_but_not_learnt(server, run_id):
    before = server.run(run_id)["rows_seen"]
    feed(
        server,
        run_id,
        [{"a": 0.9, "b": None, "colour": "red"}, {"a": 0.1, "b": 0, "colour": "blue", "y": None}],
    )
    assert server.finished(run_id)["rows_seen"] == before
    explained = server.get(f"/api/runs/{run_id}/rows/600/explanation")
    assert (explained["role"], explained["prediction"]) == ("no label", "yes")
    assert 601 in server.get(f"/api/runs/{run_id}/frame")["clusters"]["row"]


def test_new_levels_classes_and_far_values_are_learnt(server, run_id):
    feed(
        server,
        run_id,
        pd.concat([table(300, 2), table(300, 3).assign(colour="gold", y="maybe", b=1e6)]).sample(
            frac=1, random_state=0
        ),
    )
    assert server.finished(run_id)["classes"] == ["maybe", "no", "yes"]
    answer = server.post(
        f"/api/runs/{run_id}/predict", json={"rows": [{"a": 0.5, "b": 1e6, "colour": "gold"}]}
    )
    assert answer["predictions"] == ["maybe"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"a": "high"}, '"a"'),
        ({"colour": {"r": 1}}, '"colour"'),
        ({"why": "no"}, '"why"'),
        ({"b": ...}, '"b"'),
    ],
)
def test_a_batch_with_a_bad_row_is_refused_whole(server, run_id, change, cause):
    rows = as_json(table(3))["rows"]
    rows[2] = {name: value for name, value in (rows[2] | change).items() if value is not ...}
    detail = feed(server, run_id, rows, 422)["detail"]
    assert "Row 2" in detail
    assert cause in detail
    assert server.run(run_id)["fed_rows"] == 0


def test_rows_that_would_break_the_learner_never_reach_the_log(server, run_id):
    assert (
        "200 classes"
        in feed(server, run_id, table(250).assign(y=[f"c{n}" for n in range(250)]), 422)["detail"]
    )
    regression = server.finished(server.train(server.upload(table().assign(y=table()["a"])), settings=QUICK))
    assert "Row 1" in feed(server, regression["id"], table(2).assign(y=[None, "inf"]), 422)["detail"]


def test_a_batch_sent_again_with_its_key_is_kept_once(server, run_id):
    first, again = (feed(server, run_id, table(20, 1), key="batch-1") for _ in range(2))
    assert again == first | {"repeated": True}
    assert "other rows" in feed(server, run_id, table(20, 2), 409, key="batch-1")["detail"]
    assert server.finished(run_id)["learnt_rows"] == 20


def test_a_sender_that_outruns_the_learner_is_told_to_wait(server, run_id):
    feed(server, run_id, table(1, 1))
    server.post(f"/api/runs/{run_id}/pause")
    feed(server, run_id, table(3000, 2), key="large")
    refused = server.http.post(f"/api/runs/{run_id}/rows", json=as_json(table(5, 3)))
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert feed(server, run_id, table(3000, 2), key="large")["repeated"]
    server.post(f"/api/runs/{run_id}/resume")
    server.finished(run_id)
    feed(server, run_id, table(2500, 3))

    run = server.finished(run_id)
    moments = server.get(f"/api/runs/{run_id}/history")
    assert len(moments) == 8
    assert (moments[0]["learnt_rows"], moments[-1]["learnt_rows"], moments[-1]["seq"]) == (
        0,
        5501,
        run["moment"],
    )


def test_a_trickle_of_rows_shares_its_worker_with_the_queue(server, dataset, run_id):
    feed(server, run_id, table(1))
    other = server.train(dataset, settings=QUICK)

    def feed_and_look():
        feed(server, run_id, table(1))
        time.sleep(0.3)
        return server.run(other)["moment"]

    eventually(feed_and_look)
    run = server.finished(run_id)
    assert run["learnt_rows"] == run["fed_rows"]


def test_a_stopped_run_skips_its_remaining_epochs_and_learns_fed_rows(server, dataset):
    run_id = server.train(dataset, settings=QUICK, pace_seconds=3600)
    server.until(run_id, lambda run: run["moment"])
    stopped = server.post(f"/api/runs/{run_id}/stop")
    feed(server, run_id, table(40, 1))
    assert server.finished(run_id)["rows_seen"] == stopped["rows_seen"] + 40


def test_a_replay_learns_a_file_once_in_the_order_of_its_dates(server):
    in_order = table(1500).assign(day=pd.date_range("2020-01-01", periods=1500))
    dataset = server.upload(in_order.sample(frac=1, random_state=0))
    request = {"settings": {"n_clauses": 64}, "drop": ["day"], "replay": "day", "rows_per_second": 2000}
    run = server.finished(server.train(dataset, **request))
    expected = clauselens.TsetlinClassifier(n_clauses=64, random_state=0)
    assert_same_model(downloaded(server, run["id"]), expected.partial_fit(in_order[FEATURES], in_order["y"]))
    assert run["rows_seen"] == 1500
    assert run["metrics"]["rolling_accuracy"] > 0.8
