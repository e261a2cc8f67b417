"""What feeding some rows to a run would change, found on a copy of its model."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, Field

from clauselens import evaluate
from clauselens.encoding import level_text
from clauselens.errors import ModelFileError
from clauselens.estimators.loading import from_bytes
from clauselens.evaluate.slices import natural_order
from clauselens.model.target import Label
from clauselens.tables.notes import counted, quoted
from clauselens_server.models.kinds import kind_of
from clauselens_server.reading import incoming
from clauselens_server.records.runs import Run
from clauselens_server.store.feed_log import FeedLog
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import judged
from clauselens_server.workspace import Workspace

MOST_TRIED = 20_000  # rows that a copy of the model learns within some seconds
MOST_COMPARED = 200_000  # of the newest fed rows, which are searched for repeats
_BEYOND_CHANCE = 0.1  # the share of repeated rows by which a file must exceed the run's own rows
_CLASSES_NAMED = 5


class FeedPreview(BaseModel):
    rows: int
    labelled: int = Field(description="Rows that would be learnt. The others would only be scored.")
    repeats: int = Field(description="Rows that equal one that the run already has.")
    new_classes: tuple[Label, ...]
    warnings: list[str] = Field(description="What to ask about before feeding them.")
    judged_on: str | None = None
    effect: evaluate.Effect | None = Field(
        default=None, description="Null for over 20,000 rows, for a new class, and while the run is learning."
    )


def preview_feed(work: Workspace, run_id: str, rows: incoming.Records | Path) -> FeedPreview:
    batch, run = work.runs.read_batch(run_id, rows), work.runs.get(run_id)
    stored = work.history.as_stored(run_id, batch, run.fed_rows)
    labelled = stored[kind_of(run).labelled(run, stored)]
    new_classes = tuple(label for label in incoming.classes_with(batch, run) if label not in run.classes)
    repeats, is_suspect = _repeats(work, run, batch)
    warnings = _class_warnings(run, batch, new_classes)
    if is_suspect:
        these = counted(len(batch), "row")
        warnings.append(f"The run already has {repeats:,} of these {these}. Fed again, they count twice.")
    preview = FeedPreview(
        rows=len(batch), labelled=len(labelled), repeats=repeats, new_classes=new_classes, warnings=warnings
    )
    is_at_rest = run.moment is not None and not run.state.wants_worker and run.learnt_rows == run.fed_rows
    if is_at_rest and not new_classes and 0 < len(labelled) <= MOST_TRIED and kind_of(run).scores_rows_alone:
        preview.judged_on, preview.effect = _effect(work, run, labelled)
    return preview


def _effect(work: Workspace, run: Run, labelled: pd.DataFrame) -> tuple[str, evaluate.Effect | None]:
    scene, kind = work.history.scene(run.id), kind_of(run)
    sample = judged(scene.rows)
    estimator: Any = from_bytes(work.history.model_file(run.id))
    try:
        estimator.partial_fit(*kind.examples(run, labelled), **kind.weights(run, labelled))
    except ModelFileError:  # the newest moment has no checkpoint
        return sample.words, None
    before = outcomes(scene.rows, scene.snapshot.model, sample)
    after = outcomes(scene.rows, estimator.model_, sample)
    return sample.words, evaluate.effect(before, after)


def _repeats(work: Workspace, run: Run, batch: pd.DataFrame) -> tuple[int, bool]:
    """How many rows the run has already, and whether that is more than chance explains.

    In a table of a few categories most rows have a twin, so there only the last feed over again is suspect.
    """
    known = _hashes(work.history.first_table(run.id)[batch.columns])
    new, is_last_feed = _hashes(batch), False
    if run.fed_rows:
        start = max(0, run.fed_rows - MOST_COMPARED)
        fed = _hashes(FeedLog(work.home.database, run.id).read(start, run.fed_rows)[batch.columns])
        known = pd.concat([known, fed])
        is_last_feed = sorted(fed.iloc[-len(new) :]) == sorted(new)
    is_known = new.isin(known)
    by_chance = known.duplicated(keep=False).mean()
    return int(is_known.sum()), is_last_feed or bool(is_known.mean() > by_chance + _BEYOND_CHANCE)


def _hashes(rows: pd.DataFrame) -> "pd.Series[int]":
    """One for each row. A column of whole numbers is read as floats if a cell is empty, so all are."""
    numbers = rows.select_dtypes(["number", "bool"]).columns
    return pd.util.hash_pandas_object(rows.astype(dict.fromkeys(numbers, float)), index=False)


def _class_warnings(run: Run, batch: pd.DataFrame, new_classes: tuple[Label, ...]) -> list[str]:
    known = [level_text(label) for label in run.classes]
    warnings = []
    for label in new_classes[:_CLASSES_NAMED]:
        name, rows = level_text(label), counted(int((batch[run.target] == label).sum()), "row")
        words = f"{quoted(name)}, in {rows}, would be a new class of {quoted(run.target)}."
        if nearest := get_close_matches(name, known, n=1):
            words += f" Is it a misspelling of {quoted(nearest[0])}?"
        warnings.append(words)
    names = [*known, *map(level_text, new_classes)]
    if max(natural_order(names)[: len(known)], default=-1) >= len(known):
        warnings.append(
            "Colours follow the order of the classes’ names, so other classes would change theirs."
        )
    if new_classes and len(known) == 2:
        if run.chosen.cutoff is not None:
            warnings.append("With a third class, the cut-off would no longer apply.")
        if run.chosen.edits:
            warnings.append(
                f"Each class would get its own score, and edits hold only for {quoted(known[1])}."
            )
    return warnings
