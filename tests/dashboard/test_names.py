"""Runs, moments and classes can be told apart."""

from plotly.io.json import to_json_plotly

from clauselens_dashboard.names import run_name
from clauselens_dashboard.pages import compare
from clauselens_dashboard.palette import series_colour
from clauselens_dashboard.run.tabs.moments import moment_names
from clauselens_dashboard.shell.routing import Visit
from tests.dashboard.test_painters import painted
from tests.kinds import STARTERS


def test_no_class_takes_the_colour_of_another():
    assert len({series_colour(position) for position in range(200)}) == 200


def test_a_run_is_named_by_its_goal_and_recipe(run_named):
    names = [run_name(run_named(name)) for name in ("paper", "a number", "checklist", "forecast")]
    assert names == [
        "Predict classes · As published",
        "Predict a number · Readable",
        "Predict classes · Checklist",
        "Forecast",
    ]


def test_no_two_moments_have_one_name(background, run_named):
    for run in map(run_named, STARTERS):
        moments = background.workspace.history.moments(run.id)
        assert len(set(moment_names(moments, run).values())) == len(moments)


def test_compare_says_that_the_tasks_differ(background, run_named):
    pair = {"a": run_named("three classes").id, "b": run_named("a number").id}
    page = to_json_plotly(compare.layout(Visit(background.workspace, {}, pair)))
    assert all(f'"children":"{words}"' in page for words in ("Goal", "Predict classes", "Predict a number"))


def test_rates_carry_their_class(background, run_named):
    shown = painted(background.workspace, run_named("scorecard"), {"output": "no"}, only="confusion")
    assert "Precision of “no”" in str(shown["rates"])
    assert shown["cutoff-words"]["children"].endswith("so no where its own chance is above 50%.")
