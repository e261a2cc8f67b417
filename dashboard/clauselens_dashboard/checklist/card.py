"""A checklist as an index card: blank to print, or ticked for one row."""

from collections.abc import Sequence

import pandas as pd
from dash import html
from dash.development.base_component import Component

from clauselens.model.checklist import Checklist, quota
from clauselens.model.target import Target
from clauselens_dashboard import text
from clauselens_dashboard.palette import class_colours
from clauselens_dashboard.shell.blocks import Children, attributes, swatch
from clauselens_server.views.checklist import ClassRule, Group, Item, sections

FOOTNOTE = "A missing value ticks only an item that says “is missing”."


def blank_card(
    model: Checklist, title: str, facts: Sequence[str], imitates: Target | None = None
) -> Component:
    """The only thing on the page that is printed."""
    heading = html.Header([html.H3(title), html.Span(text.count(model.size, "item"), className="tag")])
    footer = html.Footer([html.P(line) for line in (*facts, FOOTNOTE)])
    return html.Article(
        [heading, *_sections(model, None, imitates), footer],
        className=f"index-card printable{_density(model)}",
    )


def ticked_card(model: Checklist, row: pd.DataFrame, imitates: Target | None = None) -> Component:
    return html.Article(_sections(model, row, imitates), className=f"index-card ticked{_density(model)}")


def _density(model: Checklist) -> str:
    return " dense" if model.size > 12 else ""


def _sections(model: Checklist, row: pd.DataFrame | None, imitates: Target | None) -> list[Component]:
    """An imitation may lack some of the model's classes, and the others keep their colours."""
    colours, right = class_colours(model.target), "Agrees with the model" if imitates else "Right"
    if imitates and set(model.target.classes) <= set(imitates.classes):
        colours = [class_colours(imitates)[n] for n in imitates.class_numbers(model.target.labels)]
    found = sections(model, None if row is None else model.encoder.encode(row))
    shown: list[Component] = [] if model.card.branches else [html.P(model.excuse, className="muted")]
    for position, section in enumerate(found):
        name = html.Strong([swatch(colours[section.output]), section.label], className="answer")
        heading = html.Div([html.P(_lead(section, position, name)), _outcome(section)], className="lead")
        numbered = len(section.groups) > 1
        groups = [_group(group, n + 1 if numbered else None, row) for n, group in enumerate(section.groups)]
        share = text.percent(section.right / section.rows if section.rows else None)
        record = f"{right} on {share} of the {text.count(section.rows, 'training row')} that it decides."
        parts: list[Component] = [heading, html.Div(groups, className="groups")]
        parts += [html.P(record, className="record")] if row is None and section.rows else []
        look = "branch decides" if section.decides else "branch"
        shown.append(html.Div(parts, className=look, style={"--class-colour": colours[section.output]}))
    return shown


def _lead(section: ClassRule, position: int, name: Component) -> Children:
    if not section.groups:
        return ["Otherwise " if position else "Always ", name]
    first, *others = section.groups
    condition = (
        quota(section.threshold, len(section.groups), "groups")
        if others
        else quota(first.threshold, len(first.items))
    )
    return ["Otherwise " if position else "Predict ", name, f" if {condition}"]


def _outcome(section: ClassRule) -> Component | None:
    if section.holds is None or not (section.groups or section.decides):
        return None
    if section.decides:
        return html.Span("decides", className="tag met")
    return html.Span("holds, but comes later" if section.holds else "not met", className="tag")


def _group(group: Group, number: int | None, row: pd.DataFrame | None) -> Component:
    items = html.Ul([_item(item, row) for item in group.items])
    if number is None:
        return html.Div(items)
    ticks = sum(bool(item.ticked) for item in group.items)
    tally = html.Span(f"{ticks} ticked", className="tag met" if group.holds else "tag")
    heading = [html.P([html.Strong(f"Group {number}"), f" {quota(group.threshold, len(group.items))}"])]
    return html.Div(
        [html.Div([*heading, None if row is None else tally], className="lead"), items], className="group"
    )


def _item(item: Item, row: pd.DataFrame | None) -> Component:
    spoken = attributes(aria_label="ticked" if item.ticked else "not ticked")
    box = html.Span(className="box", role="img", **spoken)
    parts = [box, html.Span(item.text, className="item")]
    if row is not None:
        value = text.cell(row[item.feature].iloc[0])
        parts.append(html.Span(value, title=value, className="value clipped"))
    return html.Li(parts, className="on" if item.ticked else None)
