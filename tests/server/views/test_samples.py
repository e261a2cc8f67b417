import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd

from clauselens import TsetlinClassifier
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.clusters import cloud
from clauselens_server.views.feature import feature_effects
from clauselens_server.views.importance import importance
from clauselens_server.views.samples import PLOTTED, explained, plotted
from tests.server.views.by_hand import MODEL, ROWS


def repeated(times, roles=Role.TRAINED):
    table = ROWS.table.iloc[np.arange(times) % 8].reset_index(drop=True)
    return replace(ROWS, table=table, roles=np.broadcast_to(np.uint8(roles), times))


def test_every_class_of_a_long_sorted_table_is_plotted():
    y = np.repeat(["common", "rare", "once"], [199_900, 99, 1])
    rows = RunRows(pd.DataFrame({"x": 0, "y": y}), np.zeros(len(y), np.uint8), "y", ("x",))
    counts = rows.y.iloc[plotted(rows).positions].value_counts()
    assert counts.to_dict() == {"common": PLOTTED - 100, "rare": 99, "once": 1}


def test_the_newest_fed_rows_are_plotted_and_decide_the_importance():
    rows = repeated(9000, np.repeat([Role.TRAINED, Role.FED], [3000, 6000]))
    assert len(plotted(rows)) == PLOTTED
    assert (
        plotted(rows).positions[-500:].tolist()
        == explained(rows).positions.tolist()
        == list(range(8500, 9000))
    )


def test_a_selected_row_is_plotted_though_it_is_not_in_the_sample():
    rows = repeated(5000)
    absent = int(np.setdiff1d(np.arange(5000), plotted(rows).positions)[0])
    assert absent in cloud(rows, MODEL, including=absent).outcomes.numbers


def test_a_random_column_of_many_levels_ranks_low():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(3000, 3)), columns=["a", "b", "c"])
    table["y"] = table.a + table.b + 0.7 * table.c + random.normal(size=3000) > 0
    table["noise"] = random.integers(200, size=3000).astype(str)
    rows = RunRows(table, np.zeros(3000, np.uint8), "y", ("noise", "a", "b", "c"))
    model = TsetlinClassifier(random_state=0).fit(rows.X, rows.y).model_
    assert importance(rows, model).features[-1] == "noise"


def test_a_far_tail_is_left_off_the_histogram_and_kept_in_the_bands():
    ages = np.append(20 + np.arange(996) % 10, [31, 50, 60, 900])
    rows = RunRows(
        pd.DataFrame({"age": ages, "job": "clerk", "y": "no"}), np.zeros(1000, np.uint8), "y", ("age", "job")
    )
    ((bar, histogram),) = feature_effects(rows, MODEL, "age", 1)
    assert histogram.edges[-1] == 29.5
    assert [band.observed.rows for band in bar.bands] == [996, 1, 3, 0]


def test_viewers_share_one_computation_which_goes_with_the_rows():
    calls = []

    @cached
    def view(rows, choice):
        calls.append(choice)
        return np.zeros(1)

    rows = repeated(8)
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(view, [rows] * 8, [1] * 8)
    assert calls == [1]
    assert all(other is first for other in others)
    result = weakref.ref(first)
    del rows, first, others
    gc.collect()
    assert result() is None
