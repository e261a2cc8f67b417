"""The bits of a signal: the shape of a few steps, at several dilations, whatever their level."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from clauselens.arrays import Array, Bools, Floats, Words, pack
from clauselens.convolution.windows import Layers, Measure, PatchBit, Size, Window, even_zones

_STEPS = 9  # in a window
_WIDEST = 0.8  # of the signal is covered by the window at its largest dilation
_DILATIONS = 8
_ZONES = 8
_SAMPLED_POINTS = 1 << 16  # of a channel: enough to place its cuts
_N_CUTS: dict[Measure, int] = {"offset": 5, "change": 5, "bend": 3, "mean": 5}  # at even quantiles
_STEPS_TESTED: dict[Measure, int] = {"offset": 1, "change": 2, "bend": 3}
_WORDS: dict[Measure, str] = {
    "offset": "step {} less the mean",
    "change": "rise after step {}",
    "bend": "bend after step {}",
    "mean": "mean",
}


class StepTests(NamedTuple):
    measure: Measure
    channel: int
    cuts: tuple[float, ...]


class SignalWindow(NamedTuple):
    dilation: int
    tests: tuple[StepTests, ...]


class Sketch(NamedTuple):
    """What a pattern asks of one channel."""

    channel: int
    low: Floats  # (steps,): the curve, less its mean in the window, lies between these. They may be infinite
    high: Floats
    slopes: Floats  # (steps - 1,): 1 if it must rise to the next step, -1 if it must fall, or 0


@dataclass(frozen=True)
class SignalBits:
    layers: Layers
    n_steps: int  # in a window
    plans: tuple[SignalWindow, ...]

    @classmethod
    def fit(cls, values: Array, patch: Size | None, n_banks: int) -> Self:
        _, n_channels, _, length = values.shape
        sample = values[:: -(-len(values) * length // _SAMPLED_POINTS), :, 0].astype(np.float32)
        n_steps = patch[1] if patch else min(_STEPS, length // 2 + 1)
        largest = max((_WIDEST * length - 1) / max(n_steps - 1, 1), 1)
        dilations = np.unique(np.geomspace(1, largest, min(_DILATIONS, n_banks)).astype(int)).tolist()
        # A window sees two channels, or as many more as it takes for each to be seen.
        n_seen = min(max(2, -(-n_channels // n_banks)), n_channels)
        plans = []
        for number in range(len(dilations) if n_seen == n_channels else n_banks):
            dilation, tests = dilations[number % len(dilations)], []
            for channel in sorted((number * n_seen + i) % n_channels for i in range(n_seen)):
                for measure, arrays in _measured(sample[:, channel], n_steps, dilation):
                    shares = np.linspace(0, 1, _N_CUTS[measure] + 2)[1:-1]
                    cuts = np.unique(np.quantile(arrays, shares).astype(np.float32))
                    tests.append(StepTests(measure, channel, tuple(cuts.tolist())))
            plans.append(SignalWindow(dilation, tuple(tests)))
        return cls((n_channels, 1, length), n_steps, tuple(plans))

    @property
    def windows(self) -> tuple[Window, ...]:
        return _windows(self)

    def planes(self, values: Array) -> Words:
        n_words, planes = -(-self.layers[2] // 64), []
        for dilation, tests in self.plans:
            measured = {
                channel: dict(_measured(values[:, channel, 0].astype(np.float32), self.n_steps, dilation))
                for channel in {test.channel for test in tests}
            }
            for measure, channel, cuts in tests:
                for cut in cuts:
                    packed = pack(measured[channel][measure] >= cut)
                    planes.append(np.pad(packed, ((0, 0), (0, 0), (0, n_words - packed.shape[2]))))
        return np.concatenate(planes, axis=1)

    def blanked(self, values: Array, region: Bools) -> Array:
        """With a straight line across the region, since a drop to any level would be a shape of its own."""
        kept = np.flatnonzero(~region[0])
        if not len(kept):
            return np.broadcast_to(values.mean(axis=3, keepdims=True), values.shape)
        steps = np.arange(values.shape[3])
        return np.apply_along_axis(lambda curve: np.interp(steps, kept, curve[kept]), 3, values)

    def damaged(self, values: Array, random: np.random.RandomState) -> Array:
        """Not at all. Dilated patterns are steady as they are, and more would cost small sets accuracy."""
        return values

    def measure_text(self, bit: PatchBit, channel: str) -> str:
        measured = _WORDS[bit.measure].format(bit.at[1])
        return f"{channel}: {measured}" if self.layers[0] > 1 else measured

    def place_text(self, top_left: Size, bottom_right: Size) -> str:
        return f"steps {top_left[1]} to {bottom_right[1]}"

    def sketch(self, window: Window, literals: Bools) -> Sketch:
        """Of the channel that is tested most. Literals on the rises narrow those on the steps themselves."""
        included = np.flatnonzero(literals[: 2 * len(window.bits)])
        channel = int(
            np.bincount([window.bits[literal // 2].channel for literal in included], minlength=1).argmax()
        )
        bounds = {measure: np.tile([[-np.inf], [np.inf]], self.n_steps) for measure in ("offset", "change")}
        for literal in included:
            bit, is_upper = window.bits[literal // 2], literal % 2
            if bit.channel == channel and bit.measure in bounds:
                side, tighter = bounds[bit.measure][is_upper], min if is_upper else max
                side[bit.at[1]] = tighter(side[bit.at[1]], bit.cut)
        (low, high), (least_rise, most_rise) = bounds["offset"], bounds["change"]
        for step in range(self.n_steps - 1):
            low[step + 1] = max(low[step + 1], low[step] + least_rise[step])
            high[step + 1] = min(high[step + 1], high[step] + most_rise[step])
        for step in reversed(range(self.n_steps - 1)):
            low[step] = max(low[step], low[step + 1] - most_rise[step])
            high[step] = min(high[step], high[step + 1] - least_rise[step])
        return Sketch(channel, low, high, (1.0 * (least_rise >= 0) - (most_rise <= 0))[:-1])


def _measured(curves: Array, n_steps: int, dilation: int) -> Iterator[tuple[Measure, Array]]:
    """Each as (rows, planes, places). An offset depends on the patch, so it has a plane for each step."""
    n_patches = curves.shape[1] - (n_steps - 1) * dilation
    steps = [curves[:, None, step * dilation :][..., :n_patches] for step in range(n_steps)]
    mean = sum(steps[1:], steps[0]) / n_steps
    yield "mean", mean
    if n_steps > 1:
        change = curves[:, None, dilation:] - curves[:, None, :-dilation]
        yield "offset", np.concatenate(steps, axis=1) - mean
        yield "change", change
    if n_steps > 2:
        yield "bend", change[..., dilation:] - change[..., :-dilation]


@lru_cache(maxsize=8)  # each snapshot of a run has equal bits
def _windows(bits: SignalBits) -> tuple[Window, ...]:
    windows, n_steps, first_plane = [], bits.n_steps, 0
    for dilation, tests in bits.plans:
        patch_bits = []
        for measure, channel, cuts in tests:
            n_tested = _STEPS_TESTED.get(measure, n_steps)
            for cut in cuts:
                for step in range(n_steps - n_tested + 1):
                    plane, shift = first_plane, step * dilation
                    if measure == "offset":
                        plane, shift = first_plane + step, 0
                    tested = tuple((0, step + i) for i in range(n_tested))
                    patch_bits.append(PatchBit(measure, channel, (0, step), cut, plane, shift, tested))
                first_plane = patch_bits[-1].plane + 1
        zones = (), even_zones(bits.layers[2] - (n_steps - 1) * dilation, _ZONES)
        windows.append(Window(bits.layers, (1, n_steps), tuple(patch_bits), zones, dilation))
    return tuple(windows)
