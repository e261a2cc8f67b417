"""The ordinary files that an earlier release read are still read, and as it read them."""

import gzip
import io
import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from clauselens.tables import TableWarning, read_table

RANDOM = np.random.default_rng(0)
NUMBERS = pd.DataFrame({"n": RANDOM.integers(1, 2000, 40), "a": RANDOM.normal(0, 30, 40).round(2)})
NUMBERS["b"] = RANDOM.random(40).round(4)
NAMELESS = NUMBERS.set_axis(["column 1", "column 2", "column 3"], axis=1)
TABLE = NUMBERS.assign(town=np.resize(["Leeds", "York", "Bath"], 40))
SPACED = TABLE.replace({"York": "New York"})
GAPS = TABLE.assign(a=TABLE.a.mask(TABLE.index % 3 == 1))
WORDS = pd.DataFrame(RANDOM.choice(["x", "o", "b"], (40, 3)), columns=["top", "middle", "bottom"])


def text(table, **options):
    return table.to_csv(index=False, **options)


def binary(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def printed(spelling):
    return "".join(spelling.format(*row) + "\n" for row in NUMBERS.itertuples(index=False))


SINCE_THE_FIRST = {
    "commas": (text(SPACED), SPACED),
    "tabs": (text(SPACED, sep="\t"), SPACED),
    "tabs between numbers": (text(NUMBERS, sep="\t"), NUMBERS),
    "semicolons": (text(SPACED, sep=";", decimal=","), SPACED),
    "pipes": (text(SPACED, sep="|"), SPACED),
    "commas and spaces": (text(NUMBERS).replace(",", ", "), NUMBERS),
    "spaces": (text(TABLE, sep=" "), TABLE),
    "spaces and quotes": (text(SPACED, sep=" "), SPACED),
    "spaces and gaps": (text(GAPS, sep=" "), GAPS),
    "spaces between words": (text(WORDS, sep=" "), WORDS),
    "aligned": (TABLE.to_string(index=False), TABLE),
    "aligned under a title": ("Readings\n\n" + NUMBERS.to_string(index=False), NUMBERS),
    "numbers alone": (printed("{} {} {}"), NAMELESS),
    "numbers to the right": (printed("{:6}{:9.2f}{:8.4f}"), NAMELESS),
    "numbers to the left": (printed("{:<6}{:<9}{:<8}"), NAMELESS),
    "numbers as NumPy saves them": (printed("{} {:.18e} {:.18e}"), NAMELESS),
    "one column": (text(NUMBERS[["a"]]), NUMBERS[["a"]]),
    "one column with decimal commas": (text(NUMBERS[["a"]], sep=";", decimal=","), NUMBERS[["a"]]),
    "utf-16": (text(TABLE, sep="\t").encode("utf-16"), TABLE),
    "gzip": (gzip.compress(text(TABLE).encode()), TABLE),
    "json lines": (TABLE.to_json(orient="records", lines=True), TABLE),
    "json list": (TABLE.to_json(orient="records"), TABLE),
    "parquet": (binary(TABLE.to_parquet), TABLE),
    "xlsx": (binary(lambda file: TABLE.to_excel(file, index=False)), TABLE),
}
ARFF = "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in NUMBERS) + "@data\n"
SINCE_THE_SECOND = {
    "aligned under comments": ("# readings\n# n a b\n" + printed("{:6}{:9.2f}{:8.4f}"), NUMBERS),
    "pandas' json": (TABLE.to_json(), TABLE),
    "arff": (ARFF + text(NUMBERS, header=False), NUMBERS),
}
FILES = SINCE_THE_FIRST | SINCE_THE_SECOND
FILES["spaces and decimal commas"] = text(NUMBERS, sep=" ", decimal=","), NUMBERS


@pytest.mark.parametrize("name", FILES)
def test_it_is_read_without_a_warning(name):
    content, expected = FILES[name]
    with warnings.catch_warnings(action="error"):
        assert_frame_equal(read_table(content.encode() if isinstance(content, str) else content), expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "cells",
    [["12 Main Street", "7 Mill Lane"], ["Ann Lee", "Bo Ek"], ["2024-01-31 12:00", "2024-02-01 13:30"]],
)
def test_spaces_within_the_values_of_one_column_split_nothing(cells):
    assert read_table("\n".join(["value", *cells * 10]).encode()).shape == (20, 1)


def test_quotes_behind_backslashes():
    with pytest.warns(TableWarning, match="Line 2 .* backslash"):
        table = read_table(b'n,what\n1,"say \\"hi\\", ok"\n2,"b"\n')
    assert table["what"].tolist() == ['say "hi", ok', "b"]


def test_a_header_that_lacks_a_name_gets_a_warning():
    with pytest.warns(TableWarning, match='3 names, but the rows have 4 cells.* "n" is the second'):
        assert_frame_equal(read_table(NUMBERS.to_csv()[1:].encode())[list(NUMBERS)], NUMBERS)
