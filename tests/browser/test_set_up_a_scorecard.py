import re

import numpy as np
from playwright.sync_api import expect
from scipy.special import expit

from clauselens_server.records.runs import Pace
from tests.browser.run_page import finished_run, open_run, selection
from tests.server.samples import table
from tests.server.test_judging import sales


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()


def test_special_codes_weights_and_percentages_lead_to_weak_spots_and_a_range(site, page):
    frame = sales().assign(w=np.random.default_rng(3).uniform(0.5, 2, 3000))
    frame.loc[::10, "b"] = -9
    dataset = site.workspace.datasets.add("sales.csv", frame.to_csv(index=False).encode())
    page.goto(f"{site.url}datasets/{dataset.id}")
    page.get_by_text("Treat as a special code").click()
    expect(page.locator("#number-hint")).to_contain_text("looks like a count")
    choose(page, "The number is", "A count or price")
    page.get_by_text("Settings", exact=True).click()
    choose(page, "Weight of each row", re.compile("^w$"))
    expect(page.locator("#train-summary")).to_have_text("Learns from 3 of 3 columns")
    page.get_by_role("button", name="Train", exact=True).click()
    page.wait_for_url(re.compile("/runs/"))
    run = site.workspace.runs.all()[0]
    assert (run.weight, run.settings["special"], run.settings["link"]) == ("w", {"b": [-9]}, "log")

    site.workspace.runs.set_pace(run.id, Pace())
    expect(page.get_by_text("finished").first).to_be_visible()
    open_run(page, site.url, run.id, "tab=weak-spots&row=3")
    expect(page.locator("#interval")).to_contain_text("holds 90% of true values")
    worst = page.locator("#weak-spots tbody tr").first
    expect(worst).to_contain_text('colour is "red"')
    page.wait_for_timeout(2000)
    count = worst.get_by_role("button").text_content()
    worst.get_by_role("button").click()
    expect(page.get_by_text(re.compile(f"{count} rows where .*colour is")).first).to_be_visible()
    assert selection(page)["tab"] == "rows"


def test_a_surrogate_opens_with_its_fidelity(site, page):
    frame = table(1500).drop(columns="y")
    run_id = finished_run(site.workspace, frame.assign(risk=expit(6 * frame.a - 3)), "risk", imitate=True)
    open_run(page, site.url, run_id)
    expect(
        page.get_by_text(re.compile(r"^It imitates “risk” with an R² of (0\.9[89]|1\.000)")).first
    ).to_be_visible()
