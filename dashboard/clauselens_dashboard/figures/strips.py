"""Where a range bar's bands and captions go, on a strip from 0 to 1."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Floats
from clauselens.encoding import MISSING, Bins
from clauselens.explain.bands import Band, band_name, single_value
from clauselens_dashboard.figures.band_words import cut_names
from clauselens_dashboard.text import shorten_all
from clauselens_server.views.ranges import RangeBar

APART_CELL = (1.04, 1.11)  # beyond the bar's end: "missing" and special codes share it
_EVEN_SHARE = 0.15  # of a bar is shared evenly, so that a rare band can still be seen
_MOST_STRETCH = 10  # to scale, a band is at most this many times as wide as its share of the rows
_LETTER = 1 / 34  # the width of a caption's letter, on the narrowest bar
_CAPTION_LETTERS = 15  # of a level's name: two then fit under a bar


class Cell(NamedTuple):
    band: Band
    left: float
    right: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


class Caption(NamedTuple):
    x: float
    text: str

    @property
    def side(self) -> str:
        """Where the text lies from `x`. At an end of the bar it runs inward."""
        if self.x == 0:
            return "right"
        return "left" if self.x == 1 else "center"

    @property
    def span(self) -> tuple[float, float]:
        width = _LETTER * len(self.text)
        left = self.x - width * {"right": 0, "center": 0.5, "left": 1}[self.side]
        return left, left + width


@dataclass(frozen=True)
class Strip:
    bar: RangeBar
    cells: list[Cell]
    captions: list[Caption]
    scale: tuple[Floats, Floats] | None
    """The bands' edges in the data's units and on the bar, if the field is a scale."""

    def place(self, value: float) -> float:
        assert self.scale is not None
        return float(np.interp(value, *self.scale))


def strip_of(bar: RangeBar, linear: bool) -> Strip:
    """A band is as wide as its share of the rows or, if `linear`, as its share of the range."""
    field, bins = bar.field, bar.field.bins
    apart = [
        band for band in bar.bands if MISSING in band.codes or (bins and band.codes[0] not in bins.scale)
    ]
    bands = [band for band in bar.bands if band not in apart]
    if not field.scale and len(bands) > 3:
        bands.sort(key=lambda band: band.effect)
    rows = np.array([band.observed.rows for band in bands]) + 1e-9  # a group may have none on the bar
    shares = rows / rows.sum()
    stops = np.append(0, ((1 - _EVEN_SHARE) * shares + _EVEN_SHARE / max(len(bands), 1)).cumsum())
    scale = None
    if bins:
        edges = np.array([*(bins.bounds(band.codes[0])[0] for band in bands), bins.high])
        if linear and bins.high > bins.low:
            stops = _to_scale(edges, shares)
        scale = (edges, stops)
    cells = list(map(Cell, bands, stops.tolist(), stops[1:].tolist()))
    if bins and scale and any(single_value(field, band.codes) is None for band in bands):
        captions = _cut_captions(bins, bands, *scale)
    else:
        captions = _name_captions(bar, cells)
    beyond = np.linspace(*APART_CELL, len(apart) + 1).tolist()
    return Strip(bar, cells + list(map(Cell, apart, beyond, beyond[1:])), _that_fit(captions), scale)


def _to_scale(edges: Floats, shares: Floats) -> Floats:
    """The stops of the bands. A thin tail is drawn short, or it would leave no room for the other rows."""
    widths = np.maximum(np.diff(edges), 0)
    widths[-1] = widths[-1] or widths.mean()  # the last cut may be the largest value
    limits = _MOST_STRETCH * np.maximum(shares, 0.001)
    for _ in range(50):  # shortening one band makes the others' shares grow, less each time
        widths = np.minimum(widths / widths.sum(), limits)
    return np.append(0, widths.cumsum() / widths.sum())


def _cut_captions(bins: Bins, bands: list[Band], edges: Floats, stops: Floats) -> list[Caption]:
    """The two ends, then the cuts, from the largest jump in the effect down."""
    first, *inner, last = cut_names(bins, edges.tolist())
    jumps = np.abs(np.diff([band.effect for band in bands]))
    cuts = [Caption(float(stops[i + 1]), inner[i]) for i in np.argsort(-jumps, kind="stable")]
    return [Caption(0, first), Caption(1, last), *cuts]


def _name_captions(bar: RangeBar, cells: list[Cell]) -> list[Caption]:
    """From the widest cell down. A name that would overhang the bar moves to its end."""
    names = shorten_all([band_name(bar.field, cell.band.codes) for cell in cells], _CAPTION_LETTERS)
    captions = []
    for cell, name in sorted(zip(cells, names, strict=True), key=lambda pair: pair[0].left - pair[0].right):
        centred = Caption(cell.middle, name)
        left, right = centred.span
        if left >= 0 and right <= 1:
            captions.append(centred)
        elif cell is cells[0]:
            captions.append(Caption(0, name))
        elif cell is cells[-1]:
            captions.append(Caption(1, name))
    return captions


def _that_fit(captions: Iterable[Caption]) -> list[Caption]:
    """Each in turn, unless it would touch one that is already there."""
    kept: list[Caption] = []
    for caption in captions:
        left, right = caption.span
        if all(right + _LETTER <= other.span[0] or other.span[1] + _LETTER <= left for other in kept):
            kept.append(caption)
    return sorted(kept)
