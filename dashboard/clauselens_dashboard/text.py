"""Users' names and values as text. Dash components show text as it is; plots need `escape`."""

import html
import math
from collections import defaultdict
from collections.abc import Sequence

from clauselens_server.views.cells import cell as cell


def escape(text: object) -> str:
    """Text that plotly shows as typed, where it would otherwise read tags, TeX and templates."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def shorten(text: object, limit: int = 22) -> str:
    """At most `limit` characters. The middle goes, since long names tend to differ at their ends."""
    whole = str(text)
    if len(whole) <= limit:
        return whole
    tail = (limit - 1) // 3
    return f"{whole[: limit - 1 - tail]}…{whole[len(whole) - tail :]}"


def shorten_all(texts: Sequence[object], limit: int = 22) -> list[str]:
    """As `shorten`, but names that would come out alike keep the part in which they differ."""
    names = [str(text) for text in texts]
    alike = defaultdict(set)
    for name in names:
        alike[shorten(name, limit)].add(name)
    return [_telling_part(name, alike[shorten(name, limit)] - {name}, limit) for name in names]


def _telling_part(name: str, rivals: set[str], limit: int) -> str:
    if not rivals or len(name) <= limit:
        return shorten(name, limit)
    shared = [_first_difference(name, rival) for rival in rivals]
    head = (limit - 2) // 3
    room = limit - 2 - head
    # From a little before the first difference, as long as the last one is still in sight.
    start = max(min(shared) - room // 3, max(shared) + 1 - room, head)
    ending = "…" if start + room < len(name) else ""
    return f"{name[:head]}…{name[start : start + room]}{ending}"


def _first_difference(first: str, second: str) -> int:
    differs = [ours != theirs for ours, theirs in zip(first, second, strict=False)]
    return [*differs, True].index(True)


def number(value: float | None, digits: int = 3, signed: bool = False) -> str:
    """A figure to `digits` significant digits, or to the unit if it has more before the point."""
    if value is None or math.isnan(value):
        return "–"
    whole = 10**digits - 0.5 <= abs(value) < 1e10
    form = ",.0f" if whole else f".{digits}g"
    return format(value + 0.0, f"+{form}" if signed and value else form).replace("-", "−", 1)


def in_column(value: float, largest: float, signed: bool = False) -> str:
    """With the decimals that give the `largest` of its column three digits, so that they line up."""
    if not 1e-4 <= largest < 1e10:
        return number(value, signed=signed)
    decimals = max(2 - math.floor(math.log10(largest)), 0)
    rounded = round(value, decimals) + 0.0
    return format(rounded, f"{'+' if signed and rounded else ''},.{decimals}f").replace("-", "−")


def percent(share: float | None, decimals: int = 0) -> str:
    """With decimals, a share within a point of none or of all gets one more: there it matters."""
    if share is None or math.isnan(share):
        return "–"
    return f"{share:.{decimals + (decimals > 0 and 0 < min(share, 1 - share) < 0.01)}%}"


def probability(share: float) -> str:
    """A model is never quite sure, so this does not round to 100% or to 0%."""
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share < 0.005 else percent(share)


def amount(rows: float) -> str:
    """A number of rows, or the sum of their weights, which may be far below 1."""
    if rows >= 100 or rows == round(rows):
        return f"{rows:,.0f}"
    return number(rows)


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


METRIC_NAMES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "log_loss": "Log loss",
    "rmse": "RMSE",
    "mae": "Mean absolute error",
    "r2": "R²",
    "deviance": "Deviance",
    "concordance": "Concordance",
    "actual_to_expected": "Actual ÷ expected",
    "lift": "Lift of the top tenth",
    "rolling_accuracy": "Rolling accuracy",
    "rolling_rmse": "Rolling RMSE",
}


def metric(name: str, value: float | None) -> str:
    if name.endswith("accuracy"):
        return percent(value, 1)
    if value is not None and name.endswith(("auc", "r2", "concordance")):
        return f"{round(value, 3) + 0.0:.3f}".replace("-", "−")
    return number(
        value, 4 if name.endswith("deviance") else 3
    )  # a good rate model gains only a percent of it
