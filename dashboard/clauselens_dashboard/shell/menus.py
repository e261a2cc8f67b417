"""A drop-down with a fixed set of choices, of which one is always chosen."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash.development.base_component import Component


def menu(name: Mapping[str, object], choices: Mapping[str, str], value: str, **more: Any) -> Component:
    """`choices` maps values to labels. The list exists only while it is open, as a page has many menus."""
    select: Component = dmc.Select(
        id=dict(name),
        data=[{"value": value, "label": label} for value, label in choices.items()],
        value=value,
        allowDeselect=False,
        comboboxProps={"keepMounted": False},
        **{"size": "xs"} | more,
    )
    return select
