"""The report's section on a forecast: each series over time, and its next steps."""

from dash import html

from clauselens.forecast.series import say_times
from clauselens.model.clause_set import ClauseSet
from clauselens_dashboard.figures.forecast import forecast_figure
from clauselens_dashboard.report.sections import ReportSection, choice, plot, switched
from clauselens_dashboard.run.forecast.live import recent_steps
from clauselens_dashboard.run.forecast.section import MOST_LISTED, steps_table
from clauselens_dashboard.shell.blocks import Children, panel
from clauselens_server.records.rows import RunRows
from clauselens_server.views.forecast import FORECAST, ahead, group_names, one_series, tails_of

_MOST_SERIES = 20  # each adds a figure to the file


def forecast(rows: RunRows, model: ClauseSet, with_rows: bool) -> ReportSection:
    """Without rows, the past is left out of the plot."""
    lags, names = tails_of(rows).lags, group_names(rows)
    figures, tables = {}, []
    for number, name in enumerate(names[:_MOST_SERIES]):
        steps = one_series(rows, model, name, recent_steps(lags))
        later = steps[steps["role"] == FORECAST]
        figures[f"forecast/{number}"] = forecast_figure(steps if with_rows else later, lags.layout)
        later = later.head(MOST_LISTED)
        tables.append(steps_table(later, say_times(later["time"])))
    words = lags.summary().splitlines()
    words.append(f"The scorecard below gives “{lags.learnt}”.")
    words += ahead(rows).warnings
    if len(names) > _MOST_SERIES:
        words.append(f"The first {_MOST_SERIES} of {len(names):,} series are shown.")
    folded = html.Details([html.Summary("The next steps as a table"), *switched("forecast", tables)])
    body: list[Children] = [html.P(" ".join(words)), plot("forecast", 280), folded]
    controls = choice("forecast", "Series", names[:_MOST_SERIES])
    question = f"What comes in the next {lags.ahead}? The band is a 90% interval."
    return ReportSection(panel("forecast", "Forecast", question, *body, controls=controls), figures)
