"""Looking into an estimator's Tsetlin Machine, and changing how it learns on."""

import copy
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from clauselens.arrays import Floats
from clauselens.encoding.columns import Rows
from clauselens.errors import DataError, ModelFileError, SettingError
from clauselens.estimators.phases import Fitting, Phase
from clauselens.evaluate.diagnosis import MOST_ROWS, AssessedRows, diagnose
from clauselens.evaluate.outcomes import assess, outcomes_of, truths
from clauselens.evaluate.vital_signs import count_clauses, firing
from clauselens.model.clause_set import ClauseSet
from clauselens.model.machine_state import MachineState
from clauselens.model.snapshot import Snapshot
from clauselens.recipes.epochs import EpochRecipe
from clauselens.recipes.memory import Memory
from clauselens.recipes.protocol import Recipe
from clauselens.recipes.sample import Sample
from clauselens.recipes.schedule import Schedule, changes_in, with_change
from clauselens.recipes.scorecard.proposals import goals_and_chances
from clauselens.recipes.stream import Stream
from clauselens.recipes.usual import usual_settings
from clauselens.tsetlin.sampling import snapshot_of
from clauselens.tsetlin.trace import BankTrace, rewound, trace_row


class MachineReadings:
    """What any Tsetlin Machine can tell, whoever has trained it."""

    if TYPE_CHECKING:

        @property
        def model_(self) -> ClauseSet: ...

        def snapshot(self) -> Snapshot: ...

        def get_params(self, deep: bool = True) -> dict[str, Any]: ...

    def diagnose(self, X: Rows, y: Any, *, exposure: Any = None) -> pd.DataFrame:
        """What is wrong with how the machine has learnt, judged on these rows, which are best held out.

        Worst first, and empty if it is healthy: `text`, the `setting` to change, and a `value` to try.
        """
        snapshot, model = self._with_automata(), self.model_
        given = self.get_params()
        usual, epochs = usual_settings(self._machine_recipe(), snapshot, given), given.get("epochs")
        findings = diagnose(
            model, state_of(snapshot), usual, epochs, _labelled(model, X, y, exposure), self._trained()
        )
        columns = ["text", "setting", "value"]
        return pd.DataFrame([asdict(finding) for finding in findings], columns=columns, dtype=object)

    def machine_clauses(self, X: Rows) -> pd.DataFrame:
        """The automata's own clauses: `output`, `weight`, `literals` and `coverage`, a share of these rows.

        The index is the `clause` of `trace`. `attrs` counts the `empty`, `dead` and `duplicate` ones.
        """
        model, state = self.model_, state_of(self._with_automata())
        fired = firing(model, state, model.encoder.encode(X))
        table = pd.DataFrame({"output": model.target.labels[state.output], "weight": state.weight})
        table = table.assign(literals=state.lengths, coverage=fired.mean(axis=1))
        counts = count_clauses(state, fired)
        table.attrs = {"empty": counts.empty, "dead": counts.dead, "duplicate": counts.duplicate}
        return table

    def _with_automata(self) -> Snapshot:
        return self.snapshot()

    def _machine_recipe(self) -> str | None:
        """None for another library's machine."""
        return None

    def _trained(self) -> AssessedRows | None:
        """Some of the rows that it has learnt, if it remembers any."""
        return None


