"""New rows are read by the kinds that a model was trained with."""

import io

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from clauselens.errors import DataError
from clauselens.schema import ColumnSchema
from clauselens.tables import (
    ReadOptions,
    delimited,
    read_by_schema,
    read_chunks,
    read_records,
    read_table,
    schema_of,
    to_csv,
)

SCHEMA = {
    "zip code": ColumnSchema("category", ("00501", "10001", "A1")),
    "country": ColumnSchema("category", ("NA", "Peru")),
    "member": ColumnSchema("category", ("no", "yes")),
    "age": ColumnSchema("number"),
}
ROW = {"zip code": "A1", "country": "Peru", "member": "no", "age": 30}
WHEN = {"when": ColumnSchema("date"), "x": ColumnSchema("number")}


def test_a_file_is_read_by_the_models_kinds_and_spellings():
    table = read_by_schema(
        b"id,AGE,Zip_Code,country,member\n01,?,501,NA,TRUE\n02,4,10001, PERU ,No\n", SCHEMA
    )
    assert table.fillna({"age": -1}).to_dict("list") == {
        "id": ["01", "02"],
        "age": [-1, 4],
        "zip code": ["00501", "10001"],
        "country": ["NA", "Peru"],
        "member": ["yes", "no"],
    }


def test_the_training_file_reads_the_same_by_its_own_schema():
    content = b"a;b;c;d;e\n1,5;25.03.2024;true;007;x\n?;01.04.2024;FALSE;120;\n2.000,5;;;007;X\n"
    table = read_table(content)
    assert_frame_equal(read_by_schema(content, schema_of(table)), table)


def test_a_bad_cell_names_its_row_and_column_unless_lenient():
    content = b"when,x\n2024-01-01,1\n2024-01-02,many\n2024-01-03,3\n"
    with pytest.raises(DataError, match=r'Row 1 \(line 3\), column "x": expected a number, found "many"'):
        read_by_schema(content, WHEN)
    notes = []
    table = read_by_schema(content, WHEN, options=ReadOptions(lenient=True), on_note=notes.append)
    assert table["x"].isna().tolist() == [False, True, False]
    assert [note.kind for note in notes] == ["unreadable"]


def test_an_ambiguous_file_is_refused_unless_somebody_reads_the_notes():
    content, notes = b"when,x\n01/02/2024,1\n", []
    with pytest.raises(DataError, match='"01/02/2024" is ambiguous'):
        read_by_schema(content, WHEN)
    read_by_schema(content, WHEN, on_note=notes.append)
    assert [note.kind for note in notes] == ["ambiguous"]


def test_absent_columns_are_named():
    with pytest.raises(DataError, match=r'missing: "x"\. Found instead: "y"'):
        read_by_schema(b"when,y\n2024-01-01,1\n", WHEN)
    assert list(read_by_schema(b"when,y\n2024-01-01,1\n", WHEN, optional=["x"])) == ["when", "y"]


def test_evidence_in_a_late_chunk_settles_the_first(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 4000)
    content = b"when\tx\n" + b"01/02/2024\t1.250\n" * 1000 + b"13/02/2024\t2,5\n"
    chunks = list(read_chunks(content, WHEN, options=ReadOptions(day_first=False, decimal=".")))
    assert len(chunks) > 2
    assert chunks[0].iloc[0].tolist() == [pd.Timestamp("2024-02-01"), 1250]
    assert pd.concat(chunks).index.tolist() == list(range(1001))


def test_records():
    rows = [ROW | {"zip code": 501, "member": True, "age": None}, ROW | {"country": "Chad", "age": "1,200.5"}]
    table = read_records(rows, SCHEMA | {"y": ColumnSchema("number")}, optional=["y"])
    assert table.fillna({"age": -1, "y": -1}).to_numpy().tolist() == [
        ["00501", "Peru", "yes", -1, -1],
        ["A1", "Chad", "no", 1200.5, -1],
    ]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (ROW | {"age": "old"}, 'Row 1, column "age": expected a number, found "old"'),
        (ROW | {"age": True}, 'Row 1, column "age"'),
        (ROW | {"country": ["Peru"]}, 'Row 1, column "country": expected one value'),
        (ROW | {"age": "1,200"}, 'Row 1, column "age": "1,200" is ambiguous'),
        ({"age": 3}, 'Row 1: .* missing: "zip code", "country", "member"'),
    ],
)
def test_a_bad_record_names_its_row_and_column(bad, cause):
    with pytest.raises(DataError, match=cause):
        read_records([ROW, bad], SCHEMA)


def test_records_follow_the_first_files_habits():
    rows = [{"when": "01/02/2024", "x": "1.200"}]
    table = read_records(rows, WHEN, options=ReadOptions(decimal=",", day_first=True))
    assert table.iloc[0].tolist() == [pd.Timestamp("2024-02-01"), 1200]
    assert read_records([{"x": 1.234}], {"x": WHEN["x"]}, options=ReadOptions(decimal=","))["x"][0] == 1.234


def test_text_in_a_download_is_no_formula():
    texts = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "a;=1", "-5", ">50K", None]
    frame = pd.DataFrame({"=name": texts, "n": [-1.5] * 10})
    back = pd.read_csv(io.StringIO(to_csv(frame)), keep_default_na=False)
    assert list(back.columns) == ["'=name", "n"]
    assert back["'=name"].tolist() == [
        "'=1+1",
        "'+A1",
        "'-A1",
        "'@SUM(A1)",
        "' =1",
        "'\t'=1",
        "a;'=1",
        "-5",
        ">50K",
        "",
    ]
    assert back["n"].tolist() == [-1.5] * 10
    assert frame["=name"][0] == "=1+1"
