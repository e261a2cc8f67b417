"""The views of a checklist, on the nine rows of `by_hand`."""

from clauselens.model.checklist import Branch, Checklist, DecisionList, SearchReport
from clauselens.model.checklist_rule import Clause, Rule
from clauselens_server.models.kinds import RUN_KINDS
from clauselens_server.views.checklist import ChecklistPoint, sections, size_curve
from tests.server.views.by_hand import ENCODER, MODEL, ROWS


def all_of(*literals):
    return DecisionList((Branch(Rule((Clause(literals, len(literals)),), 1), 1),), 0, ((0, 2), (2, 0)))


NO_RULE, OLDER, OLDER_CLERK = DecisionList((), 0, ((2, 2),)), all_of(0), all_of(0, 7)
CHECKLIST = Checklist(
    ENCODER, MODEL.target, OLDER_CLERK, (NO_RULE, OLDER, OLDER_CLERK), SearchReport("anneal", 1, 0.75)
)


def test_each_size_has_its_training_and_its_held_out_accuracy():
    assert size_curve(ROWS, CHECKLIST) == [
        ChecklistPoint(0, 0.5, 0.5),
        ChecklistPoint(1, 1, 0.75),
        ChecklistPoint(2, 1, 0.5),
    ]


def test_the_card_is_ticked_for_a_row():
    rule, otherwise = sections(CHECKLIST, ENCODER.encode(ROWS.table[4:5]))
    ticks = [(item.text, item.ticked) for item in rule.groups[0].items]
    assert ticks == [("age >= 30", True), ('job is "clerk"', False)]
    assert (rule.label, rule.holds, rule.decides, rule.rows, rule.right) == ("yes", False, False, 2, 2)
    assert (otherwise.label, otherwise.decides) == ("no", True)


def test_a_moment_keeps_the_objective_and_relies_only_on_the_rules_features():
    summary = RUN_KINDS["checklist"].summary(ROWS, CHECKLIST.picked(1))
    assert [summary.metrics[name] for name in ("accuracy", "size", "objective")] == [0.75, 1, 0.75]
    assert summary.importance["job"] == 0 < summary.importance["age"]
