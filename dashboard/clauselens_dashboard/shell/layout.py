"""The header and the theme around every page."""

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from clauselens_dashboard.figures.base import FONT
from clauselens_dashboard.shell.blocks import attributes, state
from clauselens_dashboard.shell.routing import link

INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="ICON">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""

# The list itself scrolls. Mantine's box around it would be a region that the keyboard cannot reach.
_SCROLLING_LIST = {
    "defaultProps": {"withScrollArea": False},
    "styles": {"options": {"maxHeight": 260, "overflowY": "auto", "scrollbarWidth": "thin"}},
}
THEME = {
    "fontFamily": FONT,
    "primaryColor": "indigo",
    "primaryShade": 8,
    "defaultRadius": 6,
    "fontSizes": {"xs": "12px", "sm": "13px", "md": "14px"},
    "components": {
        "Modal": {"defaultProps": {"closeButtonProps": {"aria-label": "Close"}}},
        "Menu": {"defaultProps": {"withInitialFocusPlaceholder": False}},
        "Select": _SCROLLING_LIST,
        "MultiSelect": _SCROLLING_LIST,
    },
}


def shell() -> Component:
    toggle = dmc.ColorSchemeToggle(
        id="theme",
        lightIcon=html.Span(className="theme-mark"),
        darkIcon=html.Span(className="theme-mark"),
        variant="subtle",
        color="gray",
        **attributes(aria_label="Switch between the light and the dark theme"),
    )
    header = [
        dcc.Link(
            [html.Img(src=link("/assets/icon.svg"), alt=""), "ClauseLens"], href=link("/"), className="brand"
        ),
        html.Nav(
            [
                dcc.Link("Runs", href=link("/")),
                dcc.Link("Versions", href=link("/versions")),
                dcc.Link("Compare", href=link("/compare")),
                html.A("API", href=link("/api/docs")),
            ]
        ),
        toggle,
    ]
    parts = [
        dcc.Store(id="address"),
        dcc.Store(id="destination"),
        dmc.NotificationContainer(id="notifications"),
        html.Header(header, className="masthead"),
        html.Main(state("Loading", kind="busy"), id="content"),
    ]
    provider: Component = dmc.MantineProvider(parts, theme=THEME, defaultColorScheme="auto")
    return provider
