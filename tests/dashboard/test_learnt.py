"""What it learnt agrees with the card, and is told in rules where single columns would mislead."""

import re

import numpy as np
import pandas as pd
from plotly.io.json import to_json_plotly

from clauselens_dashboard.pages import compare
from clauselens_dashboard.run import answers, learnt
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.routing import Visit
from clauselens_server.views.main_rules import main_rules
from tests.dashboard.test_painters import painted
from tests.kinds import at_rest, requested


def test_either_but_not_both_is_told_in_rules(background):
    random, work = np.random.default_rng(0), background.workspace
    table = pd.DataFrame(random.random((600, 3)) < 0.5, columns=["a", "b", "noise"])
    table["y"] = np.where(table.a ^ table.b, "yes", "no")
    settings = {"recipe": "paper", "n_clauses": 20, "epochs": 5, "random_state": 0}
    run = at_rest(work, requested(table, settings=settings)(work).id)
    viewer = Viewer(work, run, {})

    rules = main_rules(viewer.rows, viewer.model, 1)
    assert len(rules) >= 4
    for rule in rules[:4]:
        a, b = re.match(r"a is (\w+) AND b is (\w+)", rule.text).groups()
        assert (rule.weight > 0) == rule.observed.mean == (a != b)
    assert "Highest at" not in painted(work, run, {}, only="main-curves")["main-curves"]["markup"]
    faint = viewer.scene.moment.model_copy(update={"importance": {"a": 97, "noise": 2, "b": 99}})
    assert answers.leant_on(faint) == ["b", "a"]


def test_the_main_curves_have_the_steps_of_the_card(background, run_named):
    viewer = Viewer(background.workspace, run_named("scorecard"), {})
    assert main_rules(viewer.rows, viewer.model, 1) == []
    bar = next(bar for bar in learnt.main_curves(viewer) if bar.field.name == "amount")
    card = next(term for term in viewer.model.curves_of(0) if term.features == ("amount",))
    drawn = [band.effect for band in bar.bands if band.codes[0] in bar.field.scale]
    assert len(set(np.round(drawn, 9))) == len(drawn) > 1
    assert set(np.round(drawn, 9)) <= set(card.weight.round(9))


def test_compare_takes_the_moment_that_was_on_screen(background, run_named):
    run = run_named("scorecard")
    first = background.workspace.history.moments(run.id)[0]
    pages = [
        to_json_plotly(compare.layout(Visit(background.workspace, {}, {"a": run.id, "b": run.id, **at})))
        for at in ({}, {"at": str(first.seq)})
    ]
    assert ["They agree on every row" in page for page in pages] == [True, False]
    assert f"earlier moment: {first.seq}" in pages[1]


def test_a_patient_is_told_the_chance_of_survival_and_no_miss(background, run_named):
    shown = painted(background.workspace, run_named("survival"), {"row": "1"})
    assert re.search(r"Its chance of no ended is [\d.]+% by", str(shown["row-body"]))
    headings = [column["headerName"] for column in shown["rows"]["columnDefs"] if not column.get("hide")]
    assert headings[2:4] == ["Hazard ratio", "y"]
