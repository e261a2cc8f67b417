"""A checklist's run, and the Checklist tab of a Tsetlin Machine's."""

import re

import httpx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from clauselens.estimators.loading import from_bytes
from tests.browser.run_page import finished_run, start_run

SIGNS = ["fever", "<b>cough</b>", "a.b", "größe"]


@pytest.fixture(scope="module")
def table():
    """High risk with any two of the four signs. Row 0 has the first and the third."""
    ticks = np.random.default_rng(0).random((400, 5)) < 0.4
    ticks[0] = [True, False, True, False, True]
    X = pd.DataFrame(np.where(ticks, "present", "absent"), columns=[*SIGNS, "idle"])
    return X.assign(risk=np.where(ticks[:, :4].sum(axis=1) >= 2, "urgent", "routine"))


def test_watch_the_search_tick_a_row_pick_a_shorter_rule_and_print_it(site, page, table):
    run_id = start_run(
        site.workspace,
        table,
        "risk",
        model="checklist",
        settings={"n_clauses": 1, "penalty": 2},
        pace_seconds=600,
    )
    page.goto(f"{site.url}runs/{run_id}?row=0")
    expect(page.locator("#objective-title")).to_have_text("Search: best objective 8")
    expect(page.locator("#status")).to_contain_text("running")
    page.get_by_role("button", name="Full speed").click()
    expect(page.locator("#status")).to_contain_text("finished")
    card = page.locator("#card")
    expect(card).to_contain_text("Predict urgent if at least 2 of these 4 hold")
    expect(card.locator(".item")).to_have_text([f'{sign} is "present"' for sign in SIGNS])
    expect(page.locator("#explanation .on .item")).to_have_text(['fever is "present"', 'a.b is "present"'])
    expect(page.locator("#explanation .decides")).to_contain_text("urgent")

    point = page.locator("#sizes .trace").nth(1).locator(".point").nth(1).bounding_box()
    page.mouse.move(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2, steps=4)
    expect(page.locator("#sizes .hovertext")).to_contain_text("1 item")
    page.mouse.down()
    page.mouse.up()
    expect(card.locator(".item")).to_have_count(1)
    expect(page.locator("#preview")).to_contain_text("use the rule with 4 items")
    page.get_by_role("button", name="Use this rule").click()
    expect(page.locator("#preview")).to_be_hidden()

    address, X = f"{site.url}api/runs/{run_id}", table.drop(columns="risk")
    downloaded = from_bytes(httpx.get(f"{address}/model", timeout=90).content)
    assert downloaded.rule_size_ == 1 and card.locator(".item").inner_text() in str(downloaded.rule_)
    answer = httpx.post(f"{address}/predict", json={"rows": X.to_dict("records")}, timeout=90).json()
    assert answer["predictions"] == downloaded.predict(X).tolist() != table.risk.tolist()

    page.evaluate("window.print = () => { document.body.dataset.printed = 'yes'; }; 0")
    page.get_by_role("button", name="Print").click()
    expect(page.locator("body")).to_have_attribute("data-printed", "yes")
    page.emulate_media(media="print")
    assert page.locator("body").inner_text().strip() == card.inner_text().strip()


def test_find_the_rule_that_imitates_a_tsetlin_machine(site, page, table):
    run_id = finished_run(site.workspace, table, "risk")
    page.goto(f"{site.url}runs/{run_id}?row=0")
    page.get_by_role("tab", name="Decide").click()
    expect(page.locator("#imitation-card")).to_contain_text("urgent if at least 2 of these 4 hold")
    expect(page.locator("#imitation-stats")).to_contain_text(re.compile(r"held-out rows.*accuracy100\.0%"))
    expect(page.locator("#imitation-row .on")).to_have_count(2)
    page.get_by_label("Size of the rule").first.click()
    page.get_by_role("option", name="0 items").click()
    expect(page.locator("#imitation-card")).to_contain_text("Always")
