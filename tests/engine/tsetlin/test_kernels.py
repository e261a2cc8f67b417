from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from clauselens.arrays import unpack
from clauselens.encoding import fit_encoder
from clauselens.model.target import Target
from clauselens.recipes.paper import Paper
from clauselens.recipes.protocol import TrainingData
from clauselens.tsetlin.machine import NO_BUDGET, Feedback, Machine, MachineSettings
from tests.engine.tsetlin.reference import ReferenceBank, states_of

PAPER = MachineSettings(n_clauses=21, threshold=15.0, specificity=(3.0,))
CASCADE = replace(PAPER, staged=True, n_clauses=150, specificity=(2.0, 9.0), max_literals=(NO_BUDGET, 4))


def table(n_rows, n_columns):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((n_rows, n_columns))).add_prefix("c")
    return frame.mask(random.random(frame.shape) < 0.05), frame.c0 + frame.c1 - 1


@pytest.mark.parametrize(
    ("settings", "n_bins", "n_rows", "n_columns"),
    [
        (PAPER, 4, 400, 3),
        (replace(PAPER, threshold=100_000.0, specificity=(6.0,)), 2, 3000, 2),
        (replace(PAPER, boost=False, max_literals=(3,), seed=7), 4, 400, 3),
        (replace(PAPER, n_clauses=530, threshold=300.0), 4, 40, 40),
        (replace(PAPER, feedback=Feedback.SQUARED_ERROR), 4, 400, 3),
        (CASCADE, 4, 150, 3),
        (replace(CASCADE, feedback=Feedback.LINEAR_ERROR), 4, 150, 40),
    ],
)
def test_kernel_reaches_the_reference_bit_for_bit(settings, n_bins, n_rows, n_columns):
    frame, signal = table(n_rows, n_columns)
    regression = settings.feedback != Feedback.CLASSES
    encoder = fit_encoder(frame, None, n_bins, "quantile")
    codes = encoder.encode(frame)
    goals = (signal.abs() if regression else np.sign(signal)).to_numpy(copy=True)
    gains = np.resize([1.0, 1.0, 0.0, 2.5], n_rows)
    machine = Machine.fresh(settings, encoder, 1)
    reference = ReferenceBank(machine, machine.banks[0])

    machine.learn(codes, goals[None], gains[None])
    for truths, goal, gain in zip(encoder.truths(codes).T, goals, gains, strict=True):
        if gain:
            reference.learn(truths, goal, gain)

    assert np.array_equal(states_of(machine.banks[0], encoder.n_literals), reference.states)
    assert np.array_equal(machine.weights(), reference.weights * reference.polarity)
    assert reference.weights.max() > 1
    assert machine.banks[0].counts.tolist() == reference.counts.tolist()
    middle = 0.5 if settings.feedback == Feedback.SQUARED_ERROR else 0
    wanted = np.array([vote for goal, vote in reference.votes if goal > middle])
    assert machine.banks[0].vote_sums[0] == pytest.approx([len(wanted), wanted.sum(), wanted @ wanted])
    if n_rows == 3000:
        assert (reference.states.min(), reference.states.max()) == (0, 255)


def test_the_pools_have_their_probabilities():
    machine = Machine.fresh(replace(PAPER, specificity=(8.0,)), fit_encoder(table(10, 2)[0]), 1)
    assert (unpack(machine.rule.masks[0, :1024, None], 64).mean(axis=0) == 1 / 8).all()
    assert np.array_equal(np.sort(machine.rule.picks[:-64]), np.arange(16384))


def test_a_row_teaches_its_own_bank_and_one_other_drawn_evenly():
    frame, _ = table(3000, 2)
    labels = np.full(3000, 1)
    data = TrainingData(frame, labels, Target("y", (0, 1, 2, 3)))
    recipe, _ = Paper.open_stream(Paper.make_plan({"n_clauses": 21}, data.shape, seed=0), data)
    before = [int(bank.generator[0]) for bank in recipe.machine.banks]
    recipe.learn(recipe.memory.rows, None)
    per_step = pow(0x9E3779B97F4A7C15, -1, 2**64)  # a bank's generator moves once for each row it takes
    taken = [
        (int(b.generator[0]) - g) * per_step % 2**64
        for b, g in zip(recipe.machine.banks, before, strict=True)
    ]
    assert (taken[1], sum(taken)) == (3000, 6000)
    assert taken == pytest.approx([1000, 3000, 1000, 1000], abs=90)
