"""The array types of the engine, defined once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

Codes = NDArray[np.uint8]
"""(fields, rows): the bin or level that each row falls in. Code 0 is a missing value."""

Words = NDArray[np.uint64]
"""Truth values packed along the last axis: number i is bit i % 64 of word i // 64."""


def pack(truths: Bools) -> Words:
    """Pack the last axis into words, padded with zeros."""
    packed = np.zeros((*truths.shape[:-1], -(-truths.shape[-1] // 64) * 8), np.uint8)
    packed[..., : -(-truths.shape[-1] // 8)] = np.packbits(truths, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def unpack(words: Words, count: int) -> Bools:
    """The first `count` truth values along the last axis."""
    as_bytes = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=count, bitorder="little").view(np.bool_)