class MachineMethods(MachineReadings):
    """For an estimator that learns by a recipe."""

    _phase: Phase | None
    schedule: Schedule | None

    def trace(self, row: Rows, y: Any) -> pd.DataFrame:
        """What `partial_fit` of this one row would do to the automata. It changes nothing.

        One line for each clause that gets feedback: its `output`, its number `clause`, whether it `fired`,
        the `feedback` ("I" or "II"), and how many of its automata are `raised` and `lowered`.
        """
        opening = self._phase.opening if isinstance(self._phase, Stream) else None
        if opening is not None and opening.until_doubled == 1:
            raise DataError(
                "With this row a young stream starts afresh on all of its rows. Trace the next one."
            )
        return trace_table(self._with_automata(), self.trace_banks(row, y))

    def trace_banks(self, row: Rows, y: Any, at: Snapshot | None = None) -> list[BankTrace]:
        """The same in full, for each bank that the row teaches. `at` is an earlier snapshot to go back to.

        A scorecard's automata learn rows that are drawn at random. Its trace supposes that this one is.
        """
        recipe, model = self._learning_recipe(), self.model_
        if model.target.task.beside:
            raise SettingError("A row cannot be traced if its target has an exposure or an event.")
        label = np.asarray(y, object).reshape(-1)
        frame = model.encoder.select(row)
        if len(frame) != 1 or len(label) != 1:
            raise DataError(f"Expected one row and one target, found {len(frame)} and {len(label)}.")
        truth = truths(model.target, pd.Series(label))
        if pd.isna(label[0]) or not model.target.task.is_known(truth)[0]:
            raise DataError(f"Expected a target that the model knows, found {label[0]!r}.")
        y_learnt = recipe.memory.coding.encode(model.target.labels_of(truth))
        if not isinstance(recipe, EpochRecipe):
            machine = recipe.machine if at is None else rewound(recipe.machine, state_of(at))
            goals = _drawn_goals(recipe.memory, y_learnt)
            return trace_row(machine, machine.encoder.encode(frame), goals, np.ones_like(goals))

        seen = recipe.position.rows_seen if at is None else at.progress.rows_seen
        machine = recipe.machine_for_row(seen)
        if at is not None:
            machine = rewound(machine, state_of(at))
        elif machine.encoder.novel(machine.encoder.encode(frame)).any():
            machine = machine.with_encoder(self._after(frame, label).model_.encoder)
        return trace_row(machine, machine.encoder.encode(frame), *recipe.goals_and_gains(y_learnt, seen))

    def change_settings(self, **settings: float) -> Self:
        """Learn on with another `threshold`, `specificity` or `max_literals`. Only the paper recipe can.

        The change is added to `schedule`, so a new fit with the same settings repeats the whole run.
        """
        seen = self._scheduled_recipe().position.rows_seen
        return self.follow_schedule(with_change(self.schedule, seen, settings))

    def follow_schedule(self, schedule: Schedule) -> Self:
        """Set `schedule` on a model that has begun to learn. The changes that have happened must stay."""
        recipe, changes = self._scheduled_recipe(), changes_in(schedule)
        seen = recipe.position.rows_seen
        if any(change.rows < seen for change in set(changes) ^ set(recipe.plan.schedule)):
            raise SettingError(f"Setting schedule: {seen:,} rows are learnt, and their settings must stay.")
        recipe.plan = replace(recipe.plan, schedule=changes)
        self.schedule = schedule
        return self

    def _after(self, frame: pd.DataFrame, label: Any) -> Any:
        """A copy that has learnt the row, and has gained the bits that it needs."""
        if isinstance(self._phase, Stream) and self._phase.opening is not None:
            return self  # a young stream keeps its encoder until its rows double
        learner: Any = copy.deepcopy(self)
        return learner.partial_fit(frame, pd.Series(label).infer_objects())

    def _learning_recipe(self) -> Recipe:
        self.snapshot()  # raises if it is not fitted
        if not isinstance(self._phase, Fitting | Stream):
            raise ModelFileError("This model is a moment of a run's history: it predicts, but cannot learn.")
        return self._phase.recipe

    def _scheduled_recipe(self) -> EpochRecipe:
        recipe = self._learning_recipe()
        if not isinstance(recipe, EpochRecipe) or "schedule" not in recipe.settings:
            raise SettingError('Only recipe="paper" can change its settings as it learns.')
        return recipe

    def _with_automata(self) -> Snapshot:
        """In a file of an earlier release, only the recipe has them."""
        snapshot = self.snapshot()
        if snapshot.machine is None and isinstance(self._phase, Fitting | Stream):
            return snapshot_of(self.model_, snapshot.progress, self._phase.recipe.machine)
        return snapshot

    def _machine_recipe(self) -> str:
        if isinstance(self._phase, Fitting | Stream):
            return str(self._phase.recipe.plan.recipe)
        if not state_of(self.snapshot()).facts.staged:  # the file of a moment does not name its recipe
            return "paper"
        return self.model_.staged_recipe

    def _trained(self) -> AssessedRows | None:
        if not isinstance(self._phase, Fitting | Stream):
            return None
        memory = self._phase.recipe.memory
        rows: Sample = memory.rows.take(slice(-MOST_ROWS, None))
        if memory.target.task.beside or not self.model_.encoder.holds(rows.codes):
            return None
        y = memory.target.labels_of(memory.coding.decode(rows.y))
        return AssessedRows(rows.codes, outcomes_of(self.model_, rows.codes, pd.Series(y)))


def state_of(snapshot: Snapshot) -> MachineState:
    if snapshot.machine is None:
        raise ModelFileError("This model was kept without all of its automata. Train it again to see them.")
    return snapshot.machine


def trace_table(snapshot: Snapshot, banks: list[BankTrace]) -> pd.DataFrame:
    """As `MachineMethods.trace` gives it."""
    model, state = snapshot.model, state_of(snapshot)
    tables = []
    for bank in banks:
        clause = bank.bank * state.facts.n_clauses + bank.picked
        columns = {
            "output": model.target.labels[state.output[clause]],
            "clause": clause,
            "fired": bank.fired[bank.picked],
            "feedback": np.where(bank.is_type_one, "I", "II"),
            "raised": bank.raised.sum(axis=1),
            "lowered": bank.lowered.sum(axis=1),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _labelled(model: ClauseSet, X: Rows, y: Any, exposure: Any) -> AssessedRows:
    """A sample of the rows."""
    seen = assess(model, X, y, exposure=exposure)
    is_drawn = np.random.default_rng(0).permutation(len(seen.truth)) < MOST_ROWS
    return AssessedRows(model.encoder.encode(model.encoder.select(X)[is_drawn]), seen.where(is_drawn))


def _drawn_goals(memory: Memory, y: Floats) -> Floats:
    """(banks, 1): what a scorecard's automata would learn of a row, were it drawn among those remembered."""
    task, rows = memory.target.task, memory.rows
    targets, weights = np.append(rows.y, y), np.append(rows.weight, 0)
    by_bank = [task.outcomes(targets, output) for output in task.scored_outputs]
    return np.array([goals_and_chances(own, weights, task.loss.is_logistic)[0][-1:] for own in by_bank])
