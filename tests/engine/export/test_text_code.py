"""A model of text gives the library's scores in SQL and in plain Python."""

import numpy as np
import pandas as pd
import pytest

from clauselens import TsetlinRegressor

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
UNSEEN = [None, "", " ", "'", "refundñ", "x " * 5000 + "refund", "%", "{0}"]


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


def test_sql_splits_words_alike(case, database):
    model, rows = case
    result = database("notes", rows, model.to_sql("notes"))
    assert list(result["prediction"]) == pytest.approx(model.predict(rows), rel=1e-12)


def test_python_splits_words_alike(case):
    model, rows = case
    module = {}
    exec(model.to_python(), module)
    assert list(map(module["predict"], rows.to_dict("records"))) == pytest.approx(
        model.predict(rows), rel=1e-12
    )
