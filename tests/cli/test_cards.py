import io

import pandas as pd

import clauselens
from tests.engine.test_credit import X, Y
from tests.engine.test_rates import PATIENTS, POLICIES


def test_an_exposure_and_an_event_are_spotted_learnt_and_reported(cli, tmp_path):
    jobs = {
        "claims": (
            POLICIES.drop(columns="cost"),
            "--loss poisson --exposure exposure",
            "Deviance",
            "Rating table",
        ),
        "time": (
            PATIENTS.assign(event=PATIENTS.event.map({True: "Yes", False: "No"})),
            "--event event",
            "Concordance",
            "Kaplan-Meier",
        ),
    }
    for target, (table, flags, metric, part) in jobs.items():
        table.head(1500).to_csv("job.csv", index=False)
        command = "train", "job.csv", "--target", target, "--out", "model"
        assert flags in " ".join(cli(*command).err.split())
        assert metric in cli(*command, *flags.split()).out
        cli("report", "model", "job.csv", "--out", "report.html")
        assert part in (tmp_path / "report.html").read_text()


def test_points_and_reasons_reach_a_scored_file_and_the_report(cli, tmp_path):
    X.assign(y=Y).head(1000).to_csv("loans.csv", index=False)
    cli("train", "loans.csv", "--target", "y", "--out", "model")
    cli(
        "points", "model", "--out", "card", "--good", "good", "--reason", "late=Late >= 1", "--code", "late=L"
    )
    scored = pd.read_csv(io.StringIO(cli("predict", "card", "loans.csv", "--reasons", 1).out))
    assert scored.points.tolist() == clauselens.load("card").points(X.head(1000)).tolist()
    assert scored.adverse_1.str.startswith("L: Late >= 1").any()
    cli("report", "card", "loans.csv", "--out", "report.html")
    for part in ("Gini", "Information value", "Good, refused", "600 points stand for"):
        assert part in (tmp_path / "report.html").read_text()
