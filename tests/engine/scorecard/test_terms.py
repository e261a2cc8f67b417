"""One set of checks for every kind of term. The stored models must have one of each."""

import numpy as np
import pytest

from clauselens import ClauseSet
from clauselens.arrays import unpack
from clauselens.model.steering import edited, undone
from clauselens.model.terms import TERMS, kind_named_by
from tests.engine.test_model_file_v2 import LEARNT, stored

MODELS = [stored(name).model_.unedited for name in ("edited", "many", "text")]


@pytest.fixture(params=TERMS, ids=lambda kind: kind.noun)
def terms(request):
    found = [(model, term) for model in MODELS for term in model.terms_of(request.param)]
    assert found
    return found


def test_the_terms_lines_are_the_clauses_each_once():
    for model in MODELS:
        assert sorted(np.concatenate([term.clauses for term in model.terms])) == list(range(len(model)))
        assert len({(type(term), term.key) for term in model.terms}) == len(model.terms)


def test_a_terms_conditions_and_weights_are_what_its_clauses_add(terms):
    for model, term in terms:
        codes = model.encoder.encode(LEARNT)
        fires = unpack(model.firing(codes), len(LEARNT))
        clause, field, allowed = term.conditions()
        passes = np.take_along_axis(allowed, codes[field].astype(int), axis=1)
        for own in term.clauses:
            assert (passes[clause == own].all(axis=0) == fires[own]).all()
        assert model.score_weight[term.clauses] == pytest.approx(term.weight)
        assert (model.score_column[term.clauses] == term.score).all()


def test_a_terms_evidence_is_that_of_the_training_rows(terms):
    for model, term in terms:
        fires = unpack(model.firing(model.encoder.encode(LEARNT)), len(LEARNT))[term.clauses]
        labels = model.target.labels[model.output[term.clauses]]
        is_of_class = LEARNT[model.target.name].to_numpy() == labels[:, None]
        assert term.rows == pytest.approx(fires.sum(axis=1))
        assert np.nan_to_num(term.observed) * term.rows == pytest.approx((fires & is_of_class).sum(axis=1))


def test_a_term_has_words_for_each_line(terms):
    for model, term in terms:
        assert len(term.labels()) == len(term.clauses) and all(term.labels())
        assert all(feature in term.title for feature in term.features)
        assert model.parts()[term.noun] >= len(term.counted())


def test_an_edit_names_its_line_even_if_another_has_the_same_weight(terms):
    for model, term in terms[:: len(terms) // 4 + 1]:
        clause = int(term.clauses[0])
        text, output = model.text(clause), model.target.outputs[model.output[clause]]
        weight = float(model.weight[clause - 1] if clause > 2 else model.weight[-1])
        changed = edited(model, text, weight, output=output)
        (line,) = np.flatnonzero(changed.is_edited)
        assert (changed.text(line), changed.weight[line]) == (text, pytest.approx(weight))
        assert kind_named_by(changed.edits[0], model.encoder) is type(term)
        assert (undone(changed).weight == model.weight).all()


def test_a_clause_set_still_takes_and_shows_a_scorecards_parts():
    model = stored("edited").model_
    clauses = model.encoder, model.target, model.include, model.output, model.weight, model.bias
    plain = ClauseSet(*clauses, model.background, card=model.card, edits=model.edits, learnt=model.learnt)
    assert (plain.card, plain.edits, plain.learnt) == (model.card, model.edits, model.learnt)
    assert (plain.scores(model.background) == model.scores(model.background)).all()
