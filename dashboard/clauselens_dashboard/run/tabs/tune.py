"""The Tune section: a cross-validated search of the settings, and how importance varies with the seed."""

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, html
from dash.development.base_component import Component

from clauselens.tuning import Ranking
from clauselens_dashboard import text
from clauselens_dashboard.figures.stability import FEATURES_DRAWN, stability_figure
from clauselens_dashboard.names import setting_name
from clauselens_dashboard.run.controls import options, scrolling
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, attributes, graph, panel, stat, state, table
from clauselens_dashboard.shell.callbacks import callback, clicked_button
from clauselens_dashboard.shell.routing import navigate
from clauselens_server.errors import Conflict
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Run, RunRequest
from clauselens_server.records.studies import Kind, Study
from clauselens_server.runs.studies import StudyRequest
from clauselens_server.workspace import Workspace

TRIALS_SHOWN = 8


def layout(viewer: Viewer) -> Component:
    train = dmc.Button("Train with the best settings", id={"tune": "train"}, size="xs", variant="light")
    search = panel(
        "search",
        "Tune",
        "Would other settings do better? Folds of the training rows decide, not held-out rows.",
        html.Div(
            [html.Div(id="search-stats", className="stats"), html.Div(train, id="train-best")],
            className="best",
        ),
        scrolling("Trials", html.Div(id="trials")),
        controls=_controls("search", "Tune", "trial", (5, 10, 20, 50, 100), 20),
    )
    seeds = panel(
        "seeds",
        "Stability",
        "Would another seed give the same importance? Each dot is one fit.",
        graph("stability", height=60 + 24 * min(len(viewer.run.features), FEATURES_DRAWN)),
        controls=_controls("seeds", "Train seeds", "seed", (3, 5, 10, 20), 5),
    )
    return html.Div([search, seeds], className="stack tune")


def paint_search(viewer: Viewer) -> Props:
    study = viewer.workspace.studies.get(viewer.run.id, "search")
    props = _status(
        viewer, "search", study, state("No search yet", "Tune tries random settings beside this run's.")
    )
    if study and (ranking := study.ranking):
        name, own = text.METRIC_NAMES[ranking.metric], text.metric(ranking.metric, ranking.default_score)
        remark = "flattered by being the best of many" if ranking.settings else "this run's own settings"
        best = stat(
            f"Best {name}, cross-validated".replace("Acc", "acc"),
            text.metric(ranking.metric, ranking.score),
            remark,
        )
        props["search-stats"] = {"children": [stat("This run's settings", own), best]}
        props["trials"] = {"children": _trials(ranking)}
    return props | {"train-best": {"hidden": not (study and study.ranking and study.ranking.settings)}}


def paint_seeds(viewer: Viewer) -> Props:
    study = viewer.workspace.studies.get(viewer.run.id, "seeds")
    props = _status(
        viewer, "seeds", study, state("No other seeds yet", "Train a few to see how much is chance.")
    )
    if study and study.importance:
        props["stability"] = {"figure": stability_figure(study.importance, kind_of(viewer.run).importance)}
    return props


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(app, Input({"tune": ALL}, "n_clicks"), State({"count": ALL}, "value"), State("run-id", "data"))
    def press(_: list[int | None], counts: list[str], run_id: str) -> None:
        if not (clicked := clicked_button()):
            return
        button: str = clicked["tune"]
        if button == "train":
            tuned = _with_best_settings(workspace.runs.get(run_id), workspace.studies.get(run_id, "search"))
            navigate(f"/runs/{workspace.runs.create(tuned).id}")
        elif button.startswith("cancel"):
            workspace.studies.cancel(run_id)
        else:
            request = {"kind": button, "count": counts[button == "seeds"]}
            workspace.studies.start(run_id, StudyRequest.model_validate(request))


def _controls(kind: Kind, verb: str, noun: str, counts: tuple[int, ...], usual: int) -> list[Component]:
    data = options({str(count): text.count(count, noun) for count in counts})
    look = {"size": "xs", "w": 104, "allowDeselect": False, **attributes(aria_label=f"Number of {noun}s")}
    return [
        dmc.Select(id={"count": kind}, data=data, value=str(usual), **look),
        dmc.Button(verb, id={"tune": kind}, size="xs"),
        dmc.Button("Cancel", id={"tune": f"cancel-{kind}"}, size="xs", variant="default", display="none"),
    ]


def _status(viewer: Viewer, kind: Kind, study: Study | None, empty: Component) -> Props:
    running = study is not None and study.state == "running"
    note: Children = None if study else empty
    if study and study.error:
        note = state("It failed", study.error, kind="error")
    elif study and running:
        where = "on the cluster" if viewer.workspace.settings.scheduler else "on this machine's cores"
        bar = html.Progress(value=str(study.done), max=study.total, **attributes(aria_label="Fits done"))
        title = f"{study.done} of {study.total} fits" if study.total else "Starting"
        note = state(
            title, f"Running {where}. You can leave this page.", bar if study.total else None, "busy"
        )
    return {
        f"{kind}-note": {"children": note},
        f'{{"tune": "{kind}"}}': {"display": "none" if running else "block"},
        f'{{"tune": "cancel-{kind}"}}': {"display": "block" if running else "none"},
    }


def _trials(ranking: Ranking) -> Component:
    """The best few, and the run's own wherever it came."""
    names, lines = sorted({name for trial in ranking.trials for name in trial.settings}), []
    for rank, trial in enumerate(ranking.trials, start=1):
        if rank <= TRIALS_SHOWN or not trial.settings:
            place = [str(rank), " ", None if trial.settings else html.Span("this run", className="tag")]
            score, spread = (text.metric(ranking.metric, value) for value in (trial.score, trial.spread))
            auto = html.Span("auto", className="muted")
            values = [text.cell(trial.settings[name]) if name in trial.settings else auto for name in names]
            lines.append([place, f"{score} ± {spread}", *values, f"{trial.seconds:.1f} s"])
    headings = ["Rank", text.METRIC_NAMES[ranking.metric], *map(setting_name, names), "A fit"]
    return table(headings, lines, range(1, len(headings)))


def _with_best_settings(run: Run, study: Study | None) -> RunRequest:
    if study is None or study.ranking is None:
        raise Conflict("There is no finished search to take settings from.")
    return run.request_again(settings={**run.settings, **study.ranking.settings})


def _tunable(run: Run) -> bool:
    return run.dataset_id is not None and run.replay is None and not run.predicts.task.beside


PAINTERS = [
    Painter("search", paint_search, needs_model=False),
    Painter("seeds", paint_seeds, needs_model=False),
]
SECTION = Section("tune", layout, PAINTERS, _tunable)
