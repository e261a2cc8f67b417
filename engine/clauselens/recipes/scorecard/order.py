"""The order in which a fit takes its rows, and the counts at which it updates the model."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Codes, Floats, Ints, Words
from clauselens.jit import kernel
from clauselens.recipes.sample import Sample

_VALIDATION_EVERY = 5  # one row in so many: fewer could not tell one size from the next on a small table
_MOST_VALIDATION_ROWS = 40_000
# More rows with the same values are no copies, but a common case, which both sides should have.
_FEW_COPIES = 10
_COPIES_SHARE = 0.002
_FEWEST_DISTINCT = 50  # with fewer, the training rows could not spare a whole case
_FIRST_PREFIX = 16
_DEAR_GROWTH = 3.0  # past those, so that all prefixes together cost less than one more round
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
    Validation rows are taken at even steps through the targets, or are the last ones of the table. They are
    the same for every seed, so that one table has one size of model.
    """
    by_content = np.argsort(_hashes(sample.codes, sample.y), kind="stable")
    order = by_content[np.random.RandomState(0).permutation(sample.size)]
    is_validation = _every_few(_hashes(sample.codes, np.zeros(sample.size))[order], sample.y[order])
    if validation == "latest":
        is_validation = order >= sample.size - is_validation.sum()
    training = np.random.RandomState(seed).permutation(order[~is_validation])
    return Order(np.append(training, order[is_validation]), len(training))


def _every_few(content: Words, y: Floats) -> Bools:
    """Rows at even steps through the targets. Copies go together, or one would give the other away."""
    _, first, copy_of, copies = np.unique(content, return_index=True, return_inverse=True, return_counts=True)
    is_copy = copies[copy_of] <= max(_FEW_COPIES, _COPIES_SHARE * len(y))
    leader = np.where(is_copy, first[copy_of], np.arange(len(y)))
    leaders = np.flatnonzero(leader == np.arange(len(y)))
    if len(leaders) < _FEWEST_DISTINCT:
        leader = leaders = np.arange(len(y))
    every = max(_VALIDATION_EVERY, -(-len(y) // _MOST_VALIDATION_ROWS))
    by_target = leaders[np.argsort(y[leaders], kind="stable")]
    return np.isin(leader, by_target[min(every, len(leaders)) // 2 :: every])


def prefixes(n_rows: int, n_scores: int, has_words: bool) -> list[int]:
    """Row counts that grow geometrically, short of all rows. Words and many classes make an update dear."""
    cheap_growth = 1.6 if has_words else 1.25
    counts = []
    count = float(_FIRST_PREFIX)
    while count < 0.75 * n_rows:
        counts.append(round(count))
        is_cheap = count * n_scores < _CHEAP_ROWS
        count *= max(cheap_growth if is_cheap else _DEAR_GROWTH, n_scores**0.33)
    return counts


@kernel
def _hashes(codes: Codes, y: Floats) -> Words:
    hashes = y.copy().view(np.uint64)
    for column in codes:
        for row in range(len(y)):
            mixed = (hashes[row] ^ (hashes[row] >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
            hashes[row] = mixed + np.uint64(column[row])
    return hashes
