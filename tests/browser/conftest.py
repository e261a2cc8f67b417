"""A real server and a real Chromium. A test fails on a console error, or a request to another machine."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from clauselens_dashboard.app import create_app
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings

PATIENCE_MS = 60_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Only the 3D plot goes through the emulated GPU: drawing the whole page there takes twice as long.
SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-gpu-compositing"]

expect.set_options(timeout=PATIENCE_MS)


def chromium_options():
    """The Chromium on the PATH, or else Playwright's own."""
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    return {"executable_path": found, "args": QUIET + SOFTWARE_WEBGL}


def launch(playwright):
    return playwright.chromium.launch(**chromium_options())


@pytest.fixture(scope="package")
def playwright():
    # It keeps an event loop running, so it must be gone before other tests start theirs.
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def profile(playwright, tmp_path_factory):
    """A browser that keeps the page's scripts compiled, as a user's does."""
    folder = tmp_path_factory.mktemp("profile")
    options = chromium_options() | {"viewport": {"width": 1440, "height": 900}}
    with playwright.chromium.launch_persistent_context(folder, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context


@pytest.fixture(scope="package")
def shared_site(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("home"), port=0, warm_up=False)
    server = serve_in_background(settings, create_app)
    yield server
    server.stop()


@pytest.fixture(scope="module")
def site(shared_site):
    """The dashboard, with `.url` and `.workspace`. Each module finds it empty."""
    yield shared_site
    workspace = shared_site.workspace
    for version in workspace.versions.all():
        workspace.versions.delete(version.id)
    for run in workspace.runs.all():
        workspace.runs.delete(run.id)
    for dataset in workspace.datasets.all():
        workspace.datasets.delete(dataset.id)


@pytest.fixture
def complaints():
    """What the page did wrong. A test that provokes an error checks it and removes it from this list."""
    return []


@pytest.fixture
def page(profile, complaints, caplog):
    def check_address(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob", "file") and address.hostname not in (
            "127.0.0.1",
            "localhost",
        ):
            complaints.append(f"request to {request.url}")

    listeners = {
        "request": check_address,
        "console": lambda message: complaints.append(message.text) if message.type == "error" else None,
        "weberror": lambda error: complaints.append(str(error.error)),
    }
    for event, listener in listeners.items():
        profile.on(event, listener)
    page = profile.new_page()
    yield page
    page.evaluate("try { localStorage.clear(); } catch {}")
    for opened in profile.pages[1:]:  # the browser ends with its first
        opened.close()
    for event, listener in listeners.items():
        profile.remove_listener(event, listener)
    profile.clear_cookies()
    profile.set_offline(False)
    logged = [record for record in caplog.get_records("call") if record.levelname == "ERROR"]
    assert complaints + [r.getMessage() for r in logged if r.name.startswith("clauselens_dashboard")] == []
