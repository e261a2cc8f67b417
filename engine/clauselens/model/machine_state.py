"""All of a Tsetlin Machine's automata at one moment, as a snapshot carries them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Array, Floats, Ints, Words, pack, unpack
from clauselens.model.clause_set import ClauseSet

STATE_BITS = 8
SPREAD_BITS = 4  # the states are counted in 16 bins
_KEPT_BYTES = 1 << 18  # of states, since a run keeps some hundreds of snapshots
_FEWEST_BITS = 2  # included or not, and firmly or not


@dataclass(frozen=True)
class MachineFacts:
    """The settings in force, as far as they are known. Stages may each have their own s and budget."""

    n_clauses: int  # in a bank
    threshold: float | None = None
    specificity: tuple[float, ...] = ()
    max_literals: tuple[int, ...] = ()  # empty without a budget
    staged: bool = False  # then its clauses only feed the model; otherwise they are the model's own


@dataclass(frozen=True, eq=False)
class MachineState:
    """The clauses of all banks, one bank after the other. Of a large machine's states, the top bits only."""

    facts: MachineFacts
    bits: Words  # (bits of a state, clauses, words), the top bit first: it says which literals are included
    literals: Ints  # (literals,): the machine's literals, as the model's encoder numbers them
    output: Ints  # (clauses,): a position in target.outputs
    weight: Floats  # (clauses,): the machine's own, signed by polarity
    spread: Ints  # (bins,): how many automata have their state in each of some equal bins
    counts: Ints  # (3,): Type I feedback, Type II feedback and literals that changed sides, so far
    vote_sums: Floats  # (2, 3): of the rows to vote for, and against: their count, votes / T, and its squares
    generators: Words  # (banks,): the states of their random numbers. Empty for another library's machine

    @property
    def include(self) -> Words:
        """(clauses, words)."""
        return np.asarray(self.bits[0])

    @property
    def is_exact(self) -> bool:
        return len(self.bits) == STATE_BITS

    @cached_property
    def lengths(self) -> Ints:
        """(clauses,): how many literals each includes."""
        return np.asarray(np.bitwise_count(self.include).sum(axis=1, dtype=np.int64))

    def states(self, clauses: Ints) -> Array:
        """(clauses, literals) from 0 to 255. Where low bits were dropped: the middle of what is possible."""
        step = 1 << (STATE_BITS - len(self.bits))
        states = np.full((len(clauses), len(self.literals)), step // 2, np.uint8)
        for place, bit in enumerate(self.bits):
            states |= unpack(bit[clauses], len(self.literals)).view(np.uint8) << (STATE_BITS - 1 - place)
        return states

    def clauses(self, model: ClauseSet) -> ClauseSet:
        """The machine's own clauses, on the fields of the model that it has led to."""
        encoder, include = model.encoder, self.include
        if not np.array_equal(self.literals, np.arange(encoder.n_literals)):
            included = np.zeros((len(include), encoder.n_literals), bool)
            included[:, self.literals] = unpack(include, len(self.literals))
            include = pack(included)
        no_bias = np.zeros_like(model.bias)
        return ClauseSet(encoder, model.target, include, self.output, self.weight, no_bias, model.background)

    def store(self, archive: Archive) -> None:
        archive.put("machine", self.facts)
        archive.arrays["machine.top_bits"] = self.bits[:_FEWEST_BITS]
        archive.arrays["machine.low_planes"] = self.bits[_FEWEST_BITS:]  # by this name, it is not deflated
        for name in ("literals", "output", "weight", "spread", "counts", "vote_sums", "generators"):
            archive.arrays[f"machine.{name}"] = getattr(self, name)

    @classmethod
    def restore(cls, archive: Archive, n_literals: int, n_outputs: int) -> "MachineState | None":
        """None if the file has none."""
        if "machine" not in archive.header:
            return None
        literals = archive.array("machine.literals", np.int64, None)
        output = archive.array("machine.output", np.int64, None)
        shape = None, len(output), -(-len(literals) // 64)
        parts = [archive.array(f"machine.{name}", np.uint64, *shape) for name in ("top_bits", "low_planes")]
        bits = np.concatenate(parts)
        are_known = np.isin(literals, range(n_literals)).all() and np.isin(output, range(n_outputs)).all()
        if not (are_known and 1 <= len(bits) <= STATE_BITS):
            raise ValueError("the machine does not fit the model")
        return cls(
            archive.take("machine", MachineFacts),
            bits,
            literals,
            output,
            archive.array("machine.weight", np.float64, len(output)),
            archive.array("machine.spread", np.int64, None),
            archive.array("machine.counts", np.int64, 3),
            archive.array("machine.vote_sums", np.float64, 2, 3),
            archive.array("machine.generators", np.uint64, None),
        )


def bits_to_keep(n_automata: int) -> int:
    """How many of each state's top bits a snapshot has room for."""
    return int(np.clip(8 * _KEPT_BYTES // max(n_automata, 1), _FEWEST_BITS, STATE_BITS))


def spread_of(bits: Words, n_literals: int) -> Ints:
    """The histogram of the states with these bits (bits of a state, clauses, words), the top bit first."""
    exists = pack(np.arange(64 * bits.shape[2]) < n_literals)
    bins = [exists]
    for bit in bits[:SPREAD_BITS]:  # each bit halves every bin
        bins = [members & half for members in bins for half in (~bit, bit)]
    return np.array([np.bitwise_count(members).sum(dtype=np.int64) for members in bins])
