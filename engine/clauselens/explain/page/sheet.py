"""What the parts of one output's page share: its numbers' form, its scale, and room for controls."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files

import numpy as np
from markupsafe import Markup

from clauselens.arrays import Floats
from clauselens.encoding import level_text
from clauselens.explain.evidence import SeenRows
from clauselens.explain.page.tags import Content, tag
from clauselens.explain.summary import meaning_of_score, rows_note
from clauselens.model.scorecard import Scorecard
from clauselens.model.task import Wording
from clauselens.model.terms.curve import CurveTerm

LONG_LABEL = 90  # characters, about three lines; a longer set of levels is folded
SCALED_SHARE = 0.99  # of the lines, by their rows, fit the bars' scale: a rare extreme would flatten the rest


class Slots:
    """Where a live page adds its controls. A page that is only read leaves them empty."""

    def curve(self, field: int) -> Content:
        """In the heading of the curve of this field of the encoder."""
        return None

    def step(self, clause: int) -> Content:
        """At the end of a step's line."""
        return None

    def piece(self, text: str, output: int) -> Content:
        """At the end of the line of a sloped piece."""
        return None

    def rule(self, clause: int) -> Content:
        """At the end of a rule's line."""
        return None

    def curve_name(self, field: int, name: str) -> Content:
        return name

    def rule_words(self, clause: int, words: Markup) -> Content:
        return words

    def under_rule(self, clause: int) -> Content:
        return None


@dataclass(frozen=True)
class Sheet:
    model: Scorecard
    output: int
    """One of the task's `scored_outputs`."""
    slots: Slots = field(default_factory=Slots)
    seen: SeenRows | None = None
    """Real rows, if any are at hand, on which to count what rules and other columns add to each step."""
    every_class: bool = False
    """Whether its rules are those of all classes, each once."""

    @property
    def score(self) -> int:
        return self.model.target.task.toward(self.output)[0]

    @cached_property
    def curves(self) -> list[CurveTerm]:
        return self.model.curves_of(self.score)

    @cached_property
    def words(self) -> dict[str, float]:
        return self.model.word_weights(self.score)

    @cached_property
    def wording(self) -> Wording:
        return self.model.target.wording(self.output)

    @property
    def title(self) -> str:
        return self.wording.subject

    @property
    def class_name(self) -> str:
        return level_text(self.model.target.outputs[self.output])

    @property
    def observed_means(self) -> str:
        return self.wording.their_outcome

    @property
    def rows_heading(self) -> list[Content]:
        """Rows that count by an exposure are no head count."""
        return ["weighted", Markup("<br>"), "rows"] if self.model.target.task.beside else ["rows"]

    def how_to_read(self) -> str:
        start = self.weight(self.model.bias[self.output]).removeprefix("+")
        words = " each word that the text has," if self.words else ""
        by_rules = ""
        if self.seen is not None and len(self.model.rule_clauses):
            by_rules = " “Rules” is what the rules on that column add on those rows, beyond their average."
        return (
            f"Start at {start}, then add one line from each curve,{words} and every rule that holds. "
            f"The sum is {meaning_of_score(self.model, self.output)}.{self.wording.effects} "
            f"Beside each line are its rows, of {self.model.training_rows:,.0f} in training, "
            f"and what was observed: {self.observed_means}.{by_rules}{rows_note(self.model)}"
        )

    def weight(self, weight: float) -> str:
        """With the same decimals all over the page, so that weights can be compared and added by eye."""
        if self.model.target.task.loss.is_squared:
            return _lined_up(weight, self._longest_bar, sign="+")
        return _lined_up(weight, 1.0, sign="+")

    def effect(self, weight: float) -> str:
        """The weight and, under a log link, the percentage by which it changes a prediction."""
        if self.model.target.link != "log":
            return self.weight(weight)
        if self.model.target.task.error_plots == "experience":  # those who rate speak in multipliers
            return f"{self.weight(weight)} ({self.model.target.task.say_effect(weight)})"
        return f"{self.weight(weight)} ({_lined_up(100 * np.expm1(weight), 100.0, sign='+')}%)"

    def outcome(self, mean: float, finer: bool = False) -> str:
        """A mean value, or a share that is not rounded to none or all. `finer` adds a decimal."""
        if np.isnan(mean):
            return "–"
        scale = self._spread / 10 if finer else self._spread
        return self.model.target.task.say_outcome(mean, lambda value: _lined_up(value, scale), finer)

    def bar(self, weight: float) -> Markup:
        """Left or right from the middle, on one scale for the page. One that runs off it has a point."""
        length = abs(weight) / self._longest_bar
        classes = "sc-up" if weight > 0 else "sc-down"
        if length > 1:
            classes += " sc-beyond"
        return tag("span", "sc-track", tag("i", classes, style=f"width:{min(length, 1) / 2:.1%}"))

    @cached_property
    def _longest_bar(self) -> float:
        weights, rows = np.abs(self._of_lines("weight")), self._of_lines("rows")
        if not rows.any():
            return 1.0
        usual = float(np.quantile(weights, SCALED_SHARE, weights=rows, method="inverted_cdf"))
        # The words in sight are the strongest, and rare: by their rows, all would run off the scale.
        return max(usual, *map(abs, self.words.values()), 0.0) or 1.0

    @cached_property
    def _spread(self) -> float:
        """How far apart the observed means lie, which says how many of their decimals matter."""
        means = self._of_lines("observed")
        means = means[~np.isnan(means)]
        return float(np.ptp(means)) if len(means) else 0.0

    def _of_lines(self, name: str) -> Floats:
        """One of a term's arrays, for all lines of this output."""
        own = [getattr(term, name)[term.score == self.score] for term in self.model.terms]
        return np.concatenate([np.zeros(0), *own])


def folded_label(words: str) -> Content:
    if len(words) <= LONG_LABEL:
        return words
    end = words.rfind(", ", 0, LONG_LABEL // 2) + 1 or LONG_LABEL // 2
    return tag("details", "sc-levels", tag("summary", "", words[:end]), words[end:], data_fold=words[:end])


def styled(*contents: Content, style: str | None = None) -> Markup:
    """Parts of a scorecard as HTML, with the style sheet that they need."""
    return tag("div", "scorecard", tag("style", "", _style_sheet()), *contents, style=style)


@cache
def _style_sheet() -> Markup:
    return Markup(files(__package__).joinpath("scorecard.css").read_text(encoding="utf-8"))


def _lined_up(value: float, largest: float, sign: str = "") -> str:
    """With the decimals that give `largest` three digits."""
    if not 1e-4 <= largest < 1e10:
        return f"{value:{sign}.3g}".replace("-", "−", int(value < 0))
    decimals = max(2 - int(np.floor(np.log10(largest))), 0)
    rounded = round(value, decimals) + 0.0  # zero has no sign
    return f"{rounded:{sign if rounded else ''},.{decimals}f}".replace("-", "−")
