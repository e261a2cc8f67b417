from pathlib import Path

import numpy as np
import pandas as pd


def test_every_command_says_that_a_header_lacks_a_name(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"day": pd.date_range("2024", periods=60), "x": rng.random(60), "y": rng.random(60)})
    Path("short.csv").write_text(table.to_csv()[1:])
    for command in (
        "inspect short.csv",
        "train short.csv --target y --out model",
        "predict model short.csv",
        "explain model short.csv",
        "report model short.csv --out report.html",
        "forecast short.csv --target y --held-out 0",
        "outliers short.csv",
    ):
        outcome = cli(*command.split())
        assert "3 names, but the rows have 4 cells" in " ".join((outcome.out + outcome.err).split()), command
