"""A window that slides over a row, and the bits of the patch under it.

A row is (channels, height, width), and a signal's height is 1. A *place* is y * width + x, and a patch has
the place of its top left corner. A *plane* has one bit for each place, such as "this pixel is bright". So
one bit of all patches at once is a plane shifted by that bit's offset in the window.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Protocol, Self

import numpy as np

from clauselens.arrays import Array, Bools, Ints, Words, pack

BLOCK_WORDS = 12  # of patches are matched at once: three vectors, which hold a picture of 28 by 28

Size = tuple[int, int]
Layers = tuple[int, int, int]
"""Channels, height and width."""

Measure = Literal["value", "detail", "contrast", "across", "down", "offset", "change", "bend", "mean"]
"""What a bit compares with its cut. `pictures.py` and `signals.py` say what each is."""


class PatchBit(NamedTuple):
    """Whether a measure of the patch is at least `cut`. `at` is (y, x), in points of the window."""

    measure: Measure
    channel: int
    at: Size
    cut: float
    plane: int
    shift: int  # in places
    tested: tuple[Size, ...]  # the points that it is about


class Shifts(NamedTuple):
    """A window as kernels take it. A mask has a bit for each place."""

    plane: Ints  # (patch bits,)
    shift: Ints  # (patch bits,)
    zones: Words  # (position bits, words): the same masks for every row
    inside: Words  # (words,): the places where the window fits


@dataclass(frozen=True, eq=False)
class Window:
    """Its bits are those of the patch, and then the position's: y >= each of `zones[0]`, and likewise x.

    Literal 2k is bit k plain, and literal 2k + 1 is bit k negated.
    """

    layers: Layers
    size: Size  # in points
    bits: tuple[PatchBit, ...]
    zones: tuple[tuple[int, ...], tuple[int, ...]]
    dilation: int = 1  # places from one of its points to the next

    def __post_init__(self) -> None:
        """Kernels check no bounds, so a damaged model file must stop here."""
        n_channels, height, width = self.layers
        fits = min(self.dilation, *self.size) > 0 and self.extent[0] <= height and self.extent[1] <= width
        if not (fits and self.bits and all(bit.channel in range(n_channels) for bit in self.bits)):
            raise ValueError(f"a window of {self.size} does not fit in rows of {self.layers}")

    @property
    def n_literals(self) -> int:
        return 2 * (len(self.bits) + len(self.zones[0]) + len(self.zones[1]))

    @property
    def extent(self) -> Size:
        """The height and width that a patch covers."""
        height, width = ((side - 1) * self.dilation + 1 for side in self.size)
        return height, width

    @cached_property
    def position_bits(self) -> Bools:
        """(position bits, places)."""
        y, x = np.indices(self.layers[1:]).reshape(2, -1)
        down, across = (np.array(cuts, np.int64)[:, None] for cuts in self.zones)
        return np.vstack([y >= down, x >= across])

    @cached_property
    def fits(self) -> Bools:
        """(places,): those that are a patch's."""
        _, height, width = self.layers
        y, x = np.indices((height, width)).reshape(2, -1)
        return np.asarray((y + self.extent[0] <= height) & (x + self.extent[1] <= width))

    @cached_property
    def shifts(self) -> Shifts:
        n_places = int(np.flatnonzero(self.fits)[-1]) + 1
        truths = np.vstack([self.position_bits, self.fits])[:, :n_places]
        masks = pack(np.pad(truths, ((0, 0), (0, -n_places % (64 * BLOCK_WORDS)))))
        plane = np.array([bit.plane for bit in self.bits], np.int64)
        shift = np.array([bit.shift for bit in self.bits], np.int64)
        return Shifts(plane, shift, masks[:-1], masks[-1])

    @cached_property
    def footprints(self) -> tuple[Ints, Bools]:
        """The window's points, as offsets in a flat row, and (patch bits, points): those that each tests."""
        _, height, width = self.layers
        tested = [
            [bit.channel * height * width + (y * width + x) * self.dilation for y, x in bit.tested]
            for bit in self.bits
        ]
        offsets = np.unique(np.concatenate(tested))
        return offsets, np.array([np.isin(offsets, own) for own in tested])

    def allowed_places(self, literals: Bools) -> Bools:
        """(places,): where a clause with these literals may match, by its position literals alone."""
        plain, negated = literals[2 * len(self.bits) :].reshape(-1, 2).T
        wrong = ~self.position_bits[plain].all(axis=0) | self.position_bits[negated].any(axis=0)
        return np.asarray(self.fits & ~wrong)


class Booleanisation(Protocol):
    """How rows become bits: one class for pictures and one for signals. Its fields are its saved form."""

    @property
    def layers(self) -> Layers: ...

    @property
    def windows(self) -> tuple[Window, ...]:
        """The machine's banks take these in turn."""

    @classmethod
    def fit(cls, values: Array, patch: Size | None, n_banks: int) -> Self:
        """`values` is (rows, channels, height, width), here and below."""

    def planes(self, values: Array) -> Words:
        """(rows, planes, words)."""

    def blanked(self, values: Array, region: Bools) -> Array:
        """With nothing to see in a region (height, width)."""

    def damaged(self, values: Array, random: np.random.RandomState) -> Array:
        """With faults that should not move a score."""

    def measure_text(self, bit: PatchBit, channel: str) -> str:
        """What a bit compares with its cut. `channel` is the name of its channel."""

    def place_text(self, top_left: Size, bottom_right: Size) -> str:
        """A region in words, from its first and last points."""


def even_zones(n_positions: int, n_zones: int) -> tuple[int, ...]:
    """The cuts that part so many positions of a window into at most so many zones."""
    cuts = np.unique(np.arange(1, n_zones) * n_positions // n_zones)
    return tuple(cuts[cuts > 0].tolist())
