"""Colours that stay apart under colour blindness, on the light and the dark theme alike."""

import colorsys
from functools import lru_cache

from clauselens.evaluate.slices import natural_order
from clauselens.model.target import Target
from clauselens_server.views.outcomes import class_names

# The stylesheet swaps these three for the theme's own, so a figure needs no theme.
INK = "#28303c"
MUTED = "#667080"
SURFACE = "#fefefe"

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
    """Past the chosen ones, hues go on by the golden angle, darker and lighter in turn, so none repeats."""
    if position < len(SERIES):
        return SERIES[position]
    parts = colorsys.hls_to_rgb(position * 0.381966 % 1, (0.36, 0.72)[position % 2], 0.7)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def class_colours(target: Target) -> list[str]:
    """By class number. Colours follow the natural order of the names, so they are the same in every run."""
    return list(_colours_of(tuple(class_names(target))))


@lru_cache(maxsize=64)  # a report of many classes asks thousands of times
def _colours_of(names: tuple[str, ...]) -> tuple[str, ...]:
    order = natural_order(list(names))
    return tuple(series_colour(order.index(number)) for number in range(len(order)))


def push_colours(target: Target, output: int) -> tuple[str, str]:
    """The colours of a push toward an output and away from it. In regression, toward is up."""
    colours = class_colours(target)
    if not colours:
        return SERIES[1], SERIES[0]
    return colours[output], colours[1 - output] if len(colours) == 2 else NEUTRAL


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.3g})"
