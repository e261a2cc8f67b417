"""The words of one text column in one score. Each is a field, with one line: the text has it."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from clauselens.arrays import Ints
from clauselens.encoding import Encoder
from clauselens.model.terms.curve import CurveTerm
from clauselens.model.terms.pieces import CurvePiece


@dataclass(frozen=True, eq=False)
class WordsTerm(CurveTerm):
    """Unlike a curve's lines, any number of these may hold on a row."""

    noun: ClassVar[str] = "word"

    @classmethod
    def subjects(cls, encoder: Encoder) -> Ints:
        return np.where(encoder.is_term, encoder.field_feature, -1)

    @cached_property
    def pieces(self) -> list[CurvePiece]:
        """Those that move the score most come first."""
        return sorted(self.single_lines(), key=lambda line: -abs(line.start) * line.rows)

    def label_of(self, piece: CurvePiece) -> str:
        return self.encoder.fields[int(self.field[piece.lines[0]])].part_name

    @property
    def title(self) -> str:
        return f"words in {self.encoder.fields[self.field[0]].feature}"

    def counted(self) -> list[Hashable]:
        return list(self.field.tolist())
