"""How often a stream refits its model, and how it meets a change. The defaults are the first release's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RefitSchedule:
    """The wait for a refit grows with the rows that it reads, so that the cost a row stays level."""

    growth: float = 0.5  # the wait, as a share of the rows remembered
    fewest_rows: int = 50  # fewer would not repay a refit
    most_rows: int = 3000  # so that a slow drift is followed too
    faded_rows: int = 0  # from before a change: they stay, but weigh little
    restarts_for_a_class: bool = False  # whether the waits are short again once a new class has come
    skewed_errors: bool = False  # whether the watch for a change allows for large errors being rare

    def wait(self, n_rows: int) -> int:
        return min(max(int(self.growth * n_rows), self.fewest_rows), self.most_rows)
