"""Other libraries' machines. Those of the real ones need CLAUSELENS_PEERS=$(scripts/peers)."""

import pickle
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import clauselens
from clauselens import SettingError, adopt, from_clauses
from clauselens.evaluate import assess
from tests.engine.tsetlin import peer_machines

# a AND NOT b votes for class 1, b for class 0, and the empty clause has no vote.
INCLUDE = [[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0]]
WEIGHTS = [[0, 2, 9], [3, 0, 0]]
ROWS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])

PEERS = [
    *["py indexed", "py two classes", "py two classes indexed", "py plain", "py regressor"],
    *["tmu", "tmu two classes", "tmu coalesced", "tmu regressor", "green"],
]


def exported_predictions(model, table):
    """By the Python export, and by the SQL one. The ONNX one must agree with the first."""
    module = {}
    exec(model.to_python(), module)
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("rows", database, index=False)
        by_sql = pd.read_sql(model.to_sql("rows"), database)["prediction"].tolist()
    by_python = [module["predict"](row) for row in table.to_dict("records")]
    inputs = {column: table[[column]].to_numpy(np.float64) for column in table}
    [by_onnx] = onnxruntime.InferenceSession(model.to_onnx()).run(["prediction"], inputs)
    assert by_onnx.ravel().tolist() == pytest.approx(by_python)
    return by_python, by_sql


def test_plain_arrays_vote_as_worked_out_by_hand(tmp_path):
    model = from_clauses(INCLUDE, WEIGHTS)
    assert model.predict(ROWS).tolist() == [0, 1, 0, 0]  # the first row ties
    assert model.decision_function(ROWS).tolist() == [0, 3, -2, -2]
    shapley = model.shapley(ROWS)
    assert shapley.values.sum(axis=1) + shapley.base_values == pytest.approx([0, 3, -2, -2])
    assert from_clauses(INCLUDE, [1.5, -2, 9]).predict(ROWS).tolist() == [0, 1.5, -2, -2]

    model.save(tmp_path / "adopted")
    loaded = clauselens.load(tmp_path / "adopted")
    assert loaded.to_bytes() == model.to_bytes()
    assert loaded.with_cutoff(0.01).predict(ROWS).tolist() == [1, 1, 1, 1]
    for learn in (loaded.fit, loaded.partial_fit):
        with pytest.raises(SettingError, match="cannot learn"):
            learn(ROWS, [0, 1, 0, 1])


def test_it_speaks_in_the_tables_columns():
    include = [[1, 0, 0, 0, 0, 1], [0, 1, 0, 0, 0, 0]]
    bits = [("age", 30), "smoker", ("age", 45.5)]
    model = from_clauses(include, [[0, 1], [2, 0]], bits, classes=["well", "ill"])
    assert model.clauses()["text"].tolist() == ["smoker is true", "30 <= age < 45.5"]
    table = pd.DataFrame({"smoker": [0, 1, 1, 0], "age": [29.9, 30, 45.5, 45]})
    assert model.predict(table).tolist() == ["well", "ill", "well", "ill"]
    assert list(model.counterfactual(table.head(1), "ill").changes) == ["age"]


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ([[3, 0], [5, 1]], [0, 0, 1, 0]),  # 3 against 5 is 2 against 2
        ([[3, 0], [5, 1], [0, -7]], [0, 0, 1, 0]),
        ([[3, -9]], [0, 2, -2, -2]),
    ],
)
def test_clipped_votes_decide_everywhere(weights, expected, tmp_path):
    model = from_clauses([[1, 0, 0, 0], [0, 1, 0, 0]], weights, ["a", "b"], clip=2)
    model.save(tmp_path / "clipped")
    table = pd.DataFrame(ROWS, columns=["a", "b"])
    assert clauselens.load(tmp_path / "clipped").predict(table).tolist() == expected
    assert assess(model, table, expected).predicted.tolist() == expected
    assert exported_predictions(model, table) == (expected, expected)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: adopt(object()), "from_clauses"),
        (lambda: from_clauses([[1, 0, 1]], [[1]]), "2 x bits"),
        (lambda: from_clauses([[130, 2]], [[1]]), "only 0 and 1"),
        (lambda: from_clauses(INCLUDE, [[1, 2]]), r"\(outputs, 3\)"),
        (lambda: from_clauses(INCLUDE, WEIGHTS, ["a"]), "has 2 bits, and 1 are"),
        (lambda: from_clauses(INCLUDE, WEIGHTS, ["a", "a"]), "have the name 'a'"),
        (lambda: from_clauses(INCLUDE, WEIGHTS, ["a", ("b", np.nan)]), "finite cut"),
        (lambda: from_clauses(INCLUDE, WEIGHTS, classes=["one"]), "one for each of 2"),
    ],
)
def test_what_cannot_be_read_is_refused(make, words):
    with pytest.raises(SettingError, match=words):
        make()


