"""Install ClauseLens and open the dashboard, on any platform. Arguments go to `clauselens serve`."""

import os
import signal
import subprocess
import sys

from environment import prepare, program


def main() -> None:
    prepare()
    command = [str(program("clauselens")), "serve", *sys.argv[1:]]
    if os.name == "posix":
        os.execv(command[0], command)
    # Windows cannot replace a process. Ctrl-C reaches the server too, and this waits while it saves its runs.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
