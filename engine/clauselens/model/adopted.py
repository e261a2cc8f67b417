"""The clauses of another library's Tsetlin Machine, which may clip its votes before it decides."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from clauselens.archive import Archive
from clauselens.arrays import Codes, Floats, Ints
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens.model.task.classes import ManyClasses
from clauselens.model.task.protocol import Task


@dataclass(frozen=True, eq=False)
class AdoptedModel(ClauseSet):
    """Its scores are sums of weights, as any model's, and explanations add up to them.

    Predictions come from the votes clipped to `vote_limits`, unless the analyst has set a cut-off.
    """

    vote_limits: tuple[float, float] | None = None

    @property
    def kind(self) -> str:
        return "adopted"

    @property
    def score_limits(self) -> tuple[float, float] | None:
        return self.vote_limits if self.cutoff is None else None

    def deciding_scores(self, codes: Codes) -> Floats:
        if self.score_limits is None:
            return self.scores(codes)
        votes: Floats = self.by_output.scores(codes).clip(*self.score_limits)
        if self.by_output is self:
            return votes
        return votes[:, 1:] - votes[:, :1]

    def outputs_of(self, scores: Floats) -> Ints:
        if self.score_limits is not None and self.by_output is self:
            scores = scores.clip(*self.score_limits)
        return super().outputs_of(scores)

    @cached_property
    def by_output(self) -> "AdoptedModel":
        if self.score_limits is None or self.target.n_scores == len(self.target.outputs):
            return self
        return replace(self, target=_VotesApart(self.target.name, self.target.classes))

    def store(self, archive: Archive, prefix: str = "") -> None:
        super().store(archive, prefix)
        archive.header[f"{prefix}vote_limits"] = self.vote_limits

    @classmethod
    def restore(cls, archive: Archive, prefix: str = "") -> Self:
        limits = None
        if archive.header[f"{prefix}vote_limits"] is not None:
            limits = archive.take(f"{prefix}vote_limits", tuple[float, float])
        return cls(**cls._stored_fields(archive, prefix), vote_limits=limits)


@dataclass(frozen=True)
class _VotesApart(Target):
    @cached_property
    def task(self) -> Task:
        return ManyClasses(len(self.classes))
