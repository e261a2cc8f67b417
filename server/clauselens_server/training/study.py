"""The main module of a study's process: one task on standard input, and a line of JSON for each step."""

import io
import pickle
import signal
import sys
import threading
from contextlib import suppress
from typing import BinaryIO, TextIO

from clauselens_server.training.pipes import end_with_the_input, private_pipes
from clauselens_server.training.starting import importing


def _study(incoming: BinaryIO, outgoing: TextIO) -> None:
    with importing():
        from clauselens.errors import ClauseLensError
        from clauselens.tuning import search, stability
        from clauselens_server.records.studies import Study

    kind, estimator, X, y, options = pickle.load(incoming)
    threading.Thread(target=end_with_the_input, args=(incoming,), daemon=True).start()

    def say(**fields: object) -> None:
        with suppress(OSError):
            print(Study.model_validate({"kind": kind, **fields}).model_dump_json(), file=outgoing, flush=True)

    options["progress"] = lambda done, total: say(done=done, total=total)
    try:
        if kind == "search":
            say(state="finished", ranking=search(estimator, X, y, **options))
        else:
            by_feature = stability(estimator, X, y, **options).groupby("feature", sort=False)["importance"]
            say(state="finished", importance=by_feature.agg(list).to_dict())
    except ClauseLensError as error:
        say(state="failed", error=str(error))


def _leave(*_: object) -> None:
    """By an exception, so that joblib ends its own processes or cancels its tasks on the cluster."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit()


def main() -> None:
    incoming, outgoing = private_pipes()
    signal.signal(signal.SIGTERM, _leave)
    with suppress(EOFError):
        _study(incoming, io.TextIOWrapper(outgoing, encoding="utf-8"))
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


if __name__ == "__main__":
    main()
