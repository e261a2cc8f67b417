"""Feeding a run from the page, and going back to before its world changed."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.run_page import finished_run


def customers(rows, deciding, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.random((rows, 3)).round(2) * 100, columns=["tenure", "price", "age"]).round()
    leaves = (X[deciding] > 50) ^ (random.random(rows) < 0.05)
    return X.assign(churn=np.where(leaves, "leaves", "stays"))


def drop(page, table):
    file = {"name": "more.csv", "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}
    page.locator("#feed input").set_input_files(file)


def upload(page, table):
    drop(page, table)
    page.get_by_role("button", name="Feed these rows").click()


def open_run(site, page, query):
    run_id = finished_run(site.workspace, customers(1000, "tenure", 0), "churn")
    page.goto(f"{site.url}runs/{run_id}?{query}")
    expect(page.locator("#drift-note")).to_contain_text("No rows have been fed")
    return run_id


def test_feed_a_changing_stream_see_the_mark_slide_back_and_read_the_old_explanation(site, page):
    run_id = open_run(site, page, "tab=stream&row=3")
    top_feature = page.locator("#importance .ytick text").first
    top_reason = page.locator("#explanation .waterfall .pair").first
    expect(top_feature).to_have_text("tenure")
    expect(top_reason).to_contain_text("tenure")
    old_explanation = page.locator("#explanation .waterfall").text_content()

    upload(page, pd.concat([customers(1400, "tenure", 1), customers(3000, "price", 2)]))
    expect(page.locator("#status")).to_contain_text("4,400 of 4,400")
    expect(top_feature).to_have_text("price")
    expect(top_reason).to_contain_text("price")
    mark = re.compile(r"From row 2,[345]00 “tenure” matters less and “price” more\.")
    expect(page.locator(".change")).to_have_text([mark])

    page.get_by_role("button", name="See the model before").click()
    expect(top_feature).to_have_text("tenure")
    page.get_by_role("button", name="Back to now").click()
    expect(top_feature).to_have_text("price")

    moments = site.workspace.history.moments(run_id)
    for moment in [moment for moment in moments if moment.learnt_rows][::-1]:
        expect(page.get_by_role("slider", name="Moment")).to_have_attribute("aria-valuenow", str(moment.seq))
        page.get_by_role("slider", name="Moment").press("ArrowLeft")
    expect(top_feature).to_have_text("tenure")
    expect(page.locator("#explanation .waterfall")).to_have_text(old_explanation)


def test_a_bad_file_is_refused_and_rows_outside_the_bins_are_pointed_out(site, page, complaints):
    open_run(site, page, "tab=stream")
    drop(page, customers(5, "tenure", 1).assign(price="dear"))
    expect(page.locator("#feed-status")).to_contain_text("price")
    complaints[:] = [complaint for complaint in complaints if "422" not in complaint]

    upload(page, customers(200, "tenure", 1).assign(age=500).drop(columns="churn"))
    expect(page.locator("#changes")).to_contain_text("100% of the newest 200 rows lie outside")
    expect(page.locator("#fed-rows tbody tr").first).to_contain_text("no label")
    page.get_by_role("button", name="Row 1199").click()
    expect(page.locator("#row-title")).to_contain_text("Row 1199: predicted")
