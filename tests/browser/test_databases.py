"""A server with named databases, over HTTP and on the page."""

import httpx
import psycopg
import pytest
from playwright.sync_api import expect

from clauselens import SettingError
from clauselens_dashboard.app import create_app
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings
from tests.server.process import eventually

SLOW = "SELECT 1 AS one FROM pg_sleep(600)"


@pytest.fixture(scope="module")
def bank(postgresql_url):
    with psycopg.connect(postgresql_url, autocommit=True) as database:
        database.execute(
            "CREATE TABLE clients AS SELECT i % 50 age, i % 3 = 0 paid FROM generate_series(1, 90) i"
        )
        yield database


@pytest.fixture(scope="module")
def site(bank, postgresql_url, tmp_path_factory):
    wrong = postgresql_url.replace("s3cr", "s3cr-old")
    connections = f"bank={postgresql_url} old={wrong}"
    settings = Settings(home=tmp_path_factory.mktemp("home"), port=0, warm_up=False, connections=connections)
    assert "s3cr" not in repr(settings)
    server = serve_in_background(settings, create_app)
    yield server
    server.stop()


def is_sleeping(bank):
    return bank.execute("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'").fetchone()[0]


def test_a_table_is_read_cancelled_and_read_again_on_the_page(page, site, bank):
    page.goto(site.url)
    query, read = page.get_by_label("Table or query"), page.get_by_role("button", name="Read", exact=True)
    query.fill("SELECT nope FROM clients")
    read.click()
    expect(page.locator("#read-status")).to_contain_text('column "nope" does not exist')

    query.fill(SLOW)
    read.click()
    eventually(lambda: is_sleeping(bank))
    page.reload()
    expect(page.locator("#read-status")).to_contain_text("0 rows so far")
    page.locator("#read-cancel").click()
    expect(page.locator("#read-status")).to_have_text("Cancelled.")
    eventually(lambda: not is_sleeping(bank))
    assert site.workspace.datasets.all() == []

    page.get_by_placeholder("Choose a table").click()
    page.get_by_role("option", name="clients").click()
    expect(query).to_have_value("clients")
    read.click()
    expect(page.locator("#setup-shape")).to_have_text("90 rows · 2 columns")
    bank.execute("INSERT INTO clients VALUES (20, TRUE)")
    page.get_by_role("button", name="Read again").click()
    expect(page.locator("#setup-shape")).to_have_text("91 rows · 2 columns")
    expect(page.locator("#database-panel .notice")).to_have_count(0)


def test_http_offers_only_the_named_databases_and_keeps_their_passwords(site, postgresql_url, caplog):
    with httpx.Client(base_url=f"{site.url}api", trust_env=False, timeout=90) as http:

        def ended(started):
            assert started.status_code == 202, started.text
            path = f"/reads/{started.json()['id']}"
            eventually(lambda: http.get(path).json()["state"] != "reading")
            return http.get(path).json()

        assert http.get("/connections").json() == ["bank", "old"]
        assert "clients" in http.get("/connections/bank/tables").json()
        assert http.post("/connections/other/reads", json={"query": "t"}).status_code == 404
        assert http.post("/connections/bank/reads", json={"query": "t", "url": "x"}).status_code == 422
        failed = ended(http.post("/connections/old/reads", json={"query": "clients"}))
        assert "password authentication failed" in failed["error"]

        read = ended(http.post("/connections/bank/reads", json={"query": "SELECT * FROM clients LIMIT 60"}))
        path = f"/datasets/{read['dataset_id']}"
        assert http.patch(path, json={"kinds": {"age": "category"}}).status_code == 200
        assert ended(http.post(f"{path}/reads"))["dataset_id"] == read["dataset_id"]
        dataset = http.get(path).json()
        assert (dataset["name"], dataset["rows"], dataset["source"]["connection"]) == ("clients", 60, "bank")
        assert dataset["columns"][0]["kind"] == "category"

        uploaded = http.post("/datasets", content=b"a,b\n1,2\n3,4\n").json()
        assert http.post(f"/datasets/{uploaded['id']}/reads").status_code == 409

    stored = [path.read_bytes() for path in site.workspace.home.path.rglob("*") if path.is_file()]
    assert not any(b"s3cr" in content for content in stored)
    assert "s3cr" not in f"{failed} {dataset} {caplog.text}"
    with pytest.raises(SettingError, match="NAME=URL") as raised:
        Settings(connections=postgresql_url).connection_urls()
    assert "s3cr" not in str(raised.value)
