"""`clauselens outliers`. The same choices give the same model as on the server."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from clauselens.errors import DataError
from clauselens.estimators.outliers import TsetlinOutlierDetector
from clauselens.outliers.ranking import reason_columns
from clauselens.outliers.reasons import MOST_REASONS
from clauselens.tables import to_csv
from clauselens.tables.notes import counted, no_such_column
from clauselens.tables.problem import columns_to_judge
from clauselens_cli.files import read_dataset, warn_of_reading
from clauselens_cli.options import Overrides
from clauselens_cli.terminal import check_writable, progress_bar, show_table, tell, write


@dataclass(frozen=True)
class OutlierJob:
    file: Path
    overrides: Overrides
    drop: list[str]
    carry: list[str]
    top: int
    out: Path | None
    save: Path | None


def run(job: OutlierJob, share: float | None, max_columns: int | None, seed: int) -> None:
    check_writable(job.out, job.file)
    check_writable(job.save, job.file, *([job.out] if job.out else []))
    detector = TsetlinOutlierDetector("auto" if share is None else share, seed, max_columns)
    detector.check_settings()
    dataset, table = read_dataset(job.file, job.overrides, None, None)
    for name in job.carry:
        if name not in table.columns:
            raise DataError(no_such_column(name, table.columns, "to carry"))
    warn_of_reading(dataset)
    X = table[list(columns_to_judge(table, dataset.kinds, job.drop))]
    if unused := [name for name in table.columns if name not in (*X.columns, *job.drop)]:
        tell(f"Left out as free text, identifiers, constant or empty: {', '.join(unused)}.", "Note")
    with progress_bar(f"Learning {counted(X.shape[1], 'column')} of {counted(len(X), 'row')}") as advance:
        for progress in detector.steps(X):
            advance(progress.fraction, 1)
    for sentence in detector.notes_:
        tell(sentence, "Note")
    if job.save is not None:
        options = dataset.options.model_dump(mode="json")
        reading = {
            "day_first": dataset.found.day_first,
            "missing": options["missing"],
            "latest_year": options["latest_year"],
        }
        detector.origin_ = {"sha256": dataset.sha256, "reading": reading, "options": options}
        detector.save(job.save)
        tell(f"Saved the model to {job.save}.")
    _list_rows(job, detector, table)


def _list_rows(job: OutlierJob, detector: TsetlinOutlierDetector, table: pd.DataFrame) -> None:
    """The terminal gets the oddest few, and the file every row, oddest first."""
    surprise = pd.Series(-detector.score_samples(table)).sort_values(ascending=False, kind="stable")
    is_odd = surprise > -detector.offset_
    tell(f"Odd rows: {is_odd.sum():,} of {len(table):,}, with a surprise above {-detector.offset_:.1f}.")
    ranked = table.reset_index(drop=True).loc[surprise.index]
    worded = ranked.head(max(job.top, int(is_odd.sum())) if job.out else job.top)
    reasons = reason_columns(detector.model_, worded, MOST_REASONS)
    lines = [
        (row, *ranked.loc[[row], job.carry].iloc[0], f"{surprise[row]:.1f}", "\n".join(filter(None, texts)))
        for row, texts in zip(reasons.index[: job.top], reasons.to_numpy(), strict=False)
    ]
    headings = ["Row", *job.carry, "Surprise", "Reasons"]
    show_table(headings, lines, text_columns=len(headings))
    if job.out is not None:
        flags = pd.DataFrame({"row": surprise.index, "odd": is_odd, "surprise": surprise})
        write([to_csv(pd.concat([flags, reasons, ranked], axis=1))], job.out)
        tell(f"Wrote {job.out}.")
