"""A scorecard of two classes in whole points, and the columns on which a row lost them."""

from dataclasses import replace

import numpy as np

from clauselens.arrays import Array, Codes, Floats, Ints
from clauselens.encoding import level_text
from clauselens.errors import SettingError
from clauselens.model.clause_set import ClauseSet
from clauselens.model.point_scale import PointScale
from clauselens.model.scorecard import Scorecard, as_scorecard
from clauselens.model.target import Target

POINTS = Target("points")


def with_points(model: ClauseSet, scale: PointScale | None) -> Scorecard:
    """None takes the scale away. Predictions and probabilities stay as they are."""
    card, target = as_scorecard(model), model.target
    if scale is None:
        return replace(card, points=None)
    if not target.task.has_cutoff:
        raise SettingError(f"Points need a target with two classes, and {target.name!r} is not one.")
    by_name = {level_text(label): label for label in target.classes}  # a command line gives only text
    good = target.classes[0] if scale.good is None else by_name.get(level_text(scale.good), scale.good)
    if good not in target.classes:
        raise SettingError(f"good: expected one of {target.classes}, found {scale.good!r}.")
    for wording in scale.wordings:
        if wording.feature not in model.encoder.features:
            raise SettingError(f"A reason is for a column that the model has, and not {wording.feature!r}.")
    return replace(card, points=replace(scale, good=target.classes[target.classes.index(good)]))


def in_points(model: ClauseSet) -> ClauseSet:
    """The same clauses with whole points as their weights: a model whose prediction is a row's points."""
    scale, target = model.points, model.target
    if scale is None:
        raise SettingError("The model has no scale of points. Give it one first, as by `with_points`.")
    weights = np.rint(scale.factor(target) * model.score_weight) + 0.0
    base = np.rint([scale.points_at(float(model.score_bias[0]), target)])
    outputs = np.zeros(len(model), np.int64)
    return ClauseSet(model.encoder, POINTS, model.include, outputs, weights, base, model.background)


def row_points(model: ClauseSet, codes: Codes) -> Ints:
    return in_points(model).scores(codes)[:, 0].astype(np.int64)


def points_lost(model: Scorecard, codes: Codes) -> Ints:
    """(rows, features): what each row would gain at the column's best step, with all else as it is.

    That includes the rules. It is 0 where the row's own value does better than the column's average one.
    """
    scaled, encoder = in_points(model), model.encoder
    starts, fields, allowed = scaled.conditions
    clause_of = np.repeat(np.arange(len(scaled)), np.diff(starts))
    own, lost = scaled.scores(codes)[:, 0], np.zeros((codes.shape[1], len(encoder.features)))
    tried = codes.copy()
    for field in np.unique(fields[scaled.weight[clause_of] != 0]).tolist():
        rows = model.card.code_rows[encoder.codes_of(field)]
        mentions = allowed[fields == field, : len(rows)]
        steps, shares = _steps(mentions, rows)
        if (np.diff(starts)[clause_of[fields == field]] == 1).all():
            # A field in no rule needs only its weights. Thousands of words are too many to score again.
            by_code = scaled.weight[clause_of[fields == field]] @ mentions
            gains = by_code[steps, None] - by_code[codes[field]]
        else:
            gains = np.empty((len(steps), len(own)))
            for number, code in enumerate(steps):
                tried[field] = code
                gains[number] = scaled.scores(tried)[:, 0] - own
            tried[field] = codes[field]
        is_unfavourable = shares @ gains >= 0
        lost[:, encoder.field_feature[field]] += gains[shares > 0].max(axis=0).clip(0) * is_unfavourable
    return lost.astype(np.int64)


def _steps(mentions: Array, rows: Floats) -> tuple[Ints, Floats]:
    """One code of each set that no clause tells apart, and the training rows of each set."""
    _, first, step = np.unique(mentions, axis=1, return_index=True, return_inverse=True)
    return first, np.bincount(step.ravel(), rows).astype(np.float64)
