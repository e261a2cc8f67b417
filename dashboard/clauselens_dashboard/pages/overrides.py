"""The controls that override how a file is read, before an upload and after it."""

from collections.abc import Mapping, Sequence

from dash import html
from dash.development.base_component import Component

from clauselens.tables import ReadOptions
from clauselens_dashboard.shell.menus import menu
from clauselens_dashboard.shell.number_box import NumberBox, as_typed

_MENUS: dict[str, tuple[str, dict[str, str]]] = {
    "separator": (
        "Separator",
        {
            ",": "Comma",
            ";": "Semicolon",
            "\t": "Tab",
            "|": "Pipe",
            " ": "Space",
            "whitespace": "Aligned text",
        },
    ),
    "quote": ("Quotes", {'"': "Double", "'": "Single"}),
    "escape": ("A quote inside a cell", {"\\": "After a backslash"}),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "day_first": ("Dates", {"True": "Day first", "False": "Month first"}),
    "encoding": (
        "Encoding",
        {
            "utf-8": "UTF-8",
            "utf-16": "UTF-16",
            "cp1252": "Western, Windows",
            "iso8859-1": "Latin-1",
            "iso8859-15": "Latin-9",
            "cp1250": "Central European",
            "iso8859-2": "Latin-2",
            "cp1251": "Cyrillic",
            "cp1253": "Greek",
            "cp1254": "Turkish",
            "cp1257": "Baltic",
            "mac-roman": "Mac Roman",
            "cp850": "DOS",
            "cp932": "Japanese",
            "gb18030": "Chinese",
        },
    ),
}
HEADER = NumberBox("Header line (0 for none)", low=0, whole=True)
_FOR_TEXT_ONLY = ("separator", "quote", "escape", "encoding")


def shown(options: ReadOptions, name: str) -> str:
    """An override as its control holds it. Empty is automatic."""
    value = getattr(options, name)
    return "" if value is None else str(value)


def asked(name: str, value: object) -> str:
    """What a control's value asks for, in the form of `shown`."""
    return as_typed(HEADER.read(value) if name == "header_row" else value)


def controls(group: str, options: ReadOptions, found: ReadOptions, sheets: Sequence[str] = ()) -> Component:
    """Each has the id `{group: option's name}`. "Automatic" says what it came to, where that is known."""
    menus = {"sheet": ("Sheet", {name: name for name in sheets})} if sheets else {}
    menus |= {name: entry for name, entry in _MENUS.items() if not (sheets and name in _FOR_TEXT_ONLY)}
    parts = [
        _menu({group: name}, label, choices, shown(options, name), shown(found, name))
        for name, (label, choices) in menus.items()
    ]
    found_line = "" if found.header_row is None else f": {found.header_row or 'none'}"
    header = HEADER.control(
        {group: "header_row"},
        options.header_row,
        placeholder=f"Automatic{found_line}",
        debounce=600,
        size="xs",
    )
    return html.Div([*parts, header], className="overrides")


def _menu(name: dict[str, str], label: str, choices: Mapping[str, str], value: str, found: str) -> Component:
    automatic = f"Automatic: {choices.get(found, found)}" if found and not value else "Automatic"
    every = {"": automatic, **choices} | ({} if value in ("", *choices) else {value: value})
    return menu(name, every, value, label=label)
