"""Which clauses the cascade's readout weighs: the best that it had, and the new ones that gain most."""

import numpy as np

from clauselens.arrays import Floats, Ints, Words
from clauselens.encoding import Encoder
from clauselens.model.firing import compile_clauses
from clauselens.model.task import Task
from clauselens.recipes.cascade.readout import Objective, Readout
from clauselens.recipes.sample import Sample
from clauselens.tsetlin.machine import Machine

_PRUNING_COST = 0.004  # the share of the loss that pruning may add: far below the noise of a test set
_MOST_SINGLES = 8192  # one-literal clauses among the candidates, which bounds the work on a wide table
_FEWEST_CLAUSES = 16  # few enough to read, so pruning stops here
_PRUNING_ITERATIONS = 25  # enough, as each refit starts from the last


def with_new_clauses(
    old: Readout, machine: Machine, sample: Sample, task: Task, penalty: float, share: float
) -> tuple[Objective, Readout]:
    """The old readout with its lightest clauses, up to this share of its room, swapped for new ones.

    New clauses come from the automata or are single bits, and have no weight yet.
    """
    candidates = _candidates(old, machine, task.n_scores)
    objective = Objective.of(candidates, machine.encoder, sample, task)
    room = machine.settings.n_clauses * task.n_scores
    varies = (objective.coverage > 0) & (objective.coverage < 1 - 1e-9)
    merit = np.where(varies, objective.gains(candidates, penalty), 0)
    kept = _best(np.abs(candidates.weights) * np.sqrt(candidates.lengths), round(room * (1 - share)))
    merit[kept] = np.inf
    return objective.narrowed(candidates, _best(merit, room))


def pruned(objective: Objective, readout: Readout, penalty: float, held_out_loss: float) -> Readout:
    """Backward elimination: drop the lightest third of the clauses, and refit the rest to the old scores.

    It stops before the scores stray by a small share of the loss, or of what the model explains if less.
    """
    # The training loss flatters, and the held-out loss is noisy: take their geometric mean.
    loss = float(np.sqrt(held_out_loss * objective.losses(readout).sum()))
    objective, factor = objective.imitating(readout)
    loss /= factor
    flat, bias_only = objective.narrowed(readout, np.empty(0, np.int64))
    explained = flat.losses(bias_only).sum()
    allowed = _PRUNING_COST * min(loss, explained + loss / 10)
    weak_penalty = penalty / 50  # the scores to imitate are already regularised
    while len(readout.weights) > _FEWEST_CLAUSES:
        variance = np.abs(objective.coverage * (1 - objective.coverage))
        merit = np.abs(readout.weights) * variance**0.25
        objective, fewer = objective.narrowed(readout, _best(merit, 2 * len(merit) // 3))
        fewer = objective.solve(fewer, weak_penalty, _PRUNING_ITERATIONS)
        if objective.losses(fewer).sum() > allowed:
            break
        readout = fewer
    return readout


def _best(merit: Floats, count: int) -> Ints:
    """The positions of the largest merits above zero, in order of position."""
    best = np.argsort(-merit, kind="stable")[:count]
    return np.sort(best[merit[best] > 0])


def _candidates(old: Readout, machine: Machine, n_scores: int) -> Readout:
    """The old clauses, the machine's, and clauses of one literal: simplified, and without duplicates."""
    include, n_bits, scores = machine.include(), len(machine.encoder.bits), np.arange(n_scores)
    stride = -(-n_bits * n_scores // _MOST_SINGLES) or 1
    first_bit = int(machine.banks[0].generator[0]) % stride  # a random start, so that all get a turn
    plain = 2 * np.arange(first_bit, n_bits, stride)
    singles = _masks(np.arange(len(plain)), plain, (len(plain), include.shape[1]))
    widened = machine.encoder.widened(old.include)
    include = _simplified(machine.encoder, np.concatenate([widened, include, *[singles] * n_scores]))
    score = np.concatenate([old.score, scores.repeat(machine.settings.n_clauses), scores.repeat(len(plain))])
    keys = np.column_stack([score.astype(np.uint64), include]).view(f"V{8 + 8 * include.shape[1]}")
    first = np.sort(np.unique(keys.ravel(), return_index=True)[1])
    weights = np.pad(old.weights, (0, len(score) - len(old.score)))
    return Readout(include, score, weights, old.bias).take(first[include[first].any(axis=1)])


def _simplified(encoder: Encoder, include: Words) -> Words:
    program = compile_clauses(encoder, include)
    clause = np.arange(len(include)).repeat(np.diff(program.starts))
    return _masks(clause, program.literals[program.members], include.shape)


def _masks(clause: Ints, literal: Ints, shape: tuple[int, ...]) -> Words:
    masks = np.zeros(shape, np.uint64)
    bits = np.uint64(1) << (literal % 64).astype(np.uint64)
    np.add.at(masks.ravel(), clause * shape[1] + literal // 64, bits)
    return masks
