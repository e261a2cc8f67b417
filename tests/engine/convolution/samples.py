"""Shapes planted at random places among clutter. Each gives rows, classes, and where the shape lies."""

import numpy as np

SHAPES = np.zeros((3, 5, 5))
SHAPES[0, 2] = SHAPES[0, :, 2] = 1  # a cross
SHAPES[1, [0, -1]] = SHAPES[1, :, [0, -1]] = 1  # a frame
SHAPES[2] = np.eye(5) + np.eye(5)[::-1] > 0  # a saltire
RAMP = np.linspace(0, 1, 12)
WAVES = 2 * np.array([np.sin(np.pi * RAMP), np.sin(2 * np.pi * RAMP), -RAMP])


def pictures(n_rows, seed=0, height=12, width=15):
    random = np.random.RandomState(seed)
    X = 90 * random.rand(n_rows, height, width) + 160 * (random.rand(n_rows, height, width) < 0.04)
    y, planted = np.arange(n_rows) % 3, np.zeros(X.shape, bool)
    for row, (top, left) in enumerate(random.randint([height - 4, width - 4], size=(n_rows, 2))):
        planted[row, top : top + 5, left : left + 5] = True
        X[row][planted[row]] = np.maximum(X[row][planted[row]], 250 * SHAPES[y[row]].ravel())
    return X.astype(np.uint8), y, planted


def signals(n_rows, seed=0, steps=70):
    """Of two channels, the second has the shape."""
    random = np.random.RandomState(seed)
    X = 0.2 * random.randn(n_rows, 2, steps)
    y, planted = np.arange(n_rows) % 3, np.zeros(X.shape, bool)
    for row, start in enumerate(random.randint(steps - 11, size=n_rows)):
        planted[row, 1, start : start + 12] = True
        X[row][planted[row]] += WAVES[y[row]]
    return X.round(3), y, planted