def test_a_missing_value_is_below_every_cut_as_it_was_in_training():
    include = [*INCLUDE[:2], [0, 0, 1, 0]]
    model = from_clauses(include, [1, 2, 4], [("a", 5), ("b", 5)])
    table = pd.DataFrame({"a": [7, np.nan, np.nan, 3], "b": [np.nan, 7, np.nan, 3]})
    assert model.predict(table).tolist() == [1, 6, 4, 4]
    assert exported_predictions(model, table) == ([1, 6, 4, 4], [1, 6, 4, 4])
    shapley = model.shapley(table)
    assert shapley.values.sum(axis=1) + shapley.base_values == pytest.approx([1, 6, 4, 4])


@pytest.fixture(scope="module")
def peers(peer_libraries, tmp_path_factory):
    """tmu trains only with an old numpy, so the real objects come over from another process."""
    file = tmp_path_factory.mktemp("peers") / "machines"
    subprocess.run([peer_libraries, "-I", peer_machines.__file__, file], check=True)
    return peer_machines.ROWS, pickle.loads(
        file.read_bytes()
    ) | peer_machines.py_machines() | peer_machines.py_convolutional()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", PEERS)
def test_a_real_machine_predicts_the_same_on_every_row(peers, name):
    rows, machines = peers
    machine, theirs = machines[name]
    model = adopt(machine)
    assert model.predict(rows) == pytest.approx(theirs, rel=1e-9)
    assert len(set(theirs.tolist())) > 1

    table = pd.DataFrame(rows[:300]).add_prefix("x")
    for by_export in exported_predictions(model, table):
        assert by_export == pytest.approx(theirs[:300], rel=1e-9)


@pytest.mark.filterwarnings("ignore")
def test_real_states_are_read_and_the_rows_include_clipped_votes(peers):
    rows, machines = peers
    machine, theirs = machines["py two classes"]
    model = adopt(machine)
    assert ((model.decision_function(rows) > 0) != theirs).any()
    states = model.snapshot().machine.states(np.array([60 + 7]))[0]
    own = [machine.ta_state(1, 7, bit + negated * 37) for bit in range(37) for negated in (0, 1)]
    assert states.tolist() == own
    with pytest.raises(SettingError, match="not trained yet"):
        adopt(type(machine)(10, 5, 3.0))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["py convolutional", "tmu convolutional", "tmu coalesced convolutional"])
def test_a_real_convolutional_machine_predicts_the_same_and_has_heat(peers, name, tmp_path):
    machine, theirs = peers[1][name]
    adopt(machine).save(tmp_path / "model")
    model, pictures = clauselens.load(tmp_path / "model"), peer_machines.PICTURES
    assert model.predict(pictures).tolist() == theirs.tolist()
    assert len(set(theirs.tolist())) > 1
    votes = model.model_.sums(model.model_.encoder.encode(pictures))[:, 1]
    assert np.ptp(votes - model.heat(pictures, 1).sum(axis=(1, 2, 3))) < 1e-9
