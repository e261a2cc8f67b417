import pandas as pd

import clauselens
from tests.engine.test_forecasts import shops


def test_it_guesses_the_series_and_writes_the_saved_models_forecast(cli):
    table = shops().round({"sold": 2, "rain": 2})
    table[table.day < "2024-06-01"].to_csv("sales.csv", index=False)
    table[["day", "shop", "offer"]].to_csv("offers.csv", index=False)
    command = ["forecast", "sales.csv", "--target", "sold", "--known", "offer"]
    cli(*command, "--future", "offers.csv", "--out", "next.csv", "--save", "sales.model")
    found, expected = pd.read_csv("next.csv"), clauselens.load("sales.model").forecast(table)
    assert found.time.tolist() == [f"2024-06-0{day}" for day in range(1, 8)] * 2
    pd.testing.assert_frame_equal(found.drop(columns="time"), expected.drop(columns="time"))
    without_future = cli(*command)
    assert 'The future of "offer" is not given' in without_future.err
    assert without_future.out.count("offer is assumed") == 14
    cli("predict", "sales.model", "sales.csv", code=1)
