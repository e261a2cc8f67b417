"""A real server in a process of its own, for tests and benchmarks. Run as a script, this is that server."""

import os
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from threading import Thread

import httpx
import psutil

PATIENCE = 180
ROOT = Path(__file__).parents[2]
API_ONLY = [sys.executable, "-P", __file__]
WITH_DASHBOARD = [sys.executable, "-P", __file__, "--dashboard"]


def eventually(condition, patience=PATIENCE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up after {patience} s"
        time.sleep(0.02)
    return value


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class ServerProcess:
    """Keywords are settings. It keeps its port over a restart. `http` is a client that holds the token."""

    def __init__(self, home, command=API_ONLY, **settings):
        self.home, self.command = Path(home), command
        self.settings = {"home": home, "port": 0, "warm_up": False, "no_browser": True} | settings
        self._log = self.home.with_name(f"{self.home.name}-{time.monotonic_ns()}.log")
        self.process = self.http = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    @property
    def output(self):
        return self._log.read_text()

    def launch(self):
        """Start the process without waiting for it."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("CLAUSELENS_")}
        ours = {f"CLAUSELENS_{name.upper()}": str(value) for name, value in self.settings.items()}
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                self.command,
                env=inherited | ours,
                cwd=ROOT,
                stdin=PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self.process

    def start(self):
        self.launch()
        try:
            self.link = eventually(self._printed_link)
            self.url, _, made = self.link.partition("?token=")
            self.url = self.url.rstrip("/")
            self.token = made or self.settings.get("token")
            self.port = self.settings["port"] = httpx.URL(self.url).port
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
            self.http = httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False)
            self.http.get("/api/health").raise_for_status()
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self):
        """SIGKILL, to the server alone."""
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.wait(PATIENCE)
        self.process.stdin.close()
        if self.http:
            self.http.close()

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole process group. Returns the exit code."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(PATIENCE)

    def restart(self):
        self.kill()
        return self.start()

    def workers(self):
        return [child for child, reads in self._children() if not reads]

    def readers(self):
        return [child for child, reads in self._children() if reads]

    def _children(self):
        for child in self.process.children():
            with suppress(psutil.NoSuchProcess):
                if not is_gone(child):
                    yield child, "--reader" in child.cmdline()

    def upload(self, table, name="table.csv"):
        """A DataFrame or a file's bytes. Returns the data set."""
        content = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
        return self.post("/api/datasets", 201, params={"name": name}, content=content)

    def train(self, dataset, target="y", **request):
        """Returns the run's id."""
        body = {"dataset_id": dataset["id"], "target": target, **request}
        return self.post("/api/runs", 201, json=body)["id"]

    def get(self, path, status=200, **options):
        return _checked(self.http.get(path, **options), status)

    def post(self, path, status=200, **options):
        return _checked(self.http.post(path, **options), status)

    def run(self, run_id):
        return self.get(f"/api/runs/{run_id}")

    def until(self, run_id, condition):
        """The run, once the condition holds of it."""

        def look():
            run = self.run(run_id)
            if condition(run):
                return run
            assert run["state"] != "failed", run["error"]
            return None

        return eventually(look)

    def finished(self, run_id):
        return self.until(run_id, lambda run: run["state"] == "finished")

    def _printed_link(self):
        assert self.process.poll() is None, self.output
        found = re.search(r"(http://\S+)\n", self.output)
        return found and found[1]


def _checked(response, status):
    assert response.status_code == status, f"{response.status_code}: {response.text[:500]}"
    return response.json()


def _end_with_the_tests():
    """Standard input closes even when they are killed."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    Thread(target=_end_with_the_tests, daemon=True).start()

    from clauselens_server.training.starting import importing

    with importing():
        from clauselens.errors import ClauseLensError
        from clauselens_server.serve import serve
        from clauselens_server.settings import Settings

        if "--dashboard" in sys.argv:
            from clauselens_dashboard.app import create_app
        else:
            from clauselens_server.api.app import create_api as create_app
    try:
        serve(Settings(), create_app)
    except ClauseLensError as error:
        sys.exit(str(error))
