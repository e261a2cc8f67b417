"""The Start and Set-up pages, as an analyst uses them."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from clauselens_dashboard.pages.examples import EXAMPLES
from clauselens_dashboard.pages.setup.profile import outline, profile
from clauselens_server.records.runs import RunRequest
from tests.server import samples

TABLE = samples.table(200)


def upload(page, content, name="table.csv"):
    page.set_input_files("#upload input", {"name": name, "mimeType": "text/csv", "buffer": content})


def set_up(page, site, table, **dialect):
    page.goto(site.url)
    upload(page, table.to_csv(index=False, **dialect).encode())
    expect(page.locator("#train-summary")).to_contain_text("Learns from")


def choose(page, label, option):
    page.get_by_label(label, exact=True).first.click()
    page.get_by_role("option", name=option, exact=True).click()


def column(page, name):
    return page.locator(".column-row").filter(has=page.get_by_title(name, exact=True))


def train(page, site):
    page.get_by_role("button", name="Train", exact=True).click()
    page.wait_for_url("**/runs/*")
    run = site.workspace.runs.all()[0]
    page.goto("about:blank")
    return site.workspace.runs.stop(run.id)


def test_remedies_kinds_and_split_reach_the_run(page, site):
    odd = "<b>x</b>.y"
    table = TABLE.assign(**{odd: TABLE["y"], "id": range(200), "ward": np.arange(200) % 20})
    set_up(page, site, table, sep=";", decimal=",")
    expect(page.locator("#reading")).to_contain_text("The decimal mark is the comma")
    expect(column(page, odd)).to_contain_text("may leak the target")
    column(page, odd).get_by_role("button", name="Leave out").click()
    column(page, "id").get_by_role("button", name="Use anyway").click()
    page.get_by_label("Use b", exact=True).uncheck()
    choose(page, "Kind of ward", "category")
    expect(column(page, "ward")).to_contain_text("0 · 1 · 2")
    choose(page, "Test it on", "Whole groups of a column")
    choose(page, "Group column", "ward")
    run = train(page, site)
    assert (run.target, run.features, run.drop) == ("y", ("a", "colour", "id", "ward"), ("b", odd))
    assert (run.split.kind, run.split.column, run.pace_seconds) == ("group", "ward", 10)
    assert site.workspace.datasets.get(run.dataset_id).kinds["ward"] == "category"


def test_an_ambiguous_file_is_read_again_and_a_bad_override_changes_nothing(page, site):
    set_up(page, site, TABLE.assign(when=["01/02/2024", "03/04/2024"] * 100))
    expect(column(page, "when")).to_contain_text("2024-01-02 to 2024-03-04")
    page.get_by_role("button", name="Put the day first").click()
    expect(column(page, "when")).to_contain_text("2024-02-01 to 2024-04-03")
    page.get_by_text("Change how it is read").click()
    page.get_by_label("Header line").fill("999")
    expect(page.get_by_text("Line 999 cannot be the header")).to_be_visible()
    expect(page.get_by_label("Header line")).to_have_value("")
    page.get_by_label("Header line").fill("0")
    expect(page.locator("#setup-shape")).to_have_text("201 rows · 5 columns")
    page.get_by_role("button", name="Undo all changes").click()
    expect(column(page, "when")).to_contain_text("2024-01-02 to 2024-03-04")


def test_each_mistake_names_its_cause(page, site, complaints):
    page.goto(site.url)
    for content, cause in [(b"", "The file is empty"), (b"%PDF-1.7", "not a table")]:
        upload(page, content)
        expect(page.locator("#upload-status")).to_contain_text(cause)
    assert len(complaints) == 2 and all("status of 4" in complaint for complaint in complaints)
    complaints.clear()
    set_up(page, site, TABLE.assign(same=1))
    choose(page, "Column to predict", "same")
    expect(page.locator("#train-error")).to_contain_text("only one value")
    choose(page, "Column to predict", "a")
    expect(page.get_by_label("A number")).to_be_checked()
    expect(page.locator("#train-error")).to_be_empty()
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Most accurate").check()
    page.get_by_label("Specificity s").fill("0")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#train-error")).to_contain_text("Specificity s: expected a number from 1")
    page.get_by_label("Specificity s").fill("4")
    run = train(page, site)
    assert (run.task, run.settings["specificity"]) == ("regression", 4)


def test_a_wide_table_keeps_its_ticks_across_pages_for_a_checklist(page, site):
    noise = pd.DataFrame(np.random.default_rng(0).random((200, 50)).round(2)).add_prefix("noise ")
    set_up(page, site, TABLE.join(noise))
    page.get_by_label("Use b", exact=True).uncheck()
    page.get_by_label("Find a column").fill("noise 49")
    page.get_by_label("Use noise 49").uncheck()
    page.locator("#setup-form").get_by_text("Checklist", exact=True).click()
    expect(page.locator("#train-summary")).to_have_text("Learns from 51 of 53 columns")
    run = train(page, site)
    assert (run.model, run.drop) == ("checklist", ("b", "noise 49"))


def test_the_synthetic_example_is_replayed_by_date(page, site):
    page.goto(site.url)
    page.get_by_role("button", name="Changing customers").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("synthetic")
    run = train(page, site)
    assert (run.target, run.replay.order_by, run.rows_per_second, run.drop) == (
        "churn",
        "date",
        400,
        ("date",),
    )


def test_deleting_a_table_asks_first_and_takes_its_runs(page, site):
    datasets, runs = site.workspace.datasets, site.workspace.runs
    dataset = datasets.add("doomed.csv", TABLE.to_csv(index=False).encode())
    first, second = (runs.stop(runs.create(RunRequest(dataset_id=dataset.id, target=y)).id) for y in "ya")
    page.goto(site.url)
    page.get_by_label("Delete the run doomed.csv → y").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_role("link", name="doomed.csv → y")).to_have_count(0)
    page.get_by_label("Delete the table doomed.csv").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#delete-question")).to_have_count(0)
    page.get_by_label("Delete the table doomed.csv").click()
    expect(page.locator("#delete-question")).to_contain_text("and its 1 run ")
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_role("link", name="doomed.csv")).to_have_count(0)
    left = {path.name for path in site.workspace.settings.home.glob("*/*")}
    assert not left & {dataset.id, first.id, second.id}


def test_the_header_leads_to_the_api_reference(page, site):
    page.goto(site.url)
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/api/datasets").first).to_be_visible()


def test_every_example_opens_on_its_last_column_without_a_leak(site):
    for example in EXAMPLES:
        table = example.table()
        dataset = site.workspace.datasets.add(example.file_name, table.to_csv(index=False).encode())
        constant = tuple(table.columns[table.nunique() == 1])  # the corners of a picture
        assert (dataset.target, dataset.drop) == (table.columns[-1], constant)
        assert not [note for note in dataset.warnings if note.kind not in ("duplicates", "constant")]
        assert example.facts.startswith((f"{len(table):,} ", "Synthetic"))


def test_a_histogram_counts_its_rows():
    glance = profile(pd.Series([*range(32), 0, np.nan, np.inf]))
    assert (glance.counts, glance.words) == ((3, *[2] * 15), "0 to 31")
    assert profile(pd.Series(["b", "a", "b"])).counts == (2, 1)
    assert outline((2, 1)).startswith(
        "polygon(0.0% 100%, 0.0% 0%, 18.8% 0%, 18.8% 100%, 20.0% 100%, 20.0% 50%"
    )
