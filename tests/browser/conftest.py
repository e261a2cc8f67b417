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


def launch(playwright):
    """The Chromium on the PATH, or else Playwright's own."""
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    return playwright.chromium.launch(executable_path=found, args=QUIET + SOFTWARE_WEBGL)


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running, so it must be gone before other modules start theirs.
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The dashboard, with `.url` and `.workspace`."""
    server = serve_in_background(
        Settings(home=tmp_path_factory.mktemp("home"), port=0, warm_up=False), create_app
    )
    yield server
    server.stop()


@pytest.fixture
def complaints():
    """What the page did wrong. A test that provokes an error checks it and removes it from this list."""
    return []


@pytest.fixture
def page(browser, complaints, caplog):
    def check_address(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob", "file") and address.hostname not in (
            "127.0.0.1",
            "localhost",
        ):
            complaints.append(f"request to {request.url}")

    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    context.on("request", check_address)
    context.on(
        "console", lambda message: complaints.append(message.text) if message.type == "error" else None
    )
    context.on("weberror", lambda error: complaints.append(str(error.error)))
    yield context.new_page()
    context.close()
    logged = [record for record in caplog.get_records("call") if record.levelname == "ERROR"]
    assert complaints + [r.getMessage() for r in logged if r.name.startswith("clauselens_dashboard")] == []
