"""From the codes that a condition allows to the literals that say so."""

import numpy as np

from clauselens.arrays import Ints, Words
from clauselens.jit import kernel


@kernel
def include_literals(
    clause: Ints, allowed: Words, spans: Ints, literals: Ints, passes: Words, passing: Words, include: Words
) -> None:
    """Of the literals that pass every allowed code, include the narrowest ones that each bar something more.

    Condition i belongs to `clause[i]`, and `spans[i]` is its field's part of `literals`, narrowest first.
    `allowed`, `passes` and `passing` are packed codes. `passing` ends as what the literals let through.
    """
    for i in range(len(clause)):
        for literal in literals[spans[i, 0] : spans[i, 1]]:
            wide_enough, bars_more = True, False
            for word in range(allowed.shape[1]):
                wide_enough &= allowed[i, word] & ~passes[literal, word] == 0
                bars_more |= passing[i, word] & ~passes[literal, word] != 0
            if wide_enough and bars_more:
                include[clause[i], literal // 64] |= np.uint64(1) << np.uint64(literal % 64)
                for word in range(allowed.shape[1]):
                    passing[i, word] &= passes[literal, word]
