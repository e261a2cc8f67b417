"""The checks before training, the guesses, and the split."""

import numpy as np
import pandas as pd
import pytest

from clauselens.errors import DataError
from clauselens.tables import ReadOptions, Split, describe, guess_task, prepare, read
from clauselens.tables.splits import folds


def warnings(table, target="y", options=None):
    found = describe(read(table.to_csv(index=False).encode(), options), target).warnings
    return {(note.kind, note.column): note for note in found}


def leaks(table):
    return {column: note.message for (kind, column), note in warnings(table).items() if kind == "leak"}


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_the_three_kinds_of_leak_are_told_from_strong_columns(random):
    y = np.arange(1000) % 5 < 2
    noise = random.random(1000)
    table = pd.DataFrame(
        {
            "score": y + noise * 0.99,
            "grade": np.where(y, random.choice(["a", "b"], 1000), "c"),
            "paid": np.where(y & (np.arange(1000) >= 100), noise, np.nan),
            "refund": np.where(~y & (np.arange(1000) < 100), noise, np.nan),
            "strong": y + random.normal(0, 0.3, 1000),
            "sparse": np.where(~y & (np.arange(1000) < 50), noise, np.nan),
            "many levels": [f"l{n}" for n in random.integers(400, size=1000)],
            "y": y,
        }
    )
    found = leaks(table)
    assert list(found) == ["score", "grade", "paid", "refund"]
    assert "values alone remove 100%" in found["score"]
    assert "missing alone removes 90%" in found["paid"]  # 40 errors are left of 400
    assert 'all 60 rows where it is filled, "y" is "False"' in found["refund"]


