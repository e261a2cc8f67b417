import sys
from dataclasses import dataclass

import pytest

from clauselens_cli.main import main
from tests.server import samples


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in a folder that holds `table.csv`. It must exit with `code`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    samples.table().to_csv("table.csv", index=False)

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["clauselens", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        outcome = Outcome(ended.value.code or 0, *capsys.readouterr())
        assert outcome.code == code, outcome.err
        return outcome

    return run


@pytest.fixture
def train(cli):
    def run(*arguments, file="table.csv", target="y"):
        quick = ["--set", "n_clauses=64", "--set", "epochs=3"]
        return cli("train", file, "--target", target, "--out", "model", *quick, *arguments)

    return run
