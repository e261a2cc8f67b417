"""Random tables in random dialects read back equal, and arbitrary bytes never crash the reader."""

import csv
import gzip
import io
import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from clauselens.errors import ClauseLensError
from clauselens.tables import describe, read

WORDS = [
    "red",
    "dark blue",
    "None",
    "Köln",
    'the "big" one',
    "a, b",
    "x; y",
    "p|q",
    "two\nlines",
    "it's",
    "5 €+",
]
NAMES = ["age", "größe", "a.b", "unit price", "x, y", "<b>n</b>", "=1+1", "what; else", "50% off", "{x}"]
DATE_FORMATS = ["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%m/%d/%y"]


def random_table(random):
    """It has a column of fractions, without which a decimal mark or a title may truly be ambiguous."""
    rows = int(random.integers(8, 60))
    days = np.append(24, random.integers(0, 3000, rows - 1))
    makers = {
        "fraction": lambda: (random.normal(0, 10 ** random.integers(1, 7), rows)).round(2) + 0.0,
        "whole": lambda: random.integers(-50, 10 ** random.integers(2, 8), rows),
        "word": lambda: random.choice(random.choice(WORDS, 4), rows),
        "code": lambda: ["007", *(f"{n:03d}" for n in random.integers(0, 999, rows - 1))],
        "truth": lambda: random.random(rows) < 0.5,
        "date": lambda: np.datetime64("2015-01-01", "us") + days.astype("timedelta64[D]"),
    }
    kinds = random.permutation(["fraction", *random.choice(list(makers), random.integers(1, 7))])
    table = pd.DataFrame(
        {str(name): makers[kind]() for name, kind in zip(random.permutation(NAMES), kinds, strict=False)}
    )
    for name, kind in list(zip(table, kinds, strict=True))[1:]:
        if kind in ("fraction", "word", "date") and random.random() < 0.5:
            table[name] = table[name].mask((random.random(rows) < 0.2) & (np.arange(rows) > 0))
    return table


def written(table, random):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    decimal, gap, dates = pick(".", ","), pick("", "?", "n/a", "***", "-"), pick(*DATE_FORMATS)
    marks = str.maketrans({".": decimal, ",": pick("", "", " ", "." if decimal == "," else ",")})
    money, negative = pick("{}", "{}", "${}", "{} €", "{}%"), pick("-{}", "-{}", "({})")

    def cell(value):
        if pd.isna(value):
            return gap
        if isinstance(value, bool):
            return pick(str(value), str(value).upper())
        if isinstance(value, float):
            return (negative if value < 0 else "{}").format(
                money.format(f"{abs(value):,.2f}".translate(marks))
            )
        if isinstance(value, int):
            return f"{value:,}".translate(marks)
        return value.strftime(dates) if isinstance(value, pd.Timestamp) else value

    rows = [[cell(value) for value in row] for row in table.astype(object).to_numpy().tolist()]
    if random.random() < 0.3:
        rows.insert(random.integers(1, len(rows)), [])
    above = pick([], [], [["Quarterly figures"]], [["Figures for 2024"], ["By region and size"], []])
    below = pick([], [], [[], ["Source: our own survey"]], [["Note: rounded"]])
    rows = [*above, list(table.columns), *rows, *below]
    if (padding := pick(None, None, 0, 1)) is not None:
        rows = [row + [""] * (table.shape[1] + padding - len(row)) for row in rows]
    text = io.StringIO()
    dialect = {"delimiter": pick(*",;\t|"), "lineterminator": pick("\n", "\r\n")}
    csv.writer(text, quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), **dialect).writerows(rows)
    content = text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return pick(bytes, bytes, gzip.compress)(content)


@pytest.mark.parametrize("seed", [*range(80), 142, 210])
def test_a_random_table_in_a_random_dialect_reads_back_equal(seed):
    random = np.random.default_rng(seed)
    table = random_table(random)
    assert_frame_equal(read(written(table, random)).table, table, check_exact=True)


def gives_a_table_or_an_error(content):
    with suppress(ClauseLensError):
        reading = read(content)
        assert reading.table.size > 0
        assert reading.table.columns.is_unique
        assert describe(reading).model_dump_json()


PIECES = [
    *",;\t \n\n\n\r\"'\\{}[]:-.#%(",
    "1",
    "0",
    "2.5",
    "a",
    "NA",
    "é",
    "1e999",
    "1/2/24",
    "Total",
    "sep=",
    "\0",
]


@given(
    st.binary(max_size=200)
    | st.lists(st.sampled_from(PIECES), max_size=60).map(lambda p: "".join(p).encode())
)
def test_arbitrary_bytes_give_a_table_or_an_error(content):
    gives_a_table_or_an_error(content)


def damaged(seed):
    random = np.random.default_rng(seed)
    table, buffer = random_table(random), io.BytesIO()
    writers = [
        lambda: buffer.write(written(table, random)),
        lambda: table.to_parquet(buffer),
        lambda: table.to_excel(buffer),
        lambda: table.to_json(buffer, orient="records", lines=True, date_format="iso"),
    ]
    writers[seed % 4]()
    content = bytearray(buffer.getvalue())
    for at in random.integers(len(content), size=random.integers(1, 5)):
        content[at] = random.integers(256)
    return bytes(content[: random.integers(len(content))] if seed % 5 == 0 else content)


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_file_gives_a_table_or_an_error(seed):
    gives_a_table_or_an_error(damaged(seed))


def test_published_files_read_as_expected(shared):
    for expected in json.loads((shared / "messy" / "expected.json").read_text(encoding="utf-8")):
        reading = read(shared / "messy" / expected["file"])
        assert reading.table.shape == (expected["rows"], expected["columns"]), expected["file"]
        for name in expected["numeric_columns"]:
            assert reading.kinds[name.replace("#", "column ")] == "number", (expected["file"], name)
        assert describe(reading, expected["target"].replace("#", "column ")).task
