"""From each class's rules to whole cards: the order that breaks ties, and a card for each size."""

from functools import cache

import numpy as np

from clauselens.arrays import Bools, Codes, Ints
from clauselens.checklist.problem import BestRules
from clauselens.encoding import Encoder
from clauselens.model.checklist import Branch, DecisionList
from clauselens.model.checklist_rule import Rule

_MOST_CARDS = 30  # on the curve: each costs a pass over the rows, and a slider needs no more


class CardMaker:
    """Makes cards for one set of training rows, and remembers them while the search goes on."""

    def __init__(self, encoder: Encoder, codes: Codes, classes: Ints, n_classes: int) -> None:
        self._encoder, self._codes, self._classes, self._n_classes = encoder, codes, classes, n_classes
        self._cards: dict[tuple[Branch, ...], DecisionList] = {}

    def curve(self, found: dict[int, BestRules]) -> tuple[DecisionList, tuple[DecisionList, ...]]:
        """The solver's card, and with it the others that have fewer errors than every smaller one."""
        answer = tuple(Branch(f.best, output) for output, f in found.items() if f.best and f.best.size)
        holds = cache(self._holds)
        wanted = [answer, *_combinations(found)]
        known, self._cards = self._cards, {}
        for branches in wanted:
            if branches not in known:
                known[branches] = self._card(branches, [holds(branch.rule) for branch in branches])
            self._cards[branches] = known[branches]
        card, curve = self._cards[answer], list[DecisionList]()
        for other in sorted(self._cards.values(), key=lambda other: (other.size, other.errors)):
            beats_smaller = not curve or other.errors < curve[-1].errors
            if other is card or (beats_smaller and other.size != card.size):
                curve.append(other)
        return card, tuple(curve)

    def _holds(self, rule: Rule) -> Bools:
        passes, field, codes = self._encoder.passes, self._encoder.literal_field, self._codes
        return rule.holds(lambda literal: passes[literal].take(codes[field[literal]]), codes.shape[1])

    def _card(self, branches: tuple[Branch, ...], holds: list[Bools]) -> DecisionList:
        """The rule that is most often right goes first. Rows left over get their commonest class."""
        right = [
            (self._classes[h] == b.output).sum() / (h.sum() + 1) for b, h in zip(branches, holds, strict=True)
        ]
        order = np.argsort(np.negative(right), kind="stable").tolist()
        deciding = np.full(len(self._classes), len(order))
        for position in reversed(range(len(order))):
            deciding[holds[order[position]]] = position
        cells = deciding * self._n_classes + self._classes
        counts = np.bincount(cells, minlength=(len(order) + 1) * self._n_classes).reshape(len(order) + 1, -1)
        otherwise = 0 if branches and self._n_classes == 2 else int(counts[-1].argmax())
        return DecisionList(tuple(branches[i] for i in order), otherwise, tuple(map(tuple, counts.tolist())))


def _combinations(found: dict[int, BestRules]) -> list[tuple[Branch, ...]]:
    """For each total size, the rules with the fewest errors between them: a knapsack, a class at a time."""
    front: list[tuple[int, int, tuple[Branch, ...]]] = [(0, 0, ())]
    for output, one in found.items():
        joined = []
        for size, errors, branches in front:
            for own_errors, rule in one.front():
                own = (Branch(rule, output),) if rule.size else ()
                joined.append((size + rule.size, errors + own_errors, branches + own))
        front = []
        for entry in sorted(joined, key=lambda entry: entry[:2]):
            if not front or entry[1] < front[-1][1]:
                front.append(entry)
        if len(front) > _MOST_CARDS:
            front = [front[i] for i in np.linspace(0, len(front) - 1, _MOST_CARDS).round().astype(int)]
    return [branches for _, _, branches in front]
