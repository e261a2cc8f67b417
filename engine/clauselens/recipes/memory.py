"""The rows that a model remembers, so that it can be refitted as more arrive."""

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Codes, Floats
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens.recipes.sample import Sample
from clauselens.recipes.targets import ClassWeight, TargetCoding

RECENT_ROWS = 16_384  # bounds the time of a refit and the size of the model file
_BACKGROUND_ROWS = 100  # the time of an explanation grows with them
_FADED_WEIGHT = 0.1  # with more, a target that has turned round is slow to be learnt
_SPARED_ROWS = 200  # of a class that would vanish: enough to go on predicting it


class Memory:
    def __init__(self, coding: TargetCoding, rows: Sample, errors: Floats) -> None:
        self.coding = coding
        self.errors = errors  # (rows,): the error on each before it was learnt, or NaN if that is unknown
        self._parts = [rows]  # joined when they are read, so that a small batch does not copy all rows

    @classmethod
    def of(cls, coding: TargetCoding, rows: Sample) -> "Memory":
        """Rows that were learnt without being scored first."""
        return cls(coding, rows, np.full(rows.size, np.nan))

    @property
    def target(self) -> Target:
        return self.coding.target

    @property
    def rows(self) -> Sample:
        """Oldest first."""
        first, *later = self._parts
        if later:
            self._parts = [first.joined(*later)]
        return self._parts[0]

    @rows.setter
    def rows(self, rows: Sample) -> None:
        self._parts = [rows]

    def remember(self, rows: Sample, errors: Floats) -> None:
        self._parts.append(rows._replace(weight=rows.weight.copy()))  # the user may reuse that array
        self.errors = np.concatenate([self.errors, errors])

    def forget(self, count: int, n_faded: int = 0) -> None:
        """Drop the oldest rows, but keep a few of each class that would vanish, as in a sorted file.

        The last `n_faded` of them stay with little weight, as a first guess that new rows soon outweigh.
        """
        outputs, positions = self.target.task.outputs(self.rows.y), np.arange(self.rows.size)
        kept = positions >= count
        if self.coding.class_weights:
            for output in np.setdiff1d(outputs[:count], outputs[count:]):
                kept[np.flatnonzero(outputs == output)[-_SPARED_ROWS:]] = True
        faded = ~kept & (positions >= count - n_faded)
        weight = np.where(faded, _FADED_WEIGHT * self.rows.weight, self.rows.weight)
        self.errors[:count] = np.nan
        self.rows = self.rows._replace(weight=weight).take(np.flatnonzero(kept | faded))
        self.errors = self.errors[kept | faded]

    def renumber(self, target: Target, class_weight: ClassWeight) -> None:
        """Take a target with more classes. They stay sorted, so the numbers of the old ones may change."""
        new_numbers = target.class_numbers(self.target.labels)
        y = new_numbers[self.rows.y.astype(np.int64)].astype(np.float64)
        self.rows = self.rows._replace(y=y)
        self.coding = TargetCoding.of_classes(target, y, class_weight)
        self.errors[:] = np.nan  # errors on a new class are no sign that the old rows have gone stale

    def background(self) -> Codes:
        """For `ClauseSet.background`: rows at even steps, each as often as its weight says."""
        if self.rows.size <= _BACKGROUND_ROWS:
            return self.rows.codes
        total = np.cumsum(self.rows.weight)
        steps = (np.arange(_BACKGROUND_ROWS) + 0.5) / _BACKGROUND_ROWS * total[-1]
        return self.rows.take(total.searchsorted(steps)).codes

    def store(self, archive: Archive) -> None:
        archive.put("coding", self.coding)
        archive.arrays |= {f"recent.{name}": array for name, array in self.rows._asdict().items()}
        archive.arrays["recent.errors"] = self.errors

    @classmethod
    def restore(cls, archive: Archive, model: ClauseSet) -> "Memory":
        coding = archive.take("coding", TargetCoding)
        y = archive.array("recent.y", np.float64, None)
        codes = archive.array("recent.codes", np.uint8, len(model.encoder.fields), len(y))
        weight = archive.array("recent.weight", np.float64, len(y))
        if not (coding.target == model.target and coding.gives(y) and model.encoder.holds(codes)):
            raise ValueError("the remembered rows do not fit the model")
        return cls(coding, Sample(codes, y, weight), archive.array("recent.errors", np.float64, len(y)))
