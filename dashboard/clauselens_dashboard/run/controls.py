"""Controls that write to the selection, and so to the address. None of them needs a callback."""

import json
from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from clauselens_dashboard.shell.blocks import Children, attributes

CHOOSING_ROWS = {"cellClicked": ["choose(params)"], "cellKeyDown": ["choose(params)"]}
"""A grid's `eventListeners`, so that a click or Enter on a row sets the keys in the row's `choose`."""


def choice_id(key: str) -> dict[str, str]:
    """The id that ties any component's `value` to this key of the selection."""
    return {"choice": key}


def painted_choice(key: str) -> str:
    """The same id, as a key of a painter's answer."""
    return json.dumps(choice_id(key))


def options(labels: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"value": value, "label": label} for value, label in labels.items()]


def select(
    key: str, label: str, labels: Mapping[str, str], value: str | None, **properties: Any
) -> Component:
    """A drop-down list. `label` is what a screen reader says."""
    style = {"size": "xs", "w": 150, "allowDeselect": False, "comboboxProps": {"width": "max-content"}}
    control: Component = dmc.Select(
        id=choice_id(key),
        data=options(labels),
        value=value,
        **attributes(aria_label=label),
        **style | properties,
    )
    return control


def switch(key: str, label: str, labels: Mapping[str, str], value: str) -> Component:
    """A few options side by side."""
    control: Component = dmc.SegmentedControl(
        id=choice_id(key), data=options(labels), value=value, size="xs", **attributes(aria_label=label)
    )
    return control


def text_box(key: str, label: str, value: str, placeholder: str) -> Component:
    """Its text is chosen while it is typed. `label` is what a screen reader says."""
    control: Component = dmc.TextInput(
        id=choice_id(key),
        value=value,
        placeholder=placeholder,
        debounce=True,
        size="xs",
        **attributes(aria_label=label, data_typed=key),
    )
    return control


def text_area(key: str, label: str, value: str) -> Component:
    """A `text_box` for several lines."""
    control: Component = dmc.Textarea(
        id=choice_id(key),
        value=value,
        placeholder="no text",
        debounce=True,
        size="xs",
        autosize=True,
        minRows=2,
        maxRows=6,
        **attributes(aria_label=label, data_typed=key),
    )
    return control


def chooser(children: Children, look: str = "text-button", /, **choices: object) -> Component:
    """A button that sets these keys of the selection. None clears a key."""
    return html.Button(children, className=look, **attributes(data_choose=json.dumps(choices)))


def as_button(look: str) -> dict[str, str]:
    """`boxWrapperProps` for a menu's or a popover's target, whose ARIA state must not be on a div."""
    return {"component": "button", "className": look}


def more_button(key: str, shown: int, total: int) -> Component | None:
    """Doubles the length of a list that is cut short."""
    return chooser(f"Show more ({total - shown:,} left)", **{key: 2 * shown}) if shown < total else None


def print_button() -> Component:
    """Prints the part of the page that has the class `printable`."""
    button: Component = dmc.Button("Print", id={"prints": "card"}, size="xs", variant="default")
    return button


def scrolling(label: str, *children: Children) -> Component:
    """The part of a panel that scrolls, by keyboard too."""
    return html.Div(
        list(children), className="scrolling", tabIndex=0, role="group", **attributes(aria_label=label)
    )
