"""What Windows and Macs do differently, as far as it can be simulated on any machine."""

import io
import mimetypes
import os
import subprocess
import sys

import httpx
import pytest

from clauselens.tables import read_table
from clauselens_dashboard.app import create_app
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings
from scripts import environment


def test_a_pipe_that_claims_to_seek_is_read_whole():
    class WindowsPipe(io.FileIO):
        def seekable(self):
            return True

    outlet, inlet = os.pipe()
    os.write(inlet, b"a,b\n1,2\n3,4\n")
    os.close(inlet)
    with WindowsPipe(outlet) as pipe:
        assert read_table(pipe).to_numpy().tolist() == [[1, 2], [3, 4]]


def test_set_up_finds_the_programs_of_a_windows_environment():
    assert environment.program("python", "nt").parts[-3:] == (".venv", "Scripts", "python.exe")


def test_set_up_says_why_it_cannot_install_the_pins(monkeypatch, capsys):
    assert "constraints.txt" in environment.pins("Darwin", "arm64")
    assert "constraints.txt" not in environment.pins("Darwin", "x86_64")
    assert "Intel Macs" in capsys.readouterr().err
    monkeypatch.delenv("PYTHON", raising=False)
    assert environment.find_python() == [sys.executable]
    monkeypatch.setattr(environment, "VERSIONS", ("3.1", "3.0"))
    with pytest.raises(SystemExit, match=r"needs Python 3\.0 to 3\.1.* this is 3\."):
        environment.find_python()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    mimetypes.add_type("text/plain", ".js")  # as the registry of many a Windows machine has it
    settings = Settings(home=tmp_path_factory.mktemp("home"), port=0, warm_up=False)
    server = serve_in_background(settings, create_app)
    yield server
    server.stop()


def test_scripts_are_served_as_scripts_whatever_the_registry_says(site):
    answer = httpx.get(f"{site.url}assets/upload.js", trust_env=False, timeout=90)
    assert answer.headers["content-type"].startswith("text/javascript")


def test_a_fault_that_nobody_foresaw_is_logged_and_answered_as_any_error(site, monkeypatch, caplog):
    monkeypatch.setattr(site.workspace.runs, "all", lambda: 1 / 0)
    answer = httpx.get(f"{site.url}api/runs", trust_env=False, timeout=90)
    assert answer.status_code == 500
    assert "ZeroDivisionError" in answer.json()["detail"]
    assert "Traceback" in caplog.text and "/api/runs" in caplog.text


def test_redirected_output_holds_any_name(tmp_path):
    (tmp_path / "t.csv").write_text("łódź,年齢\n1,2\n3,5\n4,4\n", encoding="utf-8")
    command = [sys.executable, "-m", "clauselens_cli", "inspect", str(tmp_path / "t.csv")]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "年齢" in output.decode()
