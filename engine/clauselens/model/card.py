"""A scorecard's curves and rules, at each size that it can take, with the training rows behind them.

An axis called *codes* lists the codes of all fields one after the other, from `Encoder.first_codes`.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Array, Bools, Floats, Ints
from clauselens.encoding import MISSING, Encoder

_NEW = -1


@dataclass(frozen=True, eq=False)
class Card:
    """A *variant* is one score's curves and rule weights, fitted together. A *size* has one for each score.

    Outcomes are 1 or 0 for being of the score's class, or the target's values. Rows count by their weight.
    """

    code_rows: Floats  # (codes,): the training rows with each code
    code_outcomes: Floats  # (scores, codes): the sum of their outcomes

    rule_allowed: Bools  # (rules, codes): all true in a field that the rule does not mention
    rule_score: Ints  # (rules,): the score that it adds to
    rule_rows: Floats  # (rules,)
    rule_observed: Floats  # (rules,): the mean outcome of those rows
    rule_expected: Floats  # (rules,): the mean that the size without rules expects of them

    biases: Floats  # (variants,)
    curves: Floats  # (variants, codes): centred on the training rows, but 0 for lacking a word
    rule_weights: Floats  # (variants, rules): 0 for a rule that the variant lacks

    size_variants: Ints  # (sizes, scores), from no rules upward
    size_losses: Floats  # (sizes,): log loss or RMSE on the validation rows; NaN if there were none
    size: int  # the one in force

    directions: Ints  # (fields,): +1 or -1 if scores only rise or fall along the field's scale, else 0
    capped: bool = False  # whether more rules were still helping when the most were reached

    @property
    def variants(self) -> Ints:
        """(scores,): those in force."""
        return np.asarray(self.size_variants[self.size])

    @property
    def weights(self) -> Floats:
        """(rules,): those in force."""
        return np.asarray(self.rule_weights[self.variants].sum(axis=0))

    @property
    def size_rules(self) -> Ints:
        """(sizes,): how many rules each has."""
        counts = np.count_nonzero(self.rule_weights, axis=1)
        return np.asarray(counts[self.size_variants].sum(axis=1))

    def distinct_rules(self, size: int) -> int:
        """As `size_rules`, but a rule that several scores share counts once."""
        in_force = self.rule_weights[self.size_variants[size]].any(axis=0)
        return len({allowed.tobytes() for allowed in self.rule_allowed[in_force]})

    def training_rows(self, encoder: Encoder) -> float:
        return float(self.code_rows[encoder.codes_of(0)].sum())

    def broken_direction(self, encoder: Encoder, added: Floats, tolerance: float = 0.0) -> int | None:
        """A field along whose scale these (codes,) values go against its direction."""
        for field in np.flatnonzero(self.directions).tolist():
            if (self.directions[field] * np.diff(added[encoder.scale_of(field)]) < -tolerance).any():
                return int(field)
        return None

    def with_encoder(self, old: Encoder, new: Encoder) -> "Card":
        """For an encoder that has gained fields or levels, which no training row has.

        A new field adds nothing, and no rule mentions it. A new level scores as "other" did.
        """
        added = new.added_fields(old)
        old_positions = np.insert(np.arange(len(old.fields)), added, _NEW)
        old_codes = np.full(new.first_codes[-1], _NEW)  # for each new code, the old one that it is,
        like = old_codes.copy()  # and the one that it scores as
        for field, position in enumerate(old_positions.tolist()):
            if position != _NEW:
                own, first = np.arange(*old.first_codes[position : position + 2]), new.first_codes[field]
                like[new.codes_of(field)] = own[old.fields[position].other or MISSING]
                old_codes[first : first + len(own)] = like[first : first + len(own)] = own
        return replace(
            self,
            code_rows=np.where(old_codes == _NEW, 0.0, self.code_rows[old_codes]),
            code_outcomes=np.where(old_codes == _NEW, 0.0, self.code_outcomes[:, old_codes]),
            rule_allowed=np.where(like == _NEW, True, self.rule_allowed[:, like]),
            curves=np.where(like == _NEW, 0.0, self.curves[:, like]),
            directions=np.insert(self.directions, added, 0),
        )

    def with_spare_size(self) -> "Card":
        """With a copy of the curves alone as the second size, for edited rules and no others."""
        alone = self.size_variants[0]
        copies = len(self.biases) + np.arange(len(alone))
        return replace(
            self,
            biases=np.append(self.biases, self.biases[alone]),
            curves=np.vstack([self.curves, self.curves[alone]]),
            rule_weights=np.vstack([self.rule_weights, self.rule_weights[alone]]),
            size_variants=np.vstack([copies, self.size_variants]),
            size_losses=np.append(self.size_losses[0], self.size_losses),
            size=self.size + 1,
        )

    def store(self, archive: Archive, prefix: str) -> None:
        archive.put(f"{prefix}card.size", self.size)
        archive.put(f"{prefix}card.capped", self.capped)
        for field in fields(self):
            if field.name not in ("size", "capped"):
                archive.arrays[f"{prefix}card.{field.name}"] = getattr(self, field.name)

    @staticmethod
    def is_in(archive: Archive, prefix: str) -> bool:
        return f"{prefix}card.size" in archive.header

    @classmethod
    def restore(cls, archive: Archive, prefix: str, encoder: Encoder, n_scores: int) -> "Card":
        def array(name: str, dtype: type, *shape: int | None) -> Array:
            return archive.array(f"{prefix}card.{name}", dtype, *shape)

        n_codes = int(encoder.first_codes[-1])
        n_rules, n_variants = len(array("rule_score", np.int64, None)), len(array("biases", np.float64, None))
        n_sizes = len(array("size_losses", np.float64, None))
        card = cls(
            array("code_rows", np.float64, n_codes),
            array("code_outcomes", np.float64, n_scores, n_codes),
            array("rule_allowed", np.bool_, n_rules, n_codes),
            array("rule_score", np.int64, n_rules),
            array("rule_rows", np.float64, n_rules),
            array("rule_observed", np.float64, n_rules),
            array("rule_expected", np.float64, n_rules),
            array("biases", np.float64, n_variants),
            array("curves", np.float64, n_variants, n_codes),
            array("rule_weights", np.float64, n_variants, n_rules),
            array("size_variants", np.int64, n_sizes, n_scores),
            array("size_losses", np.float64, n_sizes),
            archive.take(f"{prefix}card.size", int),
            array("directions", np.int64, len(encoder.fields)),
            archive.header.get(f"{prefix}card.capped") is True,
        )
        if not (
            card.size in range(n_sizes)
            and np.isin(card.rule_score, range(n_scores)).all()
            and np.isin(card.size_variants, range(n_variants)).all()
            and card.size_rules[0] == 0
        ):
            raise ValueError("the scorecard's parts do not fit together")
        return card
