"""The built wheel works by itself, away from the checkout."""

import os
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import httpx
from hatchling.builders.wheel import WheelBuilder

from tests.server import samples
from tests.server.process import ROOT, ServerProcess


def install(folder):
    """A new environment with the wheel's files. It borrows the dependencies, but not the editable install."""
    wheel = next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))
    venv.create(folder / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder / "env", "platbase": folder / "env"})
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(paths["purelib"])
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return Path(paths["scripts"], Path(sys.executable).name), paths["purelib"]


def test_serve_train_and_predict_from_a_wheel(tmp_path):
    python, site = install(tmp_path)
    script = (
        "from importlib.metadata import entry_points as e; e(group='console_scripts')['clauselens'].load()()"
    )
    command = [python, "-P", "-c", script]

    def output(*arguments):
        return subprocess.check_output(arguments, cwd=tmp_path, text=True)

    assert output(python, "-c", "import clauselens_cli; print(clauselens_cli.__file__)").startswith(site)
    samples.table().to_csv(tmp_path / "t.csv", index=False)
    assert "AUC" in output(*command, "train", "t.csv", "--target", "y", "--set", "epochs=2", "--out", "m")
    assert len(output(*command, "predict", "m", "t.csv").splitlines()) == 601
    with ServerProcess(tmp_path / "home", [*command, "serve"]) as server:
        assets = re.findall(r'"(/assets/[^"]+)"', server.http.get("/").text)
        shipped = {httpx.URL(asset).path.removeprefix("/assets/") for asset in assets}
        assert shipped >= {
            path.name for path in (ROOT / "dashboard/clauselens_dashboard/assets").glob("*.*s")
        }
        assert all(server.http.get(asset).status_code == 200 for asset in assets)
        run = server.train(server.upload(samples.table()), settings=samples.QUICK)
        assert server.finished(run)["metrics"]["auc"] > 0.85
