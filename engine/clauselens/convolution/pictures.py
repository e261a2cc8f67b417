"""The bits of a picture: how bright a pixel is, by itself and beside its neighbours."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle, islice
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import gaussian_filter

from clauselens.arrays import Array, Bools, Words, pack
from clauselens.convolution.windows import Layers, Measure, PatchBit, Size, Window, even_zones
from clauselens.tables.layout.numbered import COLOURS

_MEASURES: dict[Measure, Callable[[Array], Array]] = {
    "value": lambda pixels: pixels,
    "detail": lambda pixels: pixels - gaussian_filter(pixels, (0, 1, 1), mode="nearest"),
    "contrast": lambda pixels: pixels - gaussian_filter(pixels, (0, 2, 2), mode="nearest"),
    "across": lambda pixels: np.diff(pixels, axis=2, append=pixels[:, :, -1:]),
    "down": lambda pixels: np.diff(pixels, axis=1, append=pixels[:, -1:]),
}
"""Of one channel (rows, height, width)."""

_NEXT_PIXEL: dict[Measure, Size] = {"across": (0, 1), "down": (1, 0)}  # a difference tests this one too
_WORDS: dict[Measure, str] = {
    "value": "{}",
    "detail": "{} less its neighbours",
    "contrast": "{} less its surroundings",
    "across": "rise to the right of {}",
    "down": "rise below {}",
}

# The bits of a pixel, with their cuts as shares of the range of values. Banks that see a picture in different
# ways err differently: on Fashion-MNIST the four together beat the best alone by over half a point.
_VIEWS: tuple[tuple[tuple[Measure, float], ...], ...] = (
    (("value", 0.05), ("value", 0.5), ("detail", -0.016), ("detail", 0.016)),
    (("value", 0.05), ("value", 0.5), ("contrast", -0.06), ("contrast", 0.06)),
    (("value", 0.05), ("value", 0.25), ("value", 0.5), ("value", 0.75)),
    (("value", 0.05), ("across", -0.05), ("across", 0.05), ("down", -0.05), ("down", 0.05)),
)
_SIDES = (4, 3, 5)  # of windows. With four views, each side meets each view
_ZONES = 16  # along each axis: nearly a point better than 8 on Fashion-MNIST
_SMALL_SIDE = 24  # a picture of twice this also gets windows whose points stand apart
_LOST_SHARE = 0.15  # of a damaged picture: most patterns are hit, and its shape can still be seen
_IMPLIED = 0.75  # of the tone of a pixel's tested colours is drawn in its others
_SAMPLED_ROWS = 512  # enough to find the range of values


class PixelTest(NamedTuple):
    """One plane: whether this measure of a pixel is at least `cut`."""

    measure: Measure
    channel: int
    cut: float


class PictureWindow(NamedTuple):
    size: Size
    dilation: int
    planes: tuple[int, ...]
    n_zones: int


@dataclass(frozen=True)
class PictureBits:
    layers: Layers
    tests: tuple[PixelTest, ...]
    plans: tuple[PictureWindow, ...]
    ground: tuple[float, ...]  # of each channel: the usual value at the picture's edge
    low: float  # black, when a picture is drawn
    high: float

    @classmethod
    def fit(cls, values: Array, patch: Size | None, n_banks: int) -> Self:
        sample = values[:: -(-len(values) // _SAMPLED_ROWS)].astype(np.float32)
        _, n_channels, height, width = sample.shape
        # A few stray pixels must not set the range, and a few lit ones on a plain ground must.
        low = float(np.quantile(sample.min(axis=(1, 2, 3)), 0.05))
        high = float(np.quantile(sample.max(axis=(1, 2, 3)), 0.95))
        is_two_valued = np.isin(sample, (low, high)).all()
        tests: dict[PixelTest, int] = {}
        plans = []
        for number, (view, side) in enumerate(islice(zip(cycle(_VIEWS), cycle(_SIDES)), n_banks)):
            if is_two_valued:  # every other bit would repeat this one
                view = (("value", 0.5),)
            cuts = [(measure, share * (high - low) + low * (measure == "value")) for measure, share in view]
            own = [PixelTest(measure, channel, cut) for channel in range(n_channels) for measure, cut in cuts]
            planes = tuple(tests.setdefault(test, len(tests)) for test in own)
            size = patch or (min(side, height), min(side, width))
            may_spread = patch is None and number % len(_VIEWS) in (1, 2)  # these have no differences
            dilation = max(min(height, width) // _SMALL_SIDE, 1) if may_spread else 1
            plans.append(PictureWindow(size, dilation, planes, _ZONES))
        edges = np.concatenate([sample[:, :, 0], sample[:, :, -1], sample[..., 0], sample[..., -1]], axis=2)
        ground = tuple(np.median(edges, axis=(0, 2)).tolist())
        return cls((n_channels, height, width), tuple(tests), tuple(plans), ground, low, high)

    @property
    def windows(self) -> tuple[Window, ...]:
        return _windows(self)

    def planes(self, values: Array) -> Words:
        measured = {
            (measure, channel): _MEASURES[measure](values[:, channel].astype(np.float32))
            for measure, channel in {test[:2] for test in self.tests}
        }
        truths = [measured[measure, channel] >= cut for measure, channel, cut in self.tests]
        return pack(np.stack(truths, axis=1).reshape(len(values), len(truths), -1))

    def blanked(self, values: Array, region: Bools) -> Array:
        return np.where(region, np.array(self.ground, np.float32)[:, None, None], values)

    def damaged(self, values: Array, random: np.random.RandomState) -> Array:
        """Some pixels are lost: to black in half of the rows, and to the ground in the others."""
        is_lost = random.rand(len(values), 1, *self.layers[1:]) < _LOST_SHARE
        is_black = random.rand(len(values), 1, 1, 1) < 0.5
        fill = np.where(is_black, self.low, np.array(self.ground)[:, None, None])
        return np.where(is_lost, fill, values)

    def measure_text(self, bit: PatchBit, channel: str) -> str:
        names = {1: ("pixel",), len(COLOURS): COLOURS}.get(self.layers[0])
        return _WORDS[bit.measure].format(f"{names[bit.channel] if names else channel} {bit.at}")

    def place_text(self, top_left: Size, bottom_right: Size) -> str:
        return f"y {top_left[0]} to {bottom_right[0]}, x {top_left[1]} to {bottom_right[1]}"

    def tones(self, window: Window, literals: Bools) -> Array:
        """(channels, *window.size): from -1 for darker to 1 for brighter, and NaN where nothing is tested."""
        pulls = np.zeros((self.layers[0], *window.size))
        is_tested = np.zeros(pulls.shape, bool)
        for literal in np.flatnonzero(literals[: 2 * len(window.bits)]):
            bit, sign = window.bits[literal // 2], -1 if literal % 2 else 1
            # A literal that nearly any pixel meets, such as "not much darker", says less of its tone.
            middle = (self.low + self.high) / 2 if bit.measure == "value" else 0
            pull = sign * (1.0 if sign * (bit.cut - middle) >= 0 else 0.4)
            for (y, x), side in zip(reversed(bit.tested), (1, -1), strict=False):
                pulls[bit.channel, y, x] += side * pull
                is_tested[bit.channel, y, x] = True
        # A clause mostly tests one colour of a pixel for its brightness. Pure hues would hide the shape.
        common = pulls.sum(axis=0) / np.maximum(is_tested.sum(axis=0), 1)
        tones = np.tanh(np.where(is_tested, pulls, _IMPLIED * common))
        return np.where(is_tested.any(axis=0), tones, np.nan)


@lru_cache(maxsize=8)  # each snapshot of a run has equal bits
def _windows(bits: PictureBits) -> tuple[Window, ...]:
    _, height, width = bits.layers
    windows = []
    for size, dilation, planes, n_zones in bits.plans:
        patch_bits = []
        for plane in planes:
            measure, channel, cut = bits.tests[plane]
            down, across = _NEXT_PIXEL.get(measure, (0, 0))
            for y, x in np.ndindex(size[0] - down, size[1] - across):
                tested = tuple(dict.fromkeys([(y, x), (y + down, x + across)]))
                shift = (y * width + x) * dilation
                patch_bits.append(PatchBit(measure, channel, (y, x), cut, plane, shift, tested))
        rows, columns = height - (size[0] - 1) * dilation, width - (size[1] - 1) * dilation
        zones = even_zones(rows, n_zones), even_zones(columns, n_zones)
        windows.append(Window(bits.layers, size, tuple(patch_bits), zones, dilation))
    return tuple(windows)
