"""Record docs/images from the real page, on the bank table: `python -m scripts.screenshots --data DIR`."""

import io
import math
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.measure import options
from clauselens import read_table
from clauselens_dashboard.app import create_app
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings
from tests.browser.conftest import PATIENCE_MS, launch
from tests.browser.run_page import click_a_point, open_run, start_run

IMAGES = Path(__file__).parents[1] / "docs" / "images"
ANIMATION_SIZE = (1152, 720)
TRAINING_SECONDS = 40  # time enough to take the frames; the animation plays them faster

# The file's name: the address's query, and the element to show.
STILLS = {
    "what-if": ("aspect=what-if&row.campaign=7", "#explanation"),
    "clauses": ("tab=model", ".model-view"),
}


def picture(png: bytes) -> Image.Image:
    return Image.open(io.BytesIO(png)).convert("RGB")


def save(png: bytes, name: str) -> None:
    picture(png).save(IMAGES / f"{name}.png", optimize=True)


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


def record(page: Page, url: str, run_id: str) -> None:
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


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    table = read_table(options(__doc__).parse_args().data / "bank.csv.gz")
    table = table.drop(columns="duration")  # it is known only after the call
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        site = serve_in_background(Settings(home=Path(home), port=0, warm_up=False), create_app)
        try:
            page = launch(playwright).new_page(viewport={"width": 1440, "height": 900})
            page.set_default_timeout(PATIENCE_MS)
            page.goto(site.url)  # so that the scripts are cached before training starts
            run_id = start_run(site.workspace, table, "deposit", "bank.csv", pace_seconds=TRAINING_SECONDS)
            record(page, site.url, run_id)
        finally:
            site.stop()


if __name__ == "__main__":
    main()
