"""Files as surveys, instruments, Weka, pandas, Spark and spreadsheets write them."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P
from pandas.testing import assert_frame_equal

from clauselens import TsetlinClassifier
from clauselens.errors import TableError
from clauselens.tables import ReadOptions, TableWarning, describe, prepare, read, read_by_schema, read_table

FLATS = pd.DataFrame(
    {
        "town": ["Bonn", "Ulm", "Bonn", "St Ives"],
        "rooms": [3, 1, 2, 7],
        "area": [71.5, np.nan, 0.1 + 0.2, 80.0],
    }
)
pytestmark = pytest.mark.filterwarnings("error::clauselens.tables.TableWarning")


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def sheet_of(values):
    book = openpyxl.Workbook()
    book.active.append(["x", "late"])
    for row in zip(values, LATE.tolist(), strict=True):
        book.active.append(row)
    return saved(book.save)


STEPS = np.arange(120)
LATE = STEPS >= 60
SCALES = {
    "clock": lambda: (
        pd.DataFrame({"x": [f"{n // 6}:{n % 6}0" for n in STEPS], "late": LATE}).to_csv().encode()
    ),
    "clock cells": lambda: sheet_of([datetime.time(n // 6, n % 6) for n in range(120)]),
    "duration cells": lambda: sheet_of([datetime.timedelta(hours=3 * n) for n in range(120)]),
    "quarters": lambda: sheet_of([f"{1990 + n // 4}Q{n % 4 + 1}" for n in STEPS]),
    "periods": lambda: pd.DataFrame(
        {"x": pd.period_range("2001", periods=120, freq="M"), "late": LATE}
    ).to_parquet(),
    "grades": lambda: pd.DataFrame({"x": pd.cut(STEPS, 4, labels=list("zbyc")), "late": LATE}).to_parquet(),
}


@pytest.mark.parametrize("name", SCALES)
def test_a_scale_in_a_file_keeps_its_order(name):
    content = SCALES[name]()
    reading = read(content)
    X, y = prepare(reading.table, "late", kinds=reading.kinds).training()
    model = TsetlinClassifier(max_rules=0, random_state=0).fit(X[["x"]], y)
    encoder = model.model_.encoder
    codes = encoder.encode(read_by_schema(content, model.schema_))[0].astype(int)
    assert set(codes) == set(encoder.fields[0].scale)
    assert (np.diff(codes) >= 0).all()


def test_times_can_be_made_levels_and_a_doubt_is_named():
    content = SCALES["clock"]()
    reading = read(content, ReadOptions(kinds={"x": "category"}))
    X, y = prepare(reading.table, "late", kinds=reading.kinds, keep=["column 1"]).training()
    assert TsetlinClassifier(max_rules=0).fit(X, y).schema_["x"].kind == "category"
    with pytest.warns(TableWarning, match='"58:10" was read as hours and minutes'):
        read_table(b"n,lap\n1,58:10\n2,1:02:10\n3,59:00\n")


@pytest.mark.parametrize(("rows", "label"), [(4, "Razem"), (50, "合計"), (50, ""), (200_000, "Yhteensä")])
def test_a_sum_is_left_out_whatever_it_is_called(rows, label):
    rng = np.random.default_rng(rows)
    n, cost = rng.integers(1, 9, rows), rng.integers(-200, 900, rows)
    body = "".join(f"shop {at % 3};{a};{b}\n" for at, (a, b) in enumerate(zip(n, cost, strict=True)))
    content = f"shop;n;cost\n{body}{label};{n.sum()};{cost.sum()}\n".encode()
    reading = read(content)
    assert reading.table["n"].tolist() == n.tolist()
    (remedy,) = [note.remedy for note in reading.notes if note.kind == "dropped"]
    assert len(read_table(content, **remedy.options)) == rows + 1


@pytest.mark.parametrize(
    "values", [[1, 2, 3], [2**n for n in range(14)], [0] * 20 + [1, 1, 2], [5] * 9 + [900]]
)
def test_a_large_last_value_is_no_sum(values):
    content = "name,n\n" + "".join(f"row{at},{value}\n" for at, value in enumerate(values))
    assert read_table(content.encode())["n"].tolist() == values


def test_years_of_two_digits():
    rows = "13/03/40\n29/02/68 10:30\n22/03/94\n01/05/2040\n"
    expected = pd.to_datetime(
        ["1940-03-13", "1968-02-29 10:30", "1994-03-22", "2040-05-01"], format="ISO8601"
    )
    assert read_table(f"Birth date\n{rows}".encode()).iloc[:, 0].tolist() == expected.tolist()
    assert read_table(f"joined\n{rows}".encode(), latest_year=2030)["joined"].tolist() == expected.tolist()
    with pytest.warns(TableWarning, match="in 2068, but could be in 1968.*latest_year"):
        read_table(f"joined\n{rows}".encode())


@pytest.mark.parametrize(
    "answers", ["34,yes,4\n51,no,2\n28,yes,5\n", "old,yes,good\nyoung,no,bad\nold,no,good\n"]
)
def test_a_survey_with_three_header_rows(answers):
    ids = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(3))
    content = f'Q1,Q2,Q3\nYour age?,"Would you, again?",Your rating\n{ids}\n{answers}'.encode()
    table = read_table(content)
    assert (table.columns.tolist(), len(table)) == (["Your age?", "Would you, again?", "Your rating"], 3)
    assert_frame_equal(read_table(content, header_row=1), table.set_axis(["Q1", "Q2", "Q3"], axis=1))


@pytest.mark.parametrize("n_rows", [3, 40])
def test_comments_above_aligned_columns(n_rows):
    comments = "# Station 4, north pier; raw\n# units: s, m; K\n# two words\n#by us, 2021; final, checked\n"
    rows = "".join(f"{n:>5}  {n * 1.5:>7}   {280 - n}\n" for n in range(n_rows))
    content = f"{comments} time   height   temp\n{rows}# end of it, all\n".encode()
    table = read_table(content)
    assert table.columns.tolist() == ["time", "height", "temp"]
    assert table["temp"].tolist() == [280 - n for n in range(n_rows)]


def test_a_backslash_before_a_quote_is_a_doubt():
    content = b'n,item\n1,nut\n2,"a 5\\" nail"\n3,bolt\n'
    with pytest.warns(TableWarning, match="Line 3.*backslash.*escape"):
        read_table(content)
    assert read_table(content, escape="\\")["item"][1] == 'a 5" nail'
    assert read_table(b'n,path\n1,"C:\\tmp\\"\n2,x\n')["path"][0] == "C:\\tmp\\"


ARFF = """% Flats, by town
@RELATION 'some flats'

