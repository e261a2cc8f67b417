"""One set of checks, which an export meets by being registered."""

from dataclasses import replace

import numpy as np
import pytest

from clauselens import ChecklistClassifier, SettingError, TsetlinClassifier, TsetlinRegressor
from clauselens.export import EXPORTS, ExportOptions, exported
from tests.engine.explain.models import mixed_table
from tests.engine.export.runners import RUNNERS

TABLE = mixed_table(0, 300).rename(columns={"job": 'jo\'b "{x}"\n*/ --'})
AMOUNT = TABLE["rooms"] + TABLE["age"].fillna(0) / 20 * TABLE["owner"]
FITS = {
    "two classes": lambda: TsetlinClassifier(random_state=0).fit(TABLE, AMOUNT > 3),
    "three classes": lambda: TsetlinClassifier(random_state=0).fit(TABLE, np.digitize(AMOUNT, [2.5, 4.5])),
    "a number": lambda: TsetlinRegressor(random_state=0).fit(TABLE, AMOUNT),
    "a log link": lambda: TsetlinRegressor(link="log", random_state=0).fit(TABLE, AMOUNT),
    "a checklist": lambda: ChecklistClassifier(random_state=0).fit(TABLE, np.where(AMOUNT > 3, "y", "n")),
}


@pytest.fixture(scope="module", params=FITS)
def fitted(request):
    return FITS[request.param]()


@pytest.mark.parametrize("name", EXPORTS)
def test_it_predicts_as_the_model_does_or_refuses(name, fitted):
    if refusal := EXPORTS[name].refusal(fitted.model_):
        assert name not in RUNNERS, refusal
        with pytest.raises(SettingError):
            fitted.export(name)
        return
    content = fitted.export(name)
    assert content == exported(replace(fitted.model_), name, ExportOptions()), "always the same file"
    if name in RUNNERS:
        rows = mixed_table(1, 40).set_axis(TABLE.columns, axis=1)
        expected = fitted.predict(rows).tolist()
        if not fitted.model_.target.classes:
            expected = pytest.approx(expected, rel=1e-12)
        assert RUNNERS[name](content, rows) == expected


@pytest.mark.parametrize("name", EXPORTS)
def test_it_describes_itself(name):
    export = EXPORTS[name]
    assert export.file_name("loans").startswith("loans")
    assert export.file_name("loans").endswith(export.suffix)
    assert export.about.format(table="loans").endswith(".")
    assert "/" in export.media_type


def test_an_unknown_format_lists_the_known(fitted):
    with pytest.raises(SettingError, match=", ".join(EXPORTS)):
        fitted.export("cobol")
