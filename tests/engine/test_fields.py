"""Complete encoders, special codes, and what every kind of field must answer."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from clauselens.archive import Archive
from clauselens.encoding import MISSING, Encoder, fit_encoder
from clauselens.encoding.fields import FIELD_KINDS
from clauselens.errors import DataError, SettingError
from clauselens.explain.options import options_for
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens.tables.checks.kinds import TEXT_COLUMNS

TABLE = pd.DataFrame(
    {
        "months": [-9, -7, -7, 0, 1, 2, 3, 3],
        "job": ["clerk", "cook", "nurse", "pilot"] * 2,
        "sex": ["f", "m"] * 4,
        "owner": [True, False] * 4,
        "since": pd.date_range("2024-01-30", periods=8),
        "wait": pd.to_timedelta(range(0, 80, 10), unit="h"),
        "grade": pd.Categorical(
            ["low", "fair", "good", "top"] * 2, ["low", "fair", "good", "top"], ordered=True
        ),
        "note": ["a refund now", "refund", "no refund", "refund it", "Refund!", "thanks", "ok", "fine"],
    }
)
TABLE.attrs[TEXT_COLUMNS] = {"note": True}
ENCODER = fit_encoder(TABLE, n_bins=4, special={"months": [-7, -9]}).completed()
MONTHS, JOB = 0, 1


def allowing(field, *labels):
    described = ENCODER.fields[field]
    return np.array([described.label(code) in labels for code in range(described.n_codes)])


def clause(allowed):
    include, codes = ENCODER.mask_of(allowed)[None], ENCODER.encode(TABLE)
    return ClauseSet(ENCODER, Target("y"), include, np.zeros(1, np.int64), np.ones(1), np.zeros(1), codes)


def sayable(field):
    """Missing alone, each run of bins, and each set of levels or of special codes beside the whole scale."""
    codes = np.arange(field.n_codes)
    if not field.can_be_missing:  # so the whole scale says nothing either
        yield from (codes == code for code in field.scale)
        return
    yield codes == MISSING
    for first, last in product(field.scale, repeat=2):
        if first <= last:
            yield (first <= codes) & (codes <= last)
    alone = [code for code in codes[1:] if code not in field.scale]
    for chosen in product([False, True], repeat=len(alone)):
        yield np.isin(codes, [*field.scale, *np.compress(chosen, alone)])
    yield from (codes == code for code in alone)


def test_the_table_has_every_kind_of_field():
    assert set(map(type, ENCODER.fields)) == set(FIELD_KINDS)


@pytest.mark.parametrize("position", range(len(ENCODER.fields)))
def test_a_mask_gives_back_the_codes_that_it_was_made_of(position):
    for allowed in filter(np.any, sayable(ENCODER.fields[position])):
        conditions = clause({position: allowed}).conditions
        assert conditions.field.tolist() == [position]
        assert np.flatnonzero(conditions.allowed[0]).tolist() == np.flatnonzero(allowed).tolist()


@pytest.mark.parametrize("labels", [(), ("missing", "cook")])
def test_what_no_clause_can_say_is_refused(labels):
    with pytest.raises(DataError, match="No clause allows"):
        ENCODER.mask_of({JOB: allowing(JOB, *labels)})


@pytest.mark.parametrize(
    ("field", "labels", "text", "rows"),
    [
        (JOB, ["cook"], 'job is "cook"', [1, 5]),
        (JOB, ["clerk", "cook"], 'job in {"clerk", "cook"}', [0, 1, 4, 5]),
        (JOB, ["other", "cook"], 'job in {other, "cook"}', [1, 5]),
        (JOB, ["other", "clerk", "cook"], 'job not in {"nurse", "pilot"}', [0, 1, 4, 5]),
        (JOB, ["other", "clerk", "nurse", "pilot"], 'job is not "cook"', [0, 2, 3, 4, 6, 7]),
        (MONTHS, ["-7"], "months is -7", [1, 2]),
        (MONTHS, ["< 1"], "months < 1", [3]),
        (MONTHS, [">= 3"], "months >= 3", [6, 7]),
        (MONTHS, ["< 1", "1 to < 2", "2 to < 3", ">= 3"], "months not in {-9, -7}", [3, 4, 5, 6, 7]),
    ],
)
def test_a_clause_prints_and_fires_as_written(field, labels, text, rows):
    model = clause({field: allowing(field, *labels)})
    assert model.text(0) == text
    assert np.flatnonzero(model.scores(model.background)).tolist() == rows


@pytest.mark.parametrize("feature", ENCODER.features)
def test_a_fields_examples_reach_every_code_of_its_scale_or_levels(feature):
    first, *others = ENCODER.fields_of[feature]
    examples = pd.Series(first.examples(others, np.random.default_rng(0), 5), name=feature, dtype=object)
    expected = set(first.scale) or set(range(1, first.n_codes)) - {first.other}
    assert set(first.encode(examples).tolist()) >= expected


def test_completing_keeps_the_old_bits_and_what_was_seen():
    fitted = fit_encoder(TABLE)
    complete = fitted.completed()
    assert complete.bits[: len(fitted.bits)] == fitted.bits
    assert complete.completed() == complete
    assert complete.seen_codes(JOB) == fitted.seen_codes(JOB) == [2, 3, 4, 5]
    assert complete.outside(JOB, pd.Series(["cook", "vet"])).tolist() == [False, True]


def test_an_encoder_is_saved_whole():
    archive = Archive()
    archive.put("encoder", ENCODER)
    assert archive.take("encoder", Encoder) == ENCODER


def test_special_codes_are_no_part_of_the_scale():
    months = ENCODER.fields[MONTHS]
    assert (months.edges, months.scale) == ((0, 1, 2, 3, 3), range(1, 5))
    rows = pd.concat([TABLE] * 40)  # many rows take another path than a few
    assert ENCODER.encode(TABLE)[MONTHS].tolist() == [5, 6, 6, 1, 2, 3, 4, 4]
    assert ENCODER.encode(rows)[MONTHS].tolist() == [5, 6, 6, 1, 2, 3, 4, 4] * 40
    assert months.outside(pd.Series([-7, -8, 2])).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("values", "now", "offered"),
    [([98, 99, 100], 98, [100]), ([98, 99, 100], 99, [98, 100]), ([98.5, 99, 99.5], 98.5, [99.1])],
)
def test_a_counterfactual_steps_over_special_codes(values, now, offered):
    encoder = fit_encoder(pd.DataFrame({"x": values}), special={"x": [99]})
    assert sorted(options_for(encoder.fields, pd.Series([now]), locked=False).values) == offered


@pytest.mark.parametrize(
    ("special", "message"),
    [
        ({"month": [1]}, "name of a column.*'month'"),
        ({"job": [1]}, "column of numbers, but 'job'"),
        ({"since": [1]}, "column of numbers, but 'since'"),
        ({"months": -7}, "list of finite numbers"),
        ({"months": ["-7"]}, "list of finite numbers"),
        ({"months": [np.nan]}, "list of finite numbers"),
        ({"months": range(65)}, "up to 64"),
    ],
)
def test_wrong_special_codes_are_refused(special, message):
    with pytest.raises(SettingError, match=message):
        fit_encoder(TABLE, special=special)
