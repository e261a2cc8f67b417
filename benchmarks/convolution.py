"""Pictures and signals: Fashion-MNIST, speed beside pyTsetlinMachine, the four signal sets, and heat."""

import argparse
import gzip
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from benchmarks.measure import print_table
from benchmarks.tsetlin_peers import timed
from clauselens import PictureClassifier, SignalClassifier

SIGNAL_SETS = ("gun_point", "arrow_head", "italy_power", "basic_motions")
SEEDS = 5


def fashion_mnist(folder: Path, part: str) -> tuple[np.ndarray, np.ndarray]:
    pictures = gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(pictures, np.uint8, offset=16).reshape(-1, 28, 28), np.frombuffer(
        labels, np.uint8, offset=8
    )


def by_peer(python: Path, name: str, **job: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "job.npz"), **job)
        script = Path(__file__).with_name("convolution_peers.py")
        return json.loads(subprocess.check_output([python, "-E", script, name, file]))


def fashion(given: argparse.Namespace) -> None:
    (X, y), test = fashion_mnist(given.fashion, "train"), fashion_mnist(given.fashion, "t10k")
    model, start = PictureClassifier(n_clauses=given.clauses, n_jobs=2, random_state=0), time.perf_counter()
    processor, _ = timed(lambda: model.fit(X, y))
    clock, accuracy = time.perf_counter() - start, model.score(*test)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    row = [model.plan_.n_clauses, f"{accuracy:.2%}", f"{clock:.0f}", f"{processor:.0f}", f"{peak:.2f}"]
    print_table(["Clauses", "Accuracy", "Seconds", "Processor seconds", "Peak GiB"], [row])


def speed(given: argparse.Namespace) -> None:
    """The paper's bits and patch. Our time includes the readout, which the peer does not have."""
    pixels, y = (part[:8000] for part in fashion_mnist(given.fashion, "train"))
    bits = (pixels > gaussian_filter(pixels.astype(float), (0, 2, 2)) + 2).astype(np.uint8)
    X, test, n_rows = bits[:6000], bits[6000:], 6000
    job = {"clauses": 2000, "patch": 10, "s": 10.0, "max_literals": 32, "epochs": 3}
    ours = PictureClassifier(
        None, job["patch"], job["clauses"], None, job["s"], job["max_literals"], job["epochs"], 1, 0
    )
    ours.fit(X[:20], y[:20]).predict(X[:1])  # loads the kernels
    training, (predicting, said) = (
        timed(lambda: ours.fit(X, y[:n_rows]))[0],
        timed(lambda: ours.predict(test)),
    )
    peer = by_peer(given.peer, "py_tsetlin", X=X, y=y[:n_rows], test=test, **job)
    rows = [
        ["ClauseLens", f"{training:.2f}", f"{predicting:.3f}", f"{np.mean(said == y[n_rows:]):.1%}"],
        [
            "pyTsetlinMachine",
            f"{peer['train']:.2f}",
            f"{peer['predict']:.3f}",
            f"{np.mean(peer['predictions'] == y[n_rows:]):.1%}",
        ],
        ["Times as fast", f"{peer['train'] / training:.1f}", f"{peer['predict'] / predicting:.1f}", ""],
    ]
    print_table(["Processor seconds", "Training", "Prediction", "Accuracy"], rows)


