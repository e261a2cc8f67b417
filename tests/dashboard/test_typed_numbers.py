from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clauselens_dashboard
from clauselens.errors import SettingError
from clauselens_dashboard import text
from clauselens_dashboard.shell.number_box import NumberBox, as_typed

COST = NumberBox("Cost of a miss", low=0, inclusive=False)
SHARE = NumberBox("Held out", 0, 90, unit="%")


@pytest.mark.parametrize(
    ("typed", "value"),
    {
        "1,000": 1000,
        "1 000": 1000,
        "1.000,5": 1000.5,
        "0,125": 0.125,
        "$1,250.75": 1250.75,
        "1e3": 1000,
    }.items(),
)
def test_a_number_is_read_as_people_write_it(typed, value):
    assert COST.read(typed) == value


@pytest.mark.parametrize(
    "typed", ["1,00,0", "1.2.3", "ten", "0", "-5", "inf", "nan", "1e999", "5%", "\ud83d"]
)
def test_anything_else_is_refused_by_the_label(typed):
    with pytest.raises(SettingError, match=r"^Cost of a miss: expected a number \(above 0\), found"):
        COST.read(typed)


def test_a_share_may_have_its_sign_and_is_never_cut_to_fit():
    assert SHARE.read("12,5 %") == SHARE.read("12.5") == 12.5
    assert SHARE.read(" ") is None
    with pytest.raises(SettingError, match="at most 90%"):
        SHARE.read("95")


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300))
def test_what_the_page_writes_reads_back(value):
    assert NumberBox("x").read(as_typed(value)) == value
    assert NumberBox("x").read(text.number(value)) == pytest.approx(value, rel=0.01)


def test_no_box_reads_numbers_its_own_way():
    sources = Path(clauselens_dashboard.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "NumberInput(" in path.read_text("utf-8")] == []
