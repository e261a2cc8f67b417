"""Rows, heat and patterns as small PNG files, which cost the browser far less than as many plots."""

import base64
import io
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

import numpy as np
from dash import html
from dash.development.base_component import Component
from PIL import Image, ImageColor, ImageDraw

from clauselens.arrays import Array, Floats
from clauselens.convolution.model import Pattern, PatternSet
from clauselens.convolution.pictures import PictureBits
from clauselens.convolution.signals import SignalBits
from clauselens_dashboard.figures.clusters import SLATE
from clauselens_dashboard.palette import ACCENT, SERIES

FOR, AGAINST = SERIES[1], SERIES[0]
_UNTESTED = (84, 104, 224, 70)  # a wash of the accent, which no grey pixel can be taken for
_SIGNAL_SIZES = {
    False: (208, 104),
    True: (800, 260),
}  # small and large, at twice the size that they are shown
_LANE = 80  # of a channel, at least, in a large drawing
_BAND_SIZE = 128
_MATCH_OPACITY = 0.6  # matches may cover most of a picture, which must show through


class Artist(Protocol):
    """`values` and `heat` are (channels, height, width). Heat of booleans marks where a pattern matches."""

    noun: ClassVar[str]
    tiles: ClassVar[tuple[int, int]]
    """Down and across, for blanking."""
    legend: ClassVar[str]

    def row(self, values: Array, heat: Array | None = None, large: bool = False) -> Image.Image: ...

    def pattern(self, model: PatternSet, pattern: Pattern, example: Array | None = None) -> Image.Image: ...


@dataclass(frozen=True)
class PictureArtist:
    low: float
    high: float

    noun: ClassVar[str] = "picture"
    tiles: ClassVar[tuple[int, int]] = (6, 6)
    legend: ClassVar[str] = (
        "A patch is light where it asks for bright, dark for dark, and blue where it does not care."
    )

    def row(self, values: Array, heat: Array | None = None, large: bool = False) -> Image.Image:
        shades = ((values.astype(float) - self.low) / (self.high - self.low or 1)).clip(0, 1)
        if heat is None:
            return _image(shades)
        dimmed = _image(0.08 + 0.4 * shades.mean(axis=0, keepdims=True))
        opacity = _MATCH_OPACITY if heat.dtype == bool else 1.0
        return Image.alpha_composite(dimmed, _heat_image(heat.sum(axis=0), opacity))

    def pattern(self, model: PatternSet, pattern: Pattern, example: Array | None = None) -> Image.Image:
        assert isinstance(model.bits, PictureBits)
        tones = model.bits.tones(pattern.window, pattern.literals)
        pixels = np.array(_image((1 + np.nan_to_num(tones)) / 2))
        pixels[np.isnan(tones).all(axis=0)] = _UNTESTED
        return Image.fromarray(pixels)


@dataclass(frozen=True)
class SignalArtist:
    spans: Floats | float = 0.0  # of each channel: a quieter curve than this does not fill its lane

    noun: ClassVar[str] = "signal"
    tiles: ClassVar[tuple[int, int]] = (1, 12)
    legend: ClassVar[str] = "A curve must pass through the band, and rise or fall as the arrows below it say."

    @classmethod
    def beside(cls, rows: Array | None) -> Self:
        """At the scale of these rows (some, channels, 1, steps), so that a quiet signal looks quiet."""
        if rows is None or not len(rows):
            return cls()
        return cls(np.median(np.ptp(rows, axis=(2, 3)), axis=0))

    def row(self, values: Array, heat: Array | None = None, large: bool = False) -> Image.Image:
        """Each channel has a lane, and its own scale."""
        width, height = _SIGNAL_SIZES[large]
        lane = max(height // len(values), _LANE if large else 8)
        size = width, lane * len(values)
        canvas = (
            Image.new("RGBA", size)
            if heat is None
            else _heat_image(heat[:, 0], 0.6).resize(size, Image.Resampling.NEAREST)
        )
        pen, x = ImageDraw.Draw(canvas), (np.arange(values.shape[2]) + 0.5) * width / values.shape[2]
        spans = np.maximum(np.ptp(values[:, 0].astype(float), axis=1), self.spans)
        for channel, curve in enumerate(values[:, 0].astype(float)):
            middle = (curve.min() + curve.max()) / 2
            y = lane * (channel + 0.5 - 0.8 * (curve - middle) / (spans[channel] or 1))
            pen.line(np.column_stack([x, y]).ravel().tolist(), SLATE, 3 if large else 2, joint="curve")
        return canvas

    def pattern(self, model: PatternSet, pattern: Pattern, example: Array | None = None) -> Image.Image:
        """The band of the channel that it tests most, with a piece of a real row (steps,) that matches."""
        assert isinstance(model.bits, SignalBits)
        sketch = model.bits.sketch(pattern.window, pattern.literals)
        piece = np.zeros(0) if example is None else example[sketch.channel] - example[sketch.channel].mean()
        known = np.concatenate([sketch.low, sketch.high, piece])
        reach = 1.25 * np.abs(known[np.isfinite(known)]).max(initial=0) or 1.0
        canvas = Image.new("RGBA", (_BAND_SIZE, _BAND_SIZE))
        pen, step, floor = ImageDraw.Draw(canvas), _BAND_SIZE / len(sketch.low), 0.86 * _BAND_SIZE

        def down(value: Floats) -> Floats:
            return np.asarray(floor * (1 - value.clip(-reach, reach) / reach) / 2)

        wash = (*ImageColor.getrgb(ACCENT)[:3], 80)
        for number, (top, bottom) in enumerate(zip(down(sketch.high), down(sketch.low), strict=True)):
            pen.rectangle((number * step, min(top, bottom), (number + 1) * step, bottom), wash)
        for number in np.flatnonzero(sketch.slopes).tolist():
            x, y, tip = (number + 1) * step, (floor + _BAND_SIZE) / 2, 5 * sketch.slopes[number]
            pen.polygon([(x - 5, y + tip), (x + 5, y + tip), (x, y - tip)], ACCENT)
        if len(piece):
            pen.line(
                np.column_stack([(np.arange(len(piece)) + 0.5) * step, down(piece)]).ravel().tolist(),
                FOR,
                4,
                joint="curve",
            )
        return canvas


def artist_of(model: PatternSet) -> Artist:
    return (
        PictureArtist(model.bits.low, model.bits.high)
        if isinstance(model.bits, PictureBits)
        else SignalArtist.beside(model.sample)
    )


def as_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    return file.getvalue()


def shown(image: Image.Image, look: str, words: str = "") -> Component:
    """`look` is its class in assets/convolution.css."""
    return html.Img(
        src=f"data:image/png;base64,{base64.b64encode(as_png(image)).decode()}",
        className=f"drawn {look}",
        alt=words,
    )


def _image(shades: Floats) -> Image.Image:
    """From (channels, height, width), between 0 and 1. Three channels are colours; others are averaged."""
    channels = shades if len(shades) == 3 else np.repeat(shades.mean(axis=0, keepdims=True), 3, axis=0)
    return Image.fromarray(np.rint(255 * np.moveaxis(channels, 0, -1)).astype(np.uint8)).convert("RGBA")


def _heat_image(heat: Floats, opacity: float = 1.0) -> Image.Image:
    """From (height, width). The largest size is opaque."""
    colours = np.where(heat[..., None] > 0, ImageColor.getrgb(FOR), ImageColor.getrgb(AGAINST))
    alpha = 255 * opacity * np.abs(heat) / (np.abs(heat).max() or 1)
    return Image.fromarray(np.dstack([colours, alpha]).astype(np.uint8))
