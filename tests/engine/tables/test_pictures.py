"""Numbered columns, and zips of pictures."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from clauselens import TableError
from clauselens.tables import Limits, schema_of
from clauselens.tables.conforming import read_chunks
from clauselens.tables.layout.numbered import class_among_points, numbered_columns
from clauselens.tables.reading import read

RAMP = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5


def saved(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("names", "picture", "signal", "is_picture"),
    [
        ([f"pixel{i}" for i in range(784)], (28, 28), (784,), True),
        ([f"{y}x{x}" for y in range(1, 29) for x in range(1, 21)], (28, 20), (28, 20), True),
        ([f"{c}{i}" for i in range(64) for c in "rgb"], (8, 8, 3), (3, 64), True),
        ([f"acc_{c}_{i}" for c in "xyz" for i in range(100)], (10, 10, 3), (3, 100), False),
        ([f"lead{c}_t{i}" for i in range(90) for c in range(12)], (12, 90), (12, 90), False),
        ([str(i) for i in range(140)], None, (140,), False),
    ],
)
def test_runs_of_numbered_columns_propose_a_shape(names, picture, signal, is_picture):
    found = numbered_columns(["id", "age2", *sorted(names), "label"])
    walks = pd.DataFrame(np.random.RandomState(0).randn(50, len(names)).cumsum(axis=1), columns=names)
    assert (found.picture_shape, found.signal_shape) == (picture, signal)
    assert found.likely_kind(walks) == ("pictures" if is_picture else "signals")
    assert sorted(found.in_order()) == sorted(names)
    assert found.in_order()[0] == names[0]


@pytest.mark.parametrize(
    "names",
    [
        [f"{0.02 * i:.2f}" for i in range(150)],
        [f"{400 + 2.5 * i:g} nm" for i in range(150)],
        [f"t={i - 30}" for i in range(150)],
        [f"step-{i}" for i in range(150)],
    ],
)
def test_times_and_wavelengths_are_the_steps_of_one_channel(names):
    found = numbered_columns(sorted(names))
    assert (found.signal_shape, found.in_order()) == ((150,), names)


def test_a_point_between_two_numbers_may_still_part_channel_from_step():
    assert numbered_columns(f"ch{c}.{i}" for c in range(3) for i in range(50)).signal_shape == (3, 50)


def test_without_a_header_the_class_is_found_at_either_end():
    digits, random = load_digits(n_class=3), np.random.RandomState(0)
    walks, unrelated = random.randn(537, 64).cumsum(axis=1), random.randn(537, 64)
    for points, kind in ((digits.data, "pictures"), (walks, "signals"), (unrelated, None)):
        for place in (0, 64):
            table = pd.DataFrame(np.insert(points, place, digits.target, axis=1)).add_prefix("column ")
            assert class_among_points(table) == (kind and f"column {place}")
            assert numbered_columns(table.columns.drop(f"column {place}")).likely_kind(table) == kind


def test_a_few_numbered_columns_are_an_ordinary_table():
    assert numbered_columns([f"{name}_{month}" for name in ("pay", "bill") for month in range(6)]) is None
    unrelated = pd.DataFrame(np.random.RandomState(0).randn(50, 28)).add_prefix("V")
    assert numbered_columns(unrelated.columns).likely_kind(unrelated) is None


def test_a_zip_of_folders_is_a_table_and_what_is_no_picture_is_named():
    turned = Image.Exif()
    turned[0x0112] = 6
    files = {
        "set/up/plain.png": saved(RAMP),
        "set/up/deep.PNG": saved(RAMP.astype(np.uint16) * 257),
        "set/up/turned.jpg": saved(np.rot90(RAMP), "JPEG", quality=100, exif=turned),
        "set/up/large.png": saved(RAMP.repeat(3, 0).repeat(3, 1)),
        "set/none/clear.png": saved(np.zeros((6, 8, 4), np.uint8)),
        "set/none/cut.png": saved(RAMP)[:50],
        "set/none/notes.csv": b"a,b\n1,2",
        "__MACOSX/set/up/._plain.png": b"fork",
    }
    reading = read(zipped(files))
    table = reading.table
    assert table.columns[[0, 1, -2, -1]].tolist() == ["file", "pixel_0_0", "pixel_5_7", "label"]
    assert table.label.tolist() == ["none", "up", "up", "up", "up"]
    pixels = table.filter(like="pixel").to_numpy()
    assert (pixels[0] == 255).all()
    assert np.array_equal(pixels[[1, 3]], [RAMP.ravel()] * 2)
    assert np.abs(pixels[[2, 4]] - RAMP.ravel()).max() <= 10
    [note] = [note.message for note in reading.notes if note.kind == "unreadable"]
    assert "2 files" in note and "cut.png" in note and "notes.csv" in note


@pytest.mark.parametrize(
    ("files", "labels", "subfolders"),
    [
        (["set/a/images/1", "set/b/images/2", "set/cover"], ["a", "b", "none"], None),
        (["seg_test/a/1", "seg_test/b/2", "seg_train/a/3"], ["a", "b", "a"], None),
        (["bus/1", "train/2"], ["bus", "train"], None),
        (["a/1", "a/more/2", "b/3"], ["a", "a", "b"], None),
        (["a/monday/1", "a/tuesday/2", "b/monday/3"], ["a", "a", "b"], ["monday", "tuesday", "monday"]),
        (["set\\a\\1", "set\\b\\2", "set\\b\\.hidden"], ["a", "b"], None),
        (["new/a/1", "new/a/2"], ["a", "a"], None),
    ],
)
def test_the_outermost_folder_that_differs_is_the_class(files, labels, subfolders):
    table = read(zipped({f"{file}.png": saved(RAMP) for file in files})).table
    assert table.label.astype(object).fillna("none").tolist() == labels
    assert (table.subfolder.tolist() if "subfolder" in table else None) == subfolders


def test_names_from_a_mac_keep_their_accents():
    archive = zipped({"caf??/1.png": saved(RAMP), "tea/2.png": saved(RAMP)})
    assert read(archive.replace(b"caf??", "café".encode())).table.label.tolist() == ["café", "tea"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("1.bmp", saved(RAMP, "BMP"), RAMP),
        ("1.GIF", saved(RAMP, "GIF"), RAMP),
        ("1.tif", saved(RAMP.astype(">u2") * 257, "TIFF"), RAMP),
        ("webp.jpg", saved(RAMP, "WEBP", lossless=True), RAMP),
        ("low bits.png", saved(RAMP.astype(np.uint16)), RAMP / 257),
        ("white on clear.png", saved(np.dstack([np.full_like(RAMP, 255), RAMP])), RAMP),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_shade_is_lost(name, content, expected):
    table = read(zipped({f"a/{name}": content})).table
    assert table.filter(like="pixel").to_numpy()[0] == pytest.approx(expected.ravel(), abs=1e-3)


def test_pictures_to_score_take_the_size_and_colours_of_the_model():
    colour = np.dstack([RAMP, RAMP // 2, 255 - RAMP])
    table = read(zipped({"a/1.png": saved(colour), "b/2.png": saved(colour[::-1])})).table
    assert table.loc[0, ["red_0_1", "green_0_1", "blue_0_1"]].tolist() == [5, 2, 250]
    schema = schema_of(table.drop(columns=["file", "label"]))
    [rows] = read_chunks(zipped({"new.png": saved(np.full((90, 70), 9, np.uint8))}), schema)
    assert rows[list(schema)].to_numpy().tolist() == [[9] * 144]
    [rows] = read_chunks(saved(colour), schema)
    assert rows[list(schema)].to_numpy().tolist() == [colour.ravel().tolist()]


def test_pictures_to_be_learnt_in_order_do_not_come_class_after_class():
    archive = zipped({f"{label}/{i}.png": saved(RAMP + i) for label in "ab" for i in range(10)})
    table = read(archive).table
    [rows] = read_chunks(archive, schema_of(table.drop(columns="file")), optional={"label"})
    assert set(rows.label[:10]) == {"a", "b"}
    assert rows.sort_values("file").to_numpy().tolist() == table[rows.columns].to_numpy().tolist()


def test_a_table_beside_folders_of_pictures_is_still_what_is_read():
    files = {"t.csv": b"a,b\n1,2\n3,4", "x/1.png": saved(RAMP), "y/2.png": saved(RAMP)}
    reading = read(zipped(files))
    assert reading.table.columns.tolist() == ["a", "b"]
    assert "pictures were left out" in reading.notes[1].message


def test_pictures_that_unpack_large_or_are_all_broken_are_refused():
    with pytest.raises(TableError, match=r"huge\.png.*too large"):
        read(zipped({"a/huge.png": saved(np.zeros((900, 900), bool))}), limits=Limits(max_bytes=2**20))
    with pytest.raises(TableError, match="larger than the limit"):
        read(zipped({"a/1.png": saved(RAMP), "a/2.png": bytes(2**21)}), limits=Limits(max_bytes=2**20))
    with pytest.raises(TableError, match=r"none of .*1\.png"):
        read(zipped({"a/1.png": b"text"}))
