"""Time the other Tsetlin Machines on the bits in an `.npz` file, for `benchmarks.speed`.

Prints JSON: for each peer, the processor seconds to train and to predict, and its predictions.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def measured(fit: Callable[[], Any], predict: Callable[[], Any]) -> dict[str, Any]:
    training, (predicting, predictions) = timed(fit)[0], timed(predict)
    return {"train": training, "predict": predicting, "predictions": np.asarray(predictions).tolist()}


def py_tsetlin(job: dict[str, Any], **indexing: bool) -> dict[str, Any]:
    from pyTsetlinMachine.tm import MultiClassTsetlinMachine, RegressionTsetlinMachine

    kind = RegressionTsetlinMachine if job["regression"] else MultiClassTsetlinMachine
    machine = kind(job["clauses"], job["T"], job["s"], weighted_clauses=True, **indexing)
    return measured(
        lambda: machine.fit(job["X"], job["y"], job["epochs"]), lambda: machine.predict(job["test"])
    )


def tmu(job: dict[str, Any]) -> dict[str, Any]:
    from tmu.models.classification.vanilla_classifier import TMClassifier
    from tmu.models.regression.vanilla_regressor import TMRegressor

    kind = TMRegressor if job["regression"] else TMClassifier
    machine = kind(job["clauses"], job["T"], job["s"], weighted_clauses=True, seed=1)
    X, test = job["X"].astype(np.uint32), job["test"].astype(np.uint32)
    return measured(
        lambda: [machine.fit(X, job["y"]) for _ in range(job["epochs"])], lambda: machine.predict(test)
    )


def green(job: dict[str, Any]) -> dict[str, Any]:
    """Its classes share their clauses, so it gets as many as the others have in all."""
    import green_tsetlin as gt

    machine = gt.TsetlinMachine(
        job["X"].shape[1], 2 * job["clauses"], 2, job["s"], job["T"], boost_true_positives=True
    )
    trainer = gt.Trainer(
        machine, n_epochs=job["epochs"], seed=1, early_exit_acc=2.0, load_best_state=False, progress_bar=False
    )
    trainer.set_train_data(job["X"], job["y"])
    trainer.set_eval_data(job["X"][:2], job["y"][:2])
    training = timed(trainer.train)[0]
    predictor = machine.get_predictor()
    return measured(lambda: None, lambda: [predictor.predict(row) for row in job["test"]]) | {
        "train": training
    }


if __name__ == "__main__":
    job = {name: array.item() if array.ndim == 0 else array for name, array in np.load(sys.argv[1]).items()}
    if job["regression"]:
        results = {"pyTsetlinMachine": py_tsetlin(job), "tmu": tmu(job)}
    else:
        results = {
            "pyTsetlinMachine": py_tsetlin(job, indexed=False),
            "pyTsetlinMachine, indexed": py_tsetlin(job, indexed=True),
            "tmu": tmu(job),
            "green-tsetlin": green(job),
        }
    print(json.dumps(results))
