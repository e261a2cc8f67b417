"""Rules with one condition turned round.

Beside a curve on a, `a AND b` says what `a AND NOT b` does with the opposite sign. A greedy search can so end
with two rules where one of their flips would do.
"""

import numpy as np

from clauselens.arrays import Bools
from clauselens.encoding import MISSING
from clauselens.recipes.scorecard.clauses import UNUSED, Clauses
from clauselens.recipes.scorecard.rows import Layout


def flips(rules: Clauses, layout: Layout) -> Clauses:
    """Each has the opposite sign. A rule on a field with a direction has none, as they would break it."""
    found = [Clauses.blank(0)]
    for rule, place in np.argwhere(rules.fields != UNUSED):
        flip = rules.take(np.array([rule]))
        fields = flip.fields[flip.fields != UNUSED]
        opposite = _opposite(flip.allowed[0, place], layout, flip.fields[0, place])
        if opposite is not None and not layout.direction[fields].any():
            flip.allowed[0, place] = opposite
            found.append(flip._replace(sign=-flip.sign))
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
