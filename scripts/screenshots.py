"""Record docs/images from the real page: `python -m scripts.screenshots --data DIR [NAME ...]`."""

import io
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, ViewportSize, expect, sync_playwright

from benchmarks.measure import options
from clauselens import read_table
from clauselens_dashboard.app import create_app
from clauselens_server.records.runs import Pace
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings
from clauselens_server.workspace import Workspace
from tests.browser.conftest import PATIENCE_MS, launch
from tests.browser.run_page import click_a_point, finished_run, of_plot, open_run, start_run

IMAGES = Path(__file__).parents[1] / "docs" / "images"
WINDOW: ViewportSize = {"width": 1440, "height": 900}
TALL_WINDOW: ViewportSize = {"width": 1440, "height": 1100}  # the gallery then fills its tile
ANIMATION_SIZE = (1152, 720)
TILE_SIZE = (800, 450)  # the same for all three, so that they stand level in a row
TRAINING_SECONDS = 40  # time enough to take the frames; the animation plays them faster

# The file's name: the address's query, and the element to show.
STILLS = {
    "what-if": ("aspect=what-if&row.campaign=7", "#explanation"),
    "clauses": ("tab=model", ".model-view"),
}

# Plain names for those columns of the credit table that a lender would put on a card.
CREDIT_COLUMNS = {
    "PAY_0": "months late",
    "LIMIT_BAL": "credit limit",
    "BILL_AMT1": "last bill",
    "PAY_AMT1": "last payment",
    "default.payment.next.month": "default",
}


@dataclass(frozen=True)
class Studio:
    page: Page
    url: str
    workspace: Workspace
    data: Path


def picture(png: bytes) -> Image.Image:
    return Image.open(io.BytesIO(png)).convert("RGB")


def save(png: bytes, name: str) -> None:
    picture(png).save(IMAGES / f"{name}.png", optimize=True)


