"""The same search of the settings on one Dask worker and on two, each a process with one thread."""

from distributed import LocalCluster

from benchmarks.datasets import TASKS, load
from benchmarks.measure import options, print_table, seconds
from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.cluster import connect
from clauselens.tuning import search
from clauselens.warm_up import warm_up


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--table", choices=TASKS, default="compas")
    parser.add_argument("--trials", type=int, default=20)
    given = parser.parse_args()
    X, y = load(given.data, given.table)
    estimator = (TsetlinRegressor if TASKS[given.table].regression else TsetlinClassifier)(random_state=0)

    def timed(n_workers: int) -> float:
        with LocalCluster(n_workers=n_workers, threads_per_worker=1, dashboard_address=None) as cluster:
            address = cluster.scheduler_address
            with connect(address) as client:
                client.run(warm_up)
            return seconds(lambda: search(estimator, X, y, trials=given.trials, scheduler=address))

    one, two = timed(1), timed(2)
    row = [given.table, 3 * given.trials, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"]
    print_table(["Table", "Fits", "One worker, s", "Two workers, s", "Speed-up"], [row])


if __name__ == "__main__":
    main()
