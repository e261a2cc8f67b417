"""The sections of a lender's validation: gaps between groups at the cut-off, and Gini, KS and IV."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from clauselens.evaluate.credit import Estimate, GroupGaps, RateGap
from clauselens.model.clause_set import ClauseSet
from clauselens_dashboard import text
from clauselens_dashboard.run.controls import scrolling, select
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.tabs.cutoff import has_cutoff
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import Children, clipped, panel, stat, table
from clauselens_server.records.rows import RunRows
from clauselens_server.views.credit import discrimination, good_output, group_gaps, information_values
from clauselens_server.views.outcomes import class_names
from clauselens_server.views.samples import judged
from clauselens_server.views.steering import two_class_model

_MOST_COLUMNS = 60  # with the highest information values


class GapChoices(Choices):
    gaps_by: str | None = None


def layout(viewer: Viewer) -> Component:
    columns = viewer.workspace.history.rows(viewer.run.id).table.columns
    names = {name: name for name in columns if name != viewer.run.target}
    chosen = viewer.choices(GapChoices).gaps_by
    by = select(
        "gaps_by",
        "Column of the groups",
        names,
        chosen,
        searchable=True,
        placeholder="Choose a column",
        w=220,
    )
    panels = [
        panel("gaps", "Gaps between groups", None, scrolling("Gaps", html.Div(id="gaps")), controls=by),
        panel(
            "ranking", "Gini, KS and information value", None, scrolling("Ranking", html.Div(id="ranking"))
        ),
    ]
    return html.Div(panels, className="stack")


def paint_gaps(viewer: Viewer) -> Props:
    model, column = two_class_model(viewer.model), viewer.choices(GapChoices).gaps_by
    body: Children = html.P("Choose a column. It may be one that the model does not use.", className="muted")
    if column is not None:
        body = gaps_table(column, group_gaps(viewer.rows, model, column))
    return {"gaps": {"children": body}, "gaps-subtitle": {"children": gaps_words(viewer.rows, model)}}


def gaps_words(rows: RunRows, model: ClauseSet) -> str:
    good = text.shorten(class_names(model.target)[good_output(model)])
    return (
        f"At the cut-off, on {judged(rows).words}. Good and approved mean “{good}”. Each gap is to the "
        "largest group, in percentage points with its 95% interval."
    )


def gaps_table(column: str, groups: Sequence[GroupGaps]) -> Component:
    lines = [
        [clipped(own.name), f"{own.rows:,}", *map(_rate, (own.approved, own.good_refused, own.bad_approved))]
        for own in groups
    ]
    return table([clipped(column), "Rows", "Approved", "Good, refused", "Bad, approved"], lines, (1, 2, 3, 4))


def _rate(found: RateGap | None) -> Children:
    """A gap whose interval leaves out 0 is marked."""
    if found is None or found.gap is None:
        return text.percent(None if found is None else found.rate, 1)
    gap, low, high = (f"{100 * end:+z.1f}".replace("-", "−") for end in vars(found.gap).values())
    look = "muted" if found.gap.low <= 0 <= found.gap.high else "bad"
    return [html.Span(f"{gap} ({low} to {high})", className=look), "\u2003", text.percent(found.rate, 1)]


def paint_ranking(viewer: Viewer) -> Props:
    body = ranking(viewer.rows, two_class_model(viewer.model))
    return {"ranking": {"children": body}, "ranking-subtitle": {"children": ranking_words(viewer.rows)}}


def ranking_words(rows: RunRows) -> str:
    return f"Gini and KS are of {judged(rows).words}, and information values of the training rows."


def ranking(rows: RunRows, model: ClauseSet) -> Component:
    found = discrimination(rows, model)
    stats = [] if found is None else [_stat("Gini", found.gini), _stat("KS", found.ks)]
    lines = [[clipped(name), f"{value:.3f}"] for name, value in information_values(model).items()][
        :_MOST_COLUMNS
    ]
    third = -(-len(lines) // 3) or 1
    tables = [
        table(["Column", "Information value"], lines[i : i + third], (1,))
        for i in range(0, len(lines), third)
    ]
    return html.Div(
        [html.Div(stats, className="stats"), html.Div(tables, className="thirds")], className="stack"
    )


def _stat(label: str, found: Estimate) -> Component:
    return stat(label, f"{found.value:.3f}", f"95%: {found.low:.3f} to {found.high:.3f}")


SECTION = Section(
    "validation", layout, [Painter("gaps", paint_gaps), Painter("ranking", paint_ranking)], has_cutoff
)
