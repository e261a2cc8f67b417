"""Learning from further rows, one at a time. How they are split into batches has no effect.

Each row moves the weights a little. While all rows so far are few enough to keep, the patterns are also
learnt anew whenever the rows have doubled, or a class is new. After that the patterns stay.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from clauselens.archive import Archive
from clauselens.arrays import Array, Ints
from clauselens.convolution.learning import ConvolutionalFit
from clauselens.convolution.machine import ConvolutionPlan
from clauselens.convolution.model import PatternSet, pieces
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.target import Target
from clauselens.threads import one_blas_thread

MOST_KEPT_ROWS = 4096  # they are learnt anew in some seconds
_MOST_KEPT_POINTS = 1 << 22  # and go into the model file
_SAMPLED_ROWS = 100  # go into the model itself, for a monitor; fewer if they are large
_RATE = 0.3  # a wholly wrong row's score moves by about this much
_BIAS_RATE = 0.02  # follows the classes' shares over some hundred rows
_NEW_CLASS_ODDS = -2.0  # beside the usual sum of a class: it must earn its first prediction

Planner = Callable[[int], ConvolutionPlan]
"""The settings for so many rows."""


@dataclass
class PatternStream:
    plan: ConvolutionPlan
    model: PatternSet
    progress: Progress
    mean: Array  # as in `Readout`
    pace: Array
    kept: Array  # (rows, channels, height, width): all rows so far, or none
    labels: Array  # of those
    n_fitted: int  # of those, the patterns were learnt from so many

    @classmethod
    def after(cls, fit: ConvolutionalFit, values: Array, classes: Ints) -> Self:
        """A fit that was cut short has no readout and no rows at hand, and goes on from its votes."""
        n_clauses, readout = len(fit.model.weights), fit.readout
        mean = readout.mean if readout else np.zeros(n_clauses, np.float32)
        pace = readout.pace if readout else np.full(n_clauses, 1 / n_clauses, np.float32)
        drawn = np.random.RandomState(0).permutation(len(values))[
            : min(_SAMPLED_ROWS, _room(fit.model) // 16 + 1)
        ]
        model = replace(fit.model, sample=values[drawn].astype(np.float32) if len(values) else None)
        n_kept = len(values) if len(values) < _room(fit.model) else 0
        labels = fit.model.target.labels[classes[:n_kept]].astype(object)
        return cls(fit.machine.plan, model, fit.progress, mean, pace, values[:n_kept].copy(), labels, n_kept)

    @classmethod
    def fitted(cls, fit: ConvolutionalFit, values: Array, classes: Ints, n_jobs: int | None) -> Self:
        deque(fit.steps(values, classes, n_jobs), maxlen=0)
        return cls.after(fit, values, classes)

    def learn(self, values: Array, labels: Array, planner: Planner, n_jobs: int | None) -> Array:
        """Returns what was predicted for each row before it was learnt."""
        self.model.target.with_classes(labels)  # a wrong label is refused before anything changes
        guesses: list[Array] = [labels[:0].astype(object)]
        while len(values):
            n_rows, due = len(values), min(2 * self.n_fitted, _room(self.model))
            if len(self.kept):
                n_rows = min(n_rows, due - len(self.kept))
            unknown = np.flatnonzero(self.model.target.class_numbers(labels[:n_rows]) < 0)
            if len(unknown):
                n_rows = max(int(unknown[0]), 1)  # a new class's first row comes alone
            is_new = len(unknown) > 0 and unknown[0] == 0
            if is_new:
                self._add_classes(self.model.target.with_classes(labels[:1]))
            guesses.append(self._adapt(values[:n_rows], self.model.target.class_numbers(labels[:n_rows])))
            if len(self.kept):
                self.kept = np.concatenate([self.kept, values[:n_rows]])
                self.labels = np.concatenate([self.labels, labels[:n_rows].astype(object)])
                if is_new or len(self.kept) >= due:
                    self._fit_anew(planner(len(self.kept)), n_jobs)
            seen, streamed = self.progress.rows_seen + n_rows, self.progress.rows_streamed + n_rows
            self.progress = replace(self.progress, rows_seen=seen, rows_streamed=streamed)
            values, labels = values[n_rows:], labels[n_rows:]
        return np.concatenate(guesses)

    def snapshot(self) -> Snapshot:
        return Snapshot(self.model, self.progress)

    def store(self, archive: Archive) -> None:
        archive.put("plan", self.plan)
        archive.put("rows_fitted", self.n_fitted)
        archive.arrays |= {"stream.mean": self.mean, "stream.pace": self.pace}
        archive.arrays["stream.rows"] = self.kept.astype(np.float32)
        archive.arrays["stream.classes"] = self.model.target.class_numbers(self.labels)

    @classmethod
    def restore(cls, model: PatternSet, progress: Progress, archive: Archive) -> Self:
        mean, pace = (
            archive.array(f"stream.{name}", np.float32, len(model.weights)) for name in ("mean", "pace")
        )
        kept = archive.array("stream.rows", np.float32, None, *model.bits.layers)
        labels = model.target.labels[archive.array("stream.classes", np.int64, len(kept))].astype(object)
        n_fitted = archive.take("rows_fitted", int)
        if len(kept) >= max(min(2 * n_fitted, _room(model)), 1):
            raise ValueError("it keeps more rows than it can have")
        return cls(archive.take("plan", ConvolutionPlan), model, progress, mean, pace, kept, labels, n_fitted)

    @one_blas_thread
    def _adapt(self, values: Array, classes: Ints) -> Array:
        """One step of gradient descent on the log loss for each row."""
        model, guesses = self.model, []
        weights, bias, gains = model.weights.copy(), model.bias.copy(), model.gains.astype(np.float32)
        for rows in pieces(len(values), model.bits.layers):
            matches = model.matches(model.bits.planes(values[rows]))
            for own_matches, own_class in zip(matches, classes[rows], strict=True):
                own_gains = gains[own_matches]
                errors = softmax(bias + own_gains @ weights)
                guesses.append(errors.argmax())
                errors[own_class] -= 1
                centred = own_gains - self.mean
                step = centred * self.pace
                step *= _RATE / max(step @ centred, 1)  # a row unlike those of the fit would overshoot
                weights -= np.outer(step, errors.astype(np.float32))
                bias += (step @ self.mean - _BIAS_RATE) * errors  # the first part undoes the centring
        self.model = replace(model, weights=weights, bias=bias)
        return np.asarray(model.target.labels[guesses].astype(object))

    def _add_classes(self, target: Target) -> None:
        model = self.model
        known = target.class_numbers(model.target.labels)
        weights = np.zeros((len(model.weights), len(target.classes)), np.float32)
        bias = np.full(len(target.classes), np.mean(model.bias + self.mean @ model.weights) + _NEW_CLASS_ODDS)
        weights[:, known], bias[known] = model.weights, model.bias
        self.model = replace(model, target=target, weights=weights, bias=bias)

    def _fit_anew(self, plan: ConvolutionPlan, n_jobs: int | None) -> None:
        model = self.model
        classes = model.target.class_numbers(self.labels)
        fit = ConvolutionalFit.start(model.kind, plan, model.encoder, model.target, self.kept, classes)
        vars(self).update(vars(self.fitted(fit, self.kept, classes, n_jobs)), progress=self.progress)


def _room(model: PatternSet) -> int:
    """How many rows can be kept."""
    return min(MOST_KEPT_ROWS, _MOST_KEPT_POINTS // math.prod(model.bits.layers))
