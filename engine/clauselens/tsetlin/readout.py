"""Which clauses the cascade's readout weighs: the best that it had, and the most promising new ones."""

import numpy as np

from clauselens.arrays import Floats, Ints, Words
from clauselens.encoding import Encoder
from clauselens.model.firing import compile_clauses
from clauselens.model.target import Target
from clauselens.tsetlin.design import Design, Readout
from clauselens.tsetlin.machine import Machine
from clauselens.tsetlin.sample import Sample

_PRUNING_COST = 0.004
_MOST_SINGLES = 8192
_FEWEST_CLAUSES = 16


def empty_readout(target: Target) -> Readout:
    return Readout(np.empty((0, 0), np.uint64), np.empty(0, np.int64), np.empty(0), np.zeros(target.n_scores))


def renewed(
    old: Readout, machine: Machine, sample: Sample, target: Target, penalty: float, share: float
) -> tuple[Design, Readout]:
    """The old readout with its lightest clauses, up to this share of its room, swapped for new ones.

    New clauses come from the automata or are single bits, and have no weight yet.
    """
    pool = _pooled(old, machine, target.n_scores)
    design = Design.of(pool, machine.encoder, sample, target)
    room = machine.plan.n_clauses * target.n_scores
    merit = np.where((design.coverage > 0) & (design.coverage < 1 - 1e-9), design.promise(pool, penalty), 0)
    kept = _best(np.abs(pool.weights) * np.sqrt(pool.lengths), round(room * (1 - share)))
    merit[kept] = np.inf
    return design.narrowed(pool, _best(merit, room))


def pruned(design: Design, readout: Readout, penalty: float, held_out_loss: float) -> Readout:
    """Drop the lightest third, again and again, while the rest can be refitted to give the same scores.

    The scores may stray by a small share of the loss, or of what the model explains if that is less.
    """
    loss = float(np.sqrt(held_out_loss * design.losses(readout).sum()))
    design, factor = design.imitating(readout)
    flat, nothing = design.narrowed(readout, np.empty(0, np.int64))
    allowed = _PRUNING_COST * min(loss / factor, flat.losses(nothing).sum() + loss / factor / 10)
    while len(readout.weights) > _FEWEST_CLAUSES:
        merit = np.abs(readout.weights) * np.abs(design.coverage * (1 - design.coverage)) ** 0.25
        design, fewer = design.narrowed(readout, _best(merit, 2 * len(merit) // 3))
        fewer = design.solve(fewer, penalty / 50, 25)  # the scores are already regularised
        if design.losses(fewer).sum() > allowed:
            break
        readout = fewer
    return readout


def _best(merit: Floats, count: int) -> Ints:
    """The positions of the largest merits above zero, in order of position."""
    best = np.argsort(-merit, kind="stable")[:count]
    return np.sort(best[merit[best] > 0])


def _pooled(old: Readout, machine: Machine, n_scores: int) -> Readout:
    """The old clauses, the machine's and single bits, simplified, each once."""
    include, n_bits, scores = machine.include(), len(machine.encoder.bits), np.arange(n_scores)
    stride = -(-n_bits * n_scores // _MOST_SINGLES) or 1
    plain = 2 * np.arange(int(machine.banks[0].generator[0]) % stride, n_bits, stride)
    singles = _masks(np.arange(len(plain)), plain, (len(plain), include.shape[1]))
    widened = machine.encoder.widened(old.include)
    include = _simplified(machine.encoder, np.concatenate([widened, include, *[singles] * n_scores]))
    score = np.concatenate([old.score, scores.repeat(machine.plan.n_clauses), scores.repeat(len(plain))])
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
