from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from clauselens.arrays import unpack
from clauselens.encoding import fit_encoder
from clauselens.model.target import Target
from clauselens.tsetlin.examples import new_learner
from clauselens.tsetlin.machine import Machine
from clauselens.tsetlin.plan import NO_BUDGET, Plan
from tests.engine.tsetlin.reference import ReferenceBank, states_of

PAPER = Plan("paper", 21, 15.0, (3.0,), (NO_BUDGET,), True, 4, "quantile", 1, False, 0)
CASCADE = replace(PAPER, recipe="cascade", n_clauses=150, specificity=(2.0, 9.0), max_literals=(NO_BUDGET, 4))


def table(n_rows, n_columns):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((n_rows, n_columns))).add_prefix("c")
    return frame.mask(random.random(frame.shape) < 0.05), frame.c0 + frame.c1 - 1


@pytest.mark.parametrize(
    ("plan", "regression", "n_rows", "n_columns"),
    [
        (PAPER, False, 400, 3),
        (replace(PAPER, threshold=100_000.0, specificity=(6.0,), n_bins=2), False, 3000, 2),
        (replace(PAPER, boost=False, max_literals=(3,), seed=7), False, 400, 3),
        (replace(PAPER, n_clauses=530, threshold=300.0), False, 40, 40),
        (PAPER, True, 400, 3),
        (CASCADE, False, 150, 3),
        (CASCADE, True, 150, 40),
    ],
)
def test_kernel_reaches_the_reference_bit_for_bit(plan, regression, n_rows, n_columns):
    frame, signal = table(n_rows, n_columns)
    encoder = fit_encoder(frame, None, plan.n_bins, plan.binning)
    codes = encoder.encode(frame)
    goals = (signal.abs() if regression else np.sign(signal)).to_numpy(copy=True)
    gains = np.resize([1.0, 1.0, 0.0, 2.5], n_rows)
    machine = Machine(plan, encoder, regression).with_outputs([None])
    reference = ReferenceBank(machine, machine.banks[0])

    machine.learn(codes, goals[None], gains[None])
    for truths, goal, gain in zip(encoder.truths(codes).T, goals, gains, strict=True):
        if gain:
            reference.learn(truths, goal, gain)

    assert np.array_equal(states_of(machine.banks[0], encoder.n_literals), reference.states)
    assert np.array_equal(machine.weights(), reference.weights * reference.polarity)
    assert reference.weights.max() > 1
    if n_rows == 3000:
        assert (reference.states.min(), reference.states.max()) == (0, 255)


def test_the_pools_have_their_probabilities():
    machine = Machine(replace(PAPER, specificity=(8.0,)), fit_encoder(table(10, 2)[0]), False)
    assert (unpack(machine.rule.forget[0, :1024, None], 64).mean(axis=0) == 1 / 8).all()
    assert np.array_equal(np.sort(machine.rule.picks[:-64]), np.arange(16384))


def test_a_row_teaches_its_own_bank_and_one_other_drawn_evenly():
    frame, _ = table(3000, 2)
    labels = np.full(3000, 1)
    learner, rows = new_learner(PAPER, frame, labels, Target("y", (0, 1, 2, 3)), None)
    before = [int(bank.generator[0]) for bank in learner.machine.banks]
    learner.learn(rows, None)
    per_step = pow(0x9E3779B97F4A7C15, -1, 2**64)  # a bank's generator moves once for each row it takes
    taken = [
        (int(b.generator[0]) - g) * per_step % 2**64
        for b, g in zip(learner.machine.banks, before, strict=True)
    ]
    assert (taken[1], sum(taken)) == (3000, 6000)
    assert taken == pytest.approx([1000, 3000, 1000, 1000], abs=90)
