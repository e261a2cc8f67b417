"""What the analyst changes in a trained model: its cut-off, and the weights of steps and rules."""

import difflib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clauselens.encoding import level_text
from clauselens.encoding.columns import refuse_surrogates
from clauselens.errors import SettingError
from clauselens.model.clause_set import ClauseSet
from clauselens.model.cutoff import Cutoff
from clauselens.model.edit import Edit, Values
from clauselens.model.scorecard import Scorecard, as_scorecard
from clauselens.model.target import Label
from clauselens.model.terms import kind_named_by
from clauselens.model.terms.base import PlacedEdit
from clauselens.model.terms.curve import CurveTerm
from clauselens.settings import fits_a_float

MAX_EDITS = 500  # each is made again at every refit of a stream
MAX_REASON = 2000  # characters: a paragraph or two
_LARGEST_WEIGHT = 1e15  # past this, a float has no room left for the other weights


@dataclass(frozen=True)
class Steering:
    """Choices that are kept apart from a model that learns on, and applied to each model that it makes."""

    cutoff: Cutoff | None = None
    edits: tuple[Edit, ...] = ()
    most_rules: int | None = None

    def applied(self, model: ClauseSet) -> ClauseSet:
        model = steered(model, self.cutoff, self.edits)
        return model if self.most_rules is None else as_scorecard(model).resized(self.most_rules)


def with_cutoff(model: ClauseSet, cutoff: Cutoff | None) -> ClauseSet:
    """None goes back to the likelier class."""
    target = model.target
    if cutoff is not None and not target.task.has_cutoff:
        raise SettingError(
            f"A cut-off needs a target with two classes, but {target.name!r} {target.wording().holds}."
        )
    return replace(model, cutoff=cutoff)


def with_edits(model: ClauseSet, edits: Sequence[Edit]) -> ClauseSet:
    """The model with these edits in place of its own. They may have been made on another of its kind."""
    if not edits and not model.edits:
        return model
    return _overlaid(as_scorecard(model), edits)


def steered(model: ClauseSet, cutoff: Cutoff | None, edits: Sequence[Edit]) -> ClauseSet:
    """With what was set on an earlier model. The cut-off lapses once a stream has met a third class."""
    model = with_edits(model, edits)
    if cutoff != model.cutoff and model.target.task.has_cutoff:
        return with_cutoff(model, cutoff)
    return model


def edited(
    model: ClauseSet, text: str, weight: float, reason: str = "", output: Label | None = None
) -> Scorecard:
    """With one more edit. `output` is needed only if the text occurs for several classes."""
    model = as_scorecard(model)
    if isinstance(weight, bool) or not fits_a_float(weight) or not abs(weight) <= _LARGEST_WEIGHT:
        raise SettingError(f"weight: expected a number within ±{_LARGEST_WEIGHT:g}, found {weight!r}.")
    if not isinstance(reason, str) or len(reason) > MAX_REASON:
        raise SettingError(f"reason: expected text of at most {MAX_REASON:,} characters.")
    refuse_surrogates("reason", [reason])
    if len(model.edits) >= MAX_EDITS:
        raise SettingError(f"A model takes at most {MAX_EDITS} edits. Undo some, or train it again.")
    edit = replace(_find(model, text, output), weight=float(weight), reason=reason)
    placed = PlacedEdit.of(edit, model)
    if placed is None:
        raise SettingError(f"The model no longer has the class or the values of {edit.text!r}.")
    kind_named_by(edit, model.encoder).check_directions(placed, model.card, model)
    return _overlaid(model, [*model.edits, edit])


def undone(model: ClauseSet, position: int = -1) -> ClauseSet:
    """Without one of its edits, by default the latest."""
    edits = list(as_scorecard(model).edits)
    if not edits:
        raise SettingError("The model has no edit to undo.")
    if position not in range(-len(edits), len(edits)):
        raise SettingError(f"position: expected an edit from 0 to {len(edits) - 1}, found {position!r}.")
    del edits[position]
    return with_edits(model, edits)


def _find(model: Scorecard, text: str, output: Label | None) -> Edit:
    """An edit of the step or rule that changes nothing yet. One that was struck is found among the edits."""
    texts = [model.text(clause) for clause in range(len(model))]
    found = {edit.output: replace(edit, before=edit.weight) for edit in model.edits if edit.text == text}
    for clause in (clause for clause, own in enumerate(texts) if own == text):
        edit = _edit_of(model, clause)
        found[edit.output] = edit
    if not found:
        found = {edit.output: edit for edit in _edits_of_pieces(model) if edit.text == text}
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


def _edit_of(model: Scorecard, clause: int) -> Edit:
    starts, fields, allowed = model.conditions
    span = range(starts[clause], starts[clause + 1])
    conditions = tuple(Values.of(model.encoder.fields[fields[i]], allowed[i]) for i in span)
    weight, label = float(model.weight[clause]), model.target.outputs[model.output[clause]]
    edit = Edit(model.text(clause), weight, "", label, weight, conditions)
    term = next(term for term in model.terms if clause in term.clauses)
    return term.completed(edit, term.clauses.tolist().index(clause), model.card, model)


def _edits_of_pieces(model: Scorecard) -> Iterator[Edit]:
    """An edit makes a sloped piece one step. Its weight `before` is the mean over its rows."""
    for term in model.terms_of(CurveTerm):
        field, label = (
            model.encoder.fields[term.field[0]],
            model.target.outputs[model.output[term.clauses[0]]],
        )
        for piece in term.pieces:
            mean = float(np.average(term.weight[piece.lines], weights=term.rows[piece.lines] + 1e-9))
            yield Edit(term.text_of(piece), mean, "", label, mean, (Values.of(field, piece.allowed),))


def _overlaid(model: Scorecard, edits: Sequence[Edit]) -> Scorecard:
    """Edits are made on the learnt card, in order and at every size. The recipe learns on without them."""
    learnt = replace(model.unedited, cutoff=None).with_all_sizes()
    card = learnt.edited_card(edits)
    changed = replace(model, edits=tuple(edits), learnt=learnt if edits else None).with_card(card)
    if model.card.size == 0 and any(edit.sets_a_rule for edit in model.edits):
        # A model that was sized to no rules stays so, though an edit sets a rule's weight.
        return changed.resized(0)
    return changed
