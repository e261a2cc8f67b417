"""The kinds of field. To add one, write its class in a file here, and name it in `AnyField`."""

from typing import get_args

from clauselens.encoding.fields.boolean import Boolean
from clauselens.encoding.fields.date import Date
from clauselens.encoding.fields.duration import Duration
from clauselens.encoding.fields.levels import Levels
from clauselens.encoding.fields.number import Number
from clauselens.encoding.fields.ordinal import Ordinal
from clauselens.encoding.fields.text import Term, Text

# A column becomes the first kind that accepts it. Levels accepts anything, so it stays last.
# A model file holds each field's dataclass as JSON, and tells the kinds apart by their keys and `part`.
AnyField = Number | Boolean | Date | Duration | Ordinal | Text | Term | Levels
FIELD_KINDS: tuple[type[AnyField], ...] = get_args(AnyField)
