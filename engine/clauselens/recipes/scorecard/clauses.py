"""The search's clauses: ANDs of conditions on up to four fields. The bias, a step and a rule are each one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clauselens import simd
from clauselens.arrays import Array, Bools, Codes, Floats, Ints, Words
from clauselens.encoding.fields.base import MAX_CODES
from clauselens.jit import kernel
from clauselens.model.firing import Groups, add_sums, patterns_of, sum_by_clause, sum_tables

MOST_CONDITIONS = 4  # a person cannot hold a longer rule in mind
UNUSED = -1

# Row weights are rounded to this many bits for `cross`. That is enough for a Hessian: gradients stay exact.
_WEIGHT_BITS = 7


class Clauses(NamedTuple):
    fields: Ints  # (clauses, MOST_CONDITIONS), with UNUSED in the spare places
    allowed: Bools  # (clauses, MOST_CONDITIONS, MAX_CODES): the codes that pass each condition
    penalty: Floats  # (clauses,): the precision of the prior on its weight
    sign: Floats  # (clauses,): +1 or -1 if the weight must have that sign, else 0

    @classmethod
    def blank(cls, count: int, width: int = MOST_CONDITIONS) -> "Clauses":
        """Clauses with no condition, which hold for every row."""
        fields = np.full((count, width), UNUSED)
        allowed = np.zeros((count, width, MAX_CODES), bool)
        return cls(fields, allowed, np.zeros(count), np.zeros(count))

    @classmethod
    def of_conditions(cls, count: int, clause: Ints, field: Ints, allowed: Bools) -> "Clauses":
        """From each condition's clause, in order, with its field and the codes that pass."""
        place = np.arange(len(clause)) - clause.searchsorted(clause)
        clauses = cls.blank(count, max(MOST_CONDITIONS, place.max(initial=0) + 1))
        clauses.fields[clause, place] = field
        clauses.allowed[clause, place, : allowed.shape[1]] = allowed
        return clauses

    @classmethod
    def joined(cls, parts: Iterable["Clauses"]) -> "Clauses":
        parts = list(parts)
        width = max(part.fields.shape[1] for part in parts)
        return cls(*map(np.concatenate, zip(*(part.widened(width) for part in parts), strict=True)))

    def widened(self, width: int) -> "Clauses":
        """With room for so many conditions. Only an ensemble's clauses have more than a rule's."""
        if width == self.fields.shape[1]:
            return self
        spare = Clauses.blank(self.size, width - self.fields.shape[1])
        return self._replace(
            fields=np.hstack([self.fields, spare.fields]), allowed=np.hstack([self.allowed, spare.allowed])
        )

    @property
    def size(self) -> int:
        return len(self.sign)

    @property
    def lengths(self) -> Ints:
        return np.asarray((self.fields != UNUSED).sum(axis=1))

    def take(self, which: Array | slice) -> "Clauses":
        return Clauses(self.fields[which], self.allowed[which], self.penalty[which], self.sign[which])

    def fired(self, codes: Codes) -> "Design":
        return Design(_fire(self.fields, self.allowed, codes))


class SlicedWeights(NamedTuple):
    """Row weights as whole multiples of `unit`, bit-sliced: each binary digit is packed as rows are."""

    digits: Words  # (binary digits, words)
    unit: float

    @classmethod
    def of(cls, weights: Floats) -> "SlicedWeights":
        largest = weights.max()
        all_alike = ((weights == largest) | (weights == 0)).all()
        n_digits = 1 if all_alike else _WEIGHT_BITS
        unit = largest / (2**n_digits - 1) or 1.0
        return cls(_digits(weights / unit, n_digits), unit)


