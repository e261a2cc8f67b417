"""A checklist as a card to read and tick, its accuracy against size, and one that imitates a model."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from clauselens.arrays import Codes
from clauselens.encoding import level_text
from clauselens.estimators.imitation import imitate
from clauselens.estimators.loading import estimator_of
from clauselens.model.checklist import Branch, Checklist
from clauselens.model.checklist_rule import Clause
from clauselens.model.snapshot import Model, Progress, Snapshot
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.samples import coded, draw, judged

IMITATED_ROWS = 20_000


@dataclass(frozen=True)
class Item:
    """`ticked` and the `holds` of a group or a section are None while there is no row."""

    text: str
    feature: str
    ticked: bool | None


@dataclass(frozen=True)
class Group:
    threshold: int
    items: list[Item]
    holds: bool | None


@dataclass(frozen=True)
class ClassRule:
    """One class's rule, or with no groups the class of all other rows."""

    output: int
    label: str
    threshold: int
    groups: list[Group]
    holds: bool | None
    decides: bool
    rows: int
    """The training rows that it decided."""
    right: int


@dataclass(frozen=True)
class ChecklistPoint:
    """One rule of the curve. `agreement` is with the imitated model."""

    size: int
    training: float
    accuracy: float
    agreement: float | None = None


@dataclass(frozen=True)
class Imitated:
    checklist: Checklist
    curve: list[ChecklistPoint]
    model_accuracy: float
    judged_on: str


def sections(model: Checklist, row: Codes | None = None) -> list[ClassRule]:
    """The card from top to bottom, ticked for one row if it is given."""
    card, found = model.card, []
    deciding = None if row is None else int(model.deciding(row)[0])
    branches: list[Branch | None] = [*card.branches, None]
    for n, (branch, output, taken) in enumerate(zip(branches, card.outputs, card.counts, strict=True)):
        groups = [_group(model, clause, row) for clause in branch.rule.clauses] if branch else []
        threshold, label = branch.rule.threshold if branch else 0, level_text(model.target.classes[output])
        holds = None if row is None else sum(bool(group.holds) for group in groups) >= threshold
        found.append(
            ClassRule(output, label, threshold, groups, holds, n == deciding, sum(taken), taken[output])
        )
    return found


@cached
def size_curve(rows: RunRows, model: Checklist) -> list[ChecklistPoint]:
    sample = judged(rows)
    truth = model.target.class_numbers(rows.y.iloc[sample.positions])
    accuracies = model.accuracies(coded(rows, model.encoder, sample), truth)
    return [
        ChecklistPoint(c.size, 1 - c.errors / c.rows, a) for c, a in zip(model.curve, accuracies, strict=True)
    ]


@cached
def imitated(rows: RunRows, model: Model) -> Imitated:
    """The search sees the model's answers on rows that it has learnt, or in a stream the newest of those."""
    fed, learnt = rows.positions(Role.FED), rows.positions(Role.TRAINED, Role.FED)
    source = fed[-2000:] if len(fed) >= 500 else learnt if len(learnt) else rows.positions(Role.HELD_OUT)
    estimator, sample = estimator_of(Snapshot(model, Progress())), judged(rows)
    imitation = imitate(estimator, rows.X.iloc[draw(source, IMITATED_ROWS)], random_state=0, time_limit=20)
    checklist, X, y = imitation.checklist.rule_, rows.X.iloc[sample.positions], rows.y.iloc[sample.positions]
    said, truth = imitation.classes_of(estimator.predict(X)), imitation.classes_of(y)
    codes, numbers = checklist.encoder.encode(X), checklist.target.class_numbers
    weights = rows.weights(sample.positions)
    if weights is not None and not weights.any():
        weights = None
    shares = (checklist.accuracies(codes, numbers(classes), weights) for classes in (truth, said))
    curve = [
        ChecklistPoint(c.size, 1 - c.errors / c.rows, *s)
        for c, *s in zip(checklist.curve, *shares, strict=True)
    ]
    words = sample.words if len(learnt) else "rows, which the search also saw"
    return Imitated(checklist, curve, float(np.average(said == truth, weights=weights)), words)


def checklist_json(rows: RunRows, model: Checklist) -> dict[str, Any]:
    """What a frame says of a checklist."""
    curve = [
        {"size": p.size, "training": p.training, "accuracy": p.accuracy} for p in size_curve(rows, model)
    ]
    facts = {"rule": str(model), "size": model.size, "objective": model.objective}
    return facts | {"search": asdict(model.search), "curve": curve}


def ticks_json(model: Checklist, row: Codes) -> dict[str, Any]:
    """What a row's explanation says of a checklist."""
    return {"rule": str(model), "checklist": [asdict(section) for section in sections(model, row)]}


def _group(model: Checklist, clause: Clause, row: Codes | None) -> Group:
    encoder = model.encoder
    items = [
        Item(
            encoder.literal_text(literal),
            encoder.fields[encoder.literal_field[literal]].feature,
            None if row is None else bool(model.truth(literal, row)[0]),
        )
        for literal in clause.literals
    ]
    holds = None if row is None else sum(bool(item.ticked) for item in items) >= clause.threshold
    return Group(clause.threshold, items, holds)
