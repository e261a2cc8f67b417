"""Scoring a file: a reader's process reads it, and the server answers a few megabytes at a time."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO

import pandas as pd
from pydantic import BaseModel

from clauselens.encoding.fields.levels import Levels
from clauselens.errors import ClauseLensError
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.explain.reasons import usual_coverage
from clauselens.model.snapshot import Model
from clauselens.tables import Limits, to_csv
from clauselens.tables.conforming import BadCell, Stray
from clauselens.tables.formats.containers import limits_for
from clauselens.tables.notes import counted, listed, quoted
from clauselens.tables.pieces import Piece, Sheets, read_pieces
from clauselens.tables.writing import as_people_write
from clauselens_server.errors import Conflict, Refusal
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.rows import Role
from clauselens_server.store.files import replacing
from clauselens_server.store.home import new_id
from clauselens_server.timeline.history import Scene
from clauselens_server.views.cells import cell
from clauselens_server.workspace import Workspace

REASONS = 3  # as many as a reader takes in for one row
FILES_KEPT = 5  # for each run: a scored file is as large as the upload
PREVIEWED = 5
CELLS_LISTED = 100
LEVELS_KEPT = 1000  # of each column: one that is new in every row must not fill the memory


class Scored(BaseModel):
    id: str
    rows: int = 0
    notes: list[str] = []
    preview: list[tuple[str, str]] = []
    """The prediction and the first reason of the first few rows."""
    names: list[str] = []
    """Of those rows, if they have any: a picture's is its file."""

    sheets: Sheets = Sheets()
    cells_passed_over: int = 0
    passed_over: list[Stray] = []
    """The first of the cells that a lenient reading took as missing."""

    unseen_levels: list[str] = []
    """A warning for each column that has levels on which the model was not trained."""


class Unscorable(Refusal):
    """Says what else could be tried: another sheet, or a lenient reading."""

    status = 422

    def __init__(self, cause: ClauseLensError, sheets: Sheets) -> None:
        super().__init__(str(cause))
        self.extras = {"sheets": sheets.model_dump(), "try_lenient": isinstance(cause, BadCell)}


class UnseenLevels:
    def __init__(self, scene: Scene) -> None:
        seen = scene.rows.table
        if len(trained := scene.rows.positions(Role.TRAINED, Role.FED)):  # a model from Python has none
            seen = seen.iloc[trained]
        self._known = {
            name: {*levels, *seen[name].dropna().unique()}
            for name, levels in _levels_of(scene.snapshot.model).items()
            if pd.api.types.is_string_dtype(seen[name])
        }
        self._rows: Counter[str] = Counter()
        self._levels: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, rows: pd.DataFrame) -> None:
        for name, known in self._known.items():
            values = rows[name].dropna()
            unseen = values[~values.isin(known)]
            self._rows[name] += len(unseen)
            counts = self._levels[name] + Counter(unseen)
            self._levels[name] = Counter(dict(counts.most_common(LEVELS_KEPT)))

    def warnings(self) -> list[str]:
        return [
            f"In {counted(rows, 'row')}, {quoted(name)} has a level that the model has never seen: "
            f"{listed(self._levels[name])}. It has learnt nothing about such rows."
            for name, rows in self._rows.items()
            if rows
        ]


class FileScoring:
    """One file's way through the model of one moment."""

    def __init__(self, scene: Scene, file: IO[str]) -> None:
        self._run, self._model, self._file = scene.run, scene.snapshot.model, file
        self.unseen = UnseenLevels(scene)

    def add(self, piece: Piece, result: Scored) -> None:
        answers = MODEL_KINDS[self._model.kind].scored(
            self._model, piece.rows, REASONS, usual_coverage(self._model)
        )
        kind = kind_of(self._run)
        scored = kind.scored_in_order(self._run, _side_by_side(_as_given(piece), answers))
        self._file.write(to_csv(scored, header=result.rows == 0))
        self.unseen.add(piece.rows)
        first = answers.head(PREVIEWED - len(result.preview))
        result.preview += zip(map(cell, first["prediction"]), first["reason_1"], strict=True)
        result.names += kind.row_names(self._run, piece.rows.head(len(first)))
        result.rows += len(piece.rows)
        result.notes += [note.message for note in piece.notes]
        result.cells_passed_over += len(piece.strays)
        result.passed_over += piece.strays[: CELLS_LISTED - len(result.passed_over)]


def score_file(
    workspace: Workspace, run_id: str, source: Path, overrides: Mapping[str, object], at: int | None = None
) -> Scored:
    """`overrides` are changes to how the run's own table was read, such as `sheet` and `lenient`."""
    scene, known = workspace.history.scene(run_id, at), workspace.history.schema(run_id)
    if not kind_of(scene.run).scores_rows_alone:
        raise Conflict("A forecast takes no file to score. Feed it the rows, or ask for its next steps.")
    schema = {name: known[name] for name in scene.run.features}
    options, limits = scene.run.reading.updated(overrides), limits_for(source, Limits())
    result = Scored(id=new_id())
    path = scored_path(workspace, run_id, result.id)
    with (
        replacing(path) as unfinished,
        unfinished.open("w", encoding="utf-8", newline="") as file,
        closing(
            workspace.readers.stream(partial(read_pieces, source, schema, options, limits), source)
        ) as read,
    ):
        scoring = FileScoring(scene, file)
        try:
            for piece in read:
                if isinstance(piece, Sheets):
                    result.sheets = piece
                else:
                    workspace.runs.get(run_id)  # there is no point in going on once it is deleted
                    scoring.add(piece, result)
        except Refusal:
            raise
        except ClauseLensError as error:
            raise Unscorable(error, result.sheets) from None
    result.unseen_levels = scoring.unseen.warnings()
    oldest_first = sorted(path.parent.glob("scored-*.csv"), key=lambda each: each.stat().st_mtime_ns)
    for old in oldest_first[:-FILES_KEPT]:
        old.unlink(missing_ok=True)
    return result


def scored_path(workspace: Workspace, run_id: str, file_id: str) -> Path:
    return workspace.home.folder("runs", workspace.runs.get(run_id).id) / f"scored-{file_id}.csv"


def _levels_of(model: Model) -> dict[str, tuple[str, ...]]:
    return {field.feature: field.levels for field in model.encoder.fields if isinstance(field, Levels)}


def _as_given(piece: Piece) -> pd.DataFrame:
    """A cell that was passed over goes back to the user as it came."""
    rows = as_people_write(piece.rows)
    by_column: dict[str, dict[int, str]] = defaultdict(dict)
    for stray in piece.strays:
        by_column[stray.column][stray.row] = stray.text
    for name, texts in by_column.items():
        rows[name] = rows[name].astype(object).fillna(pd.Series(texts, dtype=object))
    return rows


def _side_by_side(rows: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """The file's own columns keep their names, even if it was scored before."""
    while answers.columns.isin(rows.columns).any():
        answers = answers.add_prefix("new_")
    return pd.concat([rows, answers], axis=1)
