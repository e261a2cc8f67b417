"""Trained machines of the other libraries, each with its own predictions for `ROWS`.

T is low, so that many votes are clipped, and there are few clauses, so that many tie. As a script, for the
libraries' own Python, it pickles those that need an old numpy to the file that is named.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

N_BITS = 37  # the negated literals then begin in the middle of a word
RANDOM = np.random.RandomState(0)
ROWS = RANDOM.randint(0, 2, (2400, N_BITS)).astype(np.uint32)
X, NOISE = ROWS[:400], RANDOM.rand(400) < 0.15
CLASSES = ((X[:, 0] + X[:, 1] * (1 + X[:, 2]) + NOISE) % 3).astype(np.uint32)
VALUES = 10.5 + 3 * X[:, :3].sum(axis=1) + NOISE
PICTURES = np.ascontiguousarray(ROWS[:, :24]).reshape(-1, 4, 3, 2)  # not square, and of two channels
WEIGHTED = {"weighted_clauses": True}


def py_machines():
    from pyTsetlinMachine.tm import MultiClassTsetlinMachine as Classifier
    from pyTsetlinMachine.tm import RegressionTsetlinMachine

    machines = {
        "py indexed": (Classifier(40, 2, 3.0, **WEIGHTED), CLASSES),
        "py two classes": (Classifier(60, 1, 3.0, indexed=False, **WEIGHTED), CLASSES % 2),
        "py two classes indexed": (Classifier(60, 1, 1.5, **WEIGHTED), CLASSES % 2),
        "py plain": (Classifier(21, 3, 2.0, 1, 5, indexed=False, append_negated=False), CLASSES),
        "py regressor": (RegressionTsetlinMachine(60, 20, 2.0, **WEIGHTED), VALUES),
    }
    for machine, y in machines.values():
        machine.fit(X, y, epochs=3)
    return {name: (machine, machine.predict(ROWS)) for name, (machine, _) in machines.items()}


def tmu_machines():
    from tmu.models.classification.coalesced_classifier import TMCoalescedClassifier
    from tmu.models.classification.vanilla_classifier import TMClassifier
    from tmu.models.regression.vanilla_regressor import TMRegressor

    machines = {
        "tmu": (TMClassifier(40, 2, 3.0, seed=1, **WEIGHTED), CLASSES),
        "tmu two classes": (TMClassifier(40, 5, 1.5, seed=1), CLASSES % 2),
        "tmu coalesced": (TMCoalescedClassifier(40, 5, 3.0, seed=1, **WEIGHTED), CLASSES),
        "tmu regressor": (TMRegressor(60, 20, 2.0, seed=1, **WEIGHTED), VALUES),
    }
    for machine, y in [*machines.values()] * 3:
        machine.fit(X, y)
    return {name: (machine, machine.predict(ROWS)) for name, (machine, _) in machines.items()}


def py_convolutional():
    from pyTsetlinMachine.tm import MultiClassConvolutionalTsetlinMachine2D as Classifier

    machine = Classifier(30, 3, 3.0, (2, 3), **WEIGHTED)
    machine.fit(PICTURES[:400], CLASSES, epochs=3)
    return {"py convolutional": (machine, machine.predict(PICTURES))}


def tmu_convolutional():
    from tmu.models.classification.coalesced_classifier import TMCoalescedClassifier
    from tmu.models.classification.vanilla_classifier import TMClassifier

    kinds = {"tmu convolutional": TMClassifier, "tmu coalesced convolutional": TMCoalescedClassifier}
    machines = {name: kind(30, 5, 3.0, patch_dim=(3, 2), seed=1, **WEIGHTED) for name, kind in kinds.items()}
    for machine in [*machines.values()] * 3:
        machine.fit(PICTURES[:400], CLASSES)
    return {name: (machine, machine.predict(PICTURES)) for name, machine in machines.items()}


def green_machines():
    import green_tsetlin

    machine = green_tsetlin.TsetlinMachine(N_BITS, 30, 3, 3.0, 4)
    trainer = green_tsetlin.Trainer(machine, n_epochs=3, seed=1, n_jobs=1, progress_bar=False)
    trainer.set_train_data(X.astype(np.uint8), CLASSES)
    trainer.set_eval_data(X.astype(np.uint8), CLASSES)
    trainer.train()
    machine._cbs = None  # its workers, which cannot be pickled
    predictor = machine.get_predictor()
    return {"green": (machine, np.array([predictor.predict(row) for row in ROWS.astype(np.uint8)]))}


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps(tmu_machines() | tmu_convolutional() | green_machines()))
