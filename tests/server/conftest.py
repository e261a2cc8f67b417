import pytest

from tests.server.process import ServerProcess
from tests.server.samples import table


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One server process for a module's tests."""
    with ServerProcess(tmp_path_factory.mktemp("server") / "home", workers=2) as server:
        yield server


@pytest.fixture(scope="module")
def dataset(server):
    return server.upload(table())
