import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clauselens import ClauseLensError, ClauseSet
from clauselens.arrays import pack, unpack
from clauselens.encoding import fit_encoder
from clauselens.encoding.cuts import choose_cuts, shortest_between
from clauselens.model.target import Target
from tests.engine.tsetlin.samples import people

TABLE = pd.DataFrame(
    {
        "age": [25, 30, 45, None],
        "job": ["student", "cook", "nurse", None],
        "sex": ["f", "m", "f", "m"],
        "paid": [True, False, True, True],
    }
)
ENCODER = fit_encoder(TABLE)
TEXTS = [ENCODER.literal_text(literal) for literal in range(ENCODER.n_literals)]


def true_literals(**row):
    codes = ENCODER.encode(pd.DataFrame([row]))
    return {text for text, true in zip(TEXTS, ENCODER.truths(codes)[:, 0], strict=True) if true}


def test_a_row_becomes_the_literals_that_it_satisfies():
    assert true_literals(age=30, job="diver", sex="m", paid=False) == {
        *("age >= 30", "age < 40", "age is not missing", 'sex is "m"', "paid is false", "job is not missing"),
        *(f'job is not "{job}"' for job in ("cook", "nurse", "student")),
    }


def test_a_missing_value_satisfies_only_its_own_literal():
    assert true_literals(age=None, job=None, sex=None, paid=None) == {"age is missing", "job is missing"}


@pytest.mark.parametrize(
    ("literals", "text"),
    [
        (["age >= 30", "age < 40", 'job is not "student"'], '30 <= age < 40 AND job is not "student"'),
        (["age >= 30", "age >= 40", "age is not missing"], "age >= 40"),
        (['job is "cook"', 'job is not "nurse"', 'sex is "f"'], 'job is "cook" AND sex is "f"'),
        (["age >= 40", "age < 30"], ""),
        (["age is missing", "age < 30"], ""),
    ],
)
def test_a_clause_prints_simplified(literals, text):
    include = pack(np.isin(TEXTS, literals)[None])
    model = ClauseSet(
        ENCODER, Target("y"), include, np.zeros(1, int), np.ones(1), np.zeros(1), ENCODER.encode(TABLE)
    )
    assert (model.text(0), model.live[0]) == (text, bool(text))


@pytest.mark.parametrize("n_rows", [1, 64, 1100])
def test_clauses_fire_and_add_up_as_a_naive_evaluation_does(n_rows):
    random, X = np.random.default_rng(0), people(1100)[0]
    encoder = fit_encoder(X)
    codes = encoder.encode(X[:n_rows].assign(job=X.job.replace({"cook": None, "nurse": "diver"})))
    literals = random.random((500, encoder.n_literals)) < 0.02
    output, weight = random.integers(0, 3, 500), random.integers(-9, 9, 500).astype(float)
    model = ClauseSet(encoder, Target("y", (1, 2, 10)), pack(literals), output, weight, np.arange(3.0), codes)
    fires = ~(literals @ ~encoder.truths(codes)) & literals.any(axis=1, keepdims=True)
    assert np.array_equal(unpack(model.firing(codes), n_rows), fires)
    assert np.array_equal(model.scores(codes), fires.T @ (np.eye(3)[output] * weight[:, None]) + np.arange(3))


def test_few_rows_and_many_are_encoded_alike():
    X = people(400)[0].assign(
        code=lambda t: pd.Categorical(t.age // 20), count=lambda t: t.age.astype("Int64")
    )
    X["flag"] = X.member.astype("boolean").mask(X.noise > 1)
    for table in (X, X[["code", "noise"]], X[["member"]], X[["age", "member"]], X[["joined"]]):
        encoder = fit_encoder(table)
        parts = [encoder.encode(table[start : start + 50]) for start in range(0, 400, 50)]
        assert np.array_equal(np.hstack(parts), encoder.encode(table))


@given(
    st.lists(st.floats(allow_nan=False), min_size=1, max_size=60),
    st.sampled_from(["auto", "quantile", "uniform"]),
)
def test_a_code_counts_the_cuts_at_or_below_its_value(values, binning):
    frame = pd.DataFrame({"v": values})
    encoder = fit_encoder(frame, np.arange(len(values)) % 2, 9, binning)
    cuts = encoder.fields[0].cuts
    assert encoder.encode(frame)[0].tolist() == [1 + sum(v >= cut for cut in cuts) for v in values]
    assert len(cuts) <= 8
    assert all(min(values) < cut <= max(values) for cut in cuts)


@pytest.mark.parametrize(
    ("below", "above", "cut"),
    [
        (29.7, 30.4, 30),
        (0.1234, 0.1291, 0.126),
        (1, 2, 2),
        (0, 1, 1),
        (-3, 8, 0),
        (940, 1800, 1000),
        (-2.6, -2.5, -2.5),
    ],
)
def test_a_cut_is_the_shortest_decimal_in_its_gap(below, above, cut):
    assert shortest_between(below, above) == cut


def test_published_binnings():
    values = np.arange(100.0) ** 2
    assert [np.sum(values < cut) for cut in choose_cuts(values, None, 4, "quantile")] == [25, 50, 75]
    assert [np.sum(values < cut) for cut in choose_cuts(values, None, 4, "uniform")] == [50, 71, 86]


def test_auto_cuts_find_the_target_and_the_tail():
    values = np.append(np.zeros(9000), np.arange(1.0, 1001))
    cuts = choose_cuts(values, (values >= 777).astype(int), 12, "auto")
    assert 777 in cuts
    assert len(cuts) >= 8


def test_auto_cuts_of_many_values_are_round_numbers():
    cuts = choose_cuts(np.random.default_rng(0).normal(size=50_000), None, 4, "auto")
    assert cuts == [-0.7, 0, 0.7]


def test_dates_are_cut_at_round_times():
    encoder = fit_encoder(pd.DataFrame({"at": pd.to_datetime(["2023-12-30 09:00", "2024-01-06 17:30"])}))
    plain = [encoder.literal_text(literal) for literal in range(0, encoder.n_literals, 2)]
    assert plain == ["at >= 2024-01-01", "month of at >= December", "hour of at >= 17"]


def test_repeated_column_names_are_refused():
    with pytest.raises(ClauseLensError, match="'age' more than once"):
        ENCODER.encode(pd.concat([TABLE, TABLE.age], axis=1))


def test_a_few_rows_of_numbers_get_the_codes_that_they_get_among_many():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=600), "bit": random.integers(0, 2, 600), "same": 7})
    encoder = fit_encoder(table, n_bins=40)
    table.loc[:5, "x"] = [np.nan, np.inf, -np.inf, *encoder.fields[0].cuts[:3]]
    assert (encoder.encode(table[:100]) == encoder.encode(table)[:, :100]).all()
