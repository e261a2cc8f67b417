import io

import pandas as pd

from tests.engine.test_outliers import people


def test_list_save_score_and_report(cli, tmp_path):
    table = people(400)
    table.loc[5, "height"] = 1700
    table.to_csv("people.csv", index=False)
    listed = cli("outliers", "people.csv", "--carry", "id", "--out", "odd.csv", "--save", "model")
    assert listed.out.splitlines()[1].split()[:2] == ["5", "P00005"]
    assert "id, remark" in listed.err
    written = pd.read_csv("odd.csv")
    assert len(written) == 400 and written.surprise.is_monotonic_decreasing
    assert written.reason_1[0].startswith("height is 1700; most rows have")

    scored = pd.read_csv(io.StringIO(cli("predict", "model", "people.csv", "--reasons", 1).out))
    assert set(scored.index[scored.prediction == -1]) == set(written.row[written.odd])
    assert scored.reason_1[5] == written.reason_1[0]

    cli("report", "model", "people.csv", "--out", "with.html")
    cli("report", "model", "people.csv", "--out", "without.html", "--no-rows")
    assert "height is 1700" in (tmp_path / "with.html").read_text()
    assert "height is 1700" not in (tmp_path / "without.html").read_text()


def test_a_column_that_is_not_there_is_named(cli):
    assert "nope" in cli("outliers", "table.csv", "--drop", "nope", code=1).err
