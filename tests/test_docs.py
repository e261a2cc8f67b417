import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from clauselens import TsetlinClassifier
from clauselens_cli.main import app
from clauselens_server.api.app import create_api
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings
from scripts import reference
from tests.server import samples

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [README, *MANUAL]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
SHELL = re.compile(r"^```sh\n(.*?)^```", re.DOTALL | re.MULTILINE)
LOANS = samples.table(200).rename(columns={"y": "default"}).assign(id=range(200), collected=range(0, 400, 2))


def commands(page):
    """The lines of a page's shell examples that call `clauselens` or `curl`."""
    lines = "".join(SHELL.findall(page.read_text())).splitlines()
    return [line for line in lines if re.search(r"(^|\| )(clauselens|curl) ", line)]


@pytest.fixture(scope="module")
def placeholders(tmp_path_factory):
    """A server with a table and a finished run, as what the examples' address and ids stand for."""
    server = serve_in_background(
        Settings(home=tmp_path_factory.mktemp("home"), port=0, warm_up=False), create_api
    )
    dataset = server.workspace.datasets.add("loans.csv", LOANS.to_csv(index=False).encode())
    model = TsetlinClassifier(random_state=0).fit(LOANS[samples.FEATURES], LOANS["default"])
    run = server.workspace.runs.adopt(model, LOANS, LOANS["default"])
    yield {"http://127.0.0.1:8050": server.url.rstrip("/"), "DATASET_ID": dataset.id, "RUN_ID": run.id}
    server.stop()


def run_curl(arguments):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    done = subprocess.run(["curl", "--fail-with-body", "--noproxy", "*", *arguments], capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def run_clauselens(arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def check_options(arguments):
    get_command(app).commands[arguments[0]].make_context(arguments[0], arguments[1:])


def run_examples(page):
    namespace = {"__name__": "example"}
    for example in EXAMPLE.findall(page.read_text()):
        exec(compile(example, page.name, "exec"), namespace)


def shape(text):
    """The words and signs of each line, without the digits."""
    return [re.sub(r"\d[\d,.]*", "0", line).split() for line in text.splitlines()]


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.reference(), "Run: python -m scripts.reference"


def test_the_readme_shows_the_scorecard_that_its_example_prints(capsys):
    run_examples(README)
    shown = re.search(r"^```text\n(.*?)^```", README.read_text(), re.DOTALL | re.MULTILINE)[1]
    assert shape(shown) == shape(capsys.readouterr().out)


@pytest.mark.parametrize("page", [p for p in MANUAL if EXAMPLE.search(p.read_text())], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_the_commands_run(page, placeholders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOANS.to_csv("loans.csv", index=False)
    LOANS.drop(columns="default").head(20).to_csv("new.csv", index=False)
    for line in commands(page):
        for placeholder, value in placeholders.items():
            line = line.replace(placeholder, value)
        pipe, _, command = line.partition(" > ")[0].rpartition(" | ")
        program, *arguments = shlex.split(command, comments=True)
        if program == "curl":
            run_curl(arguments)
        elif pipe or arguments[0] == "serve" or "--scheduler" in arguments:  # endless, or needs a cluster
            check_options(arguments)
        else:
            run_clauselens(arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    prose = EXAMPLE.sub("", page.read_text())
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_page_and_picture_is_linked():
    everything = "".join(page.read_text() for page in PAGES)
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in README.read_text()] == []
    assert [own.name for own in (ROOT / "docs" / "images").iterdir() if own.name not in everything] == []
