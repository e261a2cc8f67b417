"""`serve MODEL` and `monitor`, against a real server process."""

import sys

import pytest

import clauselens
from tests.server.process import ServerProcess
from tests.server.samples import as_json, table

FIRST = table(1000).assign(when=lambda rows: (rows["b"] * 1e8).astype("int64").astype("datetime64[s]"))
X = FIRST[["b", "colour", "y", "when"]]


def test_one_file_is_served_with_intervals_and_a_shift_fails_the_monitor(cli, tmp_path):
    model = clauselens.TsetlinRegressor(random_state=0).fit(X, FIRST["a"])
    model.save("rates")
    rows = X.astype({"when": "str"})
    rows.loc[0, "when"] = None
    command = [sys.executable, "-m", "clauselens_cli", "serve", tmp_path / "rates"]
    with ServerProcess(tmp_path / "home", command, token="secret") as server:
        answer = server.post("/api/predict", json=as_json(rows[1:]))
        assert answer["predictions"] == pytest.approx(model.predict(X[1:]))
        assert answer["low"] == pytest.approx(model.predict_interval(X[1:])["low"].tolist())
        assert len(server.post("/api/predict", json=as_json(rows[:1]))["reasons"]) == 1
        assert [server.http.get(path).status_code for path in ("/", "/api/runs")] == [404, 404]

        assert "1,000 rows, 0 with a label, no alert" in cli("monitor", server.url, "--token", "secret").out
        server.post("/api/predict", json=as_json(rows.assign(y="no")))
        assert (
            '"y" has shifted'
            in cli("monitor", server.url, "--token", "secret", "--version", "rates", code=3).out
        )
        assert "needs its token" in cli("monitor", server.url, code=1).err
