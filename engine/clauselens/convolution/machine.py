"""The automata of a convolutional machine: banks of clauses that all classes share, each with its window."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Array, Ints, Words, pack, unpack
from clauselens.convolution import kernels
from clauselens.convolution.kernels import SharedBank, SharedRule
from clauselens.convolution.model import PatternBank, clause_lists
from clauselens.convolution.windows import Window
from clauselens.threads import each
from clauselens.tsetlin.kernels import PICK_RANGE, POOL_WORDS
from clauselens.tsetlin.machine import fresh_states, mask_pool, pick_pool

WATCHED = 32  # clauses of a bank, whose automata go into each snapshot


@dataclass(frozen=True)
class ConvolutionPlan:
    """The settings in force."""

    n_clauses: int  # in all
    n_banks: int
    threshold: int  # of a bank's vote
    specificity: float
    max_literals: int
    epochs: int
    patch: tuple[int, int] | None
    seed: int

    @property
    def bank_sizes(self) -> list[int]:
        """In whole words of 64. The model leaves out what the last has too many."""
        words = np.array_split(np.arange(-(-self.n_clauses // 64)), self.n_banks)
        return [64 * len(own) for own in words]


@dataclass(frozen=True)
class ConvolutionalMachine:
    """Banks change in place as they learn. They are independent, so threads cannot alter the result."""

    plan: ConvolutionPlan
    windows: tuple[Window, ...]  # of each bank
    banks: tuple[SharedBank, ...]

    @classmethod
    def fresh(cls, plan: ConvolutionPlan, windows: tuple[Window, ...], n_classes: int) -> Self:
        random = np.random.RandomState(plan.seed)
        own_windows = tuple(windows[number % len(windows)] for number in range(plan.n_banks))
        banks = []
        for window, size in zip(own_windows, plan.bank_sizes, strict=True):
            weights = random.choice([-1, 1], (n_classes, size)).astype(np.int32)
            generator = random.randint(2**63, size=1, dtype=np.uint64)
            banks.append(_bank(window, fresh_states(size, _n_words(window)), weights, generator))
        return cls(plan, own_windows, tuple(banks))

    def learn(self, planes: Words, order: Ints, classes: Ints, n_jobs: int | None) -> None:
        """Learn these rows of `planes` and `classes`, in this order."""
        jobs = list(zip(self.banks, self._rules, [window.shifts for window in self.windows], strict=True))
        each(lambda number: kernels.learn(*jobs[number], planes, order, classes), len(jobs), n_jobs)

    def patterns(self) -> tuple[PatternBank, ...]:
        """The clauses as they are now."""
        banks, left = [], self.plan.n_clauses
        for window, bank in zip(self.windows, self.banks, strict=True):
            include = _plane(bank.states[:left], 7)[:, : -(-window.n_literals // 64)].copy()
            watched = bank.states[: min(WATCHED, left)]
            bits = [unpack(_plane(watched, bit), window.n_literals) << np.uint8(bit) for bit in range(8)]
            banks.append(PatternBank(window, include, np.bitwise_or.reduce(bits)))
            left -= len(include)
        return tuple(banks)

    def votes(self) -> Array:
        """(clauses, classes): the machine's own weights, as shares of the most that all banks aim at."""
        weights = np.hstack([bank.weights for bank in self.banks]).T[: self.plan.n_clauses]
        return np.asarray(weights / (self.plan.threshold * len(self.banks)))

    def store(self, archive: Archive) -> None:
        for number, bank in enumerate(self.banks):
            archive.arrays[f"bank{number}.planes"] = bank.states
            archive.arrays[f"bank{number}.weights"] = bank.weights
            archive.arrays[f"bank{number}.generator"] = bank.generator

    @classmethod
    def restore(
        cls, archive: Archive, plan: ConvolutionPlan, windows: tuple[Window, ...], n_classes: int
    ) -> Self:
        """`windows` are those of each bank."""
        banks = []
        for number, (window, size) in enumerate(zip(windows, plan.bank_sizes, strict=True)):
            states = archive.array(f"bank{number}.planes", np.uint64, size, _n_words(window) // 4, 8, 4)
            if unpack(_plane(states, 7), 64 * _n_words(window))[:, window.n_literals :].any():
                raise ValueError("a clause includes a literal that does not exist")
            weights = archive.array(f"bank{number}.weights", np.int32, n_classes, size)
            banks.append(
                _bank(window, states, weights, archive.array(f"bank{number}.generator", np.uint64, 1))
            )
        return cls(plan, windows, tuple(banks))

    @cached_property
    def _rules(self) -> list[SharedRule]:
        plan, picks = self.plan, np.resize(pick_pool(), PICK_RANGE + 64)
        return [
            SharedRule(
                plan.threshold,
                plan.max_literals,
                np.resize(mask_pool(plan.specificity), POOL_WORDS + _n_words(window)),
                picks,
                pack(np.arange(64 * _n_words(window)) < window.n_literals),
            )
            for window in self.windows
        ]


def _n_words(window: Window) -> int:
    """Literals are padded to whole vectors."""
    return 4 * -(-window.n_literals // 256)


def _plane(states: Words, bit: int) -> Words:
    """(clauses, words): one bit of every state. The top one, 7, says which literals are included."""
    return states[:, :, bit].reshape(len(states), -1)


def _bank(window: Window, states: Words, weights: Array, generator: Words) -> SharedBank:
    literals = unpack(_plane(states, 7), window.n_literals)
    return SharedBank(states, weights, generator, clause_lists(literals, window.n_literals))
