"""A bounded sample of the automata's states, which a snapshot carries so that they can be watched."""

from dataclasses import dataclass

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Array, Bools, Ints

N_STATES = 256
FIRST_INCLUDING = 128  # from this state up, an automaton includes its literal in the clause
NO_LITERAL = -1  # fills the places of a clause that has fewer literals than places


@dataclass(frozen=True, eq=False)
class Automata:
    """The heaviest clauses of each output's bank, each with the literals whose states are highest."""

    number: Ints  # (clauses,): among the clauses of all banks. It holds from one moment to the next
    output: Ints  # (clauses,): a position in target.outputs
    weight: Ints  # (clauses,): the machine's own integer weight, signed by polarity
    literals: Array  # (clauses, places) int32: literals of the model's encoder, highest state first
    states: Array  # (clauses, places) uint8

    @property
    def included(self) -> Bools:
        """(clauses, places)."""
        return np.asarray(self.states >= FIRST_INCLUDING)

    def store(self, archive: Archive) -> None:
        archive.arrays["automata.clauses"] = np.stack([self.number, self.output, self.weight])
        archive.arrays["automata.literals"] = self.literals
        archive.arrays["automata.states"] = self.states

    @classmethod
    def restore(cls, archive: Archive, n_literals: int, n_outputs: int) -> "Automata | None":
        """None if the file has none."""
        if "automata.clauses" not in archive.arrays:
            return None
        number, output, weight = archive.array("automata.clauses", np.int64, 3, None)
        literals = archive.array("automata.literals", np.int32, len(number), None)
        states = archive.array("automata.states", np.uint8, *literals.shape)
        known_literals = (literals >= NO_LITERAL) & (literals < n_literals)
        known_outputs = (output >= 0) & (output < n_outputs)
        if not (known_literals.all() and known_outputs.all()):
            raise ValueError("the automata do not fit the model")
        return cls(number, output, weight, literals, states)
