"""A real PostgreSQL server for tests and benchmarks. It listens only on a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg

PASSWORD = "s3cr@t/word"


def find_programs():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return found[0] and Path(found[0]).resolve().parent


@contextmanager
def running_postgresql():
    """Yields its URL."""
    programs = find_programs()
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        quietly = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        login = ["-U", "tester", "-A", "scram-sha-256", "--pwfile", "password"]
        setup = ["-D", "data", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([programs / "initdb", *login, *setup], check=True, **quietly)
        serve = ["-D", "data", "-F", "-k", folder, "-c", "listen_addresses=", "-c", "jit=off"]
        url = f"postgresql://tester:{quote(PASSWORD, safe='')}@/postgres?host={folder}"
        with subprocess.Popen([programs / "postgres", *serve], **quietly) as server:
            try:
                _await(url, server)
                yield url
            finally:
                server.send_signal(2)  # unlike SIGTERM, this does not wait for clients to leave


def _await(url, server):
    deadline = time.monotonic() + 120
    while True:
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.1)
