"""Colours that stay apart under colour blindness, on the light and the dark theme alike."""

from collections.abc import Sequence

# The stylesheet swaps these two for the theme's own, so a figure needs no theme.
INK = "#28303c"
MUTED = "#667080"

GRID = "rgba(128,138,155,0.18)"
NEUTRAL = "#98a2b3"
ACCENT = "#5468e0"
WRONG = "#e0475b"

SERIES = (
    "#2f8ad4",
    "#ec8a2b",
    "#1aa783",
    "#d272ad",
    "#7a62d6",
    "#d3b81f",
    "#63c4e8",
    "#a8572f",
    "#8ab849",
    "#5f7187",
)


def series_colour(position: int) -> str:
    """The colour of the class, or the feature, at this position."""
    return SERIES[position % len(SERIES)]


def push_colours(classes: Sequence[object] | None, output: int) -> tuple[str, str]:
    """The colours of a push toward an output and away from it. In regression, toward is up."""
    if not classes:
        return SERIES[1], SERIES[0]
    return series_colour(output), series_colour(1 - output) if len(classes) == 2 else NEUTRAL


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.3g})"
