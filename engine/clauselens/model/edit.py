"""An edit as a value. It names its rows by their values, so it fits any later model of the same columns."""

import math
from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Bools
from clauselens.encoding import MISSING, Field
from clauselens.model.target import Label


@dataclass(frozen=True)
class Values:
    """The values of one field that pass a condition."""

    field: str
    """Its `name`."""
    missing: bool
    span: tuple[float | None, float | None] | None
    """The part of the scale from the first number to below the second. None is an open end."""
    labels: tuple[str, ...]
    """The levels or special codes that pass or, with `other`, those that do not."""
    other: bool
    """Whether a level that the field does not know passes."""

    @classmethod
    def of(cls, field: Field, allowed: Bools) -> "Values":
        other = field.other is not None and bool(allowed[field.other])
        labels = tuple(field.label(code) for code in _labelled_codes(field) if allowed[code] != other)
        on_scale = [code for code in field.scale if allowed[code]]
        span = None
        if on_scale:
            low = None if on_scale[0] == field.scale[0] else _edges(field, on_scale[0])[0]
            high = None if on_scale[-1] == field.scale[-1] else _edges(field, on_scale[-1])[1]
            span = low, high
        return cls(field.name, bool(allowed[MISSING]), span, labels, other)

    def allowed(self, field: Field) -> Bools:
        """(codes,). Where the field is cut elsewhere than it was, a bin goes by its lower edge."""
        allowed = np.zeros(field.n_codes, bool)
        allowed[MISSING] = self.missing
        if field.other is not None:
            allowed[field.other] = self.other
        for code in _labelled_codes(field):
            allowed[code] = (field.label(code) in self.labels) != self.other
        if self.span is not None:
            low, high = self.span
            for code in field.scale:
                edge = _edges(field, code)[0]
                allowed[code] = (low is None or edge >= low) and (high is None or edge < high)
        return allowed


@dataclass(frozen=True)
class RuleEvidence:
    """A rule's training rows when it was edited, which stand in once the model no longer learns the rule."""

    share: float
    observed: float
    expected: float


@dataclass(frozen=True)
class Edit:
    """A step or rule, by its `text` and `output`, is to have this `weight`. It had the weight `before`."""

    text: str
    weight: float
    reason: str
    output: Label
    before: float
    conditions: tuple[Values, ...]
    evidence: RuleEvidence | None = None
    """None for a step."""
    spared: tuple[str, ...] = ()
    """The texts of rules that are much like this one, but already stood beside it."""

    is_strict: bool = False
    """A strict edit of a rule also displaces wider copies, and frees no place in a size. Edits that were
    stored without this field are not strict, so that their models stay as they were."""

    @property
    def sets_a_rule(self) -> bool:
        return self.is_rule and self.weight != 0

    @property
    def is_rule(self) -> bool:
        return self.evidence is not None


def _labelled_codes(field: Field) -> list[int]:
    return [code for code in range(1, field.n_codes) if code not in field.scale and code != field.other]


def _edges(field: Field, code: int) -> tuple[float, float]:
    """A scale without numbers behind it counts in codes."""
    low, high = field.bounds(code)
    if math.isnan(low):
        return code, code + 1
    return float(low), float(high)
