"""A drop-down with a fixed set of choices, of which one is always chosen."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash.development.base_component import Component

LONG_LIST: dict[str, Any] = {
    "comboboxProps": {"keepMounted": False},
    "withScrollArea": False,
    "styles": {"options": {"maxHeight": 260, "overflowY": "auto"}},
}
"""The list exists only while it is open, and scrolls by itself so that screen readers know it as one."""


def menu(name: Mapping[str, object], choices: Mapping[str, str], value: str, **more: Any) -> Component:
    """`choices` maps values to labels."""
    select: Component = dmc.Select(
        id=dict(name),
        data=[{"value": value, "label": label} for value, label in choices.items()],
        value=value,
        allowDeselect=False,
        **LONG_LIST | {"size": "xs"} | more,
    )
    return select
