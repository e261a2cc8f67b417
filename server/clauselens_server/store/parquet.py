"""Tables as the home folder keeps them. This imports little, as each reader's process loads it."""

from pathlib import Path

import pandas as pd

from clauselens.tables import Description, ReadOptions, describe, read
from clauselens_server.store.files import damaged, disk_faults


def write_table(path: Path, table: pd.DataFrame) -> None:
    with disk_faults():
        table.to_parquet(path, index=False, compression="lz4", write_page_checksum=True)


def read_table(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path, page_checksum_verification=True)
    except (OSError, ValueError) as error:
        raise damaged(path) from error


def convert(source: Path | bytes, to: Path, options: ReadOptions | None, target: str | None) -> Description:
    """Read a user's file, and write its table."""
    reading = read(source, options)
    description = describe(reading, target)
    write_table(to, reading.table)
    return description
