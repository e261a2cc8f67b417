"""For each export that scores rows, a function from its file and a table to the predictions."""

import sqlite3
from contextlib import closing

import pandas as pd


def run_sql(content, table):
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("data", database, index=False)
        return pd.read_sql(content.decode(), database)["prediction"].tolist()


def run_python(content, table):
    module = {}
    exec(content, module)
    return [module["predict"](row) for row in table.to_dict("records")]


RUNNERS = {"sql": run_sql, "python": run_python}
