"""The pages of each kind of run, under the name that it has in the server's `RUN_KINDS`."""

from clauselens_dashboard.kinds import adopted, checklist, convolutional, forecast, outliers, tsetlin
from clauselens_dashboard.kinds.base import KindPages

KIND_PAGES: dict[str, KindPages] = {
    "tsetlin": tsetlin.PAGES,
    "adopted": adopted.PAGES,
    "checklist": checklist.PAGES,
    "forecast": forecast.PAGES,
    "outliers": outliers.PAGES,
    "pictures": convolutional.PICTURES,
    "signals": convolutional.SIGNALS,
}
