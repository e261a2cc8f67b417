"""The part of a model file that predicts and explains: its snapshot."""

from clauselens.archive import Archive, opened
from clauselens.convolution.model import PatternSet
from clauselens.model.adopted import AdoptedModel
from clauselens.model.automata import Automata
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet
from clauselens.model.machine_state import MachineState
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.outliers.model import OutlierModel
from clauselens.storage.migrations import migrated

MODELS: dict[str, type[ClauseSet | Checklist | OutlierModel | PatternSet]] = {
    "tsetlin": ClauseSet,
    "adopted": AdoptedModel,
    "checklist": Checklist,
    "outliers": OutlierModel,
    "pictures": PatternSet,
    "signals": PatternSet,
}


def snapshot_to_bytes(snapshot: Snapshot) -> bytes:
    return snapshot.to_archive().to_bytes()


def snapshot_from_bytes(data: bytes) -> Snapshot:
    """The snapshot in any model file."""
    with opened(data) as archive:
        return snapshot_in(archive)


def snapshot_in(archive: Archive) -> Snapshot:
    archive = migrated(archive)
    model = MODELS[archive.take("kind", str)].restore(archive)
    sizes = model.encoder.n_literals, len(model.target.outputs)
    automata, machine = Automata.restore(archive, *sizes), MachineState.restore(archive, *sizes)
    return Snapshot(model, archive.take("progress", Progress), automata, machine)
