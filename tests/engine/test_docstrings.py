import doctest
import re

import pytest

from clauselens import ChecklistClassifier, TsetlinClassifier, TsetlinOutlierDetector, TsetlinRegressor

pytestmark = pytest.mark.parametrize(
    "kind", [TsetlinClassifier, TsetlinRegressor, ChecklistClassifier, TsetlinOutlierDetector]
)


def test_the_example_runs(kind):
    example = doctest.DocTestParser().get_doctest(kind.__doc__, {}, kind.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_every_setting_and_attribute_is_described(kind):
    attributes = [name for name in dir(kind) if re.fullmatch(r"[a-z]\w*_", name)]
    described = ", ".join(re.findall(r"^\s*([\w, ]+) : ", kind.__doc__, re.MULTILINE)).split(", ")
    assert sorted(described) == sorted([*kind().get_params(), *attributes])
