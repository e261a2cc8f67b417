"""The tabs below the first screen, as one run has them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from clauselens_dashboard.run.controls import choice_id
from clauselens_dashboard.run.parts import Painter, Props, Tab
from clauselens_dashboard.run.socket import InSight
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import attributes
from clauselens_server.records.runs import Run


class VisibilityChoices(Choices):
    tabs_in_sight: bool = True


@dataclass(frozen=True)
class TabStrip:
    tabs: Sequence[Tab]

    @classmethod
    def of_run(cls, tabs: Sequence[Tab], run: Run) -> Self:
        """Without the sections that do not suit the run, nor the tabs that this leaves empty."""
        suited = [replace(tab, sections=[part for part in tab.sections if part.suits(run)]) for tab in tabs]
        return cls([tab for tab in suited if tab.sections])

    def layout(self, viewer: Viewer) -> Component:
        strip = dmc.TabsList(
            [dmc.TabsTab(tab.label, value=tab.key) for tab in self.tabs],
            **attributes(aria_label="Look deeper", data_tab_of=json.dumps(self._tab_of())),
        )
        bodies = [dmc.TabsPanel(_body(tab, viewer), value=tab.key, className="tab-body") for tab in self.tabs]
        tabs: Component = dmc.Tabs(
            [strip, *bodies],
            id=choice_id("tab"),
            value=self._open_tab(viewer),
            keepMounted=False,
            className="depth",
        )
        return tabs

    def painters(self) -> list[tuple[Painter, InSight]]:
        found: list[tuple[Painter, InSight]] = []
        for tab in self.tabs:
            answer = Painter(f"{tab.key}-answer", partial(_paint_answer, tab))
            painters = [answer, *(painter for section in tab.sections for painter in section.painters)]
            found += [(painter, partial(self._is_open, tab)) for painter in painters]
        return found

    def _tab_of(self) -> dict[str, str]:
        """For each key that the address may give, of a section or of a tab: the key of the tab to open."""
        of_sections = {section.key: tab.key for tab in self.tabs for section in tab.sections}
        return of_sections | {tab.key: tab.key for tab in self.tabs}

    def _open_tab(self, viewer: Viewer) -> str:
        return self._tab_of().get(viewer.selection.tab or "", self.tabs[0].key)

    def _is_open(self, tab: Tab, viewer: Viewer) -> bool:
        """While the model moves, a tab that is out of sight leaves the time to the first screen."""
        is_wanted = viewer.selection.tab is not None or viewer.choices(VisibilityChoices).tabs_in_sight
        return tab.key == self._open_tab(viewer) and (is_wanted or not viewer.run.state.wants_worker)


def _body(tab: Tab, viewer: Viewer) -> Component:
    answer = html.P(id=f"{tab.key}-answer", className="tab-answer")
    # The sections' own notes say why there is nothing to show.
    note = html.Div(id=f"{tab.key}-answer-note", hidden=True)
    sections = [
        html.Div(section.layout(viewer), id=f"{section.key}-section", className="tab-section")
        for section in tab.sections
    ]
    return html.Div([answer, note, *sections], className="stack")


def _paint_answer(tab: Tab, viewer: Viewer) -> Props:
    return {f"{tab.key}-answer": {"children": tab.answer(viewer)}}
