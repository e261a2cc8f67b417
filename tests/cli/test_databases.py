"""A database in place of a file, scores as a new table, and `verify`."""

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest

import clauselens

URL = "duckdb:///shop.duckdb"


def change(script):
    with duckdb.connect("shop.duckdb") as database:
        database.execute(script)


@pytest.fixture
def sales(cli):
    """Learnt from a file, whose yes and no the database's importer makes booleans."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"id": range(300), "ram": random.integers(1, 9, 300)})
    table["cd"], table["make"] = random.choice(["yes", "no"], 300), random.choice(["acme", "zed"], 300)
    table["price"] = 10 * table["ram"] + 50 * (table["cd"] == "yes") + 30 * (table["make"] == "zed")
    table.to_csv("sales.csv", index=False)
    change("CREATE TABLE sales AS FROM 'sales.csv'")
    cli("train", "sales.csv", "--target", "price", "--out", "model")
    return table


def test_a_table_is_trained_on_and_scored_into_a_new_one(cli, sales):
    assert '"sales"' in cli("inspect", URL, code=1).err
    assert "database" in cli("inspect", "sales.csv", "--query", "sales", code=1).err
    cli("train", URL, "--table", "sales", "--target", "price", "--out", "other")
    assert "shop" not in str(clauselens.load("other").origin_)

    arguments = ["predict", "model", URL, "--query", "SELECT * FROM sales ORDER BY id DESC", "--carry", "id"]
    assert "Wrote 300 rows" in cli(*arguments, "--to-table", "scores", "--reasons", 1).err
    scores = clauselens.read_sql(URL, "SELECT * FROM scores JOIN sales USING (id) ORDER BY id")
    assert scores["prediction"].tolist() == clauselens.load("model").predict(sales).tolist()
    assert "already has" in cli(*arguments, "--to-table", "scores", code=1).err

    cli("predict", "model", "sales.csv", "--to-database", "sqlite:///new.db", "--to-table", "scores")
    assert clauselens.read_sql("sqlite:///new.db", "scores")["row"].tolist() == list(range(300))
    assert "--to-database" in cli("predict", "model", "sales.csv", "--to-table", "t", code=1).err


def test_verify_names_the_column_behind_a_difference(cli, sales, postgresql_url):
    assert "each of 300 rows" in cli("verify", "model", URL, "--table", "sales").out
    assert '"make"' in cli("verify", "model", URL, "--query", "SELECT ram, cd FROM sales", code=1).err

    change("UPDATE sales SET make = ' Zed' WHERE id < 7")
    found = cli("verify", "model", URL, "--table", "sales", code=1)
    assert found.out == "Column 'make': The query cannot read 7 rows, such as \"Zed\".\n"
    assert "another answer than the model for 0, and NULL for 7" in found.err

    with psycopg.connect(postgresql_url) as database:
        database.execute("CREATE TABLE digits AS SELECT 3 AS ram, 1 AS cd, 'zed' AS make")
    failed = cli("verify", "model", postgresql_url, "--table", "digits", code=1).err
    assert "Column 'cd'" in failed and "integer" in failed


def test_verify_tells_of_a_mark_that_only_the_reader_knows(cli, sales):
    sales.assign(ram=sales["ram"].replace(8, 999)).to_csv("marked.csv", index=False)
    change("CREATE TABLE marked AS FROM 'marked.csv'")
    cli("train", "marked.csv", "--target", "price", "--missing", "ram=999", "--out", "model")
    found = cli("verify", "model", URL, "--table", "marked", code=1)
    assert found.out.startswith(f"Column 'ram': The query misreads {(sales['ram'] == 8).sum()} rows: \"999\"")


def test_onnx_is_written_as_it_is(cli, sales, tmp_path):
    cli("export", "model", "--format", "onnx", "--out", "model.onnx")
    assert (tmp_path / "model.onnx").read_bytes() == clauselens.load("model").to_onnx()
    assert "TRY_CAST" in cli("export", "model", "--format", "sql", "--dialect", "duckdb").out
    assert "postgresql" in cli("export", "model", "--format", "sql", "--dialect", "oracle", code=1).err
