"""The automata of all outputs, and how rows reach them."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property, lru_cache

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Floats, Words, pack, unpack
from clauselens.encoding import Encoder
from clauselens.threads import each
from clauselens.tsetlin import kernels
from clauselens.tsetlin.kernels import BLOCK_GROUPS, PICK_RANGE, POOL_WORDS, Bank, FeedbackRule, Packing

NO_BUDGET = 1 << 30  # more literals than any clause can have
_SHRINK = 0.25  # as boosting's learning rate: earlier stages leave most of the error for later ones
_START_STATE = 127  # one step short of including the literal


class Feedback(IntEnum):
    """How a bank's vote v, as a share of T, and a row's goal give the probability of feedback."""

    CLASSES = kernels.CLASSES  # |goal - clipped v| / 2, for goals of -1 and +1
    SQUARED_ERROR = kernels.SQUARED_ERROR  # (goal - clipped v)², for goals from 0 to 1; no clause is negative
    LINEAR_ERROR = kernels.LINEAR_ERROR  # 2 |goal - v|, for goals of either sign


@dataclass(frozen=True)
class MachineSettings:
    """If `staged`, each 64 clauses are a stage that corrects the earlier stages' vote, as in boosting.

    Each 64 clauses take the next value of `specificity` and of `max_literals`, in turn.
    """

    n_clauses: int  # in each bank
    threshold: float
    specificity: tuple[float, ...]
    max_literals: tuple[int, ...] = (NO_BUDGET,)
    boost: bool = True
    seed: int = 0
    feedback: Feedback = Feedback.CLASSES
    staged: bool = False


@dataclass(frozen=True)
class Machine:
    """Banks change in place as they learn. They are independent, so threads cannot alter the result."""

    settings: MachineSettings
    encoder: Encoder
    banks: tuple[Bank, ...]

    @classmethod
    def fresh(cls, settings: MachineSettings, encoder: Encoder, n_banks: int) -> "Machine":
        return cls(settings, encoder, ()).with_banks([None] * n_banks)

    def learn(self, codes: Codes, goals: Floats, gains: Floats, n_jobs: int | None = None) -> None:
        """`goals` and `gains` are (banks, rows). A gain scales the chance of feedback; 0 skips the row."""
        rows = self.true_literals(codes)
        rule = self.rule
        each(lambda i: kernels.learn(self.banks[i], rule, rows, goals[i], gains[i]), len(self.banks), n_jobs)

    def learn_bank(self, bank: int, codes: Codes, goals: Floats) -> None:
        """Teach one bank rows of its own."""
        rows = self.true_literals(codes)
        kernels.learn(self.banks[bank], self.rule, rows, goals, np.ones(len(goals)))

    def true_literals(self, codes: Codes) -> Words:
        """(rows, words)."""
        return kernels.pack_rows(self._packing, np.ascontiguousarray(codes))

    def include_of(self, bank: int) -> Words:
        """(clauses, words): the literals that each clause of one bank includes now."""
        return np.ascontiguousarray(_include(self.banks[bank].states))

    def include(self) -> Words:
        """(banks * clauses, words): the literals that each clause includes now."""
        masks = np.concatenate([_include(bank.states) for bank in self.banks])
        return np.ascontiguousarray(masks[:, : -(-self.encoder.n_literals // 64)])

    def weights(self) -> Floats:
        """(banks * clauses,): the integer weights, signed by polarity."""
        return np.concatenate(
            [bank.weights[: self.settings.n_clauses] for bank in self.banks], dtype=np.float64
        )

    def with_banks(self, old: list[int | None]) -> "Machine":
        """With these of its banks, in this order, and a fresh one for each None."""
        banks = tuple(self._fresh(i) if kept is None else self.banks[kept] for i, kept in enumerate(old))
        return Machine(self.settings, self.encoder, banks)

    def with_encoder(self, encoder: Encoder) -> "Machine":
        """With fresh automata for the bits that the encoder has gained."""
        banks = []
        for bank in self.banks:
            states = fresh_states(self.settings.n_clauses, _n_words(encoder))
            states[:, : bank.states.shape[1]] = bank.states
            same = states.shape == bank.states.shape
            banks.append(bank if same else _with_states(bank, states))
        return Machine(self.settings, encoder, tuple(banks))

    def store(self, archive: Archive) -> None:
        for i, bank in enumerate(self.banks):
            archive.arrays[f"bank{i}.planes"] = bank.states
            for name in ("weights", "generator", "counts", "vote_sums"):
                archive.arrays[f"bank{i}.{name}"] = getattr(bank, name)

    @classmethod
    def restore(
        cls, archive: Archive, settings: MachineSettings, encoder: Encoder, n_banks: int
    ) -> "Machine":
        n_words = _n_words(encoder)
        banks = tuple(_stored_bank(archive, f"bank{i}", settings.n_clauses, n_words) for i in range(n_banks))
        if not all(encoder.covers(_include(bank.states)) for bank in banks):
            raise ValueError("a clause includes a literal that does not exist")
        return cls(settings, encoder, banks)

    @cached_property
    def rule(self) -> FeedbackRule:
        settings, n_words = self.settings, _n_words(self.encoder)
        n_groups = -(-settings.n_clauses // 64)
        return FeedbackRule(
            feedback=int(settings.feedback),
            threshold=float(settings.threshold),
            shrink=_SHRINK,
            stage_groups=1 if settings.staged else n_groups,
            boost=bool(settings.boost),
            max_literals=np.resize(np.array(settings.max_literals, np.int64), n_groups),
            mask_row=np.arange(n_groups) % len(settings.specificity),
            masks=np.array([np.resize(mask_pool(s), POOL_WORDS + n_words) for s in settings.specificity]),
            picks=np.resize(pick_pool(), PICK_RANGE + 64),
            exists=pack(np.arange(64 * n_words) < self.encoder.n_literals),
        )

    @cached_property
    def _packing(self) -> Packing:
        encoder = self.encoder
        literal = np.arange(encoder.n_literals)
        entries, entry = np.unique(
            literal // 64 * len(encoder.fields) + encoder.literal_field, return_inverse=True
        )
        word, field = np.divmod(entries, len(encoder.fields))
        tables = np.zeros((len(entries), encoder.passes.shape[1]), np.uint64)
        np.bitwise_or.at(tables, entry, encoder.passes << (literal % 64).astype(np.uint64)[:, None])
        return Packing(field, word.searchsorted(np.arange(_n_words(encoder) + 1)), tables)

    def _fresh(self, position: int) -> Bank:
        n = self.settings.n_clauses
        weights = np.zeros(-(-n // 64) * 64, np.int32)
        weights[:n] = 1
        if self.settings.feedback != Feedback.SQUARED_ERROR:
            weights[1::2] *= -1
        seeds = np.random.SeedSequence([self.settings.seed, len(self.banks), position])
        generator = seeds.generate_state(1, np.uint64).astype(np.uint64)
        return new_bank(fresh_states(n, _n_words(self.encoder)), weights, generator)


def _n_words(encoder: Encoder) -> int:
    """Rows are padded to whole vectors."""
    return 4 * max(1, -(-encoder.n_literals // 256))


def _aligned(array: Array) -> Array:
    """A copy that starts on a cache line, so that no vector straddles two."""
    buffer = np.empty(array.nbytes + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    copy = buffer[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def fresh_states(n_clauses: int, n_words: int) -> Words:
    start_bits = _START_STATE >> np.arange(8) & 1
    words = np.where(start_bits, ~np.uint64(0), np.uint64(0))
    return np.tile(words[:, None], (n_clauses, n_words // 4, 1, 4))


def _include(states: Words) -> Words:
    return states[:, :, 7].reshape(len(states), -1)


def new_bank(states: Words, weights: Array, generator: Words) -> Bank:
    """With a copy of the states, the index that follows from them, and nothing counted yet."""
    include, block = _include(states), 64 * BLOCK_GROUPS
    index = np.zeros((-(-len(states) // block), 64 * include.shape[1], BLOCK_GROUPS), np.uint64)
    for i in range(len(index) if include.any() else 0):
        by_literal = pack(unpack(include[i * block : (i + 1) * block], index.shape[1]).T)
        index[i, :, : by_literal.shape[1]] = by_literal
    lengths = np.bitwise_count(include).sum(1, dtype=np.int32)
    counts, vote_sums = np.zeros(3, np.int64), np.zeros((2, 3))
    return Bank(_aligned(states), weights, generator, _aligned(index), lengths, counts, vote_sums)


def _with_states(bank: Bank, states: Words) -> Bank:
    uncounted = new_bank(states, bank.weights, bank.generator)
    return uncounted._replace(counts=bank.counts, vote_sums=bank.vote_sums)


def _stored_bank(archive: Archive, name: str, n_clauses: int, n_words: int) -> Bank:
    bank = new_bank(
        archive.array(f"{name}.planes", np.uint64, n_clauses, n_words // 4, 8, 4),
        archive.array(f"{name}.weights", np.int32, -(-n_clauses // 64) * 64),
        archive.array(f"{name}.generator", np.uint64, 1),
    )
    if f"{name}.counts" in archive.arrays:  # earlier releases counted nothing
        bank.counts[:] = archive.array(f"{name}.counts", np.int64, 3)
        bank.vote_sums[:] = archive.array(f"{name}.vote_sums", np.float64, 2, 3)
    return bank


# The pools are shuffles, not draws, so that their probabilities are exact. They come from `RandomState`
# because, unlike the newer generators, it gives the same numbers in every release of numpy.


@lru_cache(maxsize=16)
def mask_pool(specificity: float) -> Words:
    ranks = np.random.RandomState(0).random_sample((POOL_WORDS, 64)).argsort(axis=0)
    return pack(ranks + 0.5 < POOL_WORDS / specificity)[:, 0]


@cache
def pick_pool() -> Array:
    return np.random.RandomState(0).permutation(PICK_RANGE).astype(np.int16)
