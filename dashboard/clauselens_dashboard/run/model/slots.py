"""What the live page adds to a scorecard: links to a feature's detail, and to a rule's rows."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from clauselens.arrays import unpack
from clauselens.encoding import level_text
from clauselens.explain.page.sheet import Slots
from clauselens.explain.page.tags import Content, tag
from clauselens.model.scorecard import Scorecard
from clauselens_dashboard.run.model.cuts import takes_cuts
from clauselens_dashboard.run.model.direction import DIRECTION_NAMES
from clauselens_dashboard.run.model.raw import chooser_tag
from clauselens_dashboard.run.model.rule_detail import rule_detail
from clauselens_dashboard.run.parts import takes_rows_alone
from clauselens_dashboard.run.viewer import Viewer


@dataclass(frozen=True)
class LiveSlots(Slots):
    viewer: Viewer
    model: Scorecard

    def curve_name(self, field: int, name: str) -> Content:
        feature = self.model.encoder.fields[field].feature
        return chooser_tag(name, "plain-button", feature=feature, tab="feature")

    def curve(self, field: int) -> Content:
        return tag("span", "controls", self._cuts(field), self._direction(field))

    def _cuts(self, field: int) -> Content:
        described = self.model.encoder.fields[field]
        if (
            not takes_cuts(described)
            or self.viewer.run.dataset_id is None
            or not takes_rows_alone(self.viewer.run)
        ):
            return None
        label = {"aria-label": f"Steps: {described.feature}"}
        return chooser_tag("Steps", "text-button on-screen", label, cut=described.feature, tab="cuts")

    def _direction(self, field: int) -> Content:
        described = self.model.encoder.fields[field]
        has_order = len(described.scale) > 1 and not described.part_name
        if not has_order or self.viewer.run.dataset_id is None or self.model.target.n_scores > 1:
            return None
        direction = int(self.model.card.directions[field])
        words = DIRECTION_NAMES[direction] if direction else "Direction"
        label = {"aria-label": f"{words}: {described.feature}"}
        return chooser_tag(words, "text-button on-screen", label, direct=described.feature, tab="direction")

    def step(self, clause: int) -> Content:
        caption = "Edited" if self.model.is_edited[clause] else "Edit"
        return self._edit(caption, self.model.text(clause), self.model.output[clause])

    def piece(self, text: str, output: int) -> Content:
        return self._edit("Edit", text, output)

    def _edit(self, caption: str, words: str, output: int) -> Content:
        choices = {
            "edit": words,
            "edit.output": level_text(self.model.target.outputs[output]),
            "tab": "edits",
        }
        return chooser_tag(caption, "text-button", {"aria-label": f"{caption}: {words}"}, **choices)

    def rule(self, clause: int) -> Content:
        return self.step(clause)

    def rule_words(self, clause: int, words: Markup) -> Content:
        is_open = self._is_selected(clause)
        attributes = {"aria-expanded": str(is_open).lower(), "data-key": self._group(clause)}
        if is_open:
            return chooser_tag(words, "plain-button", attributes, group=None, clause=None)
        return chooser_tag(words, "plain-button", attributes, group=self._group(clause), clause=clause)

    def under_rule(self, clause: int) -> Content:
        if not self._is_selected(clause):
            return None
        return rule_detail(self.viewer, self.model, clause)

    def _is_selected(self, clause: int) -> bool:
        return self._group(clause) == self.viewer.selection.group

    def _group(self, clause: int) -> str:
        """The name of the rule's rows. It holds as the model learns on, where its number would not."""
        literals = np.flatnonzero(unpack(self.model.include[clause], self.model.encoder.n_literals))
        return f"clause:{'.'.join(map(str, literals))}"
