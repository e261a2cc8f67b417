"""From a DataFrame to codes and literals, and from literals back to words."""

from clauselens.encoding.columns import as_frame, level_text
from clauselens.encoding.encoder import Bit, Encoder
from clauselens.encoding.fields import MISSING, OTHER, Bins, Field, Levels
from clauselens.encoding.fitting import Binning, fit_encoder

__all__ = [
    "MISSING",
    "OTHER",
    "Binning",
    "Bins",
    "Bit",
    "Encoder",
    "Field",
    "Levels",
    "as_frame",
    "fit_encoder",
    "level_text",
]