def save_tile(page: Page, name: str, *elements: str) -> None:
    """The elements side by side, cut off below at the tile's proportions."""
    page.mouse.move(0, 0)
    page.wait_for_timeout(3000)
    parts = [picture(page.locator(element).screenshot()) for element in elements]
    width = sum(part.width for part in parts)
    tile = Image.new("RGB", (width, width * TILE_SIZE[1] // TILE_SIZE[0]), "white")
    left = 0
    for part in parts:
        tile.paste(part, (left, 0))
        left += part.width
    tile.resize(TILE_SIZE, Image.Resampling.LANCZOS).save(IMAGES / f"{name}.png", optimize=True)


def film_training(page: Page) -> list[Image.Image]:
    """Frames until the run ends, with the plot swaying all the while."""
    box = page.locator("#clusters").bounding_box()
    frames = []
    page.mouse.move(box["x"] + 60, box["y"] + 100)
    page.mouse.down()
    while "finished" not in page.locator("#status").inner_text():
        page.mouse.move(box["x"] + 60 + 25 * math.sin(len(frames) / 6), box["y"] + 100)
        page.wait_for_timeout(500)
        frames.append(picture(page.screenshot()))
    page.mouse.up()
    return frames


def save_animation(frames: list[Image.Image]) -> None:
    small = [frame.resize(ANIMATION_SIZE, Image.Resampling.LANCZOS) for frame in frames]
    palette = small[-1].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=4)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in small)
    durations = [200] * (len(frames) - 1) + [3500]
    first.save(IMAGES / "run.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def finish_newest_run(studio: Studio) -> None:
    studio.page.wait_for_url("**/runs/*")
    newest = max(studio.workspace.runs.all(), key=lambda run: run.created)
    studio.workspace.runs.set_pace(newest.id, Pace())
    expect(studio.page.locator("#status")).to_contain_text("finished", ignore_case=True)


def record_machine(studio: Studio) -> None:
    page = studio.page
    page.goto(studio.url)
    page.get_by_role("button", name="Noisy XOR").click()
    finish_newest_run(studio)
    page.wait_for_function(of_plot("bank", "plot.data.length"))
    save_tile(page, "machine", "#bank-panel")


def record_heat(studio: Studio) -> None:
    page = studio.page
    page.goto(studio.url)
    page.get_by_role("button", name="Handwritten digits").click()
    expect(page.locator("#pictures-preview img").first).to_be_visible()
    page.get_by_role("button", name="Train", exact=True).click()
    finish_newest_run(studio)
    page.set_viewport_size(TALL_WINDOW)
    page.goto(f"{page.url.partition('?')[0]}?row=3&space=2d")
    expect(page.locator("#row-title")).to_contain_text("predicted")
    expect(page.locator("#gallery img").first).to_be_visible()
    save_tile(page, "heat", "#gallery-panel", "#explanation")


def record_card(studio: Studio) -> None:
    table = read_table(studio.data / "credit_default.csv.gz").rename(columns=CREDIT_COLUMNS)
    table = table[list(CREDIT_COLUMNS.values())]
    table["default"] = table["default"].map({0: "no", 1: "yes"})
    table["months late"] = table["months late"].clip(lower=0)  # below 0 are codes for paying on time
    settings = {"monotonic": {"months late": 1, "credit limit": -1, "last payment": -1}}
    run_id = finished_run(studio.workspace, table, "default", name="cards.csv", settings=settings)
    open_run(studio.page, studio.url, run_id, "tab=model")
    expect(studio.page.locator("#model-curves")).to_contain_text("credit limit")
    save_tile(studio.page, "card", "#model-curves-panel")


def save_experience(page: Page, name: str) -> None:
    page.wait_for_function(of_plot("tenths", "plot.data.length"))
    page.wait_for_timeout(1000)
    save(page.locator("#experience-panel").screenshot(), name)


def record_rates(studio: Studio) -> None:
    table = read_table(studio.data / "car_claims.csv.gz").drop(columns=["clm", "claimcst0"])
    options = {"exposure": "exposure", "task": "regression", "settings": {"loss": "poisson"}}
    run_id = finished_run(studio.workspace, table, "numclaims", name="claims.csv", **options)
    open_run(studio.page, studio.url, run_id, "tab=experience")
    save_experience(studio.page, "rates")


def record_survival(studio: Studio) -> None:
    table = read_table(studio.data / "rotterdam.csv.gz")
    run_id = finished_run(studio.workspace, table, "dtime", name="rotterdam.csv", event="death")
    open_run(studio.page, studio.url, run_id, "tab=experience")
    save_experience(studio.page, "survival")


def record_run(studio: Studio) -> None:
    """The animation, the whole page and the stills, on the bank table."""
    page, url = studio.page, studio.url
    table = read_table(studio.data / "bank.csv.gz")
    table = table.drop(columns="duration")  # it is known only after the call
    page.goto(url)  # so that the scripts are cached before training starts
    run_id = start_run(studio.workspace, table, "deposit", "bank.csv", pace_seconds=TRAINING_SECONDS)
    open_run(page, url, run_id)
    expect(page.locator("#clusters canvas").first).to_be_visible()
    expect(page.locator("#importance .point").first).to_be_attached()
    frames = film_training(page)
    page.wait_for_timeout(3000)
    row = click_a_point(page)
    expect(page.locator(".waterfall")).to_be_visible()
    page.mouse.move(0, 0)
    page.wait_for_timeout(2000)
    save_animation([*frames, picture(page.screenshot())])
    save(page.screenshot(), "run")
    for name, (query, element) in STILLS.items():
        open_run(page, url, run_id, f"row={row}&{query}")
        page.locator(element).scroll_into_view_if_needed()
        page.wait_for_timeout(5000)
        save(page.locator(element).screenshot(), name)


RECORDERS = {
    "machine": record_machine,
    "heat": record_heat,
    "card": record_card,
    "rates": record_rates,
    "survival": record_survival,
    "run": record_run,
}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(RECORDERS)} (default: all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(RECORDERS):
        parser.error(f"no such picture: {', '.join(sorted(unknown))}")
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        site = serve_in_background(Settings(home=Path(home), port=0, warm_up=False), create_app)
        try:
            page = launch(playwright).new_page()
            page.set_default_timeout(PATIENCE_MS)
            for name in arguments.names or RECORDERS:
                page.set_viewport_size(WINDOW)
                RECORDERS[name](Studio(page, site.url, site.workspace, arguments.data))
        finally:
            site.stop()


if __name__ == "__main__":
    main()
