"""`cutoff`, `edit` and `undo`."""

import clauselens


def test_a_model_file_is_steered(cli):
    cli("train", "table.csv", "--target", "y", "--out", "model")
    step = clauselens.load("model").curves().text[0]
    assert "0.2 up" in cli("cutoff", "model", "--miss", 4, "--false-alarm", 1, "--out", "model").out
    assert "either --at" in cli("cutoff", "model", "--miss", 4, "--out", "model", code=1).err
    cli("edit", "model", step, "--weight", -1.5, "--reason", "why", "--out", "edited")
    cli("undo", "edited", "--out", "undone")
    edited, undone = clauselens.load("edited"), clauselens.load("undone")
    assert edited.edits_[["text", "weight", "reason"]].to_numpy().tolist() == [[step, -1.5, "why"]]
    assert (undone.cutoff_, len(undone.edits_)) == (0.2, 0)
