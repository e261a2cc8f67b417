"""Numbers, dates, levels and missing values, in the spellings that people use."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from clauselens.errors import TableError
from clauselens.tables import ReadOptions, TableWarning, read, read_table

NAN, INF = np.nan, np.inf


def file_of(separator=",", **columns):
    buffer = io.StringIO()
    length = len(next(iter(columns.values())))
    rows = zip(*columns.values(), [n % 2 for n in range(length)], strict=True)
    csv.writer(buffer, delimiter=separator).writerows([[*columns, "other"], *rows])
    return buffer.getvalue().encode()


def column(cells, separator=",", **options):
    """The values of one column, its kind, and its doubts."""
    reading = read(file_of(separator, x=cells), ReadOptions(**options))
    return reading.table["x"], reading.kinds["x"], [note for note in reading.notes if note.is_doubt]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "-2,25", "1.234,5"], [1.5, -2.25, 1234.5]),
        (["1,234.5", "12,345,678", "999"], [1234.5, 12345678, 999]),
        (["1.234.567", "2.000", "15"], [1234567, 2000, 15]),
        (["1 234,5", "1\u00a0000", "2\u202f000"], [1234.5, 1000, 2000]),
        (["1'234.5", "12,34,567", "+4"], [1234.5, 1234567, 4]),
        (["$1,200", "-$5", "$-7.50 "], [1200, -5, -7.5]),
        (["12,50 €", "-3 €", "1.200 €"], [12.5, -3, 1200]),
        (["(45)", "(1,200.50)", "7-", "−3"], [-45, -1200.5, -7, -3]),
        (["($4.00)", "$(5.00)", "$6"], [-4, -5, 6]),
        (["12%", "-3.5 %", "0"], [12, -3.5, 0]),
        (["inf", "-Infinity", "∞", "1e-3"], [INF, -INF, INF, 0.001]),
        (["1,5E-03", "-2,0e+2"], [0.0015, -200]),
        (["-.18", ".5", "5."], [-0.18, 0.5, 5]),
        (["1", "?", "n/a", "NA", "-", "***", "", "#DIV/0!", "None", "2"], [1, *[NAN] * 8, 2]),
        (["2.5", "3,5", "4"], [2.5, 3.5, 4]),
        (["１２.５", "3"], [12.5, 3]),
    ],
)
def test_numbers(cells, values):
    found, kind, doubts = column(cells)
    np.testing.assert_array_equal(found, values)
    assert (kind, doubts) == ("number", [])


def test_whole_numbers_keep_every_digit():
    assert column(["9007199254740993", "2"])[0].tolist() == [9007199254740993, 2]
    assert column(["9007199254740993", "", "2"])[0].dropna().tolist() == ["9007199254740993", "2"]
    assert column(["0x1F", "0x20"])[0].tolist() == ["0x1F", "0x20"]


@pytest.mark.parametrize(
    ("separator", "cells", "first", "other"),
    [
        (",", ["1,234", "5,678"], 1234, 1.234),
        (";", ["1,234", "5,678"], 1.234, 1234),
        (";", ["1.234", "5.678"], 1.234, 1234),
        ("\t", ["1.200", "850"], 1.2, 1200),
    ],
)
def test_an_ambiguous_decimal_mark_is_said_and_its_remedy_settles_it(separator, cells, first, other):
    found, _, (doubt,) = column(cells, separator)
    assert (found[0], doubt.kind) == (first, "ambiguous")
    found, _, doubts = column(cells, separator, **doubt.remedy.options)
    assert (found[0], doubts) == (other, [])


def test_one_column_settles_another():
    content = file_of(";", a=["1.234", "2.000"], b=["1,5", "2,5"], c=["01/02/2024"] * 2, d=["25/12/2024"] * 2)
    reading = read(content)
    assert reading.table["a"].tolist() == [1234, 2000]
    assert reading.table["c"][0] == pd.Timestamp("2024-02-01")
    assert not any(note.is_doubt for note in reading.notes)


@pytest.mark.parametrize("cells", [["$5", "€7"], ["50%", "0.5"]])
def test_mixed_units_are_a_doubt(cells):
    assert "mixes" in column(cells)[2][0].message


def test_a_stray_word_among_numbers_is_named_with_its_line():
    found, kind, (doubt,) = column([*map(str, range(10, 40)), "ten", "5"])
    assert (kind, int(found.isna().sum())) == ("number", 1)
    assert '"ten" on line 32' in doubt.message


def test_a_few_numbers_and_a_word_are_levels():
    found, kind, _ = column(["1", "2", "3", "4+"] * 10)
    assert (kind, set(found)) == ("category", {"1", "2", "3", "4+"})


@pytest.mark.parametrize("cells", [["007", "120", "007"], ['="007"', '="120"', '="007"']])
def test_codes_with_leading_zeros_stay_text(cells):
    assert column(cells)[0].tolist() == ["007", "120", "007"]
    assert column(cells, kinds={"x": "number"})[0].tolist() == [7, 120, 7]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["None", "Gas", "?", "n/a", "NA", "-", "***"], ["None", "Gas", *["∅"] * 5]),
        (["NA", "ZA", "DE", ""], ["NA", "ZA", "DE", "∅"]),
        (["NA", "EMEA", "APAC"], ["NA", "EMEA", "APAC"]),
        (["M", "F", "NA"], ["M", "F", "∅"]),
        (["YES", "NO", "NA"], ["YES", "NO", "∅"]),
        (["Na", "Cl", "K"], ["Na", "Cl", "K"]),
        (["+", "-", "++", "--"], ["+", "-", "++", "--"]),
        (["x", "o", "b"], ["x", "o", "b"]),
        (["Red", " red", "RED ", "Red", "dark  blue"], ["Red"] * 4 + ["dark  blue"]),
        (["yes", "Yes", "yes", "NO"], ["yes", "yes", "yes", "NO"]),
        ([">50K", ">50K.", ">50K", "Zu\u0308rich"], [">50K"] * 3 + ["Zürich"]),
        (["1.2.10", "1.3.11", "2.1.10"], ["1.2.10", "1.3.11", "2.1.10"]),
    ],
)
def test_levels(cells, values):
    assert column(cells)[0].fillna("∅").tolist() == values


def test_text_keeps_its_case():
    assert column(["Aa", "aa", "AA"], kinds={"x": "text"})[0].tolist() == ["Aa", "aa", "AA"]


def test_booleans():
    found, kind, _ = column(["TRUE", "false", " True"])
    assert (found.tolist(), found.dtype, kind) == ([True, False, True], bool, "boolean")
    assert column(["true", "", "None", "false"])[0].tolist() == [True, pd.NA, pd.NA, False]
    assert column(["yes", "no", "yes"])[1] == "boolean"


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *[
            (cell, "2024-03-25")
            for cell in (
                *(
                    "2024-03-25",
                    "2024/3/25",
                    "25.03.2024",
                    "25. 3. 2024",
                    "25.03.24",
                    "25/03/2024",
                    "3/25/24",
                ),
                *("25-Mar-24", "25MAR2024", "March 25th, 2024", "Mon, 25 Mar 2024", "25. März 2024"),
                *("25 de marzo de 2024", "2024年3月25日"),
            )
        ],
        ("2024-03", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
        ("25.03.2024 24:00", "2024-03-26"),
        ("25 août 2024", "2024-08-25"),
        ("12/25/69", "1969-12-25"),
        ("3/25/2024 12:05 AM", "2024-03-25 00:05"),
        ("3/25/2024 1:05:09 pm", "2024-03-25 13:05:09"),
        ("2024-03-25T13:05:09.250", "2024-03-25 13:05:09.25"),
        ("2024-03-25T13:05:00Z", "2024-03-25 13:05"),
        ("2024-03-25 13:05:00-03:30", "2024-03-25 16:35"),
    ],
)
def test_dates(cell, moment):
    found, kind, doubts = column([cell, "n/a", cell])
    assert (found[0], kind, doubts) == (pd.Timestamp(moment), "date", [])
    assert found.isna().tolist() == [False, True, False]


def test_digits_are_dates_only_under_a_name_that_says_so():
    table = read_table(file_of(order_date=["20240325"] * 2, date=["45376"] * 2, amount=["20240325"] * 2))
    assert table.iloc[0].tolist()[:3] == [pd.Timestamp("2024-03-25")] * 2 + [20240325]


def test_a_day_that_does_not_exist_is_not_moved():
    found, _, (doubt,) = column([f"2023-02-{day}" for day in range(15, 30)])
    assert found.isna().tolist() == [False] * 14 + [True]
    assert "2023-02-29" in doubt.message


def test_day_and_month_that_cannot_be_told_apart_are_said():
    content = file_of(x=["01/02/2024", "03/04/2024"])
    with pytest.warns(TableWarning, match="day and month cannot be told apart.*day_first=True"):
        assert read_table(content)["x"][0] == pd.Timestamp("2024-01-02")
    assert read_table(content, day_first=True)["x"][0] == pd.Timestamp("2024-02-01")


def test_one_late_date_settles_the_order():
    found, _, doubts = column(["01/02/2024"] * 5000 + ["13/02/2024"] + ["01/02/2024"] * 5000)
    assert (found[0], doubts) == (pd.Timestamp("2024-02-01"), [])


def test_own_marks_for_missing():
    assert column(["-999.0", "3", "4"], missing={"x": ["-999"]})[0].isna().tolist() == [True, False, False]
    assert column(["NA", "ZA", "DE"], missing={"x": ["NA"]})[0].isna().tolist() == [True, False, False]


def test_a_kind_that_no_cell_has_is_refused():
    with pytest.raises(TableError, match='No cell of "x" is a number: the first is "red"'):
        column(["red", "blue"], kinds={"x": "number"})
    with pytest.raises(TableError, match='no column "y"'):
        column(["red", "blue"], kinds={"y": "number"})


def test_kinds():
    rows = range(120)
    content = file_of(
        customerId=[1000 + 7 * n for n in rows],
        year=[1900 + n for n in rows],
        store_id=[n % 4 for n in rows],
        token=[f"k{n * 31:x}" for n in rows],
        remark=[f"came back {n} times" for n in rows],
        flag=["x" if n % 3 else "" for n in rows],
        same=["a"] * 120,
        nothing=[""] * 120,
    )
    kinds = [
        "identifier",
        "number",
        "number",
        "identifier",
        "text",
        "category",
        "constant",
        "empty",
        "number",
    ]
    assert list(read(content).kinds.values()) == kinds
