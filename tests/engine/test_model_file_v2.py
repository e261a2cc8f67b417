"""`models_v2` was written by the release that introduced format version 2, from the first 700 rows."""

import json
from pathlib import Path

import pandas as pd
import pytest

import clauselens
from clauselens.archive import VERSION, opened
from clauselens.estimators.loading import from_bytes
from clauselens.model.steering import Steering

FOLDER = Path(__file__).with_name("models_v2")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
TABLE = pd.read_parquet(FOLDER / "rows.parquet")
LEARNT, ASKED, LATER = TABLE[:700], TABLE[700:720], TABLE[700:]


def stored(name):
    return clauselens.load(FOLDER / f"{name}.clauselens")


def contents(model):
    return {
        "predictions": model.predict(ASKED).tolist(),
        "scores": model.model_.scores(model.model_.encoder.encode(ASKED)).tolist(),
        "steps": model.curves()[["text", "weight", "rows"]].to_numpy().tolist(),
        "rules": model.rules()[["text", "weight", "rows"]].to_numpy().tolist(),
        "edits": model.edits_[["text", "weight", "reason"]].to_numpy().tolist(),
    }


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_opens_whole_and_is_saved_in_the_current_format(name):
    old = stored(name)
    with opened(old.to_bytes()) as archive:
        assert archive.header["version"] == VERSION
    for model in (old, from_bytes(old.to_bytes())):
        found = contents(model)
        assert found == {part: EXPECTED[name][part] for part in found}
        assert len(model.sizes_) == len(EXPECTED[name]["sizes"])


def test_choices_are_kept_and_can_be_taken_back():
    model = stored("edited")
    assert (model.cutoff_, model.max_rules, len(model.rules())) == (0.25, 2, 2)
    plain = model.undo().undo().resized(100)
    weights = pd.concat([plain.curves(), plain.rules()]).set_index("text").weight
    assert weights[model.edits_.text].tolist() == model.edits_.before.tolist()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_learns_on_with_its_choices(name):
    model = stored(name)
    before, y = model.snapshot().progress.rows_seen, LATER[model.model_.target.name]
    model.partial_fit(LATER, y)
    assert model.snapshot().progress.rows_seen == before + len(LATER)
    assert contents(model)["edits"] == EXPECTED[name]["edits"]
    assert model.score(LATER, y) > 0.7


def test_a_fit_that_was_broken_off_is_finished():
    model = stored("half")
    *_, last = model.steps(LEARNT, LEARNT.answer, resume=True)
    assert (last.fraction, last.rows_seen) == (1, 700)
    assert model.score(LATER, LATER.answer) > 0.85


def test_a_stream_answers_as_steered_and_learns_as_if_it_were_not():
    plain, answering, steered = (stored("numbers") for _ in range(3))
    steered = steered.edit(steered.curves().text[0], -50)
    answers = answering.score_then_learn(LATER, LATER.value, steering=Steering(edits=steered.model_.edits))
    assert answers == pytest.approx(steered.score_then_learn(LATER, LATER.value))
    assert answering.to_bytes() == plain.partial_fit(LATER, LATER.value).to_bytes()
