"""What a person would call one value is one value, in learning, in scoring and in the exports."""

import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from clauselens import ClauseLensError, TsetlinClassifier, TsetlinRegressor
from clauselens.encoding import fit_encoder
from clauselens.encoding.fields.text import Term, Text
from clauselens.errors import DataWarning
from clauselens.evaluate import assess

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"x": RANDOM.integers(0, 10, 900) / 10})


def apart(text):
    return unicodedata.normalize("NFD", text)


def exported(model, table):
    module = {}
    exec(model.to_python(), module)
    return [module["predict"](row) for row in table.to_dict("records")]


@pytest.mark.parametrize(
    ("code", "given", "learnt_as"),
    [
        (-99.9, -99.9, "float32"),
        (-99.9, -99.9, "float64"),
        (-99.9, np.float32(-99.9), "float64"),
        (-99.9, -99.9, "Float32"),
        (999_999_999, 999_999_999, "float32"),
    ],
)
def test_a_special_code_in_floats_of_either_length(code, given, learnt_as):
    table = X.assign(x=X.x.mask(X.index < 300, code))
    y = np.where(X.index < 300, 10, X.x)
    model = TsetlinRegressor(special={"x": [given]}, random_state=0).fit(table.astype(learnt_as), y)
    assert model.model_.encoder.fields[0].low == 0
    for scored_as in ("float32", "float64"):
        coded = table[:3].astype(scored_as)
        assert [*model.predict(coded), *exported(model, coded)] == pytest.approx([10] * 6, abs=0.2)


@pytest.mark.parametrize("n_rows", [9, 900])
@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]"])
@pytest.mark.parametrize("beside", [{}, {"n": 1.5}, {"word": "a"}])
def test_a_float32_falls_on_the_side_of_a_cut_that_it_prints_on(dtype, n_rows, beside):
    table = X.assign(**beside)
    encoder, rows = fit_encoder(table), table.drop_duplicates()[:n_rows] if n_rows < 900 else table
    assert 0.7 in encoder.fields[0].cuts
    np.testing.assert_array_equal(encoder.encode(rows.astype({"x": dtype})), encoder.encode(rows))


@pytest.mark.parametrize("learnt", [str, apart], ids=["composed", "apart"])
def test_accents_composed_or_apart(learnt):
    filler = ["le", "repas", "était", "très", "vraiment", "hier", "soir", "ici"]
    is_good, is_south = RANDOM.random((2, 400)) < 0.5
    words = np.where(is_good, "réussi", "raté")
    reviews = [" ".join([*RANDOM.choice(filler, 8), word]) for word in words]
    table = pd.DataFrame({"avis": reviews, "café": np.where(is_south, "Nîmes", "Orléans")})
    y = is_good + 2.0 * is_south
    mixed = table.map(learnt)
    mixed.iloc[::3] = table[::3]
    model = TsetlinRegressor(random_state=0).fit(mixed, y)
    assert model.schema_["café"].levels == ("Nîmes", "Orléans")
    np.testing.assert_allclose(model.predict(table), y, atol=0.2)
    np.testing.assert_array_equal(model.predict(table.map(apart).rename(columns=apart)), model.predict(table))
    np.testing.assert_allclose(exported(model, table[:20].map(apart)), model.predict(table[:20]))


def test_an_older_model_that_kept_accents_apart_finds_its_words_and_levels():
    text, term = Text("t", "acdefhilnst\u0301"), Term("t", apart("café"))
    cells = pd.Series(["le café", apart("le café"), "le cafe"])
    assert text.encode_feature(cells, [term])[1].tolist() == [2, 2, 1]
    towns = pd.DataFrame({"town": ["Nîmes", "Paris"]})
    field = replace(fit_encoder(towns).fields[0], levels=(apart("Nîmes"), "Paris"))
    assert field.encode(towns.town).tolist() == field.encode(towns.town.map(apart)).tolist() == [2, 3]


def test_a_level_in_another_case_is_said_to_be_unknown():
    encoder = fit_encoder(pd.DataFrame({"town": ["Lyon", "Paris"]}))
    with pytest.warns(DataWarning, match="'paris ' counts as another level than 'Paris'"):
        encoder.encode(pd.DataFrame({"town": ["paris "]}))


@pytest.mark.parametrize("weight", [1e308, 1e-320, 10**400, np.ones((900, 2)), np.ones((900, 1, 1))])
def test_weights_that_cannot_be_computed_with_are_refused(weight):
    for estimator in (TsetlinClassifier(), TsetlinRegressor()):
        for learn in (estimator.fit, estimator.partial_fit):
            with pytest.raises(ClauseLensError, match="sample_weight"):
                learn(X, X.x > 0.5, sample_weight=weight)


@pytest.mark.parametrize("weight", [1e100, 1e-100])
def test_only_the_ratios_of_extreme_weights_matter(weight):
    model = TsetlinRegressor(random_state=0).fit(X, X.x, sample_weight=weight)
    np.testing.assert_allclose(model.predict(X), X.x, atol=0.05)


@pytest.mark.parametrize("code", [10**400, np.inf, np.nan])
def test_a_special_code_that_is_no_float_is_refused(code):
    with pytest.raises(ClauseLensError, match="special"):
        TsetlinRegressor(special={"x": [code]}).fit(X, X.x)


def test_a_class_with_an_accent_is_one_class():
    y = pd.Series(np.where(X.x > 0.45, "accepté", "refusé"))
    model = TsetlinClassifier(random_state=0).fit(X, y.mask(X.index % 2 == 0, y.map(apart)))
    assert model.classes_.tolist() == ["accepté", "refusé"]
    assert model.partial_fit(X[:50], y[:50].map(apart)).classes_.tolist() == ["accepté", "refusé"]
    assert not assess(model, X, y.map(apart)).wrong.any()
