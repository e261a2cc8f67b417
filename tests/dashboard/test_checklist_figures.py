"""The figures of the checklist's page and of the Stream and Tune tabs, on their numbers."""

import numpy as np
import plotly.graph_objects as go

from clauselens.evaluate import Change
from clauselens.model.checklist import Improvement
from clauselens_dashboard.figures.checklist import objective_figure, size_figure
from clauselens_dashboard.figures.drift import rolling_figure, shares_figure
from clauselens_dashboard.figures.stability import stability_figure
from clauselens_server.views.checklist import ChecklistPoint
from clauselens_server.views.drift import DriftView

POINTS = [
    ChecklistPoint(0, 0.5, 0.48, 0.55),
    ChecklistPoint(1, 0.8, 0.75, 0.85),
    ChecklistPoint(4, 0.9, 0.82, 0.97),
]


def test_accuracy_against_size_rings_the_shown_rule():
    training, held_out, ring = go.Figure(size_figure(POINTS, 1, "size", "held-out rows")).data
    assert (training.y, held_out.y) == ((0.5, 0.8, 0.9), (0.48, 0.75, 0.82))
    assert (held_out.customdata, ring.x, ring.y) == (("0", "1", "4"), (1,), (0.75,))


def test_an_imitation_is_drawn_beside_the_models_accuracy():
    model, agreement, accuracy, _ = go.Figure(size_figure(POINTS, 4, "size", "rows", 0.84)).data
    assert (model.y, agreement.y, accuracy.y) == ((0.84, 0.84), (0.55, 0.85, 0.97), (0.48, 0.75, 0.82))


def test_the_objective_runs_on_to_the_present():
    [line] = go.Figure(objective_figure([Improvement(0, 90), Improvement(0.2, 41)], 0.7)).data
    assert (line.x, line.y) == ((0, 0.2, 0.7), (90, 41, 41))


def test_both_stream_figures_mark_a_change_and_keep_names_as_text():
    rows, shares = np.array([100, 600]), np.array([[0.9, 0.1], [0.2, 0.8]])
    change = Change(400, ("<b>x</b>",), ("2020",), settled=True)
    drift = DriftView(
        "accuracy", rows, np.array([0.9, 0.7]), ["<b>x</b>", "2020"], rows, shares, [change], [3, 8]
    )
    rolling, over_time = (
        go.Figure(rolling_figure(drift)),
        go.Figure(shares_figure(drift, ("2020", "<b>x</b>"), 600)),
    )
    assert rolling.data[0].y == (0.9, 0.7) and [shape.x0 for shape in rolling.layout.shapes] == [400]
    assert [shape.x0 for shape in over_time.layout.shapes] == [400, 600]
    assert [(line.name, line.y, line.customdata) for line in over_time.data] == [
        ("2020", (0.1, 0.8), (3, 8)),
        ("&lt;b&gt;x&lt;/b&gt;", (0.9, 0.2), (3, 8)),
    ]


def test_stability_has_a_dot_for_each_seed_and_the_strongest_first():
    figure = go.Figure(stability_figure({"weak": [0, 1], "strong": [2, 4]}, "importance"))
    assert figure.layout.yaxis.ticktext == ("strong", "weak")
    assert (figure.data[0].x, figure.data[1].x, figure.data[1].y) == ((3, 0.5), (2, 4, 0, 1), (0, 0, 1, 1))
