"""What a person does in the live panels: on one small run, with awkward names."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.conftest import launch
from tests.browser.run_page import PROJECT, finished_run, names_on_axis, open_run, pick, selection

LONG = "answer_to_the_customer_survey_question_on_{}_as_given_in_the_last_year"


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    names = ["debt", "debt.ratio", LONG.format("wage"), LONG.format("rent")]
    table = pd.DataFrame(random.integers(100, size=(600, 4)), columns=names)
    return table.assign(late=(table @ [1, 1, 3, 3] > 400).astype(int))


@pytest.fixture(scope="module")
def run_id(site, loans):
    return finished_run(site.workspace, loans, "late")


def test_edits_add_up_and_the_smallest_change_starts_from_them(site, page, run_id):
    open_run(page, site.url, run_id, "row=0&aspect=what-if")
    panel = page.locator("#explanation")
    for name in ("debt.ratio", "debt", LONG.format("wage"), LONG.format("rent")):
        panel.get_by_label(name, exact=True).fill("1")
    expect(page.locator("#what-if")).to_contain_text("After: 0")
    assert selection(page)["row.debt.ratio"] == selection(page)["row.debt"] == "1"

    answer = page.locator("#flip-answer")
    expect(answer).to_contain_text("After your edits")
    expect(answer.locator("tbody td:nth-child(2)", has_not_text=re.compile("^1$"))).to_have_count(0)
    expect(answer).to_contain_text(LONG.format("wage"))
    assert answer.evaluate(
        "(box) => [box, ...box.querySelectorAll('td')].every((e) => e.scrollWidth <= e.clientWidth)"
    )
    answer.get_by_role("button", name="Try it").click()
    expect(page.locator("#what-if")).to_contain_text("After: 1")


def test_choose_the_first_class_and_a_cluster_and_go_back_to_the_last_row(site, page, run_id):
    open_run(page, site.url, run_id, "tab=rows&row=1")
    assert len(set(names_on_axis(page, "importance"))) == len(set(names_on_axis(page, "ranges"))) == 4
    pick(page, "Class", "0")
    expect(page.locator("#ranges-key")).to_contain_text("share of 0 in the training rows")

    cluster = page.locator("#cluster-list button").first
    sentence = cluster.text_content().split("): ")[1]
    cluster.click()
    expect(page.locator("#group")).to_contain_text(f"rows where {sentence[:30]}")
    page.locator("#group").get_by_role("button", name="Clear").click()

    page.locator("#explanation").get_by_text("Similar rows").click()
    page.locator("#row-body tbody button").first.click()
    expect(page.locator("#row-title")).not_to_contain_text("Row 1:")
    page.go_back()
    expect(page.locator("#row-title")).to_contain_text("Row 1:")

    page.get_by_role("tab", name="Errors").click()
    expect(page.locator("#slices thead")).to_contain_text("Held-out rows")


def test_a_tap_chooses_a_point_or_a_bar(site, playwright, run_id):
    with launch(playwright) as browser:
        context = browser.new_context(viewport={"width": 1440, "height": 900}, has_touch=True)
        page = context.new_page()
        open_run(page, site.url, run_id)
        page.wait_for_selector("#clusters .annotation-text-g")
        page.wait_for_selector("#importance .bars .point")
        point = page.evaluate(PROJECT)[0]
        page.touchscreen.tap(point["x"], point["y"])
        expect(page.locator("#row-title")).to_contain_text("predicted")
        places = {
            (round(other["x"]), round(other["y"]))
            for other in page.evaluate(PROJECT)
            if other["row"] == int(selection(page)["row"])
        }
        assert all(abs(x - point["x"]) + abs(y - point["y"]) < 4 for x, y in places)

        page.locator("#importance .bars .point").last.tap(force=True)
        expect(page.locator("#feature-title")).to_contain_text("debt")


def test_of_many_classes_the_first_can_be_chosen_and_then_all_again(site, page, loans):
    graded = loans.assign(late=pd.cut(loans["debt"], 3, labels=["a", "b", "c"]))
    open_run(page, site.url, finished_run(site.workspace, graded, "late"))
    expect(page.locator("input[aria-label='Class']")).to_have_value("All classes")
    pick(page, "Class", "a")
    expect(page.locator("#importance-subtitle")).to_contain_text("for a")
    pick(page, "Class", "All classes")
    expect(page.locator("#importance-subtitle")).to_contain_text("over all classes")
