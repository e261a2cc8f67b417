"""`cutoff`, `edit` and `undo`."""

import re

import clauselens


def test_a_model_file_is_steered(cli):
    trained = cli("train", "table.csv", "--target", "y", "--out", "model").out
    n_rows, loss = re.search(r"(?s)On (\d+) held-out rows.*?Log loss +(\S+)", trained).groups()
    step = clauselens.load("model").curves().text[0]
    assert "0.2 up" in cli("cutoff", "model", "--miss", 4, "--false-alarm", 1, "--out", "model").out
    assert "either --at" in cli("cutoff", "model", "--miss", 4, "--out", "model", code=1).err
    said = cli(
        "edit", "model", step, "--weight", -1.5, "--reason", "why", "--out", "edited", "--data", "table.csv"
    ).out
    assert re.search(rf"(?s)On {n_rows} held-out rows +Before +After.*Log loss +{loss} +(?!{loss})\d", said)
    assert "The class changes for " in said
    cli("undo", "edited", "--out", "undone")
    edited, undone = clauselens.load("edited"), clauselens.load("undone")
    assert edited.edits_[["text", "weight", "reason"]].to_numpy().tolist() == [[step, -1.5, "why"]]
    assert (undone.cutoff_, len(undone.edits_)) == (0.2, 0)
