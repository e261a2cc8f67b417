"""Rules with one condition negated.

Beside a curve on a, `a AND b` says what `a AND NOT b` does with the opposite sign. A greedy search can so end
with two rules where one of these would do.
"""

import numpy as np

from clauselens.arrays import Bools
from clauselens.encoding import MISSING
from clauselens.recipes.scorecard.clauses import UNUSED, Clauses
from clauselens.recipes.scorecard.rows import Layout


def negations(rules: Clauses, layout: Layout) -> Clauses:
    """One for each condition, with the opposite sign. None on a field with a direction, as it would break."""
    found = [Clauses.blank(0)]
    for rule, place in np.argwhere(rules.fields != UNUSED):
        negated = rules.take(np.array([rule]))
        fields = negated.fields[negated.fields != UNUSED]
        opposite = _opposite(negated.allowed[0, place], layout, negated.fields[0, place])
        if opposite is not None and not layout.direction[fields].any():
            negated.allowed[0, place] = opposite
            found.append(negated._replace(sign=-negated.sign))
    return Clauses.joined(found)


def _opposite(allowed: Bools, layout: Layout, field: int) -> Bools | None:
    """The other levels, or the other end of the scale. None if no one condition can say it."""
    stop = layout.n_codes[field] if layout.has_levels[field] else layout.stop[field]
    one_sided = allowed[1] != allowed[stop - 1]
    if allowed[MISSING] or not (layout.has_levels[field] or one_sided):
        return None
    opposite = np.zeros_like(allowed)
    opposite[1:stop] = ~allowed[1:stop]
    return opposite
