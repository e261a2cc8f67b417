"""From a DataFrame to codes and literals, and from literals back to words."""

from clauselens.encoding.columns import as_frame, level_text
from clauselens.encoding.cuts import Binning
from clauselens.encoding.encoder import Encoder
from clauselens.encoding.fields.base import MISSING, Bit, Field
from clauselens.encoding.fields.bins import Bins
from clauselens.encoding.fields.levels import OTHER, Levels
from clauselens.encoding.fields.number import Number
from clauselens.encoding.fields.text import HAS, LACKS, Term, Text
from clauselens.encoding.fitting import fit_encoder

__all__ = [
    "HAS",
    "LACKS",
    "MISSING",
    "OTHER",
    "Binning",
    "Bins",
    "Bit",
    "Encoder",
    "Field",
    "Levels",
    "Number",
    "Term",
    "Text",
    "as_frame",
    "fit_encoder",
    "level_text",
]
