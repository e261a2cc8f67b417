import pandas as pd

from clauselens.encoding import fit_encoder
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.explain.reasons import scored
from clauselens.model.checklist import Branch, Checklist, DecisionList, SearchReport
from clauselens.model.checklist_rule import Clause, Rule
from tests.engine.explain.models import TARGETS, written

TABLE = pd.DataFrame({"a": [1, 1, 2, 2], "job": ["cook", "nurse", "cook", None]}, index=[7, 8, 9, 10])


def reasons(model):
    table = MODEL_KINDS[model.kind].scored(model, TABLE, 2)
    return table[["prediction", "reason_1", "reason_2"]].to_numpy().tolist()


def test_reasons_are_the_pushes_toward_the_predicted_class():
    model = written(TABLE, TARGETS["two"], [("yes", 4, ["a >= 2"]), ("no", 2, ['job is "cook"'])])
    assert reasons(model) == [
        ["no", "a = 1 (+2)", "job = cook (+1)"],
        ["no", "a = 1 (+2)", ""],
        ["yes", "a = 2 (+2)", ""],
        ["yes", "a = 2 (+2)", "job is missing (+1)"],
    ]
    found = scored(model, TABLE)
    assert (list(found.index), list(found)) == (
        [7, 8, 9, 10],
        ["prediction", "probability_no", "probability_yes"],
    )
    assert found.loc[8, "probability_yes"] == 0.5


def test_a_regression_gives_reasons_in_both_directions():
    model = written(
        TABLE, TARGETS["regression"], [("price", 2, ["a >= 2"]), ("price", -6, ['job is "cook"'])]
    )
    assert reasons(model)[2] == [-4, "job = cook (-3)", "a = 2 (+1)"]


def test_a_checklist_gives_what_is_ticked_or_what_falls_short():
    encoder = fit_encoder(TABLE)
    literals = tuple(
        n for n in range(encoder.n_literals) if encoder.literal_text(n) in ("a >= 2", 'job is "cook"')
    )
    card = DecisionList((Branch(Rule((Clause(literals, 2),), 1), 1),), 0, ((0, 1), (3, 0)))
    model = Checklist(encoder, TARGETS["two"], card, (card,), SearchReport("anneal", 1, 1))
    assert reasons(model)[:3] == [
        ["no", "not met: a >= 2", ""],
        ["no", "not met: a >= 2", 'not met: job is "cook"'],
        ["yes", "a >= 2", 'job is "cook"'],
    ]
