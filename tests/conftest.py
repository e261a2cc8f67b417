import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the public tables in ../shared")
    return folder


@pytest.fixture(scope="module")
def peer_libraries():
    """A Python that has the other Tsetlin Machines. Its packages can be imported here too, after ours."""
    python = os.environ.get("CLAUSELENS_PEERS")
    if not python:
        pytest.skip("needs CLAUSELENS_PEERS=$(scripts/peers)")
    where = [python, "-I", "-c", "import site; print(site.getsitepackages()[0], end='')"]
    packages = subprocess.run(where, check=True, capture_output=True, text=True).stdout
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [*sys.path, packages])
        yield python


@pytest.fixture(scope="session")
def postgresql_url():
    from tests.postgresql import find_programs, running_postgresql

    if not find_programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with running_postgresql() as url:
        yield url
