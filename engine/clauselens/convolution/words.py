"""Patterns in words."""

import numpy as np
import pandas as pd

from clauselens.arrays import Floats
from clauselens.convolution.model import Pattern, PatternSet
from clauselens.convolution.windows import PatchBit, Window
from clauselens.encoding import level_text

_SUMMARISED = 3  # patterns of each class


def heaviest(model: PatternSet, output: int, count: int, gains: Floats | float = 1.0) -> list[Pattern]:
    """Those that add most to a class's score, at these gains. Of equal clauses, one is given."""
    weights = model.toward[:, output] * gains * (model.lengths > 0)
    found: dict[tuple[int, bytes], Pattern] = {}
    for number in np.argsort(-weights, kind="stable").tolist():
        if len(found) == count or weights[number] <= 0:
            break
        pattern = model.pattern(number)
        found.setdefault((id(pattern.window), pattern.literals.tobytes()), pattern)
    return list(found.values())


def summary(model: PatternSet) -> str:
    lines = [f"{len(model.weights):,} patterns, on rows of shape {model.encoder.shape}. The heaviest:"]
    for output, label in enumerate(model.target.classes):
        lines += ["", f"For {level_text(label)}:"]
        for pattern in heaviest(model, output, _SUMMARISED):
            weight, asked = model.toward[pattern.number, output], " AND ".join(conditions(model, pattern))
            lines.append(f"  {weight:+.3f}  {where(model, pattern)}: {asked}")
    return "\n".join(lines)


def literal_texts(model: PatternSet, window: Window) -> list[str]:
    texts = [_literal_text(model, bit, is_negated) for bit in window.bits for is_negated in (False, True)]
    for axis, cuts in zip("yx", window.zones, strict=True):
        texts += [f"its place {axis} {sign} {cut}" for cut in cuts for sign in (">=", "<")]
    return texts


def _literal_text(model: PatternSet, bit: PatchBit, is_negated: bool) -> str:
    measured = model.bits.measure_text(bit, model.encoder.channel_names[bit.channel])
    return f"{measured} {'<' if is_negated else '>='} {bit.cut:.3g}"


def conditions(model: PatternSet, pattern: Pattern) -> list[str]:
    """What it asks of a patch, without what a stricter literal on the same measure implies."""
    strictest: dict[object, tuple[float, str]] = {}
    for literal in np.flatnonzero(pattern.literals[: 2 * len(pattern.window.bits)]).tolist():
        bit, is_negated = pattern.window.bits[literal // 2], bool(literal % 2)
        key = bit.channel, bit.at, bit.measure, is_negated
        own = -bit.cut if is_negated else bit.cut, _literal_text(model, bit, is_negated)
        strictest[key] = max(strictest.get(key, own), own)
    return [text for _, text in strictest.values()]


def where(model: PatternSet, pattern: Pattern) -> str:
    """The region that its matches must lie within."""
    window = pattern.window
    allowed = window.allowed_places(pattern.literals)
    if not allowed.any():
        return "nowhere"
    if np.array_equal(allowed, window.fits):
        return "anywhere"
    y, x = np.divmod(np.flatnonzero(allowed), window.layers[2])
    last = int(y.max()) + window.extent[0] - 1, int(x.max()) + window.extent[1] - 1
    return model.bits.place_text((int(y.min()), int(x.min())), last)


def pattern_table(model: PatternSet) -> pd.DataFrame:
    """Heaviest first. The index is each clause's number."""
    numbers = np.flatnonzero((model.lengths > 0) & model.toward.any(axis=1))
    patterns = [model.pattern(number) for number in numbers.tolist()]
    columns = {
        "output": model.target.labels[model.toward[numbers].argmax(axis=1)],
        "weight": model.toward[numbers].max(axis=1),
        "text": [" AND ".join(conditions(model, pattern)) for pattern in patterns],
        "where": [where(model, pattern) for pattern in patterns],
        "patch": [pattern.window.size for pattern in patterns],
        "dilation": [pattern.window.dilation for pattern in patterns],
        "literals": [int(pattern.literals.sum()) for pattern in patterns],
    }
    return pd.DataFrame(columns, pd.Index(numbers, name="clause")).sort_values(
        "weight", ascending=False, kind="stable"
    )
