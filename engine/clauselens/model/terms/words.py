"""The words of one text column in one score. Each is a field, with one line: the text has it."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clauselens.arrays import Ints
from clauselens.encoding import Encoder
from clauselens.model.terms.curve import CurveTerm


@dataclass(frozen=True, eq=False)
class WordsTerm(CurveTerm):
    """Unlike a curve's lines, any number of these may hold on a row."""

    noun: ClassVar[str] = "word"

    @classmethod
    def subjects(cls, encoder: Encoder) -> Ints:
        return np.where(encoder.is_term, encoder.field_feature, -1)

    def labels(self) -> list[str]:
        return [self.encoder.fields[field].part_name for field in self.field]

    @property
    def title(self) -> str:
        return f"words in {self.encoder.fields[self.field[0]].feature}"

    def counted(self) -> list[Hashable]:
        return list(self.field.tolist())