@attribute town {Bonn, Ulm, 'St Ives'}
@ATTRIBUTE\trooms\tinteger
@attribute area real
@attribute 'let on' date "yyyy-MM-dd"
@data
Bonn,3,71.5,2024-01-02
% a remark
Ulm, 1, ?, 2024-01-02
{1 2, 2 0.30000000000000004, 3 2024-01-02}
'St Ives',7,80,"2024-01-02"
"""


def test_arff():
    assert_frame_equal(read_table(ARFF.encode()), FLATS.assign(**{"let on": pd.Timestamp("2024-01-02")}))
    with pytest.raises(TableError, match=r"ARFF.*Kiel"):
        read_table(f"{ARFF}Kiel,1,2,?\n".encode())


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
@pytest.mark.parametrize("indent", [0, 2])
def test_the_json_of_pandas(orient, indent):
    frame = pd.concat([FLATS.round(3)] * 3, ignore_index=True).assign(zip=["007", "010"] * 6)
    assert_frame_equal(read_table(frame.to_json(orient=orient, indent=indent).encode()), frame)


def test_json_rows_of_different_lengths_are_refused():
    with pytest.raises(TableError, match="differ in length"):
        read_table(b'{"columns": ["a", "b"], "data": [[1, 2], [3]]}')


@pytest.mark.parametrize("orient", ["columns", "index"])
def test_json_with_named_rows(orient):
    table = read_table(FLATS.set_axis(list("abcd")).to_json(orient=orient).encode())
    assert table.columns.tolist() == ["column 1", *FLATS.columns]
    assert table["rooms"].tolist() == FLATS["rooms"].tolist()


def test_a_cell_merged_over_rows_is_in_each():
    table = pd.DataFrame(
        {"region": np.repeat(["north", "south"], 4), "n": [1, 5, 2, 6] * 2, "sold": [4.5, np.nan] * 4}
    )
    indexed = table.set_index(["region", "n"])
    content = saved(lambda file: indexed.to_excel(file, startrow=2, startcol=1))
    assert_frame_equal(read_table(content), table)


def test_merged_cells_in_an_open_document():
    sheet = Table(name="sales")
    for region, sold in [("region", "sold"), ("north", 4), (None, 9), (None, 2), ("south", 1), ("", 6)]:
        row = TableRow(parent=sheet)
        if region is None:
            CoveredTableCell(parent=row)
        else:
            height = 3 if region == "north" else 1
            P(text=region, parent=TableCell(parent=row, valuetype="string", numberrowsspanned=height))
        P(text=sold, parent=TableCell(parent=row, valuetype="string"))
    document = OpenDocumentSpreadsheet()
    document.spreadsheet.addElement(sheet)
    assert read_table(saved(document.write))["region"].fillna("").tolist() == ["north"] * 3 + ["south", ""]


def test_long_codes_with_gaps_keep_their_digits():
    codes = pd.array([4 * 10**18, 4 * 10**18 + 1, None], "Int64")
    assert read_table(pd.DataFrame({"code": codes}).to_parquet())["code"].nunique() == 2


def test_far_dates_in_old_parquet():
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 2, 3), datetime.datetime(2024, 5, 6)]
    table = pa.table({"until": days})
    content = saved(
        lambda file: pyarrow.parquet.write_table(table, file, use_deprecated_int96_timestamps=True)
    )
    assert read_table(content)["until"].tolist() == days


@pytest.mark.parametrize(
    ("header", "guess"),
    [
        ("n:age b:default n:balance b:deposit", "deposit"),
        ("b:default n:age n:balance", "default"),
        ("n:price n:rooms n:area", "price"),
        ("b:sex n:age n:price", "price"),
        ("n:age n:rooms n:rent", "rent"),
        ("b:relapsed n:age n:dose", None),
    ],
)
def test_the_target_is_guessed_or_left_to_the_user(header, guess):
    values = {"n": STEPS * 1.5, "b": np.where(LATE, "yes", "no")}
    table = pd.DataFrame({column[2:]: values[column[0]] for column in header.split()})
    assert describe(read(table.to_csv(index=False).encode())).target == guess


@pytest.mark.parametrize(
    ("source", "cause"), [(None, "NoneType"), (FLATS, "DataFrame"), ("a\0b", "no file can")]
)
def test_what_is_no_file_is_named(source, cause):
    with pytest.raises(TableError, match=cause):
        read_table(source)
