"""The pages of a Tsetlin Machine that another library has trained. Set-up does not offer it."""

from clauselens_dashboard.kinds import tsetlin
from clauselens_dashboard.kinds.base import KindPages

PAGES = KindPages(tsetlin.PAGES.live, tsetlin.PAGES.report)
