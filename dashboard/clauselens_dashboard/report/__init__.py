"""One HTML file that shows a model with no server and no network."""

from clauselens_dashboard.report.document import report_of_run, report_of_table

__all__ = ["report_of_run", "report_of_table"]
