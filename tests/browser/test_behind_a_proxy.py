"""The whole product behind nginx under a prefix, with a token, and over a restart of the server."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.run_page import click_a_row
from tests.server.process import ROOT, WITH_DASHBOARD, ServerProcess, eventually
from tests.server.samples import table
from tests.server.viewers import next_frame, open_socket

PREFIX = "/a/b"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port};
        {location}
    }}
}}
"""


@pytest.fixture(scope="module")
def nginx():
    found = shutil.which("nginx", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if found is None and not os.environ.get("CI"):
        pytest.skip("needs nginx")
    assert found, "CI must have nginx"
    return found


@pytest.fixture(scope="module")
def server(nginx, tmp_path_factory):
    home = tmp_path_factory.mktemp("proxied") / "home"
    with ServerProcess(home, WITH_DASHBOARD, root_path=PREFIX, allowed_host="localhost") as server:
        yield server


@pytest.fixture(scope="module")
def front(nginx, server, tmp_path_factory):
    """The address of nginx, set up with the very block that the manual gives."""
    folder = tmp_path_factory.mktemp("nginx")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    manual = Path(ROOT, "docs", "deployment.md").read_text()
    location = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    location = location.replace("/lens/", f"{PREFIX}/").replace(":8050", f":{server.port}")
    (folder / "nginx.conf").write_text(NGINX.format(port=port, location=location))

    def is_listening():
        assert process.poll() is None, (folder / "error.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            eventually(is_listening)
            yield f"http://localhost:{port}{PREFIX}"
        finally:
            process.terminate()


def test_the_api_works_whether_or_not_the_proxy_strips_the_prefix(server, front):
    token = {"Authorization": f"Bearer {server.token}"}
    with httpx.Client(trust_env=False, timeout=60) as client:
        assert client.get(f"{front}/api/runs").status_code == 401
        assert client.get(f"{front}/api/health").status_code == 200
        assert f"{PREFIX}/api/openapi.json" in client.get(f"{front}/api/docs", headers=token).text
        assert client.get(f"http://127.0.0.1:{server.port}/api/runs", headers=token).status_code == 200


def test_a_page_trains_through_the_proxy_and_carries_on_after_a_restart(
    server, front, page, complaints, tmp_path
):
    table().to_csv(tmp_path / "table.csv", index=False)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{front}/?token={server.token}")
    assert page.url == f"{front}/"
    page.locator("input[type=file]").set_input_files(tmp_path / "table.csv")
    page.get_by_role("button", name="Train", exact=True).click()
    page.wait_for_url(f"{front}/runs/*")
    run_id = page.url.rsplit("/", 1)[1]
    server.post(f"/api/runs/{run_id}/pace", json={"pace_seconds": 300})
    click_a_row(page, 3)
    expect(page.locator("#explanation")).to_contain_text("Row 3:")
    with open_socket(f"{front}/api/runs/{run_id}/stream?token={server.token}") as stream:
        assert next_frame(stream)["strength"]
    assert complaints == []

    server.kill()
    lost = page.get_by_text("The server does not answer")
    expect(lost).to_be_visible()
    server.start()
    expect(lost).to_be_hidden()
    page.get_by_role("button", name="Full speed").click()
    expect(page.locator("#status")).to_contain_text("finished")
    expect(page.locator("#explanation")).to_contain_text("Row 3:")

    assert [url for url in asked if url.startswith("http") and not url.startswith(f"{front}/")] == []
    complaints[:] = [
        text for text in complaints if "502" not in text
    ]  # nginx's answer while the server was away
