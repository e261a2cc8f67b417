"""Learning from rows as they come. Everything happens at fixed row counts, so batches leave no mark."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding import MISSING, columns
from clauselens.jit import kernel
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens.tsetlin.examples import class_weights, new_learner
from clauselens.tsetlin.learner import RECENT_ROWS, Learner
from clauselens.tsetlin.opening import OPENING_ROWS, Opening
from clauselens.tsetlin.plan import Plan
from clauselens.tsetlin.readout import empty_readout
from clauselens.tsetlin.sample import Sample

_WATCH_ROWS = 100
_FEWEST_BETWEEN_REFITS = 50
_MOST_BETWEEN_REFITS = 3000
_ITERATIONS = 4
_PENALTY = 30.0
_CHANGE_DEVIATIONS = 4.0
_CHANGE_MARGIN = 30  # rows needed on each side


@dataclass
class Stream:
    """`model` scores the next rows; it is refitted after `due` more of them, or when the world changes."""

    learner: Learner
    model: ClauseSet
    due: int
    opening: Opening | None = None

    @classmethod
    def after_fit(cls, learner: Learner, model: ClauseSet) -> "Stream":
        return cls(learner, model, _interval(learner))

    @classmethod
    def opened(cls, plan: Plan, opening: Opening, target: Target, class_weight: Any) -> "Stream":
        """A stream that has learnt these first rows."""
        learner, rows = new_learner(plan, opening.plain(), opening.y, target, class_weight)
        learner.learn(rows, None)
        learner.tally = replace(learner.tally, rows_streamed=rows.size, penalty=_PENALTY)
        learner.remember(rows, np.full(rows.size, np.nan))
        return cls(
            learner,
            _refit(learner, 3 * _ITERATIONS),
            _interval(learner),
            opening if rows.size < OPENING_ROWS else None,
        )

    def learn(self, frame: pd.DataFrame, y: Array, class_weight: Any, n_jobs: int | None) -> Array:
        """Score each row, then learn it. Returns the predictions."""
        predictions = []
        while self.opening is not None and len(y):
            room = self.opening.until_doubled
            predictions.append(self._learn_opening(self.opening, frame.iloc[:room], y[:room], class_weight))
            frame, y = frame.iloc[room:], y[room:]
        if len(y):
            predictions.append(self._learn_settled(frame, y, class_weight, n_jobs))
        return np.concatenate(predictions)

    def check(self, frame: pd.DataFrame, y: Array) -> None:
        """Raise for a bad row now, before any row of its batch is learnt."""
        if not self.learner.target.is_regression:
            self.learner.target.with_classes(y)
        if self.opening is not None:  # later, a batch is encoded whole before anything else
            self.model.encoder.encode(self.opening.readable(frame))

    def store(self, archive: Archive) -> None:
        self.model.store(archive, "stream.")
        archive.put("due", self.due)
        if self.opening is not None:
            archive.arrays["opening"] = self.opening.to_array()

    @classmethod
    def restore(cls, archive: Archive, learner: Learner) -> "Stream":
        opening = None
        if "opening" in archive.arrays:
            opening = Opening.from_array(
                archive.array("opening", np.uint8, None), learner.machine.encoder.features
            )
        return cls(learner, ClauseSet.restore(archive, "stream."), max(1, archive.take("due", int)), opening)

    def _learn_opening(self, opening: Opening, frame: pd.DataFrame, y: Array, class_weight: Any) -> Array:
        """Rows up to the next doubling."""
        predictions = self._learn_settled(opening.readable(frame), y, class_weight, None)
        self.opening = opening.extended(frame, y)
        if len(y) == opening.until_doubled:
            fresh = self.opened(self.learner.plan, self.opening, self.learner.target, class_weight)
            vars(self).update(vars(fresh))
        return predictions

    def _learn_settled(self, frame: pd.DataFrame, y: Array, class_weight: Any, n_jobs: int | None) -> Array:
        learner, predictions, start = self.learner, [], 0
        codes, values = self.model.encoder.encode(frame), learner.values(y)
        while start < len(y):
            stop = min(start + min(self.due, _WATCH_ROWS - learner.tally.rows_streamed % _WATCH_ROWS), len(y))
            novel = self.model.encoder.novel(codes[:, start:stop])
            is_novel = novel.any(axis=0) | np.isnan(values[start:stop])
            if is_novel.any():
                stop = start + max(1, int(is_novel.argmax()))
            scores = self.model.scores(codes[:, start:stop])
            predictions.append(self.model.predictions_of(scores))
            rows = Sample(codes[:, start:stop], values[start:stop], np.ones(stop - start))
            surprise = learner.surprise_of(self.model, rows, scores)
            if is_novel[0]:
                self._add_bits(np.flatnonzero(novel[:, 0]), frame, codes, start)
                if np.isnan(values[start]):
                    self._add_class(y[start:stop], class_weight)
                    values, self.due = learner.values(y), 1
                rows = rows._replace(y=values[start:stop])
            self._absorb(rows, surprise, n_jobs)
            start = stop
        return np.concatenate(predictions)

    def _absorb(self, rows: Sample, surprise: Floats, n_jobs: int | None) -> None:
        learner = self.learner
        learner.learn(rows, n_jobs)
        learner.tally = replace(learner.tally, rows_streamed=learner.tally.rows_streamed + rows.size)
        learner.remember(rows, surprise)
        self.due -= rows.size
        change = 0
        if self.due == 0 or learner.tally.rows_streamed % _WATCH_ROWS == 0:
            change = _last_change(learner.surprise)
        if self.due == 0 or change:
            learner.forget(max(change, learner.recent.size - RECENT_ROWS))
            self.model, self.due = _refit(learner, _ITERATIONS), _interval(learner)

    def _add_bits(self, fields: Array, frame: pd.DataFrame, codes: Codes, row: int) -> None:
        """Give the row's novel values their bits, and bring `codes` up to date."""
        encoder = self.learner.machine.encoder
        for field in fields.tolist():
            if codes[field, row] == MISSING:
                encoder = encoder.with_missing(field)
            else:
                column = frame[encoder.fields[field].feature]
                encoder = encoder.with_level(field, columns.level_text(column.iloc[row]))
                codes[field] = encoder.fields[field].encode(column)
        self.learner.machine = self.learner.machine.with_encoder(encoder)
        self.model = replace(self.model, encoder=encoder, include=encoder.widened(self.model.include))

    def _add_class(self, label: Array, class_weight: Any) -> None:
        """Give the class a bank. Classes stay sorted, so the numbers of the others may change."""
        learner, old = self.learner, self.learner.target
        bank_of = {old.classes[output]: bank for bank, output in enumerate(learner.outputs)}
        learner.target = target = old.with_classes(label)
        kept = [bank_of.get(target.classes[output]) for output in learner.outputs]
        learner.machine = learner.machine.with_outputs(kept)
        y = target.class_numbers(old.labels)[learner.recent.y.astype(np.int64)].astype(np.float64)
        learner.recent = learner.recent._replace(y=y)
        learner.surprise[:] = np.nan  # errors on a new class are no sign that the old rows have gone stale
        learner.tally = replace(learner.tally, class_weights=class_weights(class_weight, target, y))
        if len(old.classes) == 1:
            learner.readout = empty_readout(target)
        else:
            score = np.array([kept.index(bank) for bank in range(len(bank_of))])[learner.readout.score]
            learner.readout = learner.readout._replace(score=score, bias=np.zeros(target.n_scores))


