"""From another library's convolutional machine to a model of pictures."""

import numpy as np

from clauselens.adoption.libraries import ForeignMachine, ForeignPatches
from clauselens.arrays import Bools, pack
from clauselens.convolution.grid import Grid
from clauselens.convolution.machine import WATCHED
from clauselens.convolution.model import PatternBank, PatternSet
from clauselens.convolution.pictures import PictureBits, PictureWindow, PixelTest
from clauselens.model.machine_state import STATE_BITS
from clauselens.model.target import Target


def adopted_patterns(machine: ForeignMachine, patches: ForeignPatches, target: Target) -> PatternSet:
    """It takes the machine's own array of 0 and 1.

    Both libraries take a row's first axis for x, and then read its memory as if that were y. So do we.
    """
    (width, height, n_channels), (patch_width, patch_height) = patches
    size, layers = (patch_height, patch_width), (n_channels, height, width)
    tests = tuple(PixelTest("value", channel, 0.5) for channel in range(n_channels))
    plan = PictureWindow(
        size, 1, tuple(range(n_channels)), n_zones=max(height, width)
    )  # a zone for each place
    bits = PictureBits(layers, tests, (plan,), ground=(0.0,) * n_channels, low=0.0, high=1.0)

    # They have the position's bits first, and then each pixel's channels. We have a channel's pixels first.
    n_position_bits = height - patch_height + width - patch_width
    of_pixels = np.arange(patch_height * patch_width * n_channels).reshape(-1, n_channels).T.ravel()
    order = np.append(n_position_bits + of_pixels, np.arange(n_position_bits))

    def state_bit(place: int) -> Bools:
        plain, negated = np.hsplit(machine.state_bit(place), 2)
        return np.stack([plain[:, order], negated[:, order]], axis=2).reshape(len(plain), -1)

    literals = state_bit(0)
    places = range(min(machine.n_state_bits, STATE_BITS))
    states = np.sum([state_bit(place)[:WATCHED] << (STATE_BITS - 1 - place) for place in places], axis=0)
    bank = PatternBank(bits.windows[0], pack(literals), states.astype(np.uint8))
    weights = np.ascontiguousarray((machine.weights * literals.any(axis=1)).T, np.float32)  # empty: no vote
    shape = (width, height, n_channels) if n_channels > 1 else (width, height)
    grid = Grid((), (), shape=shape, layers=layers, channels_last=True)
    threshold = machine.facts.threshold or 1.0
    return PatternSet(
        "pictures",
        grid,
        target,
        bits,
        (bank,),
        weights,
        bias=np.zeros(len(target.classes)),
        counts=False,
        limit=threshold if machine.clips_votes else None,
        temperature=threshold / 2,  # votes of T and -T give odds of 55 to 1
    )
