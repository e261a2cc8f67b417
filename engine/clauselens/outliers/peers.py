"""A row's peers: the background rows that share a few of its conditions, and whose values differ from its."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from clauselens.arrays import Bools, Codes, Ints
from clauselens.encoding import MISSING
from clauselens.encoding.fields.base import MAX_CODES
from clauselens.outliers.model import OutlierModel

_FEWEST_PEERS = 20  # with fewer, "most rows" would be an anecdote
_WINDOW = 0.05  # of the rows on each side of a number count as having much the same
RARE = 0.025  # at most this share of the peers may be as the row is
_TIMES_RARER = 4  # than among all rows, or the conditions would explain nothing


@dataclass(frozen=True)
class Peers:
    fields: tuple[int, ...]
    conditions: tuple[str, ...]  # in words, one for each of the fields
    counts: Ints  # (MAX_CODES,): how many have each place in the column, and 0 for MISSING

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    def share(self, places: slice) -> float:
        return float(self.counts[places].sum() / max(self.size, 1))

    def place_at(self, share: float) -> int:
        """The place that this share of the peers does not exceed."""
        return int(np.cumsum(self.counts).searchsorted(share * self.size))


class PeerFinder:
    """It remembers the groups that it has counted, since many rows ask for the same."""

    def __init__(self, model: OutlierModel) -> None:
        self._model = model
        self._conditions: dict[tuple[int, int], tuple[str, Bools]] = {}
        self._groups: dict[tuple[int, tuple[tuple[int, int], ...]], Peers] = {}

    def everyone(self, position: int) -> Peers:
        return self._peers(position, ())

    def contradicting(self, position: int, row: Codes, fields: list[int], like_row: slice) -> Peers | None:
        """The group with the fewest conditions on these fields, in which the places `like_row` are rare."""
        overall = self.everyone(position).share(like_row)
        for length in range(1, len(fields) + 1):
            shares = {}
            for chosen in combinations(fields, length):
                shared = tuple((field, int(row[field])) for field in chosen)
                peers = self._peers(position, shared)
                if peers.size >= _FEWEST_PEERS and peers.size * overall >= 1:
                    shares[shared] = max(peers.counts[like_row].sum(), 1) / peers.size  # 1 is the row itself
            if shares and min(shares.values()) <= min(RARE, overall / _TIMES_RARER):
                return self._peers(position, min(shares, key=shares.__getitem__))
        return None

    def _peers(self, position: int, shared: tuple[tuple[int, int], ...]) -> Peers:
        if (position, shared) not in self._groups:
            conditions = [self._condition(field, code) for field, code in shared]
            places = self._model.places[position]
            members = np.logical_and.reduce([places != MISSING, *(holds for _, holds in conditions)])
            counts = np.bincount(places[members], minlength=MAX_CODES)
            fields = tuple(field for field, _ in shared)
            self._groups[position, shared] = Peers(fields, tuple(text for text, _ in conditions), counts)
        return self._groups[position, shared]

    def _condition(self, field: int, code: int) -> tuple[str, Bools]:
        """Having much the same value as this code: in words, and for each background row."""
        if (field, code) not in self._conditions:
            encoder, codes = self._model.encoder, self._model.background[field]
            allowed = np.arange(MAX_CODES) == code
            if code in (scale := encoder.fields[field].scale):
                first, last = _window(np.bincount(codes, minlength=scale.stop)[scale], code - scale.start)
                allowed[scale.start + first : scale.start + last + 1] = True
            self._conditions[field, code] = encoder.describe(field, allowed), allowed[codes]
        return self._conditions[field, code]


def _window(counts: Ints, own: int) -> tuple[int, int]:
    """The first and last bin near this one. A bin with many rows needs no neighbours."""
    ends = np.cumsum(counts) / max(counts.sum(), 1)
    middles = ends - counts / max(counts.sum(), 1) / 2
    near = np.flatnonzero(np.abs(middles - middles[own]) <= _WINDOW)
    first, last = int(near[0]), int(near[-1])
    if middles[first] < _WINDOW / 2:  # "age < 25" reads better than "18 <= age < 25"
        first = 0
    if middles[last] > 1 - _WINDOW / 2:
        last = len(counts) - 1
    return first, last
