"""A whole scorecard as plain text."""

from collections.abc import Callable, Iterator

import numpy as np

from clauselens.explain.rule_groups import FEW_RULES, RuleLine, overview, rule_groups, rule_lines
from clauselens.explain.scorecard import curves, rules
from clauselens.model.clause_set import ClauseSet
from clauselens.model.cutoff import Cutoff
from clauselens.model.edit import Edit
from clauselens.model.points import in_points
from clauselens.model.scorecard import Scorecard
from clauselens.model.task.wording import digits
from clauselens.model.terms.curve import CurveTerm
from clauselens.model.terms.pieces import CurvePiece

CAPPED = (
    "The search reached its cap on rules while more were still helping, so the data did not choose this "
    "size. Raise max_rules, or use the ensemble."
)


def summary(model: Scorecard, every_step: bool = False) -> str:
    """For each output the bias and the curves by importance. Then the rules, each once for all outputs."""
    lines = [
        f"Scorecard for {model.target.name}, learnt from {model.training_rows:,.0f} rows.{rows_note(model)}"
    ]
    if model.is_capped:
        lines.append(CAPPED)
    for score, output in enumerate(model.target.task.scored_outputs):
        lines += ["", f"Start at {digits(model.bias[output])} and add every line that holds."]
        lines += [f"The sum is {meaning_of_score(model, output)}."]
        for term in model.curves_of(score):
            lines += _curve_lines(model, term, term.single_lines() if every_step else term.pieces)
    lines += _rule_lines(model)
    if model.cutoff is not None:
        lines += ["", cutoff_sentence(model), f"That is a sum of {model.cutoff_score:z.4f} or more."]
    if model.points is not None:
        lines += ["", "Points", *points_sentences(model)]
        for table in (curves(model), rules(model)):
            lines += [
                f"{points:>+17}   {text}" for points, text in zip(table["points"], table["text"], strict=True)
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


def rows_note(model: ClauseSet) -> str:
    """To follow a sentence about the rows behind each line."""
    if not model.target.task.beside:
        return ""
    counted_by = model.target.exposure or "time at risk"
    return f" Rows are weighted by their {counted_by}, so they are no head count."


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


def pieces_note(term: CurveTerm, say_weight: Callable[[float], str]) -> str:
    """How true a curve's sloped pieces are to its steps."""
    deviation = say_weight(max(piece.deviation for piece in term.pieces)).lstrip("+")
    return f"The model has {len(term.clauses)} steps, within ±{deviation} of these lines."


def outcome(model: ClauseSet, mean: float) -> str:
    """A mean value, or a share that is not rounded to none or all."""
    if np.isnan(mean):
        return "-"
    return model.target.task.say_outcome(mean)


def _curve_lines(model: Scorecard, term: CurveTerm, pieces: list[CurvePiece]) -> Iterator[str]:
    weights = [" to ".join(dict.fromkeys(_weight(model, end) for end in (p.start, p.end))) for p in pieces]
    width = max(17, 2 + max(map(len, weights)))
    yield from ("", term.title, f"{'add':>{width}}{'rows':>10}{'observed':>11}")
    for piece, weight in zip(pieces, weights, strict=True):
        figures = f"{weight:>{width}}{piece.rows:>10,.0f}{outcome(model, piece.observed):>11}"
        slope = f"   ({words})" if (words := piece.slope_in_words()) else ""
        yield f"{figures}   {term.text_of(piece)}{slope}"
    if len(pieces) < len(term.clauses):
        yield f"{'':4}{pieces_note(term, lambda deviation: digits(deviation, 2))}"


def _rule_lines(model: Scorecard) -> Iterator[str]:
    rules = rule_lines(model)
    yield from ("", "Rules" if rules else "No rules.")
    if len(rules) <= FEW_RULES:
        for rule in rules:
            yield from _rule(model, rule)
        return
    groups = rule_groups(rules)
    yield overview(groups)
    for rank, group in enumerate(groups, start=1):
        yield from ("", f"{rank}. {', '.join(group.names)}: {group.share:.1%} of the rules' effect")
        for rule in group.rules:
            yield from _rule(model, rule)


def _rule(model: Scorecard, rule: RuleLine) -> Iterator[str]:
    term, outputs = rule.term, model.output[rule.term.clauses].tolist()
    labels = [model.target.outputs[output] for output in outputs]
    for_class = f" (for {labels[rule.line]})" if model.target.n_scores > 1 else ""
    yield f"{_weight(model, rule.weight):>17}   {term.title}{for_class}"
    before, after = model.target.wording(outputs[rule.line]).observed
    seen = f"on {term.rows[rule.line]:,.0f} rows, {before}{outcome(model, term.observed[rule.line])}{after}"
    yield f"{'':17}   {seen}, where the curves alone expect {outcome(model, term.expected[rule.line])}"
    if others := [f"{_weight(model, term.weight[line])} for {labels[line]}" for line in rule.other_lines]:
        yield f"{'':17}   also {', '.join(others)}"


def _weight(model: ClauseSet, weight: float) -> str:
    return model.target.task.say_weight(weight)
