"""What is on screen is what is acted on. assets/moment.js is the browser's end of this.

While an earlier moment is shown, the header says which. Every link to the run's downloads then asks for that
moment, and controls that would change the newest model are disabled.
"""

from dash import State, html
from dash.development.base_component import Component

from clauselens_dashboard.run.controls import chooser
from clauselens_dashboard.shell.blocks import Children, notice

SHOWN = State("earlier-moment", "data")
"""For a callback: the seq of the moment shown, or None if that is the newest."""


def newest_only(*controls: Children) -> Component:
    reason = notice(
        "An earlier moment is shown, and only the newest can be changed.",
        action=chooser("Go to the newest", at=None),
    )
    fields = html.Fieldset(list(controls), className="stack")
    return html.Div([html.Div(reason, className="when-earlier"), fields], className="newest-only stack")
