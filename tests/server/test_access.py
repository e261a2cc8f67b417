"""Who gets in, and the limits on what they send. Every server here listens on loopback only."""

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from clauselens_server.settings import Settings
from tests.server.process import WITH_DASHBOARD, ServerProcess, eventually
from tests.server.samples import QUICK, table
from tests.server.viewers import open_socket

PROXY = "lens.example"
LIMITS = {
    "max_body_bytes": 50_000,
    "max_upload_bytes": 200_000,
    "max_queued_runs": 1,
    "max_model_bytes": 2**26,
}
GUARDED = ["/", "/runs/x", "/assets/shell.css", "/_dash-layout", "/api/runs", "/api/docs", "/api/health/x"]
SOCKETS = ["/api/runs/x/stream", "/runs/x/live"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Behind a proxy's name, so it makes a token."""
    home = tmp_path_factory.mktemp("guarded") / "home"
    with ServerProcess(
        home, WITH_DASHBOARD, allowed_host=PROXY, access_log=True, workers=1, **LIMITS
    ) as server:
        yield server


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """As it runs by default, with no token."""
    with ServerProcess(tmp_path_factory.mktemp("local") / "home", WITH_DASHBOARD) as server:
        yield server


@pytest.fixture
def visitor(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        yield client


def handshake(url, **options):
    try:
        with open_socket(url, **options) as socket:
            return socket.response.status_code
    except InvalidStatus as refused:
        return refused.response.status_code


@pytest.mark.parametrize(
    ("settings", "needed"),
    [
        ({}, False),
        ({"host": "localhost"}, False),
        ({"host": "::1"}, False),
        ({"host": "0.0.0.0"}, True),
        ({"host": "192.0.2.1"}, True),
        ({"host": ""}, True),
        ({"allowed_hosts": [PROXY]}, True),
    ],
)
def test_a_token_is_needed_off_loopback_and_behind_a_proxy(settings, needed):
    assert Settings(**settings).needs_token is needed


@pytest.mark.parametrize(
    "offer", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é".encode()}]
)
def test_without_the_token_only_health_is_open(server, visitor, offer):
    assert visitor.get("/api/health", headers=offer).status_code == 200
    assert {visitor.get(path, headers=offer).status_code for path in GUARDED} == {401}
    assert visitor.post("/_dash-update-component", json={}, headers=offer).status_code == 401
    assert "token" in visitor.post("/api/datasets", content=b"a,b\n1,2", headers=offer).json()["detail"]


@pytest.mark.parametrize("path", SOCKETS)
def test_both_sockets_need_the_token(server, path):
    assert handshake(server.url + path) == handshake(f"{server.url}{path}?token=wrong") == 403
    assert handshake(server.url + path, additional_headers={"Authorization": f"Bearer {server.token}"}) == 101


def test_the_printed_link_signs_a_browser_in_and_stays_out_of_the_log(server, visitor):
    answer = visitor.get("/runs/x", params={"row": 3, "token": server.token})
    assert (answer.status_code, answer.headers["location"]) == (303, "/runs/x?row=3")
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert visitor.get("/").status_code == visitor.get("/api/runs").status_code == 200
    assert handshake(f"{server.url}/api/runs/logged/stream?token={server.token}") == 101
    eventually(lambda: "/runs/x?row=3" in server.output and "/logged/stream" in server.output)
    assert server.output.count(server.token) == 1  # the link itself
    assert (server.home / "token").read_text() == server.token
    assert (server.home / "token").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8050"}, 200),
        ({"Host": "[::1]:8050", "Origin": "http://[::1]:8050"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "other.example", "Origin": "http://other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Host": "localhost:x"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}, 403),
    ],
)
def test_a_local_server_answers_only_its_own_pages(local, headers, status):
    assert {local.http.get(path, headers=headers).status_code for path in ("/", "/api/runs")} == {status}
    if status != 200:
        assert local.http.post("/api/datasets", content=b"a,b\n1,2", headers=headers).status_code == status
        assert local.get("/api/datasets") == []


@pytest.mark.parametrize("path", SOCKETS)
def test_both_sockets_check_the_origin(local, path):
    assert handshake(local.url + path, origin=local.url) == 101
    assert handshake(local.url + path, origin="http://other.example") == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": PROXY, "Origin": f"https://{PROXY}"}, 200),
        ({"Host": PROXY, "Origin": f"https://{PROXY}:8443"}, 200),
        ({"Origin": f"https://{PROXY}"}, 200),
        ({"Host": f"{PROXY}:8443", "Origin": f"https://{PROXY}:9999"}, 403),
        ({"Host": PROXY, "Origin": "https://other.example"}, 403),
        ({"Host": "other.example"}, 400),
    ],
)
def test_a_proxy_may_pass_the_host_on_or_not(server, headers, status):
    assert server.http.get("/api/runs", headers=headers).status_code == status


def test_other_sites_cannot_frame_the_page_and_unknown_routes_are_not_the_page(local):
    assert local.http.get("/").headers["X-Frame-Options"] == "SAMEORIGIN"
    assert "no route" in local.get("/api/nothing", 404)["detail"]


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("path", "size", "limit"),
    [
        ("/api/runs?name=x", 50_001, "MAX_BODY_BYTES"),
        ("/_dash-update-component", 50_001, "MAX_BODY_BYTES"),
        ("/api/datasets", 200_001, "MAX_UPLOAD_BYTES"),
    ],
)
def test_a_body_over_its_limit_is_refused(server, path, size, limit, chunked):
    content = iter([b" " * size]) if chunked else b" " * size
    assert (
        limit
        in server.post(path, 413, content=content, headers={"content-type": "application/json"})["detail"]
    )
    eventually(lambda: not list((server.home / "incoming").iterdir()))


@pytest.mark.parametrize(
    ("model", "settings"),
    [("tsetlin", {"n_clauses": 100_000}), ("checklist", {"solver": "ilp", "n_clauses": 50})],
)
def test_a_model_too_large_for_memory_is_refused_with_the_estimate(server, model, settings):
    body = {
        "dataset_id": server.upload(table(5000))["id"],
        "target": "y",
        "model": model,
        "settings": settings,
    }
    detail = server.post("/api/runs", 422, json=body)["detail"]
    assert "would need about" in detail
    assert "the limit is 64 MiB" in detail


def test_the_queue_has_a_limit(server, dataset):
    runs = [server.train(dataset, settings=QUICK, pace_seconds=3600) for _ in range(2)]
    assert (
        "MAX_QUEUED_RUNS"
        in server.post("/api/runs", 429, json={"dataset_id": dataset["id"], "target": "y"})["detail"]
    )
    server.http.delete(f"/api/runs/{runs[1]}")
    server.train(dataset, settings=QUICK)