@dataclass(frozen=True)
class Design:
    """The design matrix of some clauses, with one bit for each clause and row."""

    bits: Words  # (clauses, words)

    def take(self, which: Array | slice) -> "Design":
        return Design(self.bits[which])

    def scores(self, weights: Floats) -> Floats:
        """(rows,): the sum of the weights of the clauses that hold."""
        scores = np.zeros((1, 64 * self.bits.shape[1]))
        add_sums(self._patterns, self._groups, sum_tables(self._groups, weights), scores, 0)
        return np.asarray(scores[0])

    def sums(self, values: Floats) -> Floats:
        """(clauses,): the sum of the values over each clause's rows."""
        return sum_by_clause(self._patterns, self._groups, values[None], len(self.bits))

    def counts(self, rows: SlicedWeights) -> Ints:
        """(clauses,): how many rows each holds on, if `rows` weigh 1 or nothing."""
        return np.asarray(np.bitwise_count(self.bits & rows.digits[0]).sum(axis=1, dtype=np.int64))

    def cross(self, other: "Design", weights: SlicedWeights) -> Floats:
        """(clauses, other's clauses): the weight of the rows that two clauses share."""
        return _cross(self.bits, other.bits, weights.digits, other is self) * weights.unit

    @cached_property
    def _groups(self) -> Groups:
        count = len(self.bits)
        members = np.arange(count + -count % 8)
        members[count:] = -1
        return Groups(members.reshape(-1, 8), np.zeros(len(members) // 8, np.int64))

    @cached_property
    def _patterns(self) -> Array:
        return patterns_of(self.bits, self._groups)


@kernel
def mark_rows(column: Codes, allowed: Bools, marks: Words) -> None:
    """Set `marks` to the rows whose code is allowed, with one comparison for each run of codes."""
    for word in range(len(marks)):
        marks[word] = 0
    low = 0
    while low < len(allowed):
        high = low
        if allowed[low]:
            while high + 1 < len(allowed) and allowed[high + 1]:
                high += 1
            for word in range(len(marks)):
                marks[word] |= simd.between(column, 64 * word, low, high)
        low = high + 1


@kernel
def _fire(fields: Ints, allowed: Bools, codes: Codes) -> Words:
    bits = np.full((len(fields), codes.shape[1] // 64), ~np.uint64(0))
    marks = np.empty(bits.shape[1], np.uint64)
    for clause in range(len(fields)):
        for place in range(fields.shape[1]):
            if fields[clause, place] != UNUSED:
                mark_rows(codes[fields[clause, place]], allowed[clause, place], marks)
                for word in range(len(marks)):
                    bits[clause, word] &= marks[word]
    return bits


@kernel
def _digits(values: Floats, n_digits: int) -> Words:
    """Each row's rounding error is passed on to the next, so that many small values still add up."""
    rounded = np.empty(len(values), np.uint8)
    total, before = 0.5, 0
    for row in range(len(values)):
        total += values[row]
        rounded[row] = min(int(total) - before, (1 << n_digits) - 1)
        before = int(total)
    digits = np.empty((n_digits, len(values) // 64), np.uint64)
    for digit in range(n_digits - 1, -1, -1):
        for word in range(digits.shape[1]):
            digits[digit, word] = simd.between(rounded, 64 * word, 1 << digit, 255)
        below = np.uint8((1 << digit) - 1)
        for row in range(len(values)):
            rounded[row] &= below
    return digits


@kernel
def _cross(left: Words, right: Words, digits: Words, symmetric: bool) -> Floats:
    shared = np.zeros((len(left), len(right)))
    masked = np.empty(left.shape[1], np.uint64)
    for i in range(len(left)):
        for digit in range(len(digits)):
            for word in range(len(masked)):
                masked[word] = left[i, word] & digits[digit, word]
            for j in range(i + 1 if symmetric else len(right)):
                other, count = right[j], 0
                for word in range(len(masked)):
                    count += simd.count_bits(masked[word] & other[word])
                shared[i, j] += count << digit
        for j in range(i if symmetric else 0):
            shared[j, i] = shared[i, j]
    return shared
