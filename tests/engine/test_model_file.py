import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clauselens
from clauselens import ModelFileError
from clauselens.archive import VERSION, opened
from clauselens.estimators.loading import from_bytes
from clauselens.model.snapshot import Progress
from tests.engine.tsetlin.samples import people

# Written by the release that introduced format version 1. Every later release must open them as they are.
VERSION_1 = Path(__file__).with_name("models_v1")
EXPECTED = json.loads((VERSION_1 / "expected.json").read_text())
CASCADE = (VERSION_1 / "cascade.clauselens").read_bytes()


def altered(change):
    with opened(CASCADE) as archive:
        change(archive)
    return archive.to_bytes()


@pytest.mark.parametrize("name", EXPECTED)
def test_version_1_files_predict_as_they_did(name):
    model, rows = (
        clauselens.load(VERSION_1 / f"{name}.clauselens"),
        pd.read_parquet(VERSION_1 / "rows.parquet"),
    )
    assert model.predict(rows).tolist() == EXPECTED[name]["predictions"]
    assert model.model_.scores(model.model_.encoder.encode(rows)).tolist() == EXPECTED[name]["scores"]


@pytest.mark.parametrize("name", ["cascade", "paper", "regressor", "stream"])
def test_version_1_files_go_on_learning(name):
    model, (X, value, answer) = clauselens.load(VERSION_1 / f"{name}.clauselens"), people(50)
    before = model.snapshot().progress.rows_seen
    model.partial_fit(X, value if name == "regressor" else answer)
    assert model.snapshot().progress.rows_seen == before + 50


@pytest.mark.parametrize("path", sorted(VERSION_1.glob("*.clauselens")), ids=lambda path: path.stem)
def test_version_1_files_are_saved_again_in_the_current_format(path):
    old, rows = clauselens.load(path), pd.read_parquet(VERSION_1 / "rows.parquet")
    with opened(old.to_bytes()) as archive:
        assert archive.header["version"] == VERSION
    new = from_bytes(old.to_bytes())
    assert new.to_bytes() == old.to_bytes()
    assert new.snapshot().progress == old.snapshot().progress
    assert new.predict(rows).tolist() == old.predict(rows).tolist()


def test_an_estimator_is_restored_from_an_archive_of_version_1():
    with opened(CASCADE) as archive:
        snapshot = clauselens.Snapshot(clauselens.ClauseSet.restore(archive), Progress())
        assert clauselens.TsetlinClassifier.restored(snapshot, archive).plan_.recipe == "cascade"


def test_settings_and_origin_survive():
    X, value, _ = people(50)
    model = clauselens.TsetlinClassifier(n_clauses=np.int64(8), class_weight={1: 3}).fit(X, (value > 0) * 1)
    model.origin_ = {"file": "people.csv"}
    loaded = from_bytes(model.to_bytes())
    assert (loaded.get_params(), loaded.origin_) == (model.get_params(), {"file": "people.csv"})


def test_saving_writes_through_a_link_and_into_a_pipe(tmp_path):
    model, link, pipe = (
        clauselens.load(VERSION_1 / "checklist.clauselens"),
        tmp_path / "link",
        tmp_path / "pipe",
    )
    link.symlink_to("linked")
    model.save(link)
    assert link.is_symlink() and (tmp_path / "linked").read_bytes() == model.to_bytes()
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        model.save(pipe)  # it fits into the pipe's buffer
        assert pipe.is_fifo() and reader.read() == model.to_bytes()


def test_a_newer_version_is_refused_with_the_remedy():
    with pytest.raises(ModelFileError, match=rf"version {VERSION + 1}.*Upgrade ClauseLens"):
        from_bytes(altered(lambda archive: archive.header.update(version=VERSION + 1)))


@pytest.mark.parametrize(
    "data", [b"", b"age,job\n1,2\n", CASCADE[:2000], CASCADE[:3000] + b"!" + CASCADE[3001:]]
)
def test_a_damaged_file_is_refused_with_the_remedy(data):
    with pytest.raises(ModelFileError, match=r"damaged.*train the model anew"):
        from_bytes(data)


def test_every_array_is_checked_for_shape_and_type():
    with opened(CASCADE) as archive:
        arrays = archive.arrays
    for name, array in arrays.items():
        for wrong in (array[:-1], array.astype(np.float32), array[None]):
            with pytest.raises(ModelFileError):
                from_bytes(altered(lambda archive, change={name: wrong}: archive.arrays.update(change)))


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a.arrays["output"].fill(2),
        lambda a: a.arrays["include"].fill(2**64 - 1),
        lambda a: a.arrays["readout.include"].fill(2**64 - 1),
        lambda a: a.arrays["bank0.planes"].fill(2**64 - 1),
        lambda a: a.arrays["background"].fill(255),
        lambda a: a.arrays["recent.codes"].fill(255),
        lambda a: a.arrays["recent.y"].fill(2),
        lambda a: a.arrays["readout.score"].fill(1),
        lambda a: a.arrays["weight"].fill(np.nan),
        lambda a: a.header["encoder"]["bits"][0].update(field=99),
        lambda a: a.header["encoder"]["bits"][0].update(code=-1),
        lambda a: a.header["encoder"]["fields"][0]["cuts"].reverse(),
        lambda a: a.header["plan"].update(n_clauses=17),
        lambda a: a.header["plan"].update(specificity=[]),
        lambda a: a.header["plan"].update(recipe="forest"),
        lambda a: a.header.update(version=0),
        lambda a: a.header["settings"].update(colour="red"),
        lambda a: a.header.update(kind="forest"),
    ],
)
def test_every_index_is_checked(change):
    with pytest.raises(ModelFileError):
        from_bytes(altered(change))


def test_a_pickle_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    pickled, data = io.BytesIO(), io.BytesIO(CASCADE)
    np.save(pickled, np.array([Trap()]), allow_pickle=True)
    with zipfile.ZipFile(data, "a") as file:
        file.writestr("extra.npy", pickled.getvalue())
    with pytest.raises(ModelFileError):
        from_bytes(data.getvalue())
    assert not (tmp_path / "ran").exists()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelFileError, match=r"nothing\.clauselens"):
        clauselens.load(tmp_path / "nothing.clauselens")
