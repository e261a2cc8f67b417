"""`clauselens inspect`."""

import json
from pathlib import Path

import pandas as pd

from clauselens.schema import TargetKind
from clauselens.tables.cells import as_text
from clauselens.tables.notes import counted, listed, quoted
from clauselens_cli.files import read_dataset, with_remedy
from clauselens_cli.options import Overrides
from clauselens_cli.terminal import show, show_table


def run(file: Path, overrides: Overrides, target: str | None, task: TargetKind | None, as_json: bool) -> None:
    dataset, table = read_dataset(file, overrides, target, task)
    if as_json:
        print(json.dumps(dataset.model_dump(mode="json"), indent=2))
        return
    show(f"{dataset.name}: {counted(dataset.rows, 'row')}, {counted(len(dataset.columns), 'column')}", "bold")
    if dataset.target is not None:
        show(f"Target{'' if target else ' (a guess)'}: {quoted(dataset.target)}, {dataset.task}")
    else:
        show("No column is clearly the target. Name it with --target.")
    show()
    rows = [
        (c.name, c.kind, _values(table[c.name]), f"{c.distinct:,}", f"{c.missing:,}") for c in dataset.columns
    ]
    show_table(["Column", "Kind", "Values", "Distinct", "Missing"], rows, text_columns=3)
    for title, notes in (("How it was read", dataset.notes), ("Warnings", dataset.warnings)):
        if notes:
            show(f"\n{title}", "bold")
        for note in notes:
            show(f"- {with_remedy(note)}")


def _values(column: pd.Series) -> str:
    present = column.dropna()
    if len(present) and column.dtype.kind in "iufM":
        ends = (
            f"{end:.7g}" if isinstance(end, float) else as_text(end) for end in (present.min(), present.max())
        )
        return " to ".join(end.removesuffix("T00:00:00") for end in ends)
    return listed(present.value_counts().index[:3].astype(str).str[:24])
