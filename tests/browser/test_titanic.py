import re

import httpx
import pandas as pd
from playwright.sync_api import expect
from scipy.special import expit

from clauselens_dashboard.text import probability
from tests.browser.run_page import finished_run, names_on_axis, open_run, pick, selection


def test_find_what_drives_survival_the_worst_error_its_reason_and_what_would_change_it(site, page, shared):
    titanic = pd.read_csv(shared / "data" / "titanic.csv.gz")
    run_id = finished_run(
        site.workspace, titanic, "survived", drop=("boat", "body", "ticket", "cabin", "home.dest")
    )
    api = httpx.Client(base_url=f"{site.url}api/runs/{run_id}", timeout=90)
    open_run(page, site.url, run_id)

    assert names_on_axis(page, "importance")[0] == "sex"
    page.locator("#importance .bars .point").first.click(force=True)
    expect(page.locator("#feature-title")).to_have_text("sex")
    expect(page.locator("#feature-plots .xtick text")).to_have_text(["male", "female"])  # by rising effect

    page.get_by_role("tab", name="Errors").click()
    page.locator("#worst").get_by_role("button").first.click()
    row, rows = int(selection(page)["row"]), site.workspace.history.rows(run_id)
    held_out = titanic[rows.roles == 1]
    scores = api.post(
        "/predict",
        content=f'{{"rows": {held_out.to_json(orient="records")}}}',
        headers={"Content-Type": "application/json"},
    ).json()["scores"]
    misses = (1 - 2 * held_out.survived) * scores
    assert misses[row] == misses.max() > 0

    truth, answer, panel = (
        titanic.survived[row],
        api.get(f"/rows/{row}/explanation").json(),
        page.locator("#explanation"),
    )
    expect(panel).to_contain_text(re.compile(rf"Row {row}: predicted {1 - truth} \(>?\d+%\), truly {truth}"))
    expect(panel).to_contain_text(f"sex{titanic.sex[row]}")
    panel.get_by_role("button", name="Show every feature").click()
    expect(panel).to_contain_text(f"in log-odds of {1 - truth}")
    expect(panel).to_contain_text(answer["clauses"][0]["text"])

    panel.get_by_text("What if", exact=True).click()
    expect(page.locator("#flip-answer")).to_contain_text(f"makes it {truth}")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#what-if")).to_contain_text(f"After: {truth}")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#what-if")).to_contain_text(f"After: {1 - truth}")

    assert not [key for key in selection(page) if key.startswith("row.")]

    changed = page.locator("#flip-answer tbody td").first.text_content()
    page.get_by_placeholder("Lock a column").click()
    page.get_by_role("option", name=changed, exact=True).click()
    page.keyboard.press("Escape")
    expect(page.locator("#flip-answer").get_by_role("cell", name=changed, exact=True)).to_have_count(0)

    panel.get_by_label("age", exact=True).fill("-500")
    expect(panel).to_contain_text("Outside the data")
    page.get_by_role("button", name="Reset").click()
    expect(panel.get_by_label("age", exact=True)).not_to_have_value("-500")
    panel.get_by_label("age", exact=True).clear()
    panel.get_by_label("age", exact=True).press_sequentially("-500", delay=350)  # paints come in between
    expect(panel).to_contain_text("Outside the data")
    other_sex = "male" if titanic.sex[row] == "female" else "female"
    pick(page, "sex", other_sex)
    edited = answer["values"] | {"age": -500, "sex": other_sex}
    (score,) = api.post("/predict", json={"rows": [edited]}).json()["scores"]
    expect(page.locator("#what-if")).to_contain_text(
        f"After: {int(score > 0)} ({probability(expit(abs(score)))})"
    )

    panel.get_by_text("Similar rows").click()
    expect(page.locator("#row-body tbody tr")).to_have_count(5)

    page.locator("#confusion tbody tr").last.get_by_role("button").first.click()
    missed = int(((held_out.survived == 1) & (misses > 0)).sum())
    expect(page.locator("#group")).to_contain_text(f"{missed} rows truly 1 and predicted 0")

    page.get_by_role("tab", name="Model").click()
    women = titanic[(rows.roles == 0) & (titanic.sex == "female")]
    step = page.get_by_role("table", name="sex").get_by_role("row", name="female")
    expect(step).to_contain_text(f"{len(women)}{women.survived.mean():.0%}")
