"""The learning rules as plainly as they can be written: one integer an automaton, one clause at a time."""

import numpy as np

from clauselens.arrays import unpack
from clauselens.tsetlin.kernels import PICK_RANGE, POOL_WORDS
from clauselens.tsetlin.machine import Feedback

WORD = 2**64


def draw(key, number):
    mixed = (key + number) * 0xD6E8FEB86659FD93 % WORD
    return ((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93 % WORD) >> 40


def states_of(bank, n_literals):
    planes = bank.states.transpose(2, 0, 1, 3).reshape(8, len(bank.states), -1)
    return sum(unpack(plane, n_literals).astype(int) << i for i, plane in enumerate(planes))


class ReferenceBank:
    """Takes only its random draws from the real machine: the generator's start and the two pools."""

    def __init__(self, machine, bank):
        self.settings, self.rule = machine.settings, machine.rule
        n = self.settings.n_clauses
        self.states = np.full((n, machine.encoder.n_literals), 127)
        self.weights = np.ones(n, int)
        self.polarity = np.resize([1] if self.settings.feedback == Feedback.SQUARED_ERROR else [1, -1], n)
        self.key = int(bank.generator[0])
        self.counts, self.votes = np.zeros(3, int), []

    def learn(self, truths, goal, gain):
        self.key = (self.key + 0x9E3779B97F4A7C15) % WORD
        fires = ~((self.states >= 128) & ~truths).any(axis=1)
        included = self.states >= 128
        votes = fires * self.weights * self.polarity
        size = 64 if self.settings.staged else len(votes)
        for first in range(0, len(votes), size):
            total = (0.25 * votes[:first].sum() + votes[first : first + size].sum()) / self.settings.threshold
            error = self.error(goal, total)
            for clause in range(first, min(first + size, len(votes))):
                pick = self.rule.picks[draw(self.key, -1 - clause // 64) % PICK_RANGE + clause % 64]
                if pick + 0.5 <= min(abs(error) * gain, 1) * PICK_RANGE:
                    feedback = self.type_one if self.polarity[clause] * error > 0 else self.type_two
                    feedback(clause, fires[clause], truths)
        self.states = self.states.clip(0, 255)
        self.counts[2] += (included != (self.states >= 128)).sum()
        self.votes.append((goal, total))

    def error(self, goal, total):
        if self.settings.feedback == Feedback.CLASSES:
            return (goal - np.clip(total, -1, 1)) / 2
        if self.settings.feedback == Feedback.SQUARED_ERROR:
            error = goal - min(total, 1)
            return np.sign(error) * error**2
        return 2 * (goal - total)

    def type_one(self, clause, fires, truths):
        stage, state = clause // 64, self.states[clause]
        pool = self.rule.masks[stage % len(self.settings.specificity)]
        one_in_s = unpack(pool[draw(self.key, clause) % POOL_WORDS :], len(truths))
        self.weights[clause] += fires
        self.counts[0] += 1
        if (
            fires
            and (state >= 128).sum() <= self.settings.max_literals[stage % len(self.settings.max_literals)]
        ):
            state += truths & (self.settings.boost | ~one_in_s)
            state -= ~truths & one_in_s
        else:
            state -= one_in_s

    def type_two(self, clause, fires, truths):
        if fires:
            self.counts[1] += 1
            self.states[clause] += ~truths & (self.states[clause] < 128)
            self.weights[clause] = max(1, self.weights[clause] - 1)
