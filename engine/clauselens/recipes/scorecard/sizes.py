"""The sizes that a scorecard can take, and which of them the validation rows speak for."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from clauselens.arrays import Floats, Ints
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.clauses import Clauses
from clauselens.recipes.scorecard.ridge import Fit
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.search import Search
from clauselens.recipes.scorecard.word_weights import WordWeights

# Each size takes a refit and room in the model, and ten rules more hardly show once there are a hundred.
_SIZES = np.array(
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 125, 150, 200, 300]
)
_TEMPERATURES = (0.5, 2.0)  # a softmax of log-odds against the rest is at most twice too sure
_USUAL_TEMPERATURE = 1.2  # where no validation rows say better
_STANDARD_ERRORS = 1.0  # the usual rule of one standard error
_SLACK = 0.01  # of the loss: a difference that no user would pay rules for, however certain


class Variant(NamedTuple):
    """One score's clauses with their weights: the bias, the curves' and then the first rules of its order."""

    clauses: Clauses
    weights: Floats
    deviance: float  # on the rows that they were fitted to

    @classmethod
    def of(cls, fit: Fit) -> "Variant":
        return cls(fit.clauses, fit.weights, fit.residuals.deviance)


@dataclass(frozen=True)
class SizePath:
    """The models from no rules upward."""

    counts: Ints  # (sizes, scores): how many of each score's rules a size has
    variants: list[dict[int, Variant]]  # for each score, by that count
    words: list[WordWeights | None]  # for each score; they are the same at every size

    @classmethod
    def of(cls, searches: list[Search], counts: Ints) -> "SizePath":
        variants = []
        for search, own in zip(searches, counts.T, strict=True):
            variants.append({count: Variant.of(search.smaller(count)) for count in np.unique(own).tolist()})
        return cls(counts, variants, [search.rows.words for search in searches])

    @classmethod
    def ends(cls, searches: list[Search], most_rules: int) -> "SizePath":
        """Just the curves alone and all rules, which takes no refit unless there are too many."""
        if sum(search.n_rules for search in searches) > most_rules:
            return cls.of(searches, allocate([search.rank() for search in searches], most_rules)[[0, -1]])
        counts = np.unique([[0] * len(searches), [search.n_rules for search in searches]], axis=0)
        variants = [{own.n_rules: Variant.of(own.fit), 0: Variant.of(own.base)} for own in searches]
        return cls(counts, variants, [search.rows.words for search in searches])

    def rules(self, score: int, size: int = -1) -> Clauses:
        clauses = self.variants[score][self.counts[size, score]].clauses
        return clauses.take(clauses.lengths > 1)


def allocate(gains: list[Floats], most: int, also: int = 0) -> Ints:
    """(sizes, scores): how many rules each score has if a size takes those with the largest gains."""
    score = np.repeat(np.arange(len(gains)), [len(own) for own in gains])
    best_first = score[np.argsort(-np.concatenate(gains), kind="stable")][:most]
    sizes = np.union1d(_SIZES[len(best_first) > _SIZES], [also, len(best_first)])
    return np.array([np.bincount(best_first[:size], minlength=len(gains)) for size in sizes])


@dataclass(frozen=True)
class SizeChoice:
    """The size that the validation rows chose, and how each size did on them."""

    size: int
    rules: Ints  # (sizes,)
    losses: Floats  # (sizes,): log loss, or RMSE in the target's units
    temperature: float
    scores: Floats  # (scores, validation rows), at that size


def choose_size(path: SizePath, searches: list[Search], scores: Scores, validation: Sample) -> SizeChoice:
    """Among the sizes that the validation rows cannot tell from the best, take the smallest economical one.

    That is one with about the least training deviance once its rules are charged what chance gains.
    """
    by_size = np.empty((len(path.counts), scores.count, validation.size))
    cost = np.zeros(len(path.counts))
    for score, search in enumerate(searches):
        rows = scores.rows(validation, score, search.rows.words)
        for count, (clauses, weights, deviance) in path.variants[score].items():
            sizes = path.counts[:, score] == count
            padded = rows.with_offset(clauses.fired(rows.codes).scores(weights))
            by_size[sizes, score] = padded[: validation.size]
            cost[sizes] += search.cost(clauses, deviance)
    task, share = scores.coding.target.task, validation.weight / validation.weight.sum()

    def row_losses(values: Floats, temperature: float) -> Floats:
        losses, _ = task.loss_and_gradient(values / temperature, validation.y)
        return np.asarray(losses * share)

    temperature = 1.0
    if scores.count > 1:
        found = minimize_scalar(lambda t: row_losses(by_size[0], t).sum(), bounds=_TEMPERATURES)
        temperature = round(float(found.x), 2)
    losses = np.array([row_losses(values, temperature) for values in by_size])
    best = min(losses, key=np.sum)
    close = np.array([not is_clearly_better(best, own) for own in losses])
    economical = cost <= (1 + _SLACK) * cost[close].min()
    size = int((close & economical).argmax())
    reported = reported_losses(by_size / temperature, scores, validation)
    return SizeChoice(size, path.counts.sum(axis=1), reported, temperature, by_size[size])


def is_clearly_better(
    losses: Floats, others: Floats, standard_errors: float = _STANDARD_ERRORS, slack: float = _SLACK
) -> bool:
    """Both are by row, and add up to a mean loss."""
    gains = others - losses
    standard_error = gains.std() * len(gains) ** 0.5
    return bool(gains.sum() > max(standard_errors * standard_error, slack * losses.sum()))


def reported_losses(by_size: Floats, scores: Scores, validation: Sample) -> Floats:
    """(sizes,), from scores (sizes, scores, rows) as they were learnt."""
    coding, share = scores.coding, validation.weight / validation.weight.sum()
    truth, task = coding.decode(validation.y), coding.target.task
    return np.array([task.reported_loss(values, truth, share) for values in coding.in_model_units(by_size)])


def usual_temperature(scores: Scores) -> float:
    return _USUAL_TEMPERATURE if scores.count > 1 else 1.0
