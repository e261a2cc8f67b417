"""What the Set-up form's fields are made of. Pressing Train reads every one whose id came from `field`."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash.development.base_component import Component

from clauselens_dashboard.shell.number_box import NumberBox
from clauselens_server.records.datasets import Dataset

HELD_OUT = NumberBox("Held out", 0, 90, unit="%")


def field(name: str) -> dict[str, str]:
    return {"field": name}


def held_out_share(given: Mapping[str, Any]) -> float:
    return HELD_OUT.required(given.get("share")) / 100


def names(dataset: Dataset, ordered_only: bool = False) -> list[str]:
    """The columns that a menu offers."""
    unfit = ("empty", "constant", "category", "text", "boolean") if ordered_only else ()
    return [column.name for column in dataset.columns if column.kind not in unfit]


def column_menu(name: str, label: str, data: list[str], value: str | None, **more: Any) -> Component:
    settings = {"placeholder": "Choose a column", "searchable": True, "limit": 200} | more
    select: Component = dmc.Select(id=field(name), label=label, data=data, value=value, **settings)
    return select
