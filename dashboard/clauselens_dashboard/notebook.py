"""A model that was trained in Python: its Run page in a notebook's cell, and its figures one by one."""

import atexit
import functools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from clauselens.encoding.columns import Rows
from clauselens.estimators.base import Estimator
from clauselens.explain.page.tags import tag
from clauselens.explain.strength import output_position
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Label
from clauselens.settings import check_choice
from clauselens_dashboard.app import create_app
from clauselens_dashboard.figures.base import Figure
from clauselens_dashboard.figures.clusters import Colouring, clusters_figure
from clauselens_dashboard.figures.feature import feature_figure
from clauselens_dashboard.figures.importance import importance_figure
from clauselens_dashboard.figures.ranges import ROW_PIXELS, ranges_figure
from clauselens_dashboard.figures.waterfall import waterfall_figure
from clauselens_dashboard.palette import push_colours
from clauselens_dashboard.units import score_name
from clauselens_server.models.drafts import adopted
from clauselens_server.records.rows import RunRows
from clauselens_server.serve import BackgroundServer, serve_in_background
from clauselens_server.settings import Settings
from clauselens_server.views.clusters import Layout, cloud
from clauselens_server.views.feature import feature_effects
from clauselens_server.views.importance import Measure, importance
from clauselens_server.views.outcomes import clause_set
from clauselens_server.views.ranges import range_bars
from clauselens_server.views.row import explain, find_row


@dataclass(frozen=True)
class Shown:
    """A notebook draws this as the page. Elsewhere, open `url` in a browser while Python runs."""

    url: str
    height: int

    def _repr_html_(self) -> str:
        style = f"width:100%;height:{self.height}px;border:0"
        frame = tag("iframe", src=self.url, title="ClauseLens", style=style)
        return frame + tag("a", "", "Open in a tab of its own", href=self.url, target="_blank")


def show(
    model: Estimator, X: Rows, y: Any, *, trained: bool = False, name: str = "model", height: int = 900
) -> Shown:
    """The Run page for a fitted model. The rows count as held out, unless it was `trained` on them."""
    server = _server()
    run = server.workspace.runs.adopt(model, X, y, name, trained=trained)
    return Shown(f"{server.url}runs/{run.id}", height)


@functools.cache
def _server() -> BackgroundServer:
    """One for the life of the process."""
    return private_server()[0]


def private_server() -> tuple[BackgroundServer, Callable[[], None]]:
    """On this machine only, whatever the variables of `serve` say. The function stops and deletes it."""
    home = tempfile.TemporaryDirectory(prefix="clauselens-")
    private: dict[str, Any] = {
        "host": "127.0.0.1",
        "root_path": "",
        "token": None,
        "allowed_hosts": (),
        "scheduler": None,
    }
    settings = Settings(home=Path(home.name), port=0, embeddable=True, warm_up=False, **private)
    server = serve_in_background(settings, create_app)
    atexit.register(home.cleanup)
    atexit.register(server.workspace.close)  # `stop` needs new threads, which an exiting Python refuses

    def stop() -> None:
        atexit.unregister(server.workspace.close)
        server.stop()
        home.cleanup()

    return server, stop


class Figures:
    """The Run page's figures for a Tsetlin Machine and some rows. An `output` is a class label."""

    def __init__(self, model: Estimator, X: Rows, y: Any) -> None:
        draft = adopted(model, X, y, "model", trained=False)
        self._model: ClauseSet = clause_set(model.model_)
        self._rows = RunRows(draft.table, draft.roles, draft.run.target, draft.run.features)

    def importance(
        self, measure: Measure = "shapley", output: Label | None = None, limit: int = 20
    ) -> go.Figure:
        """By mean absolute Shapley value, or the published "strength", or that "weighted"."""
        check_choice("measure", measure, "shapley", "strength", "weighted")
        position = None if output is None else self._position(output)
        found = importance(self._rows, self._model, measure, position)
        return _plotly(
            importance_figure(found, self._model.target, limit), 60 + 26 * len(found.features[:limit])
        )

    def ranges(self, output: Label | None = None, limit: int = 12) -> go.Figure:
        """The strongest features' bins, shaded by their effect, under the published range."""
        position, features = self._position(output), importance(self._rows, self._model).features[:limit]
        bars = range_bars(self._rows, self._model, features, position)
        return _plotly(
            ranges_figure(bars, push_colours(self._model.target, position)), 40 + ROW_PIXELS * len(bars)
        )

    def clusters(
        self, dimensions: int = 3, layout: Layout = "contributions", colour: Colouring = "class"
    ) -> go.Figure:
        """`layout` may also be "smooth", "published", "pca", "contrastive", "tsne" or "shapley"."""
        check_choice("colour", colour, "class", "feature", "error")
        points = cloud(self._rows, self._model, dimensions, layout)
        return _plotly(clusters_figure(points, self._model.target, colour), 560)

    def effect(self, feature: str, output: Label | None = None) -> go.Figure:
        """A feature's effect curve over its histogram. For a date, that of its position in time."""
        bar, spread = feature_effects(self._rows, self._model, feature, self._position(output))[0]
        return _plotly(feature_figure(bar, spread, score_name(self._model, self._position(output))), 380)

    def row(self, position: int, output: Label | None = None) -> go.Figure:
        """A waterfall from the base value to one row's score."""
        row = find_row(self._rows, self._model, position)
        why = explain(self._model, row.codes, None if output is None else self._position(output), in_words=0)
        return _plotly(waterfall_figure(why, row.table, push_colours(self._model.target, why.output)), 380)

    def _position(self, output: Label | None) -> int:
        """By default the second of two classes, or the first of more."""
        return (
            (self._model.target.task.default_output or 0)
            if output is None
            else output_position(self._model, output)
        )


def _plotly(figure: Figure, height: int) -> go.Figure:
    paper = {"template": "none", "paper_bgcolor": "white", "height": height}
    return go.Figure(figure).update_layout(paper)
