"""What a panel says while its run has no model."""

from dash.development.base_component import Component

from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import state
from clauselens_server.records.runs import State


def waiting_state(viewer: Viewer) -> Component:
    match viewer.run.state:
        case State.QUEUED if viewer.workspace.runs.waits_for_a_core(viewer.run.id):
            return state(
                "Waiting for a free core", "Pause or stop another run to let this one start.", kind="busy"
            )
        case State.QUEUED | State.RUNNING if not viewer.workspace.warm:
            return state("Compiling the learner", "Only the very first start waits for this.", kind="busy")
        case State.QUEUED:
            return state("Starting a worker", kind="busy")
        case State.RUNNING:
            return state("Preparing the rows", kind="busy")
        case State.PAUSED:
            return state("Paused before the first model", "Resume the run to see it.")
        case _:
            return state("No model", "The run ended before it had learnt anything.")
