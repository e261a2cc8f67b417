from functools import cache, partial

import httpx
import pytest

from clauselens_dashboard.app import create_app
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings
from tests.kinds import finished


@pytest.fixture(scope="session")
def background(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("home"), port=0, warm_up=False, workers=1)
    server = serve_in_background(settings, create_app)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def api(background):
    with httpx.Client(base_url=f"{background.url}api", timeout=300, trust_env=False) as client:
        yield client


@pytest.fixture(scope="session")
def run_named(background):
    """The finished run of this name in `tests/kinds.py`. Each is trained once."""
    return cache(partial(finished, background.workspace))