def _refit(learner: Learner, iterations: int) -> ClauseSet:
    if learner.plan.recipe == "cascade":
        design, readout = learner.renewed(1 / 8)
        learner.readout = design.solve(readout, learner.tally.penalty, iterations)
    return learner.fitted()


def _interval(learner: Learner) -> int:
    """Rows between refits. It grows with the rows remembered, so that the cost a row stays level."""
    streamed = learner.tally.rows_streamed
    return min(
        max(min(learner.recent.size, streamed) // 2, _FEWEST_BETWEEN_REFITS),
        streamed + 1,
        _MOST_BETWEEN_REFITS,
    )


@kernel
def _last_change(surprise: Floats) -> int:
    """The row from which the model has been clearly more surprised than before, or 0 if there is none."""
    n, total, squares = 0, 0.0, 0.0
    for value in surprise:
        if not math.isnan(value):
            n, total, squares = n + 1, total + value, squares + value * value
    mean = total / max(n, 1)
    variance = squares / max(n, 1) - mean * mean
    change, clearest, before, so_far = 0, _CHANGE_DEVIATIONS, 0, 0.0
    for row, value in enumerate(surprise):
        if math.isnan(value):
            continue
        if before % 10 == 0 and _CHANGE_MARGIN <= before < n - _CHANGE_MARGIN:
            z = (before * mean - so_far) / math.sqrt(before * (n - before) / n * variance + 1e-3)
            if z > clearest:
                change, clearest = row, z
        before, so_far = before + 1, so_far + value
    return change
