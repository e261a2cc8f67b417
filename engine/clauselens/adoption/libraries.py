"""Copying the automata out of pyTsetlinMachine, tmu and green_tsetlin. To add a class, see `READERS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from clauselens.arrays import Array, Bools, Floats
from clauselens.errors import SettingError
from clauselens.model.machine_state import MachineFacts


class UntrainedMachine(SettingError):
    """These libraries make their automata at the first `fit`."""

    def __init__(self, machine: object) -> None:
        super().__init__(f"This {type(machine).__name__} is not trained yet, so it has no clauses to read.")


class ForeignPatches(NamedTuple):
    """Of a convolutional machine, in its library's order: x, y and channels."""

    row: tuple[int, int, int]
    patch: tuple[int, int]

    @property
    def n_bits(self) -> int:
        """Of a patch: its position along each axis, and its pixels."""
        (width, height, n_channels), (patch_width, patch_height) = self
        return width - patch_width + height - patch_height + patch_width * patch_height * n_channels


@dataclass(frozen=True)
class ForeignMachine:
    """A copy, which training does not change. Making it is quick: the work is left to `state_bit`."""

    facts: MachineFacts
    weights: Floats  # (outputs, clauses), signed; 0 where a clause has no vote. One output is a regression
    state_bit: Callable[
        [int], Bools
    ]  # from its place, 0 at the top, to (clauses, 2 * bits): plain, then negated
    n_state_bits: int
    clips_votes: bool = False  # to ±T, before the highest wins or the number is scaled
    value_range: tuple[float, float] | None = None  # what a regression's votes of 0 and T stand for
    patches: ForeignPatches | None = None


def read_machine(machine: object) -> ForeignMachine:
    """A subclass is read as its parent is."""
    for kind in type(machine).__mro__:
        library = kind.__module__.partition(".")[0]
        if reader := READERS.get((library, kind.__name__)):
            try:
                return reader(machine)
            except (AttributeError, ValueError) as error:
                if isinstance(error, SettingError):
                    raise
                raise SettingError(
                    f"Cannot read this {kind.__name__}, whose version of {library} keeps its automata in "
                    f"another way ({error}). Pass its arrays to clauselens.from_clauses."
                ) from error
    known = ", ".join(f"{library}'s {name}" for library, name in READERS)
    raise SettingError(
        f"Expected one of {known}; found {type(machine).__name__}. "
        "For any other machine, pass its arrays to clauselens.from_clauses."
    )


def _py_classifier(machine: Any) -> ForeignMachine:
    """Even clauses vote for their class, and odd ones against."""
    if getattr(machine, "mc_tm", None) is None and getattr(machine, "mc_ctm", None) is None:
        raise UntrainedMachine(machine)
    weights, states = zip(*machine.get_state(), strict=True)
    polarity = np.resize([1.0, -1.0], machine.number_of_clauses)
    n_bits = machine.number_of_features // (2 if machine.append_negated else 1)
    depth = machine.number_of_state_bits
    state_bit = _sliced(states, machine.number_of_clauses, depth, machine.number_of_features, n_bits)
    return ForeignMachine(_facts(machine), _apart(np.array(weights) * polarity), state_bit, depth, True)


def _py_convolutional(machine: Any) -> ForeignMachine:
    flat = _py_classifier(machine)
    return replace(
        flat, patches=ForeignPatches((machine.dim_x, machine.dim_y, machine.dim_z), machine.patch_dim)
    )


