import base64
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from clauselens.encoding import MISSING, Number
from clauselens.explain.bands import Tally, bands
from clauselens.model.target import Target
from clauselens_dashboard import text
from clauselens_dashboard.figures.band_words import cut_names
from clauselens_dashboard.figures.clusters import clusters_figure
from clauselens_dashboard.figures.feature import feature_figure
from clauselens_dashboard.figures.importance import importance_figure
from clauselens_dashboard.figures.ranges import APART_CELL, ranges_figure
from clauselens_dashboard.figures.strips import strip_of
from clauselens_dashboard.palette import SERIES, class_colours, push_colours, translucent
from clauselens_dashboard.run.waterfall import waterfall
from clauselens_server.views.clusters import cloud
from clauselens_server.views.feature import Histogram, feature_effects
from clauselens_server.views.importance import importance
from clauselens_server.views.ranges import RangeBar, range_bars
from clauselens_server.views.row import explain, find_row
from tests.server.views.by_hand import MODEL, ROWS

COLOURS = push_colours(MODEL.target, 1)


def test_strength_is_drawn_plain_and_negated_with_the_strongest_on_top():
    figure = importance_figure(importance(ROWS, MODEL, "strength", 1), MODEL.target)
    assert figure["layout"]["yaxis"]["ticktext"] == ["age", "job"]
    *bars, totals = figure["data"]
    assert [float(text) for text in totals["text"]] == approx([2 / 3, 1 / 3], abs=0.005)
    assert {bar["name"]: bar["x"] for bar in bars} == {
        "plain": approx([2 / 3, 0]),
        "negated": approx([0, 1 / 3]),
    }


def test_a_range_bar_has_its_bands_bracket_tick_and_dots_where_the_rows_are():
    bars = range_bars(
        ROWS, MODEL, ["age"], 1
    )  # of the training rows, two are under 30, and one in each other bin
    cells, bracket, captions, tick, intervals, dots = ranges_figure(bars, COLOURS, ROWS.table.loc[[1]])[
        "data"
    ]
    assert cells["base"] == approx([0, 0.475, 0.7375, APART_CELL[0]])  # 85% by rows, and 15% evenly
    assert cells["marker"]["color"][2] == translucent(SERIES[1], 0.9)
    assert cells["marker"]["color"][0].startswith(translucent(SERIES[0], 0)[:-2])
    assert "2 of 4 training rows<br>share of yes: 0% (95% interval 0% to 66%)" in cells["hovertext"][0]
    assert [bracket["x"][0], bracket["x"][3], *tick["x"]] == approx([0.475, 1, 0.5625])
    assert captions["text"] == ["20", "30", "45", "60"]
    assert dots["y"] == [0.22, -0.22, -0.22]
    assert intervals["y"][:2] == approx([0.22, 0.22 - 0.44 * 0.6576], abs=1e-3)
    assert ranges_figure(bars, COLOURS, linear=True)["data"][0]["base"][:3] == approx([0, 0.25, 0.625])


def bar_of(field, rows):
    """With these numbers of rows, and another effect, in each code."""
    effects, zeros = np.arange(field.n_codes, dtype=float), np.zeros(field.n_codes)
    shown = [*range(1, field.n_codes), MISSING]
    pooled = bands(MODEL.target, field, shown, effects, Tally(np.array(rows), zeros, zeros))
    return RangeBar(field, 0, dict(enumerate(effects)), None, False, pooled, MODEL.target, 1, "rows")


@pytest.mark.parametrize("linear", [False, True])
def test_a_hundredth_of_the_rows_takes_little_of_a_bar(linear):
    gain = Number("gain", "value", (10.0, 100.0, 1e3, 1e4), 0.0, 1e5, True)
    cells = strip_of(bar_of(gain, [0, 500, 490, 4, 3, 3]), linear).cells
    assert 0.02 < 1 - cells[2].left < 0.12


@pytest.mark.parametrize(
    ("cuts", "expected"),
    [
        ((1900.0, 1950.0, 2020.0), ["1900", "1950", "2020"]),
        ((-122.45, -122.41, -122.405), ["−122.45", "−122.41", "−122.405"]),
        ((100000.0, 250000.0, 999999.0), ["100,000", "250,000", "999,999"]),
    ],
)
def test_captions_read_differently_and_do_not_touch(cuts, expected):
    field = Number("x", "value", cuts[1:-1], cuts[0], cuts[-1], False)
    names = cut_names(field, cuts)
    assert names[: len(expected)] == expected
    assert len(set(names)) == 3
    crowded = Number("x", "value", tuple(np.linspace(cuts[0], cuts[-1], 21)[1:-1]), cuts[0], cuts[-1], False)
    captions = strip_of(bar_of(crowded, [0] + [5] * 20), False).captions
    assert len(captions) >= 3
    assert all(left.span[1] < right.span[0] for left, right in pairwise(captions))


