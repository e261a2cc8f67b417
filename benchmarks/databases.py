"""Reading from PostgreSQL beside pandas.read_sql, in time and memory. It starts a server of its own."""

import argparse
import multiprocessing

import pandas as pd
import psycopg
import sqlalchemy

from benchmarks.measure import print_table
from benchmarks.reading import measured
from clauselens.databases import read_sql
from tests.postgresql import running_postgresql

COLUMNS = [
    *["random() * 1000"] * 8,
    *["CAST(random() * 1000 AS INTEGER)"] * 4,
    *["CAST(random() * 1000 AS NUMERIC(10, 2))"] * 2,
    *["'level ' || CAST(random() * 30 AS INTEGER)"] * 3,
    "random() < 0.5",
    "DATE '2020-01-01' + CAST(random() * 2000 AS INTEGER)",
    "TIMESTAMPTZ '2020-01-01' + random() * INTERVAL '2000 days'",
]


def with_pandas(url: str) -> None:
    engine = sqlalchemy.create_engine(url.replace("postgresql://", "postgresql+psycopg://"))
    pd.read_sql("SELECT * FROM made_up", engine)


def with_clauselens(url: str) -> None:
    read_sql(url, "SELECT * FROM made_up")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    n_rows = parser.parse_args().rows
    multiprocessing.set_forkserver_preload(["benchmarks.reading", "psycopg", "sqlalchemy"])
    columns = ", ".join(f"{column} AS c{i}" for i, column in enumerate(COLUMNS))
    with running_postgresql() as url:
        with psycopg.connect(url, autocommit=True) as database:
            database.execute(
                f"CREATE UNLOGGED TABLE made_up AS SELECT {columns} FROM generate_series(1, {n_rows})"
            )
            database.execute("VACUUM made_up")  # or the first to read it would do that work
        theirs, ours = measured(with_pandas, url), measured(with_clauselens, url)
    names = ["Seconds by the clock", "Seconds of the reader's processor", "Peak MB"]
    figures = zip(names, theirs, ours, strict=True)
    rows = ([name, f"{peer:.1f}", f"{own:.1f}", f"{own / peer:.2f}"] for name, peer, own in figures)
    print_table([f"{n_rows:,} rows of {len(COLUMNS)} columns", "pandas", "ClauseLens", "Ratio"], rows)


if __name__ == "__main__":
    main()
