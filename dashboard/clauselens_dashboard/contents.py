"""The pages, and the tabs and actions that kinds of run share. A new one is a module and a line here."""

from collections.abc import Callable

from dash import Dash

from clauselens_dashboard.checklist import imitation, live
from clauselens_dashboard.convolution import goal as shapes
from clauselens_dashboard.convolution import live as drawings
from clauselens_dashboard.kinds import KIND_PAGES
from clauselens_dashboard.pages import compare, start
from clauselens_dashboard.pages.setup import page as setup
from clauselens_dashboard.run import answers, automata, events, header, retrain
from clauselens_dashboard.run.machine import bank, diagnosis, settings, trace, vitals
from clauselens_dashboard.run.model import cuts, direction, edits, size
from clauselens_dashboard.run.model import section as scorecard
from clauselens_dashboard.run.page import RunPage
from clauselens_dashboard.run.parts import Action, Tab
from clauselens_dashboard.run.tabs import (
    again,
    clauses,
    cutoff,
    errors,
    experience,
    feature,
    feeding,
    moments,
    points,
    rows,
    stream,
    tune,
    validation,
    weak_spots,
)
from clauselens_dashboard.sharing import downloads, exports, handover, scoring
from clauselens_dashboard.shell.routing import Page
from clauselens_dashboard.versions import keeping
from clauselens_dashboard.versions import page as monitor
from clauselens_server.records.runs import Run
from clauselens_server.workspace import Workspace


def is_scorecard(run: Run) -> bool:
    return run.recipe == "scorecard"


TABS: list[Tab] = [
    Tab(
        "model",
        "Model",
        answers.what_it_learnt,
        [
            scorecard.SECTION.only_if(is_scorecard),
            direction.SECTION.only_if(is_scorecard),
            cuts.SECTION.only_if(is_scorecard),
            edits.SECTION.only_if(is_scorecard),
            clauses.SECTION.only_if(lambda run: not is_scorecard(run)),
            feature.SECTION,
        ],
    ),
    Tab(
        "machine",
        "Machine",
        diagnosis.answer,
        [diagnosis.SECTION, bank.SECTION, vitals.SECTION, settings.SECTION, trace.SECTION, automata.SECTION],
    ),
    Tab("rows", "Rows", answers.which_rows, [rows.SECTION]),
    Tab(
        "errors",
        "Errors",
        answers.how_wrong,
        [
            experience.SECTION.only_if(is_scorecard),
            weak_spots.SECTION,
            errors.CLASSES_SECTION,
            errors.VALUES_SECTION,
            errors.RATES_SECTION,
        ],
    ),
    Tab(
        "decide",
        "Decide",
        answers.what_to_do,
        [
            cutoff.SECTION,
            points.SECTION.only_if(is_scorecard),
            validation.SECTION,
            imitation.SECTION,
            keeping.SECTION,
            handover.SECTION,
        ],
    ),
    Tab("time", "Over time", answers.what_changed, [stream.SECTION, events.SECTION, moments.SECTION]),
    Tab("improve", "Improve", answers.how_good, [tune.SECTION, again.SECTION]),
]

ACTIONS: list[Action] = [
    keeping.ACTION,
    downloads.REPORT,
    header.DOWNLOAD_MODEL,
    exports.CODE,
    scoring.ACTION,
    compare.ACTION,
    retrain.ACTION,
]

RUN_PAGE = RunPage({name: pages.live for name, pages in KIND_PAGES.items()}, TABS, ACTIONS)

PAGES: list[Page] = [
    start.PAGE,
    setup.PAGE,
    Page("/runs/{run_id}", RUN_PAGE.layout),
    compare.PAGE,
    keeping.PAGE,
    monitor.PAGE,
]

WIRING: list[Callable[[Dash, Workspace], None]] = [
    start.wire,
    setup.wire,
    shapes.PICTURES.wire,
    shapes.SIGNALS.wire,
    drawings.wire,
    RUN_PAGE.wire,
    size.wire,
    edits.wire,
    direction.wire,
    cuts.wire,
    cutoff.wire,
    points.wire,
    rows.wire,
    live.wire,
    feeding.wire,
    tune.wire,
    diagnosis.wire,
    settings.wire,
    scoring.wire,
    exports.wire,
    retrain.wire,
    compare.wire,
    keeping.wire,
    monitor.wire,
]
"""Each adds its module's callbacks to the app."""
