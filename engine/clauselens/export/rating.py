"""A scorecard whose effects multiply, as a table for a rating engine or a spreadsheet."""

from clauselens.export.protocol import Export, ExportOptions
from clauselens.export.source import Exportable
from clauselens.model.clause_set import ClauseSet
from clauselens.model.rating import NO_RATING, rating_table
from clauselens.model.scorecard import has_rating
from clauselens.model.target import Target
from clauselens.tables import to_csv


class RatingExport(Export):
    name, title, suffix, media_type = "rating", "Rating table", "-rating.csv", "text/csv"
    about = "The base rate, and a multiplier for each step and rule."

    def suits(self, target: Target) -> bool:
        return target.task.loss.multiplies

    def refusal(self, model: Exportable) -> str | None:
        return None if has_rating(model) else NO_RATING

    def write(self, model: Exportable, options: ExportOptions) -> bytes:
        assert isinstance(model, ClauseSet)
        return to_csv(rating_table(model)).encode()
