"""A recipe with no automata and no epochs needs only its class and a line in the table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from clauselens import ClauseSet, SettingError, TsetlinRegressor
from clauselens.encoding import fit_encoder
from clauselens.estimators.loading import from_bytes
from clauselens.model.snapshot import Progress
from clauselens.recipes import RECIPES
from clauselens.recipes.memory import Memory
from clauselens.recipes.pace import RefitSchedule
from clauselens.recipes.sample import Sample
from clauselens.recipes.targets import TargetCoding
from clauselens.tsetlin.machine import Machine, MachineSettings

X = pd.DataFrame({"x": np.arange(100.0), "job": ["cook", "clerk"] * 50})


@dataclass(frozen=True)
class MeanPlan:
    recipe: str = "mean"
    n_bins: int = 4


@dataclass
class Mean:
    """The mean of the remembered rows. A fit takes ten more rows at each step, and cuts them anew."""

    plan: MeanPlan
    encoder: object = None
    memory: Memory = None

    settings = frozenset({"n_bins"})
    follows_every_row = False
    pace = RefitSchedule()
    takes_weights = False

    @property
    def machine(self):
        return Machine.fresh(MachineSettings(2, 1, (2,)), self.encoder, 1)

    @classmethod
    def make_plan(cls, given, shape, seed):
        return MeanPlan(**given)

    @classmethod
    def start(cls, plan, data, n_jobs):
        recipe = cls(plan)
        return recipe, recipe.resume(data, n_jobs)

    def resume(self, data, n_jobs):
        done = self.memory.rows.size if self.memory else 0
        for count in range(done + 10, len(data.y) + 1, 10):
            self.take(data, count)
            yield

    def take(self, data, count):
        self.encoder = fit_encoder(data.frame[:count], None, self.plan.n_bins)
        rows = Sample(self.encoder.encode(data.frame[:count]), data.y[:count], np.ones(count))
        self.memory = Memory.of(TargetCoding(data.target), rows)

    def progress(self):
        return Progress(self.memory.rows.size, fraction=self.memory.rows.size / len(X))

    def model(self):
        no_clauses = (
            np.empty((0, -(-self.encoder.n_literals // 64)), np.uint64),
            np.empty(0, int),
            np.empty(0),
        )
        bias = self.memory.rows.y.mean(keepdims=True)
        return ClauseSet(self.encoder, self.memory.target, *no_clauses, bias, self.memory.background())

    refit = model

    @classmethod
    def open_stream(cls, plan, data):
        recipe = cls(plan)
        recipe.take(data, len(data.y))
        return recipe, recipe.model()

    def learn(self, rows, n_jobs):
        pass

    def grow_encoder(self, encoder):
        self.encoder = encoder

    def store(self, archive):
        archive.put("plan", self.plan)
        self.memory.store(archive)

    @classmethod
    def restore(cls, archive, model):
        return cls(archive.take("plan", MeanPlan), model.encoder, Memory.restore(archive, model))


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setitem(RECIPES, "mean", Mean)
    return TsetlinRegressor(recipe="mean", n_bins=3)


def test_it_is_fitted_saved_resumed_and_streamed(model):
    next(model.steps(X, X.x))
    assert model.predict(X[:1]) == [4.5]
    model = from_bytes(model.to_bytes())
    assert len(list(model.steps(X, X.x, resume=True))) == 9
    assert (model.predict(X[:1]), model.plan_) == ([49.5], MeanPlan(n_bins=3))
    assert model.score_then_learn(X[:1].assign(job="pilot"), [150.5]) == [49.5]
    assert from_bytes(model.to_bytes()).predict(X[:1]) == [50.5]


def test_it_learns_from_a_stream_alone(model):
    assert model.partial_fit(X[:64], X.x[:64]).predict(X[:1]) == [31.5]
    assert model.snapshot().progress.rows_streamed == 64


def test_another_recipes_setting_is_refused(model):
    with pytest.raises(SettingError, match="epochs: the recipe 'mean' has no such setting"):
        model.set_params(epochs=3).fit(X, X.x)
