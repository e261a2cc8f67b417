"""The parts of a report on a count, an amount or a time to an event."""

from dash import html

from clauselens.model.scorecard import Scorecard
from clauselens_dashboard.figures.experience import survival_figure, tenths_figure
from clauselens_dashboard.report.sections import ReportSection, choice, plot
from clauselens_dashboard.run.tabs.experience import experience_table
from clauselens_dashboard.shell.blocks import panel
from clauselens_server.records.rows import RunRows
from clauselens_server.views.experience import steps, survival_curves, tenths
from clauselens_server.views.samples import judged, learnt_from

_MOST_LINES = 300  # a text has thousands of words; the export has them all
_MOST_CURVES = 12


def experience_sections(rows: RunRows, model: Scorecard) -> list[ReportSection]:
    target, among, found = model.target, judged(rows).words, tenths(rows, model)
    body = html.Div([plot("tenths", 300), experience_table(found, target, "Tenth")], className="columns")
    by_tenth = panel("experience", "Actual against expected", f"Do the {among} turn out as it says?", body)
    lines = steps(rows, model)[:_MOST_LINES]
    words = f"Multiply the base by every line that holds. Beside each is how its {among} turned out."
    title = "Hazard ratios" if target.event else "Rating table"
    sections = [
        ReportSection(by_tenth, {"tenths": tenths_figure(found, target)}),
        ReportSection(panel("rating", title, words, experience_table(lines, target, "Step"))),
    ]
    if target.event is None:
        return sections
    curved = dict.fromkeys(line.feature for line in lines if line.feature in model.encoder.features)
    groups: dict[str, str | None] = {f"Thirds of the risk, in {among}": None}
    groups |= {f"{name}, in {learnt_from(rows).words}": name for name in list(curved)[:_MOST_CURVES]}
    figures = {
        f"survival/{number}": survival_figure(survival_curves(rows, model, feature)[:_MOST_CURVES], target)
        for number, feature in enumerate(groups.values())
    }
    words, controls = (
        "Kaplan-Meier curves are solid, and the model’s dotted.",
        choice("survival", "Groups", list(groups)),
    )
    return [
        *sections,
        ReportSection(
            panel("survival", "Survival", words, plot("survival", 320), controls=controls), figures
        ),
    ]