def test_long_names_keep_the_part_in_which_they_differ():
    names = [
        f"customer_satisfaction_survey_{part}_score_over_the_last_year"
        for part in ("wave1", "wave2", "pilot")
    ]
    short = text.shorten_all(names, 22)
    assert [part in name for part, name in zip(("wave1", "wave2", "pilot"), short, strict=True)] == [True] * 3
    assert max(map(len, short)) <= 22


def test_a_missing_value_is_ticked_in_the_missing_cell():
    figure = ranges_figure(range_bars(ROWS, MODEL, ["age"], 1), COLOURS, ROWS.table.loc[[5]])
    assert figure["data"][3]["x"] == [sum(APART_CELL) / 2]


def test_a_special_code_is_drawn_beside_the_bar_and_off_the_curve():
    age = Number("age", "value", (30.0, 45.0), 20.0, 60.0, True, special=(-9.0,))
    bar = bar_of(age, [1] * 5)
    cells, _, _, tick, *_ = ranges_figure([bar], COLOURS, pd.DataFrame({"age": [-9]}))["data"]
    assert cells["base"] == approx([0, 1 / 3, 2 / 3, APART_CELL[0], sum(APART_CELL) / 2], abs=1e-5)
    assert APART_CELL[0] < tick["x"][0] < sum(APART_CELL) / 2
    assert feature_figure(bar, Histogram(*np.histogram([20, 40, 60])), "effect")["data"][1]["y"] == [
        1,
        2,
        3,
        3,
    ]


def test_each_point_carries_its_row_number_and_its_classs_colour():
    found = cloud(ROWS, MODEL)
    figure = clusters_figure(found, MODEL.target, row=4)
    traces, pointer = (
        {trace.get("name"): trace for trace in figure["data"]},
        figure["layout"]["scene"]["annotations"][-1],
    )
    assert (traces["yes"]["customdata"], traces["yes"]["marker"]["color"]) == ([1, 2, 4, 7], SERIES[1])
    assert traces["no label"]["customdata"] == [8]
    assert (pointer["text"], pointer["x"]) == ("Row 4", found.points[4, 0])
    drawn = np.frombuffer(base64.b64decode(traces["yes"]["z"]["bdata"]), "<f4")
    assert drawn == approx(found.points[[1, 2, 4, 7], 2])
    by_error = clusters_figure(found, MODEL.target, "error")["data"]
    assert [trace["customdata"] for trace in by_error if trace.get("name") == "wrong"] == [[4, 6]]


def test_the_effect_curve_steps_between_whole_numbers():
    ((bar, spread),) = feature_effects(ROWS, MODEL, "age", 1)
    _, curve, observed = feature_figure(bar, spread, "effect")["data"]
    assert (observed["x"], observed["y"]) == ([24.5, 37, 47.5], [0, 1, 1])
    assert (curve["x"], curve["y"]) == ([19.5, 29.5, 44.5, 60], approx([-1.25, 0.75, 1.5, 1.5]))


def test_the_waterfall_runs_from_the_base_value_to_the_score():
    row = find_row(ROWS, MODEL, 4)
    lines = waterfall(explain(MODEL, row.codes), row.table, COLOURS, 1).children[1].children
    steps = [line.children[1].children.style for line in lines]
    # From -0.125 down to -1.75, and up again to -0.5.
    assert [(step["marginLeft"], step["width"]) for step in steps] == [
        ("100.0%", "0.0%"),
        ("0.0%", "100.0%"),
        ("0.0%", "76.9%"),
        ("76.9%", "0.0%"),
    ]
    assert lines[2].children[0].children == "1 other feature"


def test_a_class_keeps_its_colour_whether_it_was_read_as_text_or_as_a_number():
    assert class_colours(Target("y", (1, 2, 10))) == [SERIES[0], SERIES[1], SERIES[2]]
    assert class_colours(Target("y", ("1", "10", "2"))) == [SERIES[0], SERIES[2], SERIES[1]]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (text.number(999.7), "1,000"),
        (text.number(-0.0), "0"),
        (text.number(-1.5e-9), "−1.5e-09"),
        (text.number(float("nan")), "–"),
        (text.in_column(-0.0004, 1.2, signed=True), "0.00"),
        (text.in_column(1234.5, 2000, signed=True), "+1,234"),
        (text.percent(0.99914, 1), "99.91%"),
        (text.probability(0.999), ">99%"),
        (text.cell(3.0), "3"),
        (text.cell(np.nan), "missing"),
        (text.cell(np.True_), "True"),
        (text.shorten("abcdefghijklmnop", 10), "abcdef…nop"),
    ],
)
def test_figures_and_values_are_written_for_people(shown, expected):
    assert shown == expected