def test_a_part_of_the_class_is_a_leak():
    y = np.arange(400) % 4
    nearly = np.append(y[:-1] // 2, 0)
    table = pd.DataFrame({"half": y // 2, "nearly": nearly, "y": np.array([*"abcd"])[y]})
    assert list(leaks(table)) == ["half"]


def test_a_leak_of_a_number(random):
    y = random.lognormal(0, 1, 300)
    table = pd.DataFrame({"log": np.log(y), "noisy": y + random.normal(0, 0.6, 300), "y": y})
    assert list(leaks(table)) == ["log"]


def test_a_flag_for_any_claim_leaks_the_cost(random):
    claimed = random.random(2000) < 0.1
    table = pd.DataFrame({"claimed": claimed * 1, "young": (claimed | (random.random(2000) < 0.1)) * 1})
    assert list(leaks(table.assign(y=claimed * random.lognormal(6, 1.5, 2000)))) == ["claimed"]


def test_a_number_that_leaks_by_being_missing():
    # Of a variance of 29, each half keeps 4, which counts as 4 * 10 / 9 for a mean of ten rows.
    table = pd.DataFrame({"paid": [None] * 10 + [1.5] * 10, "y": [0.5, 4.5] * 5 + [10.5, 14.5] * 5})
    assert "missing alone removes 85%" in leaks(table)["paid"]


def test_a_rare_class_raises_no_false_leak(random):
    y = np.arange(1000) % 200 == 0
    gaps = np.where((np.arange(1000) % 10 == 5), np.nan, random.random(1000))
    assert leaks(pd.DataFrame({"gaps": gaps, "y": y})) == {}


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("titanic", "survived", {"boat", "body"}),
        ("heart", "disease", {"num"}),
        ("mice_protein", "Genotype", {"class"}),
        ("mice_protein", "class", {"Genotype", "Treatment", "Behavior"}),
        ("wdbc", "diagnosis", set()),
        ("iris", "species", set()),
        ("adult", "income", set()),
    ],
)
def test_the_leaks_of_public_tables(shared, name, target, expected):
    found = describe(read(shared / "data" / f"{name}.csv.gz"), target).warnings
    assert {note.column for note in found if note.kind == "leak"} == expected


def test_each_remedy_removes_its_warning(random):
    table = pd.DataFrame({"x": random.random(100).round(3), "y": ["a", "b"] * 49 + ["odd"] * 2})
    table.loc[:4, "x"] = [-999, 0.5, -999, 0.5, -999]
    before = warnings(table)
    assert set(before) == {("rare_class", "y"), ("duplicates", None), ("ambiguous", "x")}
    for key, note in before.items():
        assert key not in warnings(table, options=ReadOptions().updated(note.remedy.options))


def test_minus_99_is_suspect_among_ages_but_not_among_temperatures():
    table = pd.DataFrame({"age": [-99, *range(40, 69)], "heat": [-99, *range(-40, -11)], "y": [0, 1] * 15})
    assert set(warnings(table)) == {("ambiguous", "age")}


@pytest.mark.parametrize(
    ("name", "cells", "marks"),
    [
        ("x", [*range(2, 29), -999, 9999, "void"], ("void", "9999", "-999")),
        ("x", ["DE", "FR"] * 14 + ["NA", "void"], ("void", "NA")),
        ("y", ["a", "b"] * 14 + ["odd", "void"], ("void", "odd")),
    ],
)
def test_a_remedy_keeps_the_marks_for_missing_that_its_column_has(name, cells, marks):
    table = pd.DataFrame({"x": 0.5, "z": np.arange(30) / 7, "y": ["a", "b"] * 15, name: cells})
    options = ReadOptions(missing={name: marks[:1]})
    for _ in marks[1:]:
        kind = "rare_class" if name == "y" else "ambiguous"
        options = options.updated(warnings(table, options=options)[kind, name].remedy.options)
    assert options.missing == {name: marks}


def test_useless_columns_are_left_out_unless_kept(random):
    table = pd.DataFrame(
        {"id": range(30), "same": 1, "none": np.nan, "x": random.random(30), "y": [0, 1] * 15}
    )
    assert set(warnings(table)) == {("identifier", "id"), ("constant", "same"), ("empty", "none")}
    assert prepare(table, "y").features == ("x",)
    assert prepare(table, "y", keep=["id"], drop=["x"]).features == ("id",)


@pytest.mark.parametrize(
    ("name", "values", "task", "is_asked"),
    [
        ("Class", list(range(11)) * 20, "classification", True),
        ("Class", list(range(6)) * 20, "classification", False),
        ("y", list(range(26)) * 20, "regression", True),
        ("stars", [1, 2, 3, 4, 5] * 20, "classification", True),
        ("class", [n // 3 for n in range(40) for _ in range(n)], "regression", True),
        ("age", [n for n in range(18, 70) for _ in range(n - 17)], "regression", False),
    ],
)
def test_whole_numbers_that_could_be_classes_or_a_quantity_get_a_question(name, values, task, is_asked):
    found = describe(read(pd.DataFrame({"x": 1, name: values}).to_csv(index=False).encode()), name)
    assert found.task == task
    assert any(note.kind == "task" for note in found.warnings) == is_asked


def test_the_word_id_in_a_name_makes_no_identifier_of_prose_or_of_a_quantity(random):
    words = ["late", "passport", "photo", "unclear", "address", "checked", "again", "fine"]
    table = pd.DataFrame(
        {
            "Notes on ID check": [" ".join(random.choice(words, 20)) for _ in range(200)],
            "Days since ID check": random.integers(400, size=200),
            "Customer ID": [f"AB {n} X{n % 7}" for n in range(200)],
        }
    )
    assert list(read(table.to_csv(index=False).encode()).kinds.values()) == ["text", "number", "identifier"]


def test_guesses():
    assert describe(read(b"Label,x,note\n1,2.5,\n0,3.5,\n")).target == "Label"
    assert describe(read(b"a,b,when\n1,2.5,2024-01-01\n0,3.5,2024-01-02\n")).target == "b"
    tasks = [guess_task(pd.Series(y)) for y in ([1, 2, 10] * 5, [0.5, 1.5], range(30), [0.1, 0.2, 0.3] * 5)]
    assert tasks == ["classification", "classification", "regression", "regression"]


TABLE = pd.DataFrame(
    {
        "x": np.arange(1000.0) % 7,
        "family": np.arange(1000) // 10,
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(1000)[::-1] // 4, "D"),
        "word": [f"w{n % 201}" for n in range(1000)],
        "one": 5,
        "y": [1.0] * 900 + [2.0] * 87 + [10.0] * 2 + [7.0] + [np.nan] * 10,
    }
)


@pytest.mark.parametrize(
    ("target", "choices", "cause"),
    [
        ("Famly", {}, 'no column "Famly" to use as the target. Did you mean "family"'),
        ("one", {}, 'only one value, "5"'),
        ("day", {}, "holds dates"),
        ("word", {}, "201 classes, and the limit is 200. Choose another target, or regression"),
        ("word", {"task": "regression"}, "Regression needs numbers"),
        ("y", {"drop": ["z"]}, 'no column "z" to leave out'),
        ("y", {"drop": ["x", "family", "day", "word"]}, "no usable column"),
        ("y", {"split": Split(kind="time", column="word")}, "needs dates or numbers"),
        ("y", {"split": Split(kind="group", column="one")}, "two groups"),
    ],
)
def test_a_choice_that_cannot_be_learnt_names_its_cause(target, choices, cause):
    with pytest.raises(DataError, match=cause):
        prepare(TABLE, target, **choices)


def test_the_default_split_is_stratified_and_seeded():
    problem = prepare(TABLE, "y")
    assert problem.testing()[1].value_counts().to_dict() == {1: 180, 2: 17, 10: 1}
    assert problem.training()[1].dtype == np.int64
    assert problem.unlabelled.tolist() == list(range(990, 1000))
    assert sorted([*problem.train, *problem.held_out]) == list(range(990))
    assert prepare(TABLE, "y").held_out.tolist() == problem.held_out.tolist()
    assert prepare(TABLE, "y", split=Split(seed=1)).held_out.tolist() != problem.held_out.tolist()


def test_a_group_is_on_one_side():
    problem = prepare(TABLE, "y", split=Split(kind="group", column="family"))
    assert not set(problem.training()[0]["family"]) & set(problem.testing()[0]["family"])
    assert len(problem.held_out) == 200


def test_a_split_by_time_holds_out_the_latest():
    problem = prepare(TABLE, "y", split=Split(kind="time", column="day"))
    assert problem.training()[0]["day"].max() < problem.testing()[0]["day"].min()
    assert abs(len(problem.held_out) - 198) <= 2


def test_the_folds_of_a_search_follow_the_split():
    for past, future in folds(TABLE, Split(kind="time", column="day")):
        assert TABLE["day"][past].max() <= TABLE["day"][future].min()
    for some, others in folds(TABLE, Split(kind="group", column="family")):
        assert not set(TABLE["family"][some]) & set(TABLE["family"][others])
