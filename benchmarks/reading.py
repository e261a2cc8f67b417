"""The reader's time and memory beside pandas.read_csv, its refusals, and the memory of `predict`."""

import gzip
import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import clauselens
from benchmarks.measure import options, print_table
from clauselens.errors import TableError
from clauselens.tables import read_table
from clauselens_cli import scoring
from clauselens_cli.options import Overrides


def _measured(work: Callable[..., object], *arguments: object) -> tuple[float, float, float]:
    wall, processor = time.perf_counter(), time.process_time()
    work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.perf_counter() - wall, time.process_time() - processor, peak


def measured(work: Callable[..., object], *arguments: object) -> tuple[float, float, float]:
    """Seconds by the clock and of the processor, and the peak MB, in a fresh process on Linux."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_measured, work, *arguments).result()


def refuse(path: Path) -> None:
    with suppress(TableError):
        read_table(path)
        raise AssertionError(f"{path} was not refused")


def predict(model: Path, path: Path) -> None:
    scoring.predict(
        scoring.ScoringJob(model, path, Overrides(), False, [], path.with_name("out.csv"), None), 0
    )


def readings(files: dict[str, Path]) -> Iterator[list[object]]:
    for name, path in files.items():
        repeats = 3 if path.stat().st_size < 10**8 else 1
        pairs = [(measured(pd.read_csv, path), measured(read_table, path)) for _ in range(repeats)]
        theirs, ours = (list(map(min, zip(*side, strict=True))) for side in zip(*pairs, strict=True))
        ratios = f"{ours[0] / theirs[0]:.1f} ({ours[1] / theirs[1]:.1f})"
        yield [name, f"{theirs[0]:.2f}", f"{ours[0]:.2f}", ratios, f"{theirs[2]:.0f}", f"{ours[2]:.0f}"]


def refusals(folder: Path) -> Iterator[list[object]]:
    files = {
        "2 GiB once unpacked": gzip.compress(b"1,2\n" * 2**24) * 32,
        "a million columns": b"a," * 10**6 + b"\n1\n",
        "a cell of 200 MB": b"a,b\n1," + b"x" * 200_000_000,
    }
    for name, content in files.items():
        (folder / "refused").write_bytes(content)
        seconds, _, peak = measured(refuse, folder / "refused")
        yield [name, f"{seconds:.2f}", f"{peak:.0f}"]


def main() -> None:
    packed = options(__doc__).parse_args().data / "credit_card_fraud.csv.gz"
    multiprocessing.set_forkserver_preload(["clauselens_cli.scoring"])
    print(f"An idle process: {measured(int)[2]:.0f} MB")
    header, _, rows = gzip.decompress(packed.read_bytes()).partition(b"\n")
    with TemporaryDirectory() as name:
        folder = Path(name)
        files = {"Fraud": folder / "once.csv", "Fraud, ten times": folder / "ten.csv"}
        for path, times in zip(files.values(), (1, 10), strict=True):
            with path.open("wb") as file:
                file.writelines([header, b"\n", *[rows] * times])
        columns = [
            "File",
            "pandas, s",
            "ClauseLens, s",
            "Ratio (of processor time)",
            "pandas, MB",
            "ClauseLens, MB",
        ]
        print_table(columns, readings({"Fraud, gzip": packed, **files}))
        print_table(["Refused file", "Seconds", "Peak MB"], refusals(folder))
        table = pd.read_csv(packed, nrows=20_000)
        model = clauselens.TsetlinClassifier(random_state=0).fit(table.drop(columns="Class"), table["Class"])
        model.save(folder / "model")
        (folder / "four.csv").write_bytes(header + b"\n" + rows * 4)
        to_score = {"Fraud": files["Fraud"], "Fraud, four times": folder / "four.csv"}
        scored = {name: measured(predict, folder / "model", path) for name, path in to_score.items()}
        lines = ([name, f"{seconds:.1f}", f"{peak:.0f}"] for name, (seconds, _, peak) in scored.items())
        print_table(["`predict` on", "Seconds", "Peak MB"], lines)


if __name__ == "__main__":
    main()
