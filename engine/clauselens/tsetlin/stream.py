"""Learning from rows as they come. Everything happens at fixed row counts, so batches leave no mark."""

import io
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Floats
from clauselens.clause_set import ClauseSet
from clauselens.encoding import MISSING, OTHER, Levels, columns
from clauselens.encoding.fields import MAX_CODES
from clauselens.export.archive import Archive
from clauselens.target import Target
from clauselens.tsetlin.examples import class_weights, new_learner, scaled
from clauselens.tsetlin.learner import RECENT_ROWS, Learner
from clauselens.tsetlin.plan import Plan
from clauselens.tsetlin.readout import empty_readout
from clauselens.tsetlin.sample import Sample

OPENING_ROWS = 1024
X = {"div": 24, "it": 6, "pen": 20.0, "new": 0.125, "z": 4.0, "replay": 3, "most": 500, "least": 50}


@dataclass
class Stream:
    """`model` scores the next rows; it is refitted after `due` more of them.

    A stream with no fit before it keeps its `opening` rows, with the target last, until the cuts are fixed.
    """

    learner: Learner
    model: ClauseSet
    due: int
    opening: pd.DataFrame | None = None

    @classmethod
    def after_fit(cls, learner: Learner, model: ClauseSet) -> "Stream":
        return cls(learner, model, _interval(learner.recent.size))

    @classmethod
    def opened(cls, plan: Plan, frame: pd.DataFrame, y: Array, target: Target, class_weight: Any) -> "Stream":
        """A stream that has learnt these first rows."""
        learner, rows = new_learner(plan, frame, y, target, class_weight)
        for _ in range(X["replay"]):
            learner.learn(rows, None)
        learner.tally = replace(learner.tally, rows_seen=rows.size, rows_streamed=rows.size)
        learner.remember(rows, np.full(rows.size, np.nan))
        opening = _with_target(frame, y) if rows.size < OPENING_ROWS else None
        return cls(learner, _refit(learner, 30), _interval(rows.size), opening)

    def learn(self, frame: pd.DataFrame, y: Array, class_weight: Any, n_jobs: int | None) -> Array:
        """Score each row, then learn it. Returns the predictions."""
        predictions = []
        while self.opening is not None and len(y):
            room = (1 << len(self.opening).bit_length()) - len(self.opening)
            predictions.append(self._learn_opening(frame.iloc[:room], y[:room], class_weight))
            frame, y = frame.iloc[room:], y[room:]
        if len(y):
            predictions.append(self._learn_settled(frame, y, class_weight, n_jobs))
        return np.concatenate(predictions)

    def check(self, frame: pd.DataFrame, y: Array) -> None:
        """Raise for a bad row now, before any row of its batch is learnt."""
        if not self.learner.target.is_regression:
            self.learner.target.with_classes(y)
        if self.opening is not None:  # later, a batch is encoded whole before anything else
            self.model.encoder.encode(self._readable(frame))

    def store(self, archive: Archive) -> None:
        self.model.store(archive, "stream.")
        archive.put("due", self.due)
        if self.opening is not None:
            archive.arrays["opening"] = np.frombuffer(self.opening.to_parquet(index=False), np.uint8)

    @classmethod
    def restore(cls, archive: Archive, learner: Learner) -> "Stream":
        opening = None
        if "opening" in archive.arrays:
            opening = pd.read_parquet(io.BytesIO(archive.array("opening", np.uint8, None).tobytes()))
        return cls(learner, ClauseSet.restore(archive, "stream."), max(1, archive.take("due", int)), opening)

    def _learn_opening(self, frame: pd.DataFrame, y: Array, class_weight: Any) -> Array:
        """Rows up to the next doubling, at which the learner starts afresh on all rows so far."""
        assert self.opening is not None
        predictions = self._learn_settled(self._readable(frame), y, class_weight, None)
        self.opening = opening = _plain(pd.concat([self.opening, _with_target(frame, y)], ignore_index=True))
        if len(opening).bit_count() == 1:
            frame = opening.iloc[:, :-1].set_axis(frame.columns, axis=1)
            learner = self.learner
            fresh = self.opened(
                learner.plan, frame, opening.iloc[:, -1].to_numpy(), learner.target, class_weight
            )
            vars(self).update(vars(fresh))
        return predictions

    def _readable(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A column that has been empty so far has no kind yet, and stays empty until the next doubling."""
        assert self.opening is not None
        encoded = self.opening.iloc[: 1 << len(self.opening).bit_length() - 1, :-1]
        idle = frame.columns[encoded.isna().all().to_numpy()].tolist()
        return frame.assign(**dict.fromkeys(idle, np.nan)) if idle else frame

    def _learn_settled(self, frame: pd.DataFrame, y: Array, class_weight: Any, n_jobs: int | None) -> Array:
        learner, predictions, start = self.learner, [], 0
        codes, values = self.model.encoder.encode(frame), self._values(y)
        while start < len(y):
            stop = min(start + self.due, len(y))
            novel = self._novel(codes[:, start:stop])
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
                    values = self._values(y)
                rows, self.due = rows._replace(y=values[start:stop]), 1
            self._absorb(rows, surprise, n_jobs)
            start = stop
        return np.concatenate(predictions)

    def _absorb(self, rows: Sample, surprise: Floats, n_jobs: int | None) -> None:
        learner = self.learner
        learner.learn(rows, n_jobs)
        learner.tally = replace(learner.tally, rows_streamed=learner.tally.rows_streamed + rows.size)
        learner.remember(rows, surprise)
        self.due -= rows.size
        if self.due == 0:
            kept = slice(max(_last_change(learner.surprise), learner.recent.size - RECENT_ROWS), None)
            learner.recent, learner.surprise = learner.recent.take(kept), learner.surprise[kept]
            self.model, self.due = _refit(learner, X["it"]), _interval(learner.recent.size)

    def _values(self, y: Array) -> Floats:
        """The targets as the learner takes them, with NaN for a new class."""
        target = self.learner.target
        if target.is_regression:
            return scaled(y, self.learner.tally)
        numbers = target.class_numbers(y)
        return np.where(numbers < 0, np.nan, numbers)

    def _novel(self, codes: Codes) -> Bools:
        """(fields, rows): where a value deserves a bit that does not exist yet."""
        encoder = self.learner.machine.encoder
        has_room = [isinstance(field, Levels) and field.n_codes < MAX_CODES for field in encoder.fields]
        unmarked = np.diff(encoder.field_feature, prepend=-1) > 0  # a date's first field speaks for all
        tests = encoder.literal_tests
        unmarked[tests[tests[:, 2] == MISSING, 0]] = False
        return (codes == OTHER) & np.array(has_room)[:, None] | (codes == MISSING) & unmarked[:, None]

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

    def _add_class(self, label: Array, class_weight: Any) -> None:
        """Give the class a bank. Classes stay sorted, so the numbers of the others may change."""
        learner, old = self.learner, self.learner.target
        bank_of = {old.classes[output]: bank for bank, output in enumerate(learner.outputs)}
        learner.target = target = old.with_classes(label)
        kept = [bank_of.get(target.classes[output]) for output in learner.outputs]
        learner.machine = learner.machine.with_outputs(kept)
        y = target.class_numbers(old.labels)[learner.recent.y.astype(np.int64)].astype(np.float64)
        learner.recent = learner.recent._replace(y=y)
        learner.tally = replace(learner.tally, class_weights=class_weights(class_weight, target, y))
        if len(old.classes) == 1:
            learner.readout = empty_readout(target)
        else:
            score = np.array([kept.index(bank) for bank in range(len(bank_of))])[learner.readout.score]
            learner.readout = learner.readout._replace(score=score, bias=np.zeros(target.n_scores))


def _refit(learner: Learner, iterations: int) -> ClauseSet:
    if learner.plan.recipe == "paper":
        return learner.current()
    learner.tally = replace(learner.tally, penalty=X["pen"] / learner.recent.size)
    design, readout = learner.renewed(X["new"])
    learner.readout = design.solve(readout, learner.tally.penalty, iterations)
    return learner.clause_set(learner.readout)


def _interval(n_recent: int) -> int:
    """Rows between refits: few while little is remembered, so that their cost a row stays level."""
    return int(np.clip(n_recent // X["div"], min(X["least"], 1 + n_recent // 4), X["most"]))


def _last_change(surprise: Floats) -> int:
    """The row from which the model has been clearly more surprised than before, or 0 if there is none."""
    known = np.flatnonzero(~np.isnan(surprise))
    n, margin = len(known), 30
    if n <= 2 * margin:
        return 0
    values = surprise[known]
    before = np.arange(margin, n - margin)
    shortfall = before * values.mean() - np.cumsum(values)[before - 1]
    z = shortfall / np.sqrt(before * (n - before) / n * values.var() + 1e-3)
    return int(known[before[z.argmax()]]) if z.max() > X["z"] else 0


def _with_target(frame: pd.DataFrame, y: Array) -> pd.DataFrame:
    table = frame.set_axis([str(i) for i in range(frame.shape[1])], axis=1).reset_index(drop=True)
    return _plain(table.assign(target=y))


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    """With one type a column, so that it is stored without loss and is the same however it was batched."""
    plain = {}
    for name in table.columns[:-1]:
        column = table[name]
        match columns.kind_of(column):
            case "number" | "empty":
                plain[name] = pd.to_numeric(column.astype(object)).astype(np.float64)
            case "date":
                plain[name] = pd.Series(columns.dates(column))
            case "boolean":
                plain[name] = column.astype("boolean")
            case _:
                plain[name] = column.astype(object).map(columns.level_text, na_action="ignore").astype("str")
    return pd.DataFrame({**plain, "target": table["target"]})
