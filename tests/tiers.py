"""A pytest plugin: the order of the test files, and the tier that `--quick` runs.

The tier is a rule and no list, so a new or moved file is in it without being named anywhere.
"""

import time
from collections import Counter

import pytest

# Shared evenly among the files. With the imports, and the test that overruns in each, it makes a minute.
QUICK_SECONDS = 40


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run the first tests of each file, for a minute")


def pytest_configure(config):
    if config.getoption("quick"):
        config.pluginmanager.register(QuickTier())


def pytest_collection_modifyitems(items):
    """The long files go first, so that neither worker is left alone with one at the end."""
    long_files = {item.path for item in items if starts_a_server(item)}
    items.sort(key=lambda item: item.path not in long_files)


def starts_a_server(item):
    """A server's process or a browser takes seconds to start."""
    uses_fixture = not {"server", "site", "playwright"}.isdisjoint(getattr(item, "fixturenames", ()))
    return uses_fixture or hasattr(getattr(item, "module", None), "ServerProcess")


class QuickTier:
    """Runs the first case of each test that starts no server, until its file has used up its time."""

    def __init__(self):
        self.allowance = QUICK_SECONDS
        self.spent = Counter()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config, items):
        first_cases = {}
        for item in items:
            if not starts_a_server(item):
                first_cases.setdefault(item.nodeid.partition("[")[0], item)
        chosen = set(first_cases.values())
        config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
        items[:] = first_cases.values()
        self.allowance = QUICK_SECONDS / max(1, len({item.path for item in items}))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        if self.spent[item.path] > self.allowance:
            item.add_marker(pytest.mark.skip("its file has used up its time in the quick tier"))
        start = time.perf_counter()
        result = yield
        self.spent[item.path] += time.perf_counter() - start
        return result
