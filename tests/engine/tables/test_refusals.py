"""What is no table, or is past a limit, is refused with its cause."""

import gzip
import io
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pytest

from clauselens.errors import TableError
from clauselens.tables import Limits, read_table

GOOD = b"a,b\n" + b"1,2\n" * 20


def zipped(*names, content=GOOD):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


REFUSED = {
    "empty": (b"", "is empty"),
    "blank": (b"\xef\xbb\xbf \r\n\r\n", "is empty"),
    "only separators": (b",,\n,,\n", "is empty"),
    "only a header": (b"a,b\n", "no rows of data"),
    "pdf": (b"%PDF-1.7\n1 0 obj", "not a table: it is a PDF"),
    "picture": (b"\x89PNG\r\n\x1a\n", "not a table: it is a PNG"),
    "binary": (bytes(range(256)) * 4, "not a table: it is binary"),
    "web page": (b"<!DOCTYPE html>\n<html>a,b</html>", "not a table: it is a web page"),
    "prose": (
        b"Dear all,\nthe figures will come next week.\nUntil then we have to wait and see.\n",
        "not a table",
    ),
    "json document": (b'{\n  "a": 1,\n  "b": 2\n}', "not a table"),
    "broken json": (b'{"a": 1}\n{"a": \n', "Line 2 is not valid JSON"),
    "cut gzip": (gzip.compress(GOOD)[:-9], "cannot be unpacked"),
    "cut parquet": (pd.DataFrame({"a": [1]}).to_parquet()[:-20], "Parquet file is damaged"),
    "two tables": (zipped("a.csv", "b.csv"), 'holds "a.csv", "b.csv"'),
    "word document": (zipped("[Content_Types].xml", "word/document.xml"), "Office document"),
    "broken workbook": (zipped("xl/workbook.xml"), "cannot be read as a spreadsheet"),
    "whole lines in quotes": (b'"a,b"\n"1,2"\n"3,4"\n', "single cell that holds several"),
    "long row": (GOOD + b"1,2,3\n" + b"1,2\n", "Line 22 has 3 cells, but the table has 2 columns"),
    "unquoted decimal commas": (b"a,b\n1,5,x\n2,5,y\n1,7,z\n", "Line 2 has 3 cells"),
    "open quote": (GOOD + b'1,"2\n3,4\n5,6\n', "quote opens on line 22"),
    "open quote in the last row": (GOOD + b'1,"2', "quote opens on line 22"),
    "two stray quotes": (GOOD + b'1,"2\n3,4\n5,"6\n7,8\n', "quote opens on line 22"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_its_cause(case):
    content, cause = REFUSED[case]
    with pytest.raises(TableError, match=cause):
        read_table(content)


def test_a_gap_in_aligned_text_is_refused():
    content = b"a   b   c\n" + b"1   2   3\n" * 9 + b"4       6\n1   2   3\n"
    with pytest.raises(TableError, match="Line 11 has 2 cells"):
        read_table(content, separator="whitespace")


def test_a_file_that_is_not_there(tmp_path):
    with pytest.raises(TableError, match="No such file"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(TableError, match="Is a directory"):
        read_table(tmp_path)


def test_the_wrong_encoding_is_refused_not_garbled():
    with pytest.raises(TableError, match="not utf-8 text"):
        read_table("a,b\nKöln,1\n".encode("cp1252"), encoding="utf-8")


def peak_bytes_of_refusal(content, cause, limits):
    tracemalloc.start()
    try:
        with pytest.raises(TableError, match=cause):
            read_table(content, limits=limits)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda content: zipped("a.csv", content=content)])
def test_the_size_limit_counts_unpacked_bytes_and_holds_none(pack):
    content = pack(GOOD + b"1,2\n" * 5_000_000)
    assert peak_bytes_of_refusal(content, "limit of 16 MiB", Limits(max_bytes=2**24)) < 2**23


def test_an_endless_line_is_not_held():
    limits = Limits(max_cell_bytes=1000, max_columns=100)
    assert peak_bytes_of_refusal(b"a,b\n1," + b"x" * 2**25, "cell on line 2.*1,000 bytes", limits) < 2**23
    assert peak_bytes_of_refusal(b"a," * 2**24, "limit is 100", limits) < 2**23


@pytest.mark.parametrize(
    "write", [lambda t: t.to_csv(index=False), lambda t: t.to_json(orient="records"), pd.DataFrame.to_parquet]
)
def test_the_limits_on_columns_and_cells_are_exact(write):
    content = write(pd.DataFrame({"a": [1, 2], "b": ["y", "é" * 50], "c": [3, 4]}))
    content = content if isinstance(content, bytes) else content.encode()
    assert read_table(content, limits=Limits(max_columns=3, max_cell_bytes=100)).shape == (2, 3)
    with pytest.raises(TableError, match="3 columns, and the limit is 2"):
        read_table(content, limits=Limits(max_columns=2))
    with pytest.raises(TableError, match=r'cell of "b".*99 bytes'):
        read_table(content, limits=Limits(max_cell_bytes=99))


def test_the_default_limits_and_their_variables(monkeypatch):
    wide = ",".join(f"c{n}" for n in range(5001)) + "\n" + "1," * 5000 + "1\n"
    with pytest.raises(TableError, match="5,001 columns, and the limit is 5,000"):
        read_table(wide.encode())
    with pytest.raises(TableError, match="limit of 1 MiB"):
        read_table(GOOD + b"1," + b"x" * (2**20 + 1) + b"\n1,2\n")
    monkeypatch.setenv("CLAUSELENS_MAX_BYTES", "50")
    with pytest.raises(TableError, match="50 bytes"):
        read_table(GOOD)


def test_short_rows_cannot_blow_up_a_wide_table():
    content = ",".join(f"c{n}" for n in range(100)) + "\n" + "1,2\n" * 20_000
    with pytest.raises(TableError, match="CLAUSELENS_MAX_BYTES"):
        read_table(content.encode(), limits=Limits(max_bytes=10**6))


def test_one_far_cell_of_a_workbook_is_refused_before_its_sheet_is_laid_out():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["CZZ1000000"] = "a", "stray"
    book.save(buffer)
    with pytest.raises(TableError, match="limit of 1 GiB"):
        read_table(buffer.getvalue())