@numba.njit
def warped_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Dynamic time warping of two rows (channels, steps), by up to a tenth of their length."""
    n_steps = first.shape[1]
    cost = np.full((n_steps + 1, n_steps + 1), np.inf)
    cost[0, 0] = 0
    for i in range(n_steps):
        for j in range(max(i - n_steps // 10, 0), min(i + n_steps // 10 + 1, n_steps)):
            apart = 0.0
            for channel in range(len(first)):
                apart += (first[channel, i] - second[channel, j]) ** 2
            cost[i + 1, j + 1] = apart + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
    return cost[-1, -1]


def signal_accuracies(given: argparse.Namespace, name: str) -> list[float]:
    """Our mean and worst over the seeds, MiniRocket's mean, and the nearest neighbour's."""
    tables = [pd.read_csv(given.data / "signals" / f"{name}_{part}.csv.gz") for part in ("train", "test")]
    grid = SignalClassifier().grid_for(tables[0])
    X, test = (grid.values(grid.encode(table))[:, :, 0].astype(float) for table in tables)
    y, truth = (table.label.to_numpy(str) for table in tables)
    ours = [SignalClassifier(random_state=seed).fit(X, y).score(test, truth) for seed in range(SEEDS)]
    rocket = by_peer(given.peer, "mini_rocket", X=X, y=y, test=test, seeds=SEEDS)["predictions"]
    nearest = [np.argmin([warped_distance(row, known) for known in X]) for row in test]
    return [np.mean(ours), min(ours), np.mean(rocket == truth), np.mean(y[nearest] == truth)]


def signals(given: argparse.Namespace) -> None:
    found = {name: signal_accuracies(given, name) for name in SIGNAL_SETS}
    found["mean"] = np.mean(list(found.values()), axis=0).tolist()
    rows = ([name, *(f"{share:.1%}" for share in shares)] for name, shares in found.items())
    print_table(["Set", "ClauseLens", "Its worst seed", "MiniRocket", "Nearest, with warping"], rows)


def planted(
    shapes: np.ndarray, size: tuple[int, ...], clutter: float, noise: float, n_rows: int
) -> tuple[np.ndarray, ...]:
    """Rows with a shape at a random place among lit points and noise, their classes, and its box."""
    random = np.random.RandomState(0)
    X = 1.0 * (random.rand(n_rows, *size) < clutter)
    y, boxes = random.randint(len(shapes), size=n_rows), np.zeros(X.shape, bool)
    for row in range(n_rows):
        corner = random.randint(np.subtract(size, shapes.shape[1:]) + 1)
        box = tuple(slice(start, start + side) for start, side in zip(corner, shapes.shape[1:], strict=True))
        X[row][box], boxes[row][box] = shapes[y[row]], True
    return X + noise * random.randn(*X.shape), y, boxes


def heat_rows() -> Iterator[list[str]]:
    thin, solid, ramp = np.zeros((3, 7, 7)), np.zeros((3, 6, 6)), np.linspace(0, 1, 20)
    thin[0, 3] = thin[0, :, 3] = thin[1, [0, -1]] = thin[1, :, [0, -1]] = 1
    thin[2] = np.eye(7) + np.eye(7)[::-1] > 0
    solid[0, 2:4] = solid[0, :, 2:4] = solid[1, :3] = 1
    solid[2] = np.tri(6)
    waves = 2 * np.array([np.sin(np.pi * ramp), np.sin(2 * np.pi * ramp), ramp])
    cases = {
        "thin, black and white": (PictureClassifier, thin, (28, 28), 0.08, 0.0),
        "thin, grey": (PictureClassifier, thin, (28, 28), 0.08, 0.15),
        "solid, black and white": (PictureClassifier, solid, (24, 24), 0.08, 0.0),
        "solid, grey": (PictureClassifier, solid, (24, 24), 0.08, 0.15),
        "waves": (SignalClassifier, waves, (200,), 0.02, 0.3),
    }
    for name, (kind, *scene) in cases.items():
        X, y, boxes = planted(*scene, n_rows=1000)
        model, test = kind(random_state=0).fit(X[:700], y[:700]), X[700:].reshape(300, -1)
        heat, rows, said = model.heat(test), np.arange(300), model.predict(test)
        drops = []
        for priority in (heat, np.random.RandomState(0).rand(*heat.shape)):
            blanked = test.copy()
            blanked[rows[:, None], np.argsort(-priority)[:, : test.shape[1] // 10]] = 0
            drops.append(
                (model.decision_function(test) - model.decision_function(blanked))[rows, said].mean()
            )
        on_shape = boxes[700:].reshape(300, -1)[rows, heat.argmax(axis=1)].mean()
        yield [name, f"{np.mean(said == y[700:]):.1%}", f"{on_shape:.1%}", f"{drops[0] / drops[1]:.1f}"]


def heat(given: argparse.Namespace) -> None:
    print_table(
        ["Shapes", "Accuracy", "Hottest point on the shape", "Fall: hottest ÷ random tenth"], heat_rows()
    )


def main() -> None:
    parts = {part.__name__: part for part in (fashion, speed, signals, heat)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, help="the folder of public tables, for signals")
    parser.add_argument("--fashion", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--clauses", type=int, help="for fashion, in place of the default")
    parser.add_argument(
        "--peer", type=Path, help="a Python with pyTsetlinMachine for speed, or aeon for signals"
    )
    given = parser.parse_args()
    parts[given.part](given)


if __name__ == "__main__":
    main()
