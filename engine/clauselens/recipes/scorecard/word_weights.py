"""The part of a score that the words of a text give, which is fixed before curves and rules are sought."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Codes, Floats, Ints
from clauselens.encoding import HAS
from clauselens.jit import kernel


class WordWeights(NamedTuple):
    """What each term adds to one score if the text has it."""

    fields: Ints  # positions in the whole encoder
    weights: Floats
    bias: float

    def scores(self, codes: Codes) -> Floats:
        return _add_weights(self.fields, self.weights, np.ascontiguousarray(codes)) + self.bias


@kernel
def _add_weights(fields: Ints, weights: Floats, codes: Codes) -> Floats:
    scores = np.zeros(codes.shape[1])
    for i in range(len(fields)):
        column, weight = codes[fields[i]], weights[i]
        for row in range(len(scores)):
            scores[row] += weight * (column[row] == HAS)
    return scores
