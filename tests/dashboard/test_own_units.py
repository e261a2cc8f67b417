"""A forecast learns distances from a level, but the page shows the target's own units."""

import io
import re

import numpy as np
import pandas as pd
from plotly.io.json import to_json_plotly

from clauselens_dashboard.run.tabs import errors, moments
from clauselens_dashboard.run.viewer import Viewer


def listed_figures(props):
    """The numbers in the cells that follow each link to a row."""
    lines = re.split(r'"Row \d+"', to_json_plotly(props))[1:]
    return [float(cell) for line in lines for cell in re.findall(r'\["(−?[\d.]+)"\]', line.replace("−", ""))]


def test_the_rows_and_their_download(api, background, run_named):
    run = run_named("forecast")
    rows = pd.read_csv(io.BytesIO(api.get(f"{background.url}runs/{run.id}/rows.csv").content))
    answer = api.post(f"/runs/{run.id}/predict", json={"rows": rows[["day", "y"]].to_dict("records")})
    np.testing.assert_allclose(rows.prediction, np.array(answer.json()["predictions"], float))
    np.testing.assert_allclose(rows.miss, (rows.prediction - rows.y).abs(), atol=1e-9)


def test_the_worst_rows_and_those_that_moved_between_moments(background, run_named):
    run = run_named("forecast")
    first = background.workspace.history.moments(run.id)[0].seq
    viewer = Viewer(background.workspace, run, {"first": str(first)})
    for props in errors.paint_worst(viewer)["worst"], moments.paint(viewer)["moments"]:
        figures = listed_figures(props)
        assert len(figures) >= 2 and all(35 < figure < 85 for figure in figures), figures
