"""Changes of T, s or the budget of literals in the course of learning."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from clauselens.errors import SettingError
from clauselens.settings import check_range
from clauselens.tsetlin.machine import MachineSettings

Schedule = Mapping[int, Mapping[str, float]]
"""After so many rows learnt, these settings."""

CHANGEABLE = {"threshold": 1_000_000, "specificity": 1000, "max_literals": 100_000}
"""The settings that can change, with their highest values."""


@dataclass(frozen=True, order=True)
class SettingChange:
    """It holds for the rows after the first `rows`. A row counts each time that it is learnt."""

    rows: int
    setting: str
    value: float

    def applied(self, settings: MachineSettings) -> MachineSettings:
        if self.setting == "threshold":
            return replace(settings, threshold=self.value)
        if self.setting == "specificity":
            return replace(settings, specificity=(self.value,))
        return replace(settings, max_literals=(int(self.value),))


def changes_in(schedule: Any) -> tuple[SettingChange, ...]:
    """Checked, and in order. JSON has the rows as text, and a model file has each mapping as pairs."""
    try:
        by_rows = {int(rows): dict(settings) for rows, settings in dict(schedule or {}).items()}
    except (TypeError, ValueError, OverflowError):
        raise SettingError(
            f"Setting schedule: expected a mapping such as {{5000: {{'threshold': 50}}}}, found {schedule!r}."
        ) from None
    changes = []
    for rows, settings in by_rows.items():
        check_range("schedule's rows", rows, 0, 2**62, whole=True)
        for name, value in settings.items():
            if name not in CHANGEABLE or value is None:
                expected = ", ".join(CHANGEABLE)
                raise SettingError(
                    f"Setting schedule: expected a number for {expected}, found {name}={value}."
                )
            check_range(name, value, 1, CHANGEABLE[name], whole=name == "max_literals")
            changes.append(SettingChange(rows, name, float(value)))
    return tuple(sorted(changes))


def with_change(schedule: Any, rows: int, settings: Mapping[str, float]) -> dict[int, dict[str, float]]:
    """A new schedule, which has these settings from that row on."""
    if not settings:
        raise SettingError(f"Expected a new value for one of {', '.join(CHANGEABLE)}.")
    merged = {int(at): dict(earlier) for at, earlier in dict(schedule or {}).items()}
    merged[rows] = merged.get(rows, {}) | dict(settings)
    changes_in(merged)
    return merged
