"""What the Run page is put together from. `contents.py` lists the parts in use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dash.development.base_component import Component

from clauselens_dashboard.run.viewer import Viewer
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Run

Props = dict[str, dict[str, Any]]
"""Element id -> property -> value."""

Layout = Callable[[Viewer], Component]
"""Runs once as the page opens, perhaps before there is a model: frames and controls only."""


def always(run: Run) -> bool:
    return True


def is_tsetlin(run: Run) -> bool:
    return kind_of(run).has_clauses


def takes_rows_alone(run: Run) -> bool:
    """Whether a row can be scored by itself. A forecast needs its series' past."""
    return kind_of(run).scores_rows_alone


@dataclass(frozen=True)
class Painter:
    """Fills a panel anew whenever the run or the selection has changed.

    Each painter has a thread and a pace of its own, so a slow one delays no other. Only properties that
    differ from the last time are sent. Waiting for the first model, slow work and a `ClauseLensError` all
    show in the panel's note.
    """

    panel: str
    """The name given to `blocks.panel`."""
    paint: Callable[[Viewer], Props]
    needs_model: bool = True


@dataclass(frozen=True)
class LiveView:
    """The first screen for one kind of model."""

    layout: Layout
    painters: Sequence[Painter]
    aside: Layout | None = None
    """A column on the right that stays in sight beside the tabs too."""
    tabs: "Sequence[Tab] | None" = None
    actions: "Sequence[Action] | None" = None
    """In place of the usual ones, which ask about a target."""
    extensions: "Mapping[str, Extension]" = field(default_factory=dict)
    """What it adds to the usual tabs, by their keys."""
    own_actions: "Sequence[Action]" = ()
    """These come before the usual ones."""

    def tabs_from(self, usual: "Sequence[Tab]") -> "list[Tab]":
        return [self.extensions.get(tab.key, Extension()).of(tab) for tab in self.tabs or usual]

    def actions_from(self, usual: "Sequence[Action]") -> "list[Action]":
        return [*self.own_actions, *(self.actions or usual)]


@dataclass(frozen=True)
class Section:
    """One part of a tab. Its painters work only while that tab is open."""

    key: str
    """`tab=KEY` in the address opens its tab, at this section."""
    layout: Layout
    painters: Sequence[Painter] = ()
    suits: Callable[[Run], bool] = always

    def only_if(self, suits: Callable[[Run], bool]) -> "Section":
        return replace(self, suits=lambda run: suits(run) and self.suits(run))


@dataclass(frozen=True)
class Tab:
    """One of the analyst's questions, below the first screen. It is shown if any section suits the run."""

    key: str
    label: str
    answer: Callable[[Viewer], str]
    """The sentence with which it opens, once there is a model."""
    sections: Sequence[Section]


@dataclass(frozen=True)
class Extension:
    """One kind's own sections in a usual tab, and perhaps its own opening sentence."""

    first: Sequence[Section] = ()
    last: Sequence[Section] = ()
    answer: Callable[[Viewer], str] | None = None

    def of(self, tab: Tab) -> Tab:
        return replace(
            tab, answer=self.answer or tab.answer, sections=[*self.first, *tab.sections, *self.last]
        )


@dataclass(frozen=True)
class Action:
    """An entry of the run's menu: either a link or a dialog."""

    key: str
    label: str
    address: Callable[[Run], str] | None = None
    dialog: Layout | None = None
    suits: Callable[[Run], bool] = always
