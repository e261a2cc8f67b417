"""The peers of `benchmarks.convolution`, on the job in an `.npz` file. Each needs a Python of its own.

Prints JSON: the processor seconds to train and to predict, and the predictions.
"""

import json
import sys
from typing import Any

import numpy as np
from tsetlin_peers import measured


def py_tsetlin(job: dict[str, Any]) -> dict[str, Any]:
    from pyTsetlinMachine.tm import MultiClassConvolutionalTsetlinMachine2D as Machine

    of_a_class = job["clauses"] // len(set(job["y"]))
    settings = {"weighted_clauses": True, "max_included_literals": job["max_literals"]}
    machine = Machine(of_a_class, 5 * of_a_class, job["s"], (job["patch"], job["patch"]), **settings)
    return measured(
        lambda: machine.fit(job["X"], job["y"], job["epochs"]), lambda: machine.predict(job["test"])
    )


def mini_rocket(job: dict[str, Any]) -> dict[str, Any]:
    """Its predictions have a row for each seed."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    models = [MiniRocketClassifier(random_state=seed) for seed in range(job["seeds"])]
    return measured(
        lambda: [model.fit(job["X"], job["y"]) for model in models],
        lambda: [model.predict(job["test"]) for model in models],
    )


if __name__ == "__main__":
    job = {name: array.item() if array.ndim == 0 else array for name, array in np.load(sys.argv[2]).items()}
    print(json.dumps({"py_tsetlin": py_tsetlin, "mini_rocket": mini_rocket}[sys.argv[1]](job)))
