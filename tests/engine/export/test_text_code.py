"""A model of text gives the library's scores in SQL and as code."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from clauselens import TsetlinRegressor
from clauselens.arrays import pack
from clauselens.export.sql import to_sql
from clauselens.model.target import Target
from tests.engine.export.runners import RUNNERS

WORDS = [
    "refund",
    "Don’t",
    "ÉTÉ",
    "été",
    "ΟΔΌΣ",
    "Да",
    "हिन्दी",
    "退款",
    "😀",
    "50%",
    "it's",
    "a_b",
    "İş",
    "ß",
]
GAPS = [" ", "  ", ", ", "\n", "' ", " ''", "<br>", "", "><", "\\", "\u00a0", "🦄"]
UNSEEN = [
    None,
    "",
    " ",
    "'",
    "refundñ",
    "REFUND\u212a",
    "E\u0301te\u0301 l'e\u0301te\u0301",
    "x " * 5000 + "refund",
    "%",
    "{0}",
]


@pytest.fixture(scope="module")
def case():
    random = np.random.default_rng(0)

    def texts():
        pieces = np.stack([random.choice(WORDS, (400, 6)), random.choice(GAPS, (400, 6))], axis=2)
        return ["".join(row.ravel()) for row in pieces]

    X = pd.DataFrame({"it's a note": texts(), "title": texts()})
    y = sum(X[name].str.contains(word) * random.normal() for name in X for word in WORDS)
    y += 5 * (X["title"].str.contains("😀") & ~X["title"].str.contains("Да"))
    model = TsetlinRegressor(recipe="cascade", epochs=2, max_terms=400, random_state=0).fit(X, y)
    said = " ".join(model.clauses()["text"])
    assert all(words in said for words in ('lacks "😀"', 'has "退款"', 'has "don\'t"', 'lacks "été"'))
    return model, pd.concat([X[:60], pd.DataFrame(dict.fromkeys(X, UNSEEN))], ignore_index=True)


@pytest.mark.parametrize(
    ("name", "dialect"),
    [(name, d) for name in ("duckdb", "postgresql") for d in (name, None)] + [("sqlite", None)],
)
def test_sql_splits_words_alike(case, name, dialect, request):
    (model, rows), database = case, request.getfixturevalue(f"in_{name}")
    result = database("notes", rows, model.to_sql("notes", dialect=dialect))
    assert list(result["prediction"]) == pytest.approx(model.predict(rows), rel=1e-12)


def test_an_accent_that_sqlite_cannot_join_gives_no_answer(case, in_sqlite):
    rows = pd.DataFrame(dict.fromkeys(case[1], ("refundn\u0303", "か\u3099")))
    assert in_sqlite("notes", rows, case[0].to_sql("notes"))["prediction"].isna().all()


@pytest.mark.parametrize("name", ["python", "javascript"])
def test_code_splits_words_alike(case, name):
    model, rows = case
    assert RUNNERS[name](model.export(name), rows) == pytest.approx(model.predict(rows), rel=1e-12)


def test_the_words_of_many_classes_go_into_a_table(case, database):
    model, rows, random = case[0].model_, case[1][:20], np.random.default_rng(0)
    is_word = [" has " in model.encoder.literal_text(i) for i in range(model.encoder.n_literals)]
    include = np.eye(len(is_word), dtype=bool)[random.choice(np.flatnonzero(is_word), 700)]
    output, weight = random.integers(0, 40, 700), random.integers(-99, 99, 700) / 64
    changes = {"include": pack(include), "output": output, "weight": weight, "bias": np.zeros(40)}
    model = replace(model, target=Target("topic", tuple(range(40))), **changes)
    query = to_sql(model, "notes")
    assert "_weights(term, score, weight)" in query
    found, codes = database("notes", rows, query), model.encoder.encode(rows)
    assert found.filter(like="clauselens_score").to_numpy().tolist() == model.scores(codes).tolist()
    assert found["prediction"].tolist() == model.predictions(codes).tolist()