def _py_regressor(machine: Any) -> ForeignMachine:
    if machine.rtm is None:
        raise UntrainedMachine(machine)
    weights, states = machine.get_state()
    n_literals, depth = machine.number_of_features, machine.number_of_state_bits
    state_bit = _sliced([states], machine.number_of_clauses, depth, n_literals, n_literals // 2)
    values = float(machine.min_y), float(machine.max_y)
    return ForeignMachine(_facts(machine), weights[None].astype(np.float64), state_bit, depth, True, values)


def _tmu_classifier(machine: Any) -> ForeignMachine:
    classes = _tmu_classes(machine)
    weights = np.array([machine.weight_banks[own].get_weights() for own in classes], np.float64)
    return _tmu(machine, [machine.clause_banks[own] for own in classes], _apart(weights))


def _tmu_coalesced(machine: Any) -> ForeignMachine:
    weights = np.array([machine.weight_banks[own].get_weights() for own in _tmu_classes(machine)], np.float64)
    return _tmu(machine, [machine.clause_bank], weights)


def _tmu_regressor(machine: Any) -> ForeignMachine:
    if not machine.initialized:
        raise UntrainedMachine(machine)
    weights = np.array([machine.weight_bank.get_weights()], np.float64)
    return _tmu(machine, [machine.clause_bank], weights, (float(machine.min_y), float(machine.max_y)))


def _tmu_classes(machine: Any) -> range:
    if not machine.initialized:
        raise UntrainedMachine(machine)
    return range(machine.number_of_classes)


def _tmu(
    machine: Any, banks: Sequence[Any], weights: Floats, values: tuple[float, float] | None = None
) -> ForeignMachine:
    first = banks[0]
    patches = None
    if first.number_of_patches != 1 or first.dim[1:] != (1, 1):
        patches = ForeignPatches(first.dim, first.patch_dim)
        if values is not None or any(np.greater(first.patch_dim, first.dim[:2])):
            raise SettingError(
                "Expected a convolutional tmu machine to predict classes, with a patch_dim that fits."
            )
    if machine.platform == "CPU_sparse":
        raise SettingError("A sparse tmu machine cannot be read. Pass its arrays to clauselens.from_clauses.")
    for bank in banks:
        getattr(bank, "synchronize_clause_bank", lambda: None)()  # from a graphics card
    states, depth = [bank.clause_bank.copy() for bank in banks], first.number_of_state_bits_ta
    state_bit = _sliced(
        states, first.number_of_clauses, depth, first.number_of_literals, first.number_of_features
    )
    return ForeignMachine(_facts(machine), weights, state_bit, depth, value_range=values, patches=patches)


def _green(machine: Any) -> ForeignMachine:
    """Its classes share their clauses. A state is an int8, and includes its literal from 0 up."""
    if hasattr(machine, "patch_width"):
        raise SettingError(
            "green_tsetlin's convolutional machine cannot be read: as of 1.1.0 it does not train, and keeps "
            "no size of a picture. Those of pyTsetlinMachine and tmu can."
        )
    if machine._is_multi_label:
        raise SettingError("Expected a green_tsetlin machine that has one label for a row.")
    if machine._state is None:
        raise UntrainedMachine(machine)
    states = machine._state.c.view(np.uint8) ^ np.uint8(128)
    specificity = tuple(np.ravel(machine.s).astype(float).tolist())
    budgets = tuple(int(most) for most in machine.literal_budgets if most and most < states.shape[1])
    facts = MachineFacts(machine.n_clauses, float(machine.threshold), specificity, budgets)
    weights = machine._state.w.T.astype(np.float64)
    return ForeignMachine(facts, weights, lambda place: states & np.uint8(128 >> place) != 0, 8)


def _facts(machine: Any) -> MachineFacts:
    """pyTsetlinMachine and tmu name their settings alike."""
    budget = machine.max_included_literals
    budgets = (int(budget),) if budget else ()
    return MachineFacts(machine.number_of_clauses, float(machine.T), (float(machine.s),), budgets)


def _apart(weights: Floats) -> Floats:
    """From (outputs, clauses of a bank) to (outputs, all clauses), for banks that share no clause."""
    is_own = np.eye(len(weights))[:, :, None]
    return (is_own * weights).reshape(len(weights), -1)


def _sliced(
    banks: Sequence[Array], n_clauses: int, depth: int, n_literals: int, n_bits: int
) -> Callable[[int], Bools]:
    """For banks of uint32 (clauses, literals / 32, bits of a state), with the lowest bit first."""
    shaped = [bank.reshape(n_clauses, -(-n_literals // 32), depth) for bank in banks]

    def state_bit(place: int) -> Bools:
        words = np.concatenate([bank[:, :, depth - 1 - place] for bank in shaped])
        bits = np.unpackbits(words.view(np.uint8), axis=1, count=n_literals, bitorder="little").view(bool)
        if n_literals == n_bits:  # the machine has no negated literals
            return np.hstack([bits, np.zeros_like(bits)])
        return bits

    return state_bit


READERS: dict[tuple[str, str], Callable[[Any], ForeignMachine]] = {
    ("pyTsetlinMachine", "MultiClassTsetlinMachine"): _py_classifier,
    ("pyTsetlinMachine", "MultiClassConvolutionalTsetlinMachine2D"): _py_convolutional,
    ("pyTsetlinMachine", "RegressionTsetlinMachine"): _py_regressor,
    ("tmu", "TMClassifier"): _tmu_classifier,
    ("tmu", "TMCoalescedClassifier"): _tmu_coalesced,
    ("tmu", "TMRegressor"): _tmu_regressor,
    ("green_tsetlin", "TsetlinMachine"): _green,
}
"""By the library's package and the name of the class."""
