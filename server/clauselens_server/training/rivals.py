"""The main module of the process that trains a run's rivals: a task comes in, and their scores go out."""

import os
import pickle
import threading
from contextlib import suppress

from clauselens_server.training.pipes import end_with_the_input, private_pipes

_NICENESS = 10  # nobody waits for it, so it yields to runs that are training


def main() -> None:
    incoming, outgoing = private_pipes()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    from clauselens.archive import Archive
    from clauselens.errors import ClauseLensError
    from clauselens.estimators.loading import from_bytes
    from clauselens.estimators.rivals import rival_scores

    with suppress(EOFError, BrokenPipeError):
        model_file, arguments = pickle.load(incoming)
        threading.Thread(target=end_with_the_input, args=(incoming,), daemon=True).start()
        try:
            found = Archive(arrays=rival_scores(from_bytes(model_file), **arguments))
        except ClauseLensError as error:
            found = Archive({"error": str(error)})
        outgoing.write(found.to_bytes())
        outgoing.close()


if __name__ == "__main__":
    main()
