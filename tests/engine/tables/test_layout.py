"""However a table is laid out in its file, it reads as its clean twin."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt
from pandas.testing import assert_frame_equal

from clauselens.errors import SettingError, TableError
from clauselens.tables import ReadOptions, TableWarning, read, read_table
from clauselens.tables.formats import delimited

TWIN = pd.DataFrame(
    {
        "town": ["Köln", "Genève", "Köln", "Málaga", "Genève", "Köln"],
        "rooms": [3, 4, 2, 5, 1, 3],
        "area": [71.5, 102.25, 48.0, 130.75, 22.5, 80.0],
    }
)
CSV = TWIN.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CSV.splitlines()
BODY = "\n".join(ROWS) + "\n"


def said(content, **options):
    return " ".join(note.message for note in read(content, ReadOptions(**options)).notes)


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


SHEET = [list(TWIN.columns), *TWIN.to_numpy().tolist()]

FORMS = {
    "semicolons": CSV.replace(",", ";").replace(".", ","),
    "spaces": CSV.replace(",", " "),
    "aligned": TWIN.to_string(index=False),
    "tabs": CSV.replace(",", "\t"),
    "pipes": CSV.replace(",", " | "),
    "spaces after commas": CSV.replace(",", ", ").replace("Köln", '"Köln"'),
    "windows line ends": CSV.replace("\n", "\r\n"),
    "doubled line ends": CSV.replace("\n", "\r\r\n"),
    "old mac line ends": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "sep line": "sep=~\n" + CSV.replace(",", "~"),
    "single quotes": "\n".join(",".join(f"'{cell}'" for cell in line.split(",")) for line in CSV.split()),
    "titles": "Flats for rent\n\nAs of 2024\n" + CSV,
    "padded titles": "Flats for rent,,\nYear:,2024,\n,,\n" + CSV,
    "title with commas": "Flats, by town, size, and year, as advertised\n" + CSV,
    "comments": "# made by a script, version 2, in 2024\n" + CSV + "# the end\n",
    "header as a comment": "# " + CSV,
    "group row": ",Size,\n" + CSV,
    "full group row": "Place,Size,Size\n" + CSV,
    "units row": f"{HEADER}\n,(count),(m²)\n{BODY}",
    "markdown": "\n".join(f"| {line.replace(',', ' | ')} |" for line in [HEADER, "---,---,---", *ROWS]),
    "padded names": " town , rooms,area \n" + BODY,
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators below the header": f"{HEADER}\n" + BODY.replace("\n", ",,\n"),
    "margin": "".join(f",{line}\n" for line in CSV.split()),
    "empty rows": CSV.replace("102.25\n", "102.25\n\n,,\n") + ",,\n\n",
    "repeated header": CSV.replace("48.0\n", f"48.0\n\ufeff{HEADER}\n"),
    "total": CSV + "Total,18,455\n",
    "total in other words": CSV + "All towns,18,455\n",
    "total without a label": CSV + ",18,455\n",
    "subtotal": CSV.replace("48.0\n", "48.0\nSubtotal,9,221.75\n"),
    "notes": CSV + "\nSource: the land registry, 2024, table 3, revised\n* without cellars,,\n",
    "note without a keyword": CSV + "Figures for the last quarter are estimates\n",
    "total and notes": CSV + 'Grand Total,18,455\n"Note: two\nlines"\n',
    "as NumPy writes it": "# flats\n# " + CSV.replace(",", " "),
    "end of file mark": CSV + "\x1a",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_of_text_reads_as_its_twin(form):
    assert_frame_equal(read_table(FORMS[form].encode()), TWIN)


def test_too_few_words_to_tell_the_code_page_get_a_warning_whose_remedy_reads_them():
    (doubt,) = [note for note in read(CSV.encode("cp1252")).notes if note.is_doubt]
    assert_frame_equal(read_table(CSV.encode("cp1252"), **doubt.remedy.options), TWIN)


@pytest.mark.parametrize("encoding", ["cp932", "gb18030"])
def test_japanese_and_chinese_code_pages_are_read_once_set(encoding):
    content = "town,n\n北京市,1\n上海市,2\n".encode(encoding)
    assert "set the encoding" in said(content)
    assert read_table(content, encoding=encoding)["town"].tolist() == ["北京市", "上海市"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"])
def test_an_encoding_is_found(encoding):
    assert_frame_equal(read(CSV.encode(encoding)).table, TWIN)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ["Łódź", "Kraków", "Gdańsk", "Świnoujście"]),
        ("cp1250", ["Plzeň", "České Budějovice", "Třebíč"]),
        ("iso8859-2", ["Łódź", "Dąbrowa", "Świnoujście"]),
        ("cp1254", ["İzmir", "Muğla", "Eskişehir", "Diyarbakır"]),
        ("cp1251", ["Москва", "Новосибирск", "Екатеринбург", "Нижний Новгород"]),
        ("cp1252", ["São Paulo", "Århus", "Besançon", "A Coruña", "Tromsø", "“5 €”"]),
        ("cp850", ["München", "Köln", "Gießen"]),
    ],
)
def test_a_code_page_is_told_by_its_letters(encoding, words):
    text = "town,n\n" + "".join(f"{word},{n}\n" for n, word in enumerate(words))
    assert read(text.encode(encoding)).table["town"].tolist() == words


def test_a_foreign_byte_far_down_still_decides_the_encoding():
    table = read_table(b"town,n\n" + b"Bonn,1\n" * 200_000 + "Köln,2\n".encode("cp1252"))
    assert table["town"].iloc[-1] == "Köln"


def test_a_file_in_two_encodings_is_not_read_in_silence():
    with pytest.warns(TableWarning, match="set the encoding"):
        read_table(CSV.encode() + "Besançon,1,2\n".encode("cp1252"))


@pytest.mark.parametrize("shift", range(3))
def test_a_character_that_the_sample_cuts_in_two_is_still_utf8(shift):
    content = ("x" * shift + "town,n\n" + "東京都東京都東京都,1\n" * 5000).encode()
    assert read(content).found.encoding == "utf-8"


def as_xls():
    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("flats")
    for r, row in enumerate(SHEET):
        for c, value in enumerate(row):
            sheet.write(r, c, value)
    book.save(buffer)
    return buffer.getvalue()


def as_ods():
    buffer = io.BytesIO()
    TWIN.to_excel(buffer, engine="odf", index=False)
    return buffer.getvalue()


FORMATS = {
    "gzip": lambda: gzip.compress(CSV.encode()),
    "bzip2": lambda: bz2.compress(CSV.encode()),
    "xz": lambda: lzma.compress(CSV.encode()),
    "zip": lambda: zipped(**{"d/flats.csv": CSV, "README.txt": "hello", "__MACOSX/._flats.csv": "x"}),
    "zipped workbook": lambda: zipped(**{"flats.xlsx": workbook(flats=SHEET)}),
    "xlsx": lambda: workbook(flats=SHEET),
    "xlsx with title and total": lambda: workbook(flats=[[], ["Flats"], [], *SHEET, ["Total", 18, 455]]),
    "xls": as_xls,
    "ods": as_ods,
    "parquet": lambda: TWIN.astype({"town": "category", "rooms": "int8"}).to_parquet(),
    "json lines": lambda: TWIN.to_json(orient="records", lines=True).encode(),
    "json list": lambda: TWIN.to_json(orient="records", indent=2).encode(),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_is_told_by_its_content(name, tmp_path):
    path = tmp_path / "misnamed.txt"
    path.write_bytes(FORMATS[name]())
    assert_frame_equal(read_table(path), TWIN)


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, lambda table: table.to_csv().encode()])
def test_a_table_can_be_changed_and_its_stored_index_is_an_identifier(write):
    reading = read(write(TWIN.assign(day=pd.Timestamp("2024-01-01")).set_axis([9, 2, 5, 1, 7, 3])))
    assert list(reading.kinds.values()).count("identifier") == 1
    for name in reading.table:
        reading.table.loc[0, name] = reading.table.loc[1, name]
    assert reading.table.duplicated().sum() == 1


def test_a_first_row_with_dashes_is_no_row_of_units():
    assert len(read_table(f"{HEADER}\nBonn,-,-\n{BODY}".encode())) == 7


@pytest.mark.parametrize("name", ["x", "#", "missing", "none"])
def test_a_name_may_be_a_mark_for_missing(name):
    assert list(read_table(f"{name},y\n1,a\n2,b\n3,a\n".encode())) == [name, "y"]


def test_a_sheet_is_guessed_and_can_be_chosen():
    content = workbook(about=[["Read me"]], flats=SHEET, costs=[["a", "b"], [1, 2]])
    reading = read(content)
    assert_frame_equal(reading.table, TWIN)
    assert reading.sheets == ("about", "flats", "costs")
    assert [note.kind for note in reading.notes] == ["ambiguous"]
    for sheet in ("costs", 3):
        assert read_table(content, sheet=sheet).to_dict("list") == {"a": [1], "b": [2]}
    with pytest.raises(TableError, match=r'no sheet "cost".*"flats"'):
        read_table(content, sheet="cost")


def test_a_workbooks_own_numbers_ignore_the_decimal_mark_of_its_text():
    table = read_table(workbook(s=[["typed", "stored"], ["1,5", 1.234], ["2,25", 2.125]]), decimal=",")
    assert table.to_dict("list") == {"typed": [1.5, 2.25], "stored": [1.234, 2.125]}


def test_json_rows_may_nest_and_bring_new_fields():
    rows = [{"a": 1, "who": {"age": 30}}, {"a": 2, "late": "x", "tags": ["p", "q"]}]
    table = read_table("\n".join(map(json.dumps, rows)).encode())
    assert table.fillna({"who.age": -1, "late": "", "tags": ""}).to_dict("list") == {
        "a": [1, 2],
        "who.age": [30, -1],
        "late": ["", "x"],
        "tags": ["", '["p", "q"]'],
    }


def test_without_a_header_no_row_is_lost():
    assert_frame_equal(read_table(BODY.encode()), TWIN.set_axis(["column 1", "column 2", "column 3"], axis=1))
    assert len(read_table(b"x,o,b\no,o,x\nb,x,x\n" * 6)) == 18
    assert len(read_table(b"5.1,3.5\n4.9,3.0\n4.7,3.2\n")) == 3
    assert len(read_table(b"1999,3.5\n2000,3.0\n2001,3.2\n")) == 3


@pytest.mark.parametrize(
    "header",
    ["country,2019,2020", "country,2020,rate", ",2019,2020", "0,1,2", "country,2024-01-31,2024-02-29"],
)
def test_names_that_look_like_values_are_a_header(header):
    table = read_table(f"{header}\nPeru,1.5,2.5\nChad,3.5,4.5\nFiji,5.5,6.5\n".encode())
    assert list(table.columns)[1:] == header.split(",")[1:]
    assert len(table) == 3


def test_a_word_among_the_numbers_of_the_first_row_does_not_make_it_the_header():
    assert list(read(CSV.replace("Köln,3,71.5", "Bonn,about 3,").encode()).table.columns) == list(
        TWIN.columns
    )


def test_every_column_gets_a_name_of_its_own():
    table = read_table(b'x,x,,x (2),"two\nlines"\n1,2,3,4,5\n6,7,8,9,0\n')
    assert list(table.columns) == ["x", "x (3)", "column 3", "x (2)", "two lines"]
    grouped = read_table(b",Men,,Women,\nage,n,share,n,share\n20,1,0.5,2,0.5\n30,3,0.1,4,0.9\n")
    assert list(grouped.columns) == ["age", "Men n", "Men share", "Women n", "Women share"]


@pytest.mark.parametrize("index_label", [None, False])
def test_an_unnamed_index_is_an_identifier(index_label):
    reading = read(TWIN.to_csv(index_label=index_label).encode())
    assert reading.kinds["column 1"] == "identifier"
    assert_frame_equal(reading.table.iloc[:, 1:], TWIN)


def test_short_rows_are_filled_up_and_real_last_rows_are_kept():
    content = (CSV + "Bonn,2\nTotal Recall,1,9\nUlm,,\n").encode()
    table = read_table(content)
    assert table["town"].tolist()[-3:] == ["Bonn", "Total Recall", "Ulm"]
    assert table["area"].isna().tolist()[-3:] == [True, False, True]
    assert "1 short row" in said(content)


def test_a_level_called_total_is_no_total():
    assert len(read_table(b"loss,cost\ntotal,9\npartial,2\npartial,3\ntotal,8\n")) == 4


def test_every_dropped_row_is_reported():
    notes = said(("Flats\n" + CSV.replace("48.0\n", "48.0\n\n") + "Total,18,455\n").encode())
    assert 'above the table: "Flats"' in notes
    assert "1 empty row (line 6)" in notes
    assert 'from line 10: "Total, 18, 455"' in notes


def test_quotes():
    table = read_table(b'n,what\n1,"a, ""b""\r\nc"\n2,5" nail\n3,6" nail\n')
    assert table["what"].tolist() == ['a, "b"\nc', '5" nail', '6" nail']
    escaped = b'n,what\n1,"say \\"hi\\", ok"\n2,"b"\n'
    assert read_table(escaped, escape="\\")["what"].tolist() == ['say "hi", ok', "b"]
    assert read_table(b"n,what\n1,'a'\n2,'b'\n", quote='"')["what"].tolist() == ["'a'", "'b'"]


@pytest.mark.parametrize("characters", [16, 100, 4096])
def test_the_borders_of_blocks_change_nothing(monkeypatch, characters):
    rows = [
        f'{n},"line {n}\n\nand, more",{n / 4}' if n % 7 == 0 else f"{n},plain,{n / 4}" for n in range(400)
    ]
    content = ("n,text,x\n" + "\n".join(rows) + "\n\nTotal,,19950\nSource: counting\n").encode()
    whole = read(content)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", characters)
    in_blocks = read(content)
    assert whole.table["n"].tolist() == list(range(400))
    assert_frame_equal(in_blocks.table, whole.table)
    assert in_blocks.notes == whole.notes


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("town\nNew York\nSan Jose\nBonn\n", ["New York", "San Jose", "Bonn"]),
        ("when\n2024-01-31 12:00\n", [pd.Timestamp("2024-01-31 12:00")]),
        ("unit price\n1\n2\n", [1, 2]),
    ],
)
def test_a_single_column_is_not_split(text, values):
    assert read_table(text.encode()).to_dict("list") == {text.split("\n")[0]: values}


def test_a_single_column_with_decimal_commas_is_not_split():
    assert read_table(b"price\n1,5\n2,25\n3\n")["price"].tolist() == [1.5, 2.25, 3]


def test_each_guess_can_be_overridden():
    content = "skip:me:now\na:b:c\n1.234:01/02/2024:7\n5.678:03/04/2024:8\n".encode("utf-16-le")
    options = {"separator": ":", "header_row": 2, "decimal": ",", "encoding": "utf-16-le", "day_first": True}
    table = read_table(content, **options, kinds={"c": "category"})
    dates = [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-04-03")]
    assert table.to_dict("list") == {"a": [1234, 5678], "b": dates, "c": ["7", "8"]}
    assert len(read_table(b"a,b\nc,d\n", header_row=0)) == 2


@pytest.mark.parametrize(
    "override",
    [{"separator": "ab"}, {"decimal": ";"}, {"encoding": "rot13"}, {"header_row": -1}, {"seperator": ","}],
)
def test_a_bad_override_is_named(override):
    with pytest.raises(SettingError, match=next(iter(override))):
        read_table(CSV.encode(), **override)


@pytest.mark.parametrize("word", ["plain", "two,\n1,lines"])
def test_a_long_file_is_shared_among_threads_and_keeps_its_rows_in_order(word):
    table = pd.DataFrame({"n": range(50_000), "word": [word, "other"] * 25_000})
    table["half"] = (table.n + 0.5).where(table.n % 7 > 0)
    assert_frame_equal(read_table(table.to_csv(index=False).encode()), table)
