"""Learning from rows as they come. Everything happens at fixed row counts, so batches leave no mark."""

import dataclasses
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding import MISSING, Encoder, columns
from clauselens.evaluate.change import last_change
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.steering import Steering
from clauselens.model.target import Target
from clauselens.recipes.memory import RECENT_ROWS
from clauselens.recipes.new_words import NewWords, with_words_of
from clauselens.recipes.opening import OPENING_ROWS, Opening
from clauselens.recipes.protocol import Recipe, TrainingData
from clauselens.recipes.sample import Sample
from clauselens.recipes.targets import ClassWeight
from clauselens.tsetlin.sampling import snapshot_of

_WATCH_ROWS = 100  # between looks for a change: each look reads every remembered error


@dataclass
class Stream:
    """`model` scores the next rows; it is refitted after `due` more of them, or when the world changes."""

    recipe: Recipe
    model: ClauseSet
    progress: Progress
    due: int = 1
    opening: Opening | None = None
    shown: Snapshot | None = None  # kept until the next row
    new_words: NewWords = dataclasses.field(default_factory=NewWords)
    changed_at: int = 0  # in rows streamed: the waits for a refit count only the rows since
    answering: Steering | None = None  # for the predictions of the batch at hand; it is not learnt from
    _answers: tuple[ClauseSet, Steering, ClauseSet] | None = None  # the last model that it was applied to

    @classmethod
    def after_fit(cls, recipe: Recipe, fitted: Snapshot) -> "Stream":
        assert isinstance(fitted.model, ClauseSet)
        return cls(recipe, fitted.model, fitted.progress, shown=fitted)

    @classmethod
    def opened(
        cls, kind: type[Recipe], plan: Any, opening: Opening, target: Target, class_weight: ClassWeight
    ) -> "Stream":
        """A stream that has learnt these first rows."""
        data = TrainingData(opening.plain(), opening.y, target, class_weight, opening.weight)
        recipe, model = kind.open_stream(plan, data)
        n_rows = len(opening.y)
        stream = cls(recipe, model, Progress(n_rows, fraction=1.0, rows_streamed=n_rows))
        stream.due = stream._rows_between_refits()
        if n_rows < OPENING_ROWS:
            stream.opening = opening
        return stream

    def snapshot(self) -> Snapshot:
        if self.shown is None:
            model = self._steered(self.recipe.model()) if self.recipe.follows_every_row else self.model
            self.shown = snapshot_of(model, self.progress, self.recipe.machine)
        return self.shown

    def learn(self, data: TrainingData, n_jobs: int | None, answering: Steering | None = None) -> Array:
        """Score each row, then learn it. Returns the predictions, which follow `answering`."""
        self.answering = answering
        self._refuse_bad_rows(data)
        predictions = []
        while self.opening is not None and len(data.y):
            room = self.opening.until_doubled
            predictions.append(self._learn_opening(self.opening, data.take(slice(room))))
            data = data.take(slice(room, None))
        while len(data.y):
            # A refit may bring new words, and the rows after it must then be encoded afresh.
            part = data.take(slice(self.due)) if self._gains_words else data
            predictions.append(self._learn_with_fixed_cuts(part, n_jobs))
            if len(predictions[-1]) == len(data.y):
                break
            data = data.take(slice(len(predictions[-1]), None))
        return np.concatenate(predictions) if predictions else data.y

    def skip_ahead(self, data: TrainingData) -> int:
        """Learn a new stream's rows up to their last doubling, without scoring them. Returns how many.

        Each doubling starts afresh, so the earlier ones would leave no mark.
        """
        assert self.opening is not None
        n_known = len(self.opening.y)
        n_rows = min(n_known + len(data.y), OPENING_ROWS)
        count = (1 << (n_rows.bit_length() - 1)) - n_known
        if count <= 0:
            return 0
        self._refuse_bad_rows(data)
        first, target = data.take(slice(count)), self.model.target
        if not set(data.target.classes).issubset(target.classes):
            target = target.with_classes(first.y)
        self._reopen(self.opening.extended(first.frame, first.y, first.weights), target, data.class_weight)
        return count

    def store(self, archive: Archive) -> None:
        self.recipe.store(archive)
        self.model.store(archive, "stream.")
        archive.put("due", self.due)
        if self.changed_at:
            archive.put("changed_at", self.changed_at)
        if self.new_words.n_rows:
            self.new_words.store(archive)
        if self.opening is not None:
            archive.arrays["opening"] = self.opening.to_array()
            archive.arrays["opening.weight"] = self.opening.weight

    @classmethod
    def restore(cls, archive: Archive, recipe: Recipe, shown: Snapshot) -> "Stream":
        model = ClauseSet.restore(archive, "stream.")
        opening = None
        if "opening" in archive.arrays:
            opening = Opening.from_array(archive.array("opening", np.uint8, None), model.encoder.features)
            if "opening.weight" in archive.arrays:
                opening = replace(opening, weight=archive.array("opening.weight", np.float64, len(opening.y)))
        due = max(1, archive.take("due", int))
        changed_at = archive.take("changed_at", int) if "changed_at" in archive.header else 0
        return cls(recipe, model, shown.progress, due, opening, shown, NewWords.restore(archive), changed_at)

    @property
    def _gains_words(self) -> bool:
        """An opening chooses its words afresh at each doubling."""
        return self.opening is None and self.model.encoder.has_text

    @property
    def _edited_fields(self) -> set[str]:
        """Their names. A word that an edit mentions must stay, however little it tells."""
        edits = self.model.edits + (self.answering.edits if self.answering else ())
        return {values.field for edit in edits for values in edit.conditions}

    def _refuse_bad_rows(self, data: TrainingData) -> None:
        """Raise for a bad row now, before any row of its batch is learnt."""
        frame, target = data.frame, self.model.target
        if not set(data.target.classes).issubset(target.classes):
            target.with_classes(data.y)
        if self.opening is not None:  # later, a batch is encoded whole before anything else
            self.model.encoder.encode(self.opening.readable(frame))
        elif self._gains_words and len(frame) > self.due:
            encoder = self.model.encoder
            encoder.of_fields(encoder.cell_fields).encode(frame)

    def _learn_opening(self, opening: Opening, data: TrainingData) -> Array:
        """Rows up to the next doubling, at which the stream starts afresh."""
        predictions = self._learn_with_fixed_cuts(replace(data, frame=opening.readable(data.frame)), None)
        self.opening = opening.extended(data.frame, data.y, data.weights)
        if len(data.y) == opening.until_doubled:
            self._reopen(self.opening, self.recipe.memory.target, data.class_weight)
        return predictions

    def _reopen(self, opening: Opening, target: Target, class_weight: ClassWeight) -> None:
        fresh = self.opened(type(self.recipe), self.recipe.plan, opening, target, class_weight)
        fresh._grow(with_words_of(fresh.model.encoder, self.model.encoder, self._edited_fields))
        fresh.model, fresh.answering = self._steered(fresh.model), self.answering
        vars(self).update(vars(fresh))

    def _learn_with_fixed_cuts(self, data: TrainingData, n_jobs: int | None) -> Array:
        """In slices that end at each refit and each look for a change. A novel row goes alone.

        It stops early if the model gains words.
        """
        memory, frame, y, weights = self.recipe.memory, data.frame, data.y, data.weights
        codes = self.model.encoder.encode(frame)
        values = memory.coding.encode(y)
        predictions, start = [], 0
        while start < len(y):
            until_watch = _WATCH_ROWS - self.progress.rows_streamed % _WATCH_ROWS
            stop = min(start + self.due, start + until_watch, len(y))
            novel = self.model.encoder.novel(codes[:, start:stop])
            is_novel = novel.any(axis=0) | np.isnan(values[start:stop])
            if is_novel.any():
                stop = start + max(1, int(is_novel.argmax()))
            scores = self.model.scores(codes[:, start:stop])
            predictions.append(self._predictions(codes[:, start:stop], scores))
            if self.model.edits:  # an edit is not a change in the world
                scores = self.model.unedited.scores(codes[:, start:stop])
            errors = memory.coding.errors(self.model, scores, values[start:stop])
            if is_novel[0]:
                self._add_bits(np.flatnonzero(novel[:, 0]), frame, codes, start)
            if np.isnan(values[start]):
                self._add_class(y[start:stop], data.class_weight)
                values = memory.coding.encode(y)
            rows = Sample(codes[:, start:stop], values[start:stop], weights[start:stop])
            if self._gains_words:
                self.new_words.note(self.model.encoder, frame.iloc[start:stop])
            encoder = self.model.encoder
            self._absorb(rows, errors, n_jobs)
            if self._gains_words and self.model.encoder is not encoder:
                break
            start = stop
        return np.concatenate(predictions)

    def _predictions(self, codes: Codes, scores: Floats) -> Array:
        """`scores` are the model's own."""
        if self.answering is None:
            return self.model.predictions_of(scores)
        if self._answers is None or self._answers[:2] != (self.model, self.answering):
            self._answers = self.model, self.answering, self.answering.applied(self.model)
        return self._answers[2].predictions(codes)

    def _absorb(self, rows: Sample, errors: Floats, n_jobs: int | None) -> None:
        memory = self.recipe.memory
        self.recipe.learn(rows, n_jobs)
        memory.remember(rows, errors)
        seen = self.progress.rows_seen + rows.size
        streamed = self.progress.rows_streamed + rows.size
        self.progress = replace(self.progress, rows_seen=seen, rows_streamed=streamed)
        self.due -= rows.size
        self.shown = None
        if self.opening is not None and streamed.bit_count() == 1:
            return  # the rows have doubled, so the stream is about to start afresh
        stale_rows = 0
        if self.due == 0 or streamed % _WATCH_ROWS == 0:
            stale_rows = last_change(memory.errors, self.recipe.pace.skewed_errors)
        if self.due == 0 or stale_rows:
            self._refit(stale_rows)

    def _refit(self, stale_rows: int) -> None:
        self._add_words()
        memory = self.recipe.memory
        n_rows, n_faded = memory.rows.size, self.recipe.pace.faded_rows
        if stale_rows and n_faded:
            self.changed_at = self.progress.rows_streamed - (n_rows - stale_rows)
        if stale_rows >= n_rows - RECENT_ROWS:
            memory.forget(stale_rows, n_faded)
        else:
            memory.forget(n_rows - RECENT_ROWS)
        self.model = self._steered(
            self.recipe.refit().counted_on(lambda: memory.rows.codes, memory.rows.weight)
        )
        self.due = self._rows_between_refits()

    def _steered(self, learnt: ClauseSet) -> ClauseSet:
        """The recipe's model, with the analyst's edits and cut-off. Rules that were set count to its size."""
        most_rules = self.recipe.plan.max_rules if self.model.edits else None
        model = Steering(self.model.cutoff, self.model.edits, most_rules).applied(learnt)
        keeps_points = self.model.points is not None and model.target.task.has_cutoff
        return replace(model, points=self.model.points) if keeps_points else model

    def _rows_between_refits(self) -> int:
        streamed = self.progress.rows_streamed
        n_new = min(self.recipe.memory.rows.size, streamed - self.changed_at)
        return min(self.recipe.pace.wait(n_new), streamed + 1)

    def _add_bits(self, fields: Array, frame: pd.DataFrame, codes: Codes, row: int) -> None:
        """Give the row's novel values their bits, and bring `codes` up to date."""
        encoder = self.model.encoder
        for field in fields.tolist():
            if codes[field, row] == MISSING:
                encoder = encoder.with_missing(field)
            else:
                column = frame[encoder.fields[field].feature]
                encoder = encoder.with_level(field, columns.level_text(column.iloc[row]))
                codes[field] = encoder.fields[field].encode(column)
        self.recipe.grow_encoder(encoder)
        self.model = self.model.with_encoder(encoder)

    def _add_words(self) -> None:
        """Of the remembered rows, those from before the last refit are taken to lack them."""
        memory, words, self.new_words = self.recipe.memory, self.new_words, NewWords()
        if not words.spelt:
            return
        y = memory.rows.y[-words.n_rows :]
        guide = memory.target.task.guide(y)
        encoder, found = words.admitted(
            self.model.unedited, guide, self.recipe.plan.max_terms, self._edited_fields
        )
        if found:
            self._grow(encoder)
            words.mark(memory.rows.codes, encoder, found)

    def _grow(self, encoder: Encoder) -> None:
        """Take an encoder with other words, which the remembered rows are taken to lack."""
        if encoder is self.model.encoder:
            return
        memory = self.recipe.memory
        codes = encoder.widened_rows(memory.rows.codes, self.model.encoder)
        self.recipe.grow_encoder(encoder)
        memory.rows = memory.rows._replace(codes=codes)
        self.model = self.model.with_encoder(encoder)

    def _add_class(self, label: Array, class_weight: ClassWeight) -> None:
        memory = self.recipe.memory
        old = memory.target
        memory.renumber(old.with_classes(label), class_weight)
        self.recipe.add_class(old)
        if self.recipe.pace.restarts_for_a_class:
            self.changed_at = self.progress.rows_streamed
        self.due = 1  # the model cannot score another row until it knows the class
