"""The pages of a run on pictures or signals."""

from clauselens_dashboard.convolution import aside, goal, live, tabs
from clauselens_dashboard.convolution.report import report
from clauselens_dashboard.kinds.base import Goal, KindPages
from clauselens_dashboard.run import header
from clauselens_dashboard.run.parts import LiveView
from clauselens_dashboard.sharing import downloads, scoring
from clauselens_dashboard.versions import keeping

_ACTIONS = [keeping.ACTION, downloads.REPORT, header.DOWNLOAD_MODEL, scoring.ACTION]
LIVE_VIEW = LiveView(live.layout, [*live.PAINTERS, aside.PAINTER], aside.layout, tabs.TABS, _ACTIONS)

PICTURES, SIGNALS = (
    KindPages(LIVE_VIEW, report, goal=Goal(own.fields, own.body, own.filled_for, own.is_likely))
    for own in (goal.PICTURES, goal.SIGNALS)
)
