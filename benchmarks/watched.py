"""A run that a websocket client watches, from the request to the last frame, against a bare `fit`."""

from pathlib import Path

from benchmarks.datasets import TASKS
from benchmarks.measure import options, print_table, seconds
from benchmarks.serving import warm_server, watch_to_the_end
from clauselens import TsetlinClassifier, TsetlinRegressor, read_table
from clauselens.tables import prepare
from clauselens.warm_up import warm_up
from tests.server.process import ServerProcess


def compare(server: ServerProcess, folder: Path, name: str, repeats: int) -> list[object]:
    """The two take turns, and the shortest time of each counts."""
    task, file = TASKS[name], folder / f"{name}.csv.gz"
    dataset = server.upload(file.read_bytes())
    X, y = prepare(read_table(file), task.target, drop=task.drop).training()
    estimator = (TsetlinRegressor if task.regression else TsetlinClassifier)(random_state=0)
    bare, watched, frames = [], [], []

    def run() -> None:
        frames.append(watch_to_the_end(server, server.train(dataset, task.target, drop=task.drop)))

    for _ in range(repeats):
        bare.append(seconds(lambda: estimator.fit(X, y)))
        watched.append(seconds(run))
    slower = min(watched) / min(bare) - 1
    return [name, f"{min(bare):.2f}", f"{min(watched):.2f}", min(frames), f"{slower:+.0%}"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument(
        "--tables", nargs="+", choices=TASKS, default=["adult", "california_housing", "buzz_twitter"]
    )
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    warm_up()
    with warm_server() as server:
        rows = (compare(server, given.data, name, given.repeats) for name in given.tables)
        print_table(["Table", "fit, s", "Watched run, s", "Frames", "Slower by"], rows)


if __name__ == "__main__":
    main()
