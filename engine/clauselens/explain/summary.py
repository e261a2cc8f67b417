"""A whole scorecard as plain text."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from clauselens.explain.scorecard import curves, rules
from clauselens.model.clause_set import ClauseSet
from clauselens.model.cutoff import Cutoff
from clauselens.model.edit import Edit
from clauselens.model.points import in_points
from clauselens.model.scorecard import Scorecard
from clauselens.model.task.wording import digits


def summary(model: Scorecard) -> str:
    """For each output: the bias, then the curves by importance, then the rules."""
    steps, found = curves(model), rules(model)
    lines = [f"Scorecard for {model.target.name}, learnt from {model.training_rows:,.0f} rows."]
    for output in model.target.task.scored_outputs:
        own_steps = steps[model.output[steps.index] == output]
        own_rules = found[model.output[found.index] == output]
        lines += ["", f"Start at {digits(model.bias[output])} and add every line that holds."]
        lines += [f"The sum is {meaning_of_score(model, output)}."]
        lines += _curve_lines(model, own_steps)
        lines += _rule_lines(model, own_rules)
    if model.cutoff is not None:
        lines += ["", cutoff_sentence(model), f"That is a sum of {model.cutoff_score:z.4f} or more."]
    if model.points is not None:
        lines += ["", "Points", *points_sentences(model)]
        lines += [
            f"{line['points']:>+17}   {line['text']}" for _, line in pd.concat([steps, found]).iterrows()
        ]
    if model.edits:
        lines += ["", "Edits", *(f"{'':4}{edit_sentence(model, edit)}" for edit in model.edits)]
    return "\n".join(lines)


def points_sentences(model: Scorecard) -> list[str]:
    assert model.points is not None
    at_cutoff = model.points.points_at(model.cutoff_score or 0.0, model.target)
    return [
        model.points.in_words(model.target),
        f"Start at {in_points(model).bias[0]:.0f} points, and add every line that holds.",
        f"The cut-off lies at {at_cutoff:.1f} points. The prediction goes by the sum before rounding.",
    ]


def cutoff_sentence(model: ClauseSet) -> str:
    """For a model of two classes."""
    cutoff = model.cutoff or Cutoff(0.5)
    sentence = f"Cut-off: it says {model.target.classes[1]} from a probability of {cutoff.probability:.4g} up"
    if cutoff.costs is None:
        return f"{sentence}."
    miss, false_alarm = cutoff.costs.miss, cutoff.costs.false_alarm
    costs = f"a miss costs {miss:,g} and a false alarm {false_alarm:,g}"
    if cutoff.probability == cutoff.costs.break_even:
        return f"{sentence}, since {costs}."
    return f"{sentence}. That was chosen by hand, where {costs}."


def edit_sentence(model: ClauseSet, edit: Edit) -> str:
    """Such as `age < 25: struck, was +0.31. Reason: not allowed`."""
    subject = f"{edit.text} (for {edit.output})" if model.target.n_scores > 1 else edit.text
    change = f"set to {_weight(model, edit.weight)}" if edit.weight else "struck"
    reason = f" Reason: {' '.join(edit.reason.split())}" if edit.reason else ""
    return f"{subject}: {change}, was {_weight(model, edit.before)}.{reason}"


def meaning_of_score(model: ClauseSet, output: int) -> str:
    return model.target.wording(output).score


def rule_evidence(model: ClauseSet, rule: pd.Series) -> str:
    """For a row of `rules`, such as "on 412 rows, 44% are yes, where the curves alone expect 19%"."""
    observed, expected = outcome(model, rule["observed"]), outcome(model, rule["expected"])
    before, after = model.target.wording(model.target.outputs.index(rule["output"])).observed
    return f"on {rule['rows']:,} rows, {before}{observed}{after}, where the curves alone expect {expected}"


def outcome(model: ClauseSet, mean: float) -> str:
    """A mean value, or a share that is not rounded to none or all."""
    if np.isnan(mean):
        return "-"
    return model.target.task.say_outcome(mean)


def _curve_lines(model: ClauseSet, steps: pd.DataFrame) -> Iterator[str]:
    for feature, curve in steps.groupby("feature", sort=False):
        yield from ("", str(feature), f"{'add':>17}{'rows':>10}{'observed':>11}")
        for _, step in curve.iterrows():
            weight, observed = _weight(model, step["weight"]), outcome(model, step["observed"])
            yield f"{weight:>17}{step['rows']:>10,}{observed:>11}   {step['text']}"


def _rule_lines(model: ClauseSet, found: pd.DataFrame) -> Iterator[str]:
    yield from ("", "Rules" if len(found) else "No rules.")
    for _, rule in found.iterrows():
        yield f"{_weight(model, rule['weight']):>17}   {rule['text']}"
        yield f"{'':17}   {rule_evidence(model, rule)}"


def _weight(model: ClauseSet, weight: float) -> str:
    return model.target.task.say_weight(weight)
