"""Special codes are told from zeros, caps and long tails, and counts from other numbers."""

import numpy as np
import pandas as pd
import pytest

from clauselens.tables import describe, read
from clauselens.tables.checks.special import special_codes
from clauselens.tables.checks.target import suits_log_link

random = np.random.default_rng(0)
MONTHS = random.integers(0, 84, 1000)


@pytest.mark.parametrize(
    ("others", "codes"),
    [
        (MONTHS, (-9, -8, -7)),
        (MONTHS, (999,)),
        (MONTHS, (-9, 997, 998, 999)),
        (MONTHS, (365243,)),
        (random.integers(1, 6, 1000), (-9,)),
        (random.integers(1, 870, 1000), (-1,)),
        (random.normal(18, 9, 1000), (-200,)),
        (random.uniform(2, 1500, 1000), (-200,)),
        (random.uniform(0, 41_000, 1000), (99999,)),
    ],
)
def test_codes_are_found(others, codes):
    assert special_codes(np.append(others, np.repeat(codes, 30)).astype(float)) == codes


@pytest.mark.parametrize(
    "values",
    [
        np.append(random.uniform(20_000, 21_000, 500), np.zeros(500)),
        np.minimum(random.integers(1, 130, 1000), 99),
        np.minimum(random.lognormal(5, 1.5, 1000), 999),
        np.rint(random.lognormal(1, 2, 5000)),
        np.rint(random.normal(8, 3, 1000)),
        random.choice([-2, -1, 0, 1, 2, 8], 1000, p=[0.1, 0.2, 0.5, 0.1, 0.05, 0.05]),
        random.choice([-1, 0, 1], 1000, p=[0.9, 0.05, 0.05]),
        random.choice([10, 12, 15, 500], 1000),
        random.choice([9, 19, 29, 99], 1000),
        np.append(MONTHS, 5000),
        np.full(30, -9),
    ],
)
def test_ordinary_columns_have_none(values):
    assert special_codes(values.astype(float)) == ()


def test_a_warning_names_the_codes_and_offers_them():
    table = pd.DataFrame({"since": [*MONTHS, -9, -8, -7, -7], "age": [*MONTHS, 999, 999, 999, 999]})
    found = describe(read(table.assign(y=table.index % 2).to_csv(index=False).encode())).warnings
    since, age = (next(note for note in found if note.column == name) for name in table)
    assert "-9, -8, -7 stand in 4 rows" in since.message
    assert since.remedy.special == {"since": (-9, -8, -7)}
    assert age.alternative.special == {"age": (999,)}


def test_the_log_link_suits_counts_and_prices():
    assert suits_log_link(pd.Series(random.poisson(0.8, 1000)))
    assert suits_log_link(pd.Series(random.lognormal(12, 0.5, 1000)))
    assert not suits_log_link(pd.Series(random.normal(170, 9, 1000)))
    assert not suits_log_link(pd.Series(random.beta(1, 6, 1000)))  # such as a model's probabilities
    assert not suits_log_link(pd.Series(random.lognormal(0, 1, 1000) - 1))
