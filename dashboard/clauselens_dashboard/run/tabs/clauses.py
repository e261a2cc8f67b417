"""The Clauses section: a model's clauses in words, unless it is a scorecard."""

from dash.development.base_component import Component

from clauselens_dashboard import text, units
from clauselens_dashboard.run.controls import CHOOSING_ROWS, text_box
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import grid, panel
from clauselens_server.views.clauses import clause_list, counted
from clauselens_server.views.outcomes import class_names, clause_set


class ClauseChoices(Choices):
    words: str = ""


def layout(viewer: Viewer) -> Component:
    wording, outcome_format = viewer.run.predicts.wording(), units.of(viewer.run.predicts).outcome_format

    def numeric(field: str, name: str, form: str, meaning: str) -> dict[str, object]:
        formatter = {"function": f"params.value == null ? '–' : d3.format('{form}')(params.value)"}
        return {
            "field": field,
            "headerName": name,
            "headerTooltip": meaning,
            "width": 112,
            "type": "rightAligned",
            "valueFormatter": formatter,
        }

    columns = [
        {
            "field": "text",
            "headerName": "Clause",
            "flex": 1,
            "minWidth": 220,
            "wrapText": True,
            "autoHeight": True,
            "cellClass": "wrapped",
        },
        numeric("weight", "Weight", "+.3g", "What it adds to the score when it fires"),
        numeric("coverage", "Coverage", ".1%", "The share of rows on which it fires"),
        numeric("precision", wording.precision, outcome_format, wording.precision_hint),
    ]
    options = {
        "suppressScrollOnNewData": True,
        "tooltipShowDelay": 400,
        "localeText": {"noRowsToShow": "No clause matches."},
    }
    table = grid(
        "clauses",
        columns,
        470,
        rowData=[],
        eventListeners=CHOOSING_ROWS,
        dashGridOptions=options,
        rowClassRules={"chosen": "params.data.chosen"},
    )
    search = text_box(
        "words", "Search the clauses", viewer.choices(ClauseChoices).words, "Search the clauses"
    )
    return panel("clauses", "Clauses", None, table, controls=search)


def paint(viewer: Viewer) -> Props:
    words, names = viewer.choices(ClauseChoices).words.casefold().split(), class_names(viewer.model.target)
    records = [
        {
            "text": clause.text,
            "weight": clause.weight,
            "coverage": clause.coverage,
            "precision": clause.precision,
        }
        | {
            "choose": {"group": (group := f"clause:{'.'.join(map(str, clause.literals))}")},
            "chosen": group == viewer.selection.group,
        }
        for clause in clause_list(viewer.rows, clause_set(viewer.model), viewer.output)
        if all(word in clause.text.casefold() for word in words)
    ]
    sides = f"for (+) or against (−) {text.shorten(names[viewer.output])}" if names else "up (+) or down (−)"
    facts = f"{text.count(len(records), 'clause')}, counted on {counted(viewer.rows).words}"
    return {
        "clauses": {"rowData": records},
        "clauses-subtitle": {
            "children": f"Which rules vote {sides}? {facts}. Click one to select the rows it covers."
        },
    }


SECTION = Section("clauses", layout, [Painter("clauses", paint)], is_tsetlin)
