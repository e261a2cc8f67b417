"""Long curves as a few pieces, and many rules as a few groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.errors import BaselineWarning
from clauselens.explain.page import scorecard_html
from clauselens.explain.rule_groups import overview, rule_groups, rule_lines
from clauselens.explain.scorecard import groups, pieces
from clauselens.explain.summary import summary
from clauselens.model.steering import edited
from clauselens.model.terms.pieces import MOST_PIECES, straight_runs
from tests.engine.test_model_file_v2 import stored

X = pd.DataFrame(
    {name: np.random.default_rng(seed).permutation(1000) % 100 for seed, name in enumerate("abc")}
)


@pytest.fixture(scope="module")
def blank():
    """A bin for each whole number from 0 to 99, and neither curves nor rules."""
    model = TsetlinRegressor(n_bins=255, max_rules=0, random_state=0).fit(X, X.a.rename("y")).model_
    return model.with_card(replace(model.card, curves=model.card.curves * 0, capped=False))


def with_curve(model, values):
    curves = model.card.curves.copy()
    curves[:, model.encoder.scale_of(0)] = values
    return model.with_card(replace(model.card, curves=curves))


def with_rules(model, rules):
    """Each is a weight, and the lowest value of some fields. A rule holds on half of the rows."""
    allowed = np.ones((len(rules), model.encoder.first_codes[-1]), bool)
    for own, (_, lowest) in zip(allowed, rules, strict=True):
        for field, value in lowest.items():
            own[model.encoder.codes_of(field)][: value + 1] = False
    ones, weights = np.ones(len(rules)), np.array([[weight for weight, _ in rules]], float)
    evidence = {"rule_rows": 500 * ones, "rule_observed": ones, "rule_expected": ones}
    card = replace(model.card, rule_allowed=allowed, rule_score=np.zeros(len(rules), int), **evidence)
    return model.with_card(replace(card, rule_weights=weights.repeat(len(card.biases), axis=0)))


def test_a_bend_and_a_jump_are_found_and_noise_still_gives_few_pieces():
    x = np.arange(90.0)
    y = np.where(x < 60, np.abs(x - 30), 100 - x / 2)
    assert [run.stop for run in straight_runs(x, y, np.ones(90))] in ([30, 60, 90], [31, 60, 90])
    noise = straight_runs(x, np.random.default_rng(0).normal(size=90), np.ones(90))
    assert len(noise) == MOST_PIECES and [line for run in noise for line in run] == list(range(90))


def test_a_long_curve_is_said_in_pieces_and_a_piece_can_be_edited(blank):
    model = with_curve(
        blank, np.where(np.arange(100) < 40, np.arange(100) - 50, 100 - 2 * np.arange(100.0)) + 0.5
    )
    assert pieces(model)[["text", "start", "end", "deviation", "rows"]].to_numpy().tolist() == [
        ["a < 40", -49.5, -10.5, approx(0), 400],
        ["a >= 40", 20.5, -97.5, approx(0), 600],
    ]
    assert "a >= 40   (-2 a unit from 40 to 99)" in summary(model) and "a < 1\n" in summary(
        model, every_step=True
    )
    assert "+20.5 ↘ −97.5" in scorecard_html(model)
    flat = edited(model, "a < 40", 3)
    assert (flat.text(0), flat.weight[0], flat.edits[0].before, len(flat)) == ("a < 40", 3, approx(-30), 61)


def test_rules_are_grouped_ranked_and_summed_in_a_grid(blank):
    pairs = [(4, {0: 50, 1: 50}), (-1, {0: 20, 1: 50})]
    triples = [(0.1, {0: low, 1: 10, 2: 10}) for low in range(1, 10)]
    model = with_rules(blank, [*triples, (0.1, {0: 5, 2: 5}), *pairs])
    found = groups(model)
    assert found.features.tolist() == [("a", "b"), ("a", "b", "c")]
    assert (found.rules.map(len).tolist(), found.share.tolist()) == ([2, 10], approx([5 / 6, 1 / 6]))
    pair, _ = ranked = rule_groups(rule_lines(model))
    assert pair.grid(model.card.code_rows).weights.tolist() == [[0, 0], [0, -1], [0, 3]]
    assert "The first, with 2 of the rules, carries 83%" in overview(ranked)
    page = scorecard_html(model)
    assert overview(ranked) in summary(model) and (page.count("<caption"), page.count('"sc-rule-line"')) == (
        1,
        12,
    )


def test_a_rule_for_several_classes_is_counted_and_shown_once():
    model = stored("many").model_
    first, *others = np.flatnonzero(model.card.weights)
    twin = next(rule for rule in others if model.card.rule_score[rule] != model.card.rule_score[first])
    allowed = model.card.rule_allowed.copy()
    allowed[twin] = allowed[first]
    shared = model.with_card(replace(model.card, rule_allowed=allowed))
    text = shared.text(shared.rule_clauses[0])
    assert shared.parts()["rule"] == len({shared.text(clause) for clause in shared.rule_clauses})
    assert summary(shared).count(f"   {text} (for ") == 1 and "   also " in summary(shared)
    assert "Also " in scorecard_html(shared)


def test_a_cap_that_was_reached_is_said(blank):
    blank = with_rules(blank, [(1, {0: 50, 1: 50})])
    capped = blank.with_card(replace(blank.card, capped=True))
    for say in (summary, scorecard_html):
        assert "reached its cap" in say(capped) and "reached its cap" not in say(blank)


@pytest.mark.parametrize("kind", [TsetlinClassifier, TsetlinRegressor])
@pytest.mark.parametrize("recipe", ["scorecard", "ensemble"])
def test_a_model_that_is_no_better_than_a_constant_warns(kind, recipe, recwarn):
    noise = np.random.default_rng(7).integers(2, size=len(X))
    with pytest.warns(BaselineWarning, match="no better than its baseline"):
        kind(recipe=recipe, random_state=0).fit(X, noise)
    kind(recipe=recipe, random_state=0).fit(X, noise * (X.a > 20))
    assert not [warning for warning in recwarn if warning.category is BaselineWarning]


def test_a_grid_of_many_cuts_is_pooled_and_keeps_the_mean(blank):
    model = with_rules(blank, [(1, {0: low, 1: 50}) for low in range(5, 100, 5)])
    (group,) = rule_groups(rule_lines(model))
    grid = group.grid(model.card.code_rows)
    assert grid.weights.shape == (8, 2) and not grid.is_exact
    assert np.average(grid.weights[:, 1], weights=np.sum(grid.down, axis=1)) == approx(9.5)
    assert "Weaker rules: 13 more" in scorecard_html(model)
