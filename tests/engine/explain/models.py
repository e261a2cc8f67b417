"""Models written out by hand or drawn at random, so that no test here depends on training."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import pack
from clauselens.encoding import fit_encoder
from clauselens.estimators.explanations import Explanations
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target

TARGETS = {
    "regression": Target("price"),
    "two": Target("paid", ("no", "yes")),
    "mirrored": Target("paid", (False, True)),
    "three": Target("size", (1, 2, 10)),
}


@dataclass
class Explained(Explanations):
    model_: ClauseSet


def written(table, target, clauses, bias=None, mirrored=False):
    """`clauses` are (output, weight, literals in words). The table is also the background."""
    encoder = fit_encoder(table)
    numbers = {encoder.literal_text(literal): literal for literal in range(encoder.n_literals)}
    include = np.zeros((len(clauses), encoder.n_literals), bool)
    for mask, (_, _, literals) in zip(include, clauses, strict=True):
        mask[[numbers[literal] for literal in literals]] = True
    output = np.array([target.outputs.index(clause[0]) for clause in clauses], np.int64)
    weight = np.array([clause[1] for clause in clauses], float)
    bias = np.array(bias or [0] * len(target.outputs), float)
    return ClauseSet(
        encoder, target, pack(include), output, weight, bias, encoder.encode(table), 1.0, mirrored
    )


def mixed_table(seed, n_rows=60, dates=True):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows).astype(float),
            "rate": rng.normal(size=n_rows).round(3),
            "job": rng.choice(["clerk", "cook", "nurse", "pilot"], n_rows),
            "owner": rng.random(n_rows) < 0.5,
            "rooms": rng.integers(1, 5, n_rows),
            "since": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 24 * 900, n_rows), "h"),
        }
    )
    for name in ("age", "job", "since"):
        table[name] = table[name].mask(rng.random(n_rows) < 0.15)
    return table if dates else table.drop(columns="since")


def drawn(table, kind, seed, n_clauses=30, n_literals=4, n_bins=4, encoder=None):
    """Random clauses. Most are made to fit some row; a few are empty or contradict themselves."""
    rng = np.random.default_rng(seed)
    encoder, target = encoder or fit_encoder(table, n_bins=n_bins), TARGETS[kind]
    codes = encoder.encode(table)
    fitting = encoder.truths(codes).T[rng.integers(0, len(table), n_clauses)]
    fitting |= rng.random((n_clauses, 1)) < 0.1
    include = fitting & (rng.random(fitting.shape) < n_literals / fitting.sum(axis=1, keepdims=True))
    n_outputs, mirrored = len(target.outputs), kind == "mirrored"
    output = np.ones(n_clauses, np.int64) if mirrored else rng.integers(0, n_outputs, n_clauses)
    weight = rng.integers(-5, 6, n_clauses).astype(float) if kind == "two" else rng.normal(size=n_clauses)
    bias = np.zeros(2) if kind == "two" else rng.normal(size=n_outputs)
    return ClauseSet(
        encoder, target, pack(include), output, weight, bias, codes[:, :20].copy(), 1.0, mirrored
    )
