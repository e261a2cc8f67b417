"""The labelled rows whose outcomes are shown beside a model's effects and clusters."""

from dataclasses import dataclass, field

import numpy as np

from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding import Encoder
from clauselens.explain.bands import Tally, tally
from clauselens.explain.observed import outcome_values
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.samples import EXPLAINED, JUDGED, PLOTTED, RowSample, coded, draw


@dataclass(frozen=True)
class EvidenceView:
    codes: Codes
    truth: Array
    """(rows,): class numbers, or values."""
    words: str
    """Which rows these are."""
    exposure: Floats | None = None
    _tallies: dict[tuple[int, int], Tally] = field(default_factory=dict)

    def tally(self, model: ClauseSet, position: int, output: int) -> Tally:
        """Of the field at this position. It is kept, since it is the same at every moment of training."""
        key = position, output
        if key not in self._tallies:
            values = outcome_values(model.target, self.truth, output)
            self._tallies[key] = tally(
                model.encoder.fields[position], self.codes[position], values, self.exposure
            )
        return self._tallies[key]


@cached
def evidence(rows: RunRows, encoder: Encoder, target: Target, group: RowSample | None) -> EvidenceView:
    sample = evidence_rows(rows, group)
    seen = rows.observed(target, sample.positions)
    return EvidenceView(coded(rows, encoder, sample), seen.truth, sample.words, seen.exposure)


@cached
def evidence_rows(rows: RunRows, group: RowSample | None) -> RowSample:
    """A group's labelled rows, or else those learnt from. In a stream the newest, to follow a change."""
    if group is not None:
        labelled = rows.roles[group.positions] != Role.UNLABELLED
        return _at_most(group.positions[labelled], "labelled rows of the group")
    trained, arrived = rows.positions(Role.TRAINED), rows.positions(Role.FED)
    if len(arrived) >= EXPLAINED or (len(arrived) and not len(trained)):
        return RowSample(arrived[-PLOTTED:], "newest fed rows")
    if len(trained):
        return _at_most(trained, "training rows")
    return _at_most(np.flatnonzero(rows.roles != Role.UNLABELLED), "labelled rows")


def _at_most(positions: Array, words: str) -> RowSample:
    if len(positions) > JUDGED:
        return RowSample(draw(positions, JUDGED), f"sampled {words}")
    return RowSample(positions, words)
