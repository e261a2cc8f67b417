"""The home folder and what is kept in it, without a server."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clauselens_server.errors import StorageError
from clauselens_server.store.feed_log import FedScores, FeedLog
from clauselens_server.store.files import replacing
from clauselens_server.store.home import Home, new_id
from clauselens_server.store.moments import next_to_drop


@pytest.fixture
def home(tmp_path):
    with closing(Home(tmp_path / "home")) as home:
        yield home


@pytest.fixture
def log(home):
    home.save("runs", "r", "{}")
    return FeedLog(home.database, "r")


def with_a_data_set(path):
    with closing(Home(path)) as home, home.new_folder("datasets", id := new_id()) as folder:
        (folder / "original").write_text("a,b")
        home.save("datasets", id, "{}")
    return folder / "original"


def test_a_newer_home_is_refused_untouched(tmp_path):
    with_a_data_set(tmp_path)
    with closing(sqlite3.connect(tmp_path / "clauselens.db")) as database:
        database.execute("PRAGMA user_version = 99")
    before = (tmp_path / "clauselens.db").read_bytes()
    with pytest.raises(StorageError, match=r"version 99.*Upgrade"):
        Home(tmp_path)
    assert (tmp_path / "clauselens.db").read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_database_is_refused_and_the_tables_stay(tmp_path, content):
    file = with_a_data_set(tmp_path)
    (tmp_path / "clauselens.db").write_bytes(content)
    with pytest.raises(StorageError, match=r"damaged.*backup"):
        Home(tmp_path)
    assert file.exists()


def test_the_sweep_takes_what_a_crash_left_and_nothing_of_the_user(tmp_path):
    kept = [
        with_a_data_set(tmp_path),
        tmp_path / "runs" / "mine" / "notes.part",
        tmp_path / "incoming" / "a.part",
    ]
    left = [tmp_path / "runs" / new_id() / "table.parquet", kept[0].with_name("table-1.parquet.part")]
    for path in kept[1:] + left:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    Home(tmp_path).close()
    assert [path.exists() for path in kept + left] == [True, True, True, False, False]


def test_a_write_that_fails_half_way_leaves_the_old_file(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(StorageError, match="No space left"), replacing(path) as partial:
        partial.write_text("ne")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file", "old")]


def test_any_range_of_the_log_reads_back_across_batches_of_different_types(log):
    batches = [
        pd.DataFrame({"n": [1, 2], "flag": [True, False], "word": ["a", "b"]}),
        pd.DataFrame({"n": [np.nan], "flag": pd.array([None], "boolean"), "word": pd.array([None], "str")}),
        pd.DataFrame({"n": np.arange(12_000) / 2, "flag": True, "word": "c"}),
    ]
    for start, batch in zip([0, 2, 3], batches, strict=True):
        log.append(start, batch)
    whole = pd.concat(batches, ignore_index=True)
    for start, stop in [(0, 12_003), (1, 3), (2, 3), (5002, 5004), (12_002, 12_003)]:
        pd.testing.assert_frame_equal(log.read(start, stop), whole[start:stop].reset_index(drop=True))


def test_scores_add_up_by_block_and_those_redone_after_a_crash_count_once(log):
    log.add_scores(FedScores(0, ["a"] * 150, np.r_[np.ones(30), np.nan, np.zeros(119)], np.ones(150)))
    log.add_scores(FedScores(150, ["lost"] * 200, np.ones(200), np.ones(200)))
    log.add_scores(FedScores(150, ["b"] * 60, np.full(60, 0.5), np.full(60, 3.0)))
    record = log.record(stop=210, first_number=1000)
    assert record.ends.tolist() == [1100, 1200, 1210]
    assert (record.labelled.tolist(), record.losses.tolist()) == ([99, 100, 10], [30, 25, 5])
    assert log.guesses(149, 400) == ["a"] + ["b"] * 60
    assert log.recent_loss(210, rows=110) == 3 * 30 / (50 + 3 * 60)
    assert record.rolling_loss()[1][-1] == (30 + 3 * 30) / (149 + 3 * 60)


@given(st.integers(8, 60), st.integers(100, 1500))
def test_thinning_keeps_the_first_and_the_newest_and_spreads_the_rest(limit, count):
    kept = []
    for rows_seen in range(count):
        kept.append(rows_seen)
        if len(kept) > limit:
            del kept[next_to_drop(kept)]
    assert kept[0] == 0
    assert kept[-(limit // 4) :] == list(range(count - limit // 4, count))
    assert np.diff(kept).max() <= 3 * count / limit + 1
