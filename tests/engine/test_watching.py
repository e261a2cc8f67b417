"""What there is to watch in a fit: honest snapshots, events, the automata, and the outlook."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from clauselens import TsetlinClassifier
from clauselens.errors import SettingError
from clauselens.evaluate.outlook import more_rows
from clauselens.explain.automata import automata_clause, nearest_automata
from clauselens.explain.events import events
from clauselens.model.automata import NO_LITERAL
from clauselens.storage.model_file import snapshot_from_bytes, snapshot_to_bytes
from tests.engine.tsetlin.samples import people

X, _, ANSWER = people(500)
RECIPES = {
    "scorecard": {},
    "cascade": {"n_clauses": 64, "epochs": 2, "binning": "quantile"},
    "paper": {"n_clauses": 40, "epochs": 2, "binning": "quantile"},
}


def estimator(recipe):
    return TsetlinClassifier(recipe=recipe, random_state=0, **RECIPES[recipe])


@pytest.fixture(scope="module")
def corner():
    """A curve for c, and one rule on a and b."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.random((4000, 3)), columns=list("abc"))
    score = 5 * ((rows.a > 0.5) & (rows.b > 0.5)) + 4 * rows.c - 3 + random.logistic(size=len(rows))
    return TsetlinClassifier(max_rules=1, random_state=0).fit(rows, np.where(score > 0, "yes", "no"))


def test_a_rule_and_curves_that_come_and_go_are_told(corner):
    model = corner.model_
    alone, rule = model.resized(0), len(model) - 1
    [came] = [event for event in events(alone, model) if "rule" in event.kind]
    assert (came.kind, came.features, came.clause) == ("new_rule", ("a", "b"), rule)
    assert came.text == f"new rule: {model.text(rule)} (toward yes)"
    assert f"dropped: {model.text(rule)} (toward yes)" in [event.text for event in events(model, alone)]
    assert [(event.kind, set(event.features)) for event in events(None, alone)] == [("new_curves", {*"abc"})]
    assert events(model, model) == []


def test_a_shifted_cut_is_no_news_but_the_other_side_of_it_is(corner):
    model, card = corner.model_, corner.model_.card
    scale = model.encoder.fields[0].scale
    shifted, turned = card.rule_allowed.copy(), card.rule_allowed.copy()
    shifted[0, shifted[0].argmax()] = False
    turned[0, scale.start : scale.stop] ^= True
    moved = model.with_card(replace(card, rule_allowed=shifted))
    assert moved.text(len(moved) - 1) != model.text(len(model) - 1)
    assert events(model, moved) == []
    other = model.with_card(replace(card, rule_allowed=turned))
    assert [event.kind for event in events(model, other)] == ["new_rule", "dropped_rule"]


@pytest.mark.parametrize("recipe", RECIPES)
def test_watching_changes_nothing_and_the_sample_has_the_highest_states(recipe):
    seen = []
    watched = estimator(recipe).fit(X, ANSWER, callback=seen.append)
    assert watched.to_bytes() == estimator(recipe).fit(X, ANSWER).to_bytes()

    snapshot = snapshot_from_bytes(snapshot_to_bytes(seen[-1]))
    automata, learner = snapshot.automata, watched._phase.recipe
    machine = learner.machine
    planes = np.concatenate([bank.states for bank in machine.banks]).transpose(0, 2, 1, 3).copy()
    bits = np.unpackbits(planes.view(np.uint8).reshape(len(planes), 8, -1), axis=2, bitorder="little")
    states = (bits.astype(int) << np.arange(8)[:, None]).sum(axis=1)[:, : machine.encoder.n_literals]
    for number, literals, sampled in zip(automata.number, automata.literals, automata.states, strict=True):
        highest = np.argsort(-states[number], kind="stable")[:10]
        assert NO_LITERAL not in literals
        assert sampled.tolist() == states[number, highest].tolist()
        assert (snapshot.model.encoder.passes[literals] == machine.encoder.passes[highest]).all()


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_first_snapshots_cannot_know_rows_that_are_still_to_come(recipe):
    """Each of 20 levels has its own answer, so a model of 16 rows has met at most 16 of them."""
    rows = pd.DataFrame({"level": [f"l{i % 20}" for i in range(2000)]})
    y, seen = np.arange(2000) % 2, []
    estimator(recipe).fit(rows, y, callback=seen.append)
    first, last = seen[0], seen[-1]
    right = [(s.model.predictions(s.model.encoder.encode(rows)) == y).mean() for s in (first, last)]
    assert (first.progress.rows_seen, first.model.background.shape[1]) == (16, 16)
    assert right[0] <= 0.9 < right[1]


def test_a_rule_is_linked_to_automata_on_its_own_features(corner):
    snapshot = corner.snapshot()
    model, automata = snapshot.model, snapshot.automata
    number, likeness = nearest_automata(model, automata, len(model) - 1)
    included = [
        literal.text for literal in automata_clause(model, automata, number).literals if literal.included
    ]
    assert {text[0] for text in included} == {"a", "b"}
    assert likeness > 0.6
    with pytest.raises(SettingError, match="no clause 999"):
        nearest_automata(model, automata, 999)


def test_the_outlook_carries_the_curve_on():
    rows = np.array([100, 200, 400, 800, 1600])
    falling = more_rows([*rows, 1600], [*(0.1 + 4 / np.sqrt(rows)), 0.0])
    assert (falling.trend, falling.gain) == ("helps", pytest.approx(0.1 - 4 / 3200**0.5))
    assert more_rows(rows, [0.2, 0.201, 0.199, 0.2, 0.2]).trend == "level"
    assert more_rows(rows, [0.3, 0.1, 0.35, 0.1, 0.2]).trend == "unclear"
    assert more_rows(rows, [95, 91, 90, 116, 92.6]).trend == "unclear"
    assert more_rows(rows, [80, 85, 90, 100, 116]).trend == "unclear"
    assert more_rows(rows, [116] * 5, final=92.6).trend == "unclear"
    assert more_rows(rows, [400, 200, 90, 100, 110]).trend == "unclear"
    assert more_rows(rows[:3], [0.3, 0.2, 0.1]) is None
