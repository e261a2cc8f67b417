"""The phases of a Tsetlin estimator's life. It is in one at a time, and in none before it is trained."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace

from clauselens.archive import Archive
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Snapshot
from clauselens.model.steering import steered
from clauselens.recipes import RECIPES
from clauselens.recipes.protocol import Recipe
from clauselens.recipes.stream import Stream
from clauselens.tsetlin.sampling import snapshot_of


@dataclass
class Fitting:
    """A fit that is under way or was broken off. Its end, or `partial_fit`, makes it a `Stream`."""

    recipe: Recipe
    shown: Snapshot | None = None  # kept until the next step

    def snapshot(self) -> Snapshot:
        if self.shown is None:
            self.shown = snapshot_of(self.recipe.model(), self.recipe.progress(), self.recipe.machine)
        return self.shown

    def store(self, archive: Archive) -> None:
        self.recipe.store(archive)


@dataclass(frozen=True)
class Frozen:
    """A model without its recipe's state, such as a moment of a run's history. It cannot learn."""

    shown: Snapshot

    def snapshot(self) -> Snapshot:
        return self.shown

    def store(self, archive: Archive) -> None:
        """There is nothing beyond the snapshot."""


Phase = Fitting | Stream | Frozen


def as_stream(phase: Fitting | Stream) -> Stream:
    """A fit under way ends here."""
    if isinstance(phase, Stream):
        return phase
    return Stream.after_fit(phase.recipe, phase.snapshot())


def with_model(phase: Phase, model: ClauseSet, settings: Mapping[str, object]) -> Phase:
    """A phase that shares nothing with this one, and has another model."""
    shown = replace(phase.snapshot(), model=model)
    if isinstance(phase, Frozen):
        return Frozen(shown)
    stream = as_stream(phase)
    recipe = copy.deepcopy(stream.recipe)
    recipe.plan = replace(recipe.plan, **settings)
    recipe.learn_on_from(model.unedited)
    # Such a recipe shows its live machine, but scores the next rows by its last refit.
    if recipe.follows_every_row:
        model = steered(stream.model, model.cutoff, model.edits)
    return replace(stream, recipe=recipe, model=model, shown=shown, new_words=copy.deepcopy(stream.new_words))


def restore_phase(snapshot: Snapshot, archive: Archive) -> Phase:
    if "plan" not in archive.header:
        return Frozen(snapshot)
    assert isinstance(snapshot.model, ClauseSet)
    recipe = RECIPES[archive.header["plan"]["recipe"]].restore(archive, snapshot.model.unedited)
    if "due" in archive.header:
        return Stream.restore(archive, recipe, snapshot)
    return Fitting(recipe, snapshot)
