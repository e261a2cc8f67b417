"""The order in which a fit takes its rows, and the counts at which it updates the model."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from clauselens.arrays import Codes, Floats, Ints, Words
from clauselens.jit import kernel
from clauselens.recipes.sample import Sample

_VALIDATION_EVERY = 5  # one row in so many: fewer could not tell one size from the next on a small table
_MOST_VALIDATION_ROWS = 40_000
_FIRST_PREFIX = 16
_CHEAP_ROWS = 2048  # up to here an update takes the same few milliseconds, so there can be many


Validation = Literal["random", "latest"]


class Order(NamedTuple):
    rows: Ints  # the training rows, and then the validation rows
    n_training: int


def order_before_encoding(frame: pd.DataFrame, y: Floats, seed: int, validation: Validation) -> Order:
    """For a table with text, whose words must be chosen without the validation rows' targets."""
    hashes = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    as_bytes = np.ascontiguousarray(hashes[:, None].view(np.uint8).T)
    return shuffled(Sample(as_bytes, y, np.ones(len(y))), seed, validation)


def shuffled(sample: Sample, seed: int, validation: Validation = "random") -> Order:
    """The order in which to take these rows.

    The order follows from the rows' content and the seed, so sorting a table does not change its model.
    Validation rows are taken at even steps through the targets, or are the last ones of the table.
    """
    by_content = np.argsort(_hashes(sample.codes, sample.y), kind="stable")
    order = by_content[np.random.RandomState(seed).permutation(sample.size)]
    every = max(_VALIDATION_EVERY, -(-sample.size // _MOST_VALIDATION_ROWS))
    by_target = np.argsort(sample.y[order], kind="stable")
    is_validation = np.zeros(sample.size, bool)
    is_validation[by_target[min(every, sample.size) // 2 :: every]] = True
    if validation == "latest":
        is_validation = order >= sample.size - is_validation.sum()
    order = np.append(order[~is_validation], order[is_validation])
    return Order(order, int((~is_validation).sum()))


def prefixes(n_rows: int, n_scores: int) -> list[int]:
    """Row counts that grow geometrically, short of all rows. An update costs more with many classes."""
    counts = []
    count = float(_FIRST_PREFIX)
    while count < 0.75 * n_rows:
        counts.append(round(count))
        is_cheap = count * n_scores < _CHEAP_ROWS
        count *= max(1.25 if is_cheap else 2.0, n_scores**0.33)
    return counts


@kernel
def _hashes(codes: Codes, y: Floats) -> Words:
    hashes = y.copy().view(np.uint64)
    for column in codes:
        for row in range(len(y)):
            mixed = (hashes[row] ^ (hashes[row] >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
            hashes[row] = mixed + np.uint64(column[row])
    return hashes
