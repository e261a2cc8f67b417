"""What the rest of the program asks of a task.

A model gives scores as (rows, scores). The loss and its derivatives take them as (scores, rows), which is
how solvers hold them. There `y` is (rows,): class numbers as floats, or values.
"""

from collections.abc import Callable, Sequence
from typing import ClassVar, Protocol

from clauselens.arrays import Array, Bools, Floats, Ints
from clauselens.model.loss import Loss
from clauselens.model.task.answers import Answers, Differences
from clauselens.model.task.decision import DecisionWriter, Written
from clauselens.model.task.wording import Wording, digits

Metrics = dict[str, float | None]
"""By name. One that the rows do not define is None."""

LOWER_IS_BETTER = ("log_loss", "rmse", "mae", "deviance", "rolling_rmse")


class Task(Protocol):
    """An *output* is what clauses vote for: a class, or the number."""

    name: ClassVar[str]
    estimator_type: ClassVar[str]
    """Which of a kind's estimators learns it."""
    loss: ClassVar[Loss]
    """Of one score alone. With many classes, that is one class against the rest."""
    wording: ClassVar[Wording]
    headline: ClassVar[str]
    """The metric that leads."""
    group_metrics: ClassVar[tuple[str, ...]]
    """Those that compare groups of rows."""
    rolling: ClassVar[str]
    """The metric that follows a stream."""
    error_plots: ClassVar[str]
    """Which plots show where it goes wrong."""
    ranked_by: ClassVar[str]
    """The column of a scored table that puts the most pressing rows first."""
    tiers: ClassVar[tuple[str, ...]]
    """The groups into which rows are put by their prediction, where there are no classes to group by."""
    has_cutoff: ClassVar[bool]
    default_output: ClassVar[int | None]
    """The output that explanations speak of unasked. None is each row's predicted one."""

    @property
    def has_intervals(self) -> bool:
        """Whether a prediction can come with a range that the truth should fall in."""

    @property
    def n_scores(self) -> int: ...

    @property
    def scored_outputs(self) -> tuple[int, ...]:
        """The output that each score speaks for."""

    # The target's shape

    @property
    def beside(self) -> tuple[str, ...]:
        """The columns that belong to the target, beside its own."""

    def is_known(self, truth: Array) -> Bools:
        """(rows,): false for a class that the model lacks."""

    def outcomes(self, y: Array, output: int) -> Floats:
        """(rows,): the value, or 1 for a row of this class."""

    def outputs(self, y: Floats) -> Ints:
        """(rows,): each row's true output. A sample should keep some rows of each."""

    def amounts(self, y: Floats) -> Floats:
        """(rows,): what each row adds to the total of its output: its value, or 1."""

    def guide(self, y: Floats) -> Array:
        """The target as an encoder takes it, to choose cuts and words by. NaN hides a row."""

    def contrasted(self, y: Array, output: int) -> Array:
        """(rows,): whether each is among those that a contrastive projection sets aside."""

    def vote_goals(self, y: Floats, outputs: Sequence[int], value_of_t: float, offset: float = 0.0) -> Floats:
        """(outputs, rows): the votes that rows ask of a Tsetlin Machine, as shares of its threshold T.

        A number is the `offset` at no votes, and `value_of_t` more at T.
        """

    # The loss

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Each row's loss (rows,), and its derivative by each score (scores, rows)."""

    def curvature(self, scores: Floats) -> Floats:
        """(scores, rows): the loss's expected second derivative by each score alone."""

    def reported_loss(self, scores: Floats, y: Floats, weight: Floats) -> float:
        """The loss over these rows as people quote it, such as the RMSE."""

    # From scores to predictions

    def probabilities(self, scores: Floats) -> Floats:
        """(rows, outputs), from (rows, scores)."""

    def expected(self, scores: Floats) -> Floats:
        """(rows, outputs), from (rows, scores): the mean of `outcomes` that they stand for."""

    def values(self, scores: Floats) -> Floats:
        """What scores predict, element by element: a number, or a class's chance against the rest."""

    def further_predictions(self, scores: Callable[[], Floats]) -> dict[str, Floats]:
        """Columns that a scored file has beside the prediction. `scores` is called only if there are any."""

    def predicted_outputs(self, scores: Floats) -> Ints:
        """(rows,), from (rows, scores). A tie goes to the first class."""

    def decision(self, writer: DecisionWriter[Written]) -> Written:
        """The same step from scores to a prediction, in an export's language."""

    def answers(self, scores: Floats, outputs: Ints) -> tuple[Array, Floats | None]:
        """`Answers.predicted` and `.probabilities`, from (rows, scores) and the predicted outputs."""

    def toward(self, output: int) -> tuple[int, float]:
        """The score that speaks of this output, and the sign with which it favours it."""

    def in_reason_units(self, expected: Floats) -> Floats:
        """As `wording.reason_unit` says."""

    def reason_sizes(self, contributions: Floats) -> Floats:
        """How good a reason each is for a prediction. For a class, only those toward it are any."""

    def borne_out(self, outcomes: Floats, weight: float) -> Floats:
        """The outcomes of a clause's rows. Those of a class are turned round if it votes against."""

    # Metrics. `seen` are rows with a label and some weight.

    def measure(self, seen: Answers) -> Metrics: ...

    def differences(self, first: Answers, second: Answers) -> Differences: ...

    def baseline(self, y: Array, weights: Floats) -> tuple[float, Floats | None]:
        """The prediction and the probabilities of a model that ignores the features."""

    def rows_with_totals(self, totals: list[float], rows: float) -> tuple[Floats, Floats]:
        """A few true values or class numbers, and their weights, whose outcomes have these sums by score."""

    def row_losses(self, seen: Answers) -> Floats:
        """(rows,): losses with tails short enough to test their mean."""

    def group_loss(self, seen: Answers) -> float:
        """As `reported_loss`."""

    def stated_and_observed(self, seen: Answers) -> tuple[Floats, Floats]:
        """(rows,) twice: their means are equal in any group, if the model is calibrated."""

    def confidence_bounds(self, rows: int, mean: float, squares: float) -> tuple[float, float]:
        """At 95%, for the mean of some outcomes. `squares` are summed about it."""

    def stream_losses(self, y: Array, guesses: Array) -> Array:
        """(rows,), from labels or values as the user has them."""

    def rolling_metric(self, mean_loss: Floats) -> Floats:
        """From means of `stream_losses`."""

    # Words

    def title(self, name: str) -> str:
        """What fills in {name}, given the name of the target's column."""

    def say_truth(self, seen: Answers, row: int) -> str | None:
        """What was observed in a row, unless its cell of the target says it all."""

    def say_effect(self, effect: float) -> str:
        """What adding this much to a score does, in a few words."""

    def say_weight(self, weight: float) -> str:
        """For a column of weights in plain text."""

    def say_outcome(
        self, mean: float, say_value: Callable[[float], str] = digits, finer: bool = False
    ) -> str:
        """A mean value, or a share that is not rounded to none or all. `finer` gives that a decimal more."""
