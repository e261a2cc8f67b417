"""What a panel says while its run has no model."""

from dash import html
from dash.development.base_component import Component

from clauselens.warm_up import is_first_start, progress
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import attributes, state
from clauselens_server.records.runs import State


def waiting_state(viewer: Viewer) -> Component:
    match viewer.run.state:
        case State.QUEUED if viewer.workspace.runs.waits_for_a_core(viewer.run.id):
            return state(
                "Waiting for a free core", "Pause or stop another run to let this one start.", kind="busy"
            )
        case State.QUEUED | State.RUNNING if not viewer.workspace.warm and is_first_start():
            done, total = progress()
            bar = html.Progress(value=str(done), max=total, **attributes(aria_label="Kernels compiled"))
            words = (
                f"{done} of {total} kernels are ready, and this run needs only some. It happens only once."
            )
            return state("Compiling the learner", words, bar, "busy")
        case State.QUEUED:
            return state("Starting a worker", kind="busy")
        case State.RUNNING:
            return state("Preparing the rows", kind="busy")
        case State.PAUSED:
            return state("Paused before the first model", "Resume the run to see it.")
        case _:
            return state("No model", "The run ended before it had learnt anything.")
