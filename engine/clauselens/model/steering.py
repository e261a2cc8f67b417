"""What the analyst changes in a trained model: its cut-off, and the weights of steps and rules."""

import difflib
import json
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from clauselens.encoding import level_text
from clauselens.errors import SettingError
from clauselens.model.clause_set import ClauseSet
from clauselens.model.cutoff import Cutoff
from clauselens.model.edit import Edit, Evidence, Values
from clauselens.model.overlay import broken_direction, near_copies, overlaid, place_of, rule_text, sets_a_rule
from clauselens.model.scorecard import card_of, rebuilt, resized
from clauselens.model.target import Label

MAX_EDITS = 500  # each is made again at every refit of a stream
MAX_REASON = 2000  # characters: a paragraph or two
_ROUNDING = 2.0**-32  # of the largest weight: how far `summable` may have moved one
_LARGEST_WEIGHT = 1e15  # past this, a float has no room left for the other weights


def with_cutoff(model: ClauseSet, cutoff: Cutoff | None) -> ClauseSet:
    """None goes back to the likelier class."""
    target = model.target
    if cutoff is not None and not target.task.has_cutoff:
        found = f"has {len(target.classes)}" if target.classes else target.wording().holds
        raise SettingError(f"A cut-off needs a target with two classes, but {target.name!r} {found}.")
    return replace(model, cutoff=cutoff)


def with_edits(model: ClauseSet, edits: Sequence[Edit]) -> ClauseSet:
    """The model with these edits in place of its own. They may have been made on another of its kind."""
    if not edits and not model.edits:
        return model
    learnt = replace(model, cutoff=None) if model.learnt is None else model.learnt
    card = overlaid(learnt, edits)
    changed = rebuilt(replace(model, edits=tuple(edits), learnt=learnt if edits else None), card)
    if sets_a_rule(model.edits) and card_of(model).size == 0:
        return resized(changed, 0)  # it was asked to do without rules, even those that were set
    return changed


def steered(model: ClauseSet, cutoff: Cutoff | None, edits: Sequence[Edit]) -> ClauseSet:
    """With what was set on an earlier model. The cut-off lapses once a stream has met a third class."""
    model = with_edits(model, edits)
    if cutoff != model.cutoff and model.target.task.has_cutoff:
        return with_cutoff(model, cutoff)
    return model


def edited(
    model: ClauseSet, text: str, weight: float, reason: str = "", output: Label | None = None
) -> ClauseSet:
    """With one more edit. `output` is needed only if the text occurs for several classes."""
    card_of(model)
    if isinstance(weight, bool) or not isinstance(weight, Real) or not abs(weight) <= _LARGEST_WEIGHT:
        raise SettingError(f"weight: expected a number within ±{_LARGEST_WEIGHT:g}, found {weight!r}.")
    if not isinstance(reason, str) or len(reason) > MAX_REASON:
        raise SettingError(f"reason: expected text of at most {MAX_REASON:,} characters.")
    if len(model.edits) >= MAX_EDITS:
        raise SettingError(f"A model takes at most {MAX_EDITS} edits. Undo some, or train it again.")
    edit = replace(_find(model, text, output), weight=float(weight), reason=reason)
    _refuse_against_direction(model, edit)
    return with_edits(model, [*model.edits, edit])


def undone(model: ClauseSet, position: int = -1) -> ClauseSet:
    """Without one of its edits, by default the latest."""
    card_of(model)
    edits = list(model.edits)
    if not edits:
        raise SettingError("The model has no edit to undo.")
    if position not in range(-len(edits), len(edits)):
        raise SettingError(f"position: expected an edit from 0 to {len(edits) - 1}, found {position!r}.")
    del edits[position]
    return with_edits(model, edits)


def _find(model: ClauseSet, text: str, output: Label | None) -> Edit:
    """An edit of the step or rule that changes nothing yet. One that was struck is found among the edits."""
    texts = [model.text(clause) for clause in range(len(model))]
    found = {edit.output: replace(edit, before=edit.weight) for edit in model.edits if edit.text == text}
    for clause in (clause for clause, own in enumerate(texts) if own == text):
        edit = _edit_of(model, clause)
        found[edit.output] = edit
    if not found:
        nearest = difflib.get_close_matches(str(text), texts, n=1)
        hint = f" The nearest is {nearest[0]!r}." if nearest else ""
        raise SettingError(f"The model has no step or rule {text!r}.{hint}")
    names = ", ".join(json.dumps(level_text(label), ensure_ascii=False) for label in found)
    if output is not None:
        found = {label: edit for label, edit in found.items() if _is_label(label, output)}
        if not found:
            raise SettingError(f"output: {text!r} adds to the score of {names}, not of {output!r}.")
    if len(found) > 1:
        raise SettingError(f"{text!r} occurs for the classes {names}. Say which with `output`.")
    return found.popitem()[1]


def _is_label(label: Label, given: Label) -> bool:
    """A command line can give a class only as text."""
    return label == given or level_text(label) == given


def _edit_of(model: ClauseSet, clause: int) -> Edit:
    card, encoder = card_of(model), model.encoder
    starts, fields, allowed = model.conditions
    span = range(starts[clause], starts[clause + 1])
    conditions = tuple(Values.of(encoder.fields[fields[i]], allowed[i]) for i in span)
    weight, label = float(model.weight[clause]), model.target.outputs[model.output[clause]]
    edit = Edit(model.text(clause), weight, "", label, weight, conditions)
    in_force = np.flatnonzero(card.weights)
    n_steps = len(model) - len(in_force)
    if clause < n_steps:
        return edit
    rule = in_force[clause - n_steps]
    share = card.rule_rows[rule] / card.code_rows[: encoder.first_codes[1]].sum()
    evidence = Evidence(float(share), float(card.rule_observed[rule]), float(card.rule_expected[rule]))
    near = near_copies(card, model, card.rule_score[rule], card.rule_allowed[rule])
    spared = [rule_text(encoder, card.rule_allowed[r]) for r in in_force if near[r] and r != rule]
    return replace(edit, evidence=evidence, spared=tuple(spared))


def _refuse_against_direction(model: ClauseSet, edit: Edit) -> None:
    card, encoder = card_of(model), model.encoder
    place = place_of(model, edit)
    if place is None:
        raise SettingError(f"The model no longer has the class or the values of {edit.text!r}.")
    score, allowed = place
    if edit.is_rule:
        added, tolerance = np.where(allowed, edit.weight, 0.0), 0.0
    else:
        code_fields = np.repeat([field.name for field in encoder.fields], np.diff(encoder.first_codes))
        in_step = allowed & (code_fields == edit.conditions[0].field)
        added = np.where(in_step, edit.weight, card.curves[card.variants[score]])
        tolerance = _ROUNDING * np.abs(model.weight).max(initial=0)  # a step may equal the one beside it
    field = broken_direction(card, encoder, added, tolerance)
    if field is not None:
        never = "lowers" if card.directions[field] > 0 else "raises"
        remedy = "Give it the other sign" if edit.is_rule else "Keep it between the steps beside it"
        raise SettingError(
            f"A weight of {edit.weight:g} for {edit.text!r} breaks a direction: a higher "
            f"{encoder.fields[field].name} never {never} the score. {remedy}, or drop the direction."
        )
