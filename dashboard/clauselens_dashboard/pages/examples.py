"""Tables to try at once: scikit-learn's bundled ones, and made-up ones with text and with a changing rule."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.utils import Bunch


@dataclass(frozen=True)
class Example:
    file_name: str
    title: str
    question: str
    facts: str
    table: Callable[[], pd.DataFrame]
    query: Mapping[str, str] = field(default_factory=dict)
    """What the Set-up page opens with."""
    run: Mapping[str, Any] | None = None
    """A request that is trained at once instead, and is watched on the Machine tab."""


def _with_classes(bunch: Bunch, target: str) -> pd.DataFrame:
    table: pd.DataFrame = bunch.data.assign(**{target: bunch.target_names[bunch.target]})
    return table


def _diabetes() -> pd.DataFrame:
    table: pd.DataFrame = datasets.load_diabetes(as_frame=True, scaled=False).frame
    blood = ["cholesterol", "LDL", "HDL", "cholesterol / HDL", "log triglycerides", "glucose"]
    return table.set_axis(["age", "sex", "BMI", "blood pressure", *blood, "progression"], axis=1)


def changing_customers(rows: int = 12_000, seed: int = 0) -> pd.DataFrame:
    """In the first half, new customers leave. In the second, those who pay most do."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows), "h"),
            "tenure": random.integers(1, 61, rows),
            "price": random.uniform(20, 100, rows).round(2),
            "support calls": random.poisson(1.2, rows),
            "age": random.integers(18, 80, rows),
            "plan": random.choice(["basic", "plus", "family"], rows),
        }
    )
    by_rule = np.where(np.arange(rows) < rows // 2, table["tenure"] < 22, table["price"] > 70)
    leaves = (by_rule | (table["support calls"] >= 4)) ^ (random.random(rows) < 0.04)
    return table.assign(churn=np.where(leaves, "yes", "no"))


_TICKET_TOPICS = {  # each with what it adds to the log-odds that the ticket is escalated
    "How do I change the address on my {thing} order?": -1.5,
    "Can you tell me when the {thing} will be back in stock?": -2.0,
    "I would like a copy of the invoice for my {thing}.": -1.5,
    "The manual for the {thing} is hard to follow.": -0.8,
    "My {thing} is a few days late.": -0.3,
    "The {thing} is working again after a restart.": -1.8,
    "The {thing} is not working at all.": 0.8,
    "My {thing} arrived broken.": 1.0,
    "I was charged twice for one {thing}.": 1.5,
    "The {thing} never arrived, and nobody answers the phone.": 1.8,
}
_TICKET_OPENINGS = {
    "": 0.0,
    "Hello,": 0.0,
    "Good morning.": -0.2,
    "Quick question:": -0.8,
    "Third time I write!": 1.6,
}
_TICKET_ENDINGS = {
    "": 0.0,
    "Thanks 🙂": -1.2,
    "No hurry.": -1.4,
    "Please call me.": 0.3,
    "I want a refund.": 1.5,
    "Could I get a refund? Thanks.": -0.6,
    "This is unacceptable 😡": 2.0,
    "Fix it or I cancel.": 2.2,
}
_THINGS = ["kettle", "lamp", "router", "printer", "bike lock", "toaster", "headset", "desk fan"]


def support_tickets(rows: int = 4000, seed: int = 0) -> pd.DataFrame:
    """Made-up messages. Whether one is escalated follows from its phrases, the wait and the order's value."""
    random = np.random.default_rng(seed)
    parts = (_TICKET_OPENINGS, _TICKET_TOPICS, _TICKET_ENDINGS)
    phrases = [pd.Series(random.choice(list(part), rows)) for part in parts]
    messages = map(" ".join, zip(*phrases, strict=True))
    table = pd.DataFrame(
        {
            "message": [message.strip().format(thing=random.choice(_THINGS)) for message in messages],
            "days waiting": random.poisson(3, rows),
            "order value": random.lognormal(4, 0.7, rows).round(2),
            "channel": random.choice(["mail", "chat", "web form"], rows),
        }
    )
    by_words = sum(own.map(part) for own, part in zip(phrases, parts, strict=True))
    log_odds = by_words + 0.5 * table["days waiting"] + 1.5 * (table["order value"] > 100) - 3
    return table.assign(escalated=np.where(log_odds + random.logistic(size=rows) > 0, "yes", "no"))


def noisy_xor(rows: int = 3000, seed: int = 0) -> pd.DataFrame:
    """Yes if just one of a and b is true. Six more bits say nothing, and a tenth of the answers are wrong."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        random.random((rows, 8)) < 0.5, columns=["a", "b", *(f"noise {i}" for i in range(1, 7))]
    )
    is_yes = table["a"] ^ table["b"] ^ (random.random(rows) < 0.1)
    return table.assign(answer=np.where(is_yes, "yes", "no"))


def _digits() -> pd.DataFrame:
    table: pd.DataFrame = datasets.load_digits(as_frame=True).frame
    return table.astype(int).rename(columns={"target": "digit"})


def heartbeats(rows: int = 450, steps: int = 120, seed: int = 0) -> pd.DataFrame:
    """Made-up beats, each somewhere in its recording, on a drifting baseline."""
    random = np.random.default_rng(seed)
    kind = random.choice(["normal", "wide spike", "inverted wave"], (rows, 1))
    since = np.arange(steps) - random.uniform(25, steps - 45, (rows, 1))

    def bump(after: float, width: Any) -> Any:
        return np.exp(-0.5 * ((since - after) / width) ** 2)

    spike = bump(0, np.where(kind == "wide spike", 3.2, 1.6)) - 0.25 * bump(5, 1.5)
    waves = 0.15 * bump(-14, 3) + np.where(kind == "inverted wave", -0.25, 0.3) * bump(26, 5)
    drift = 0.25 * np.sin(np.arange(steps) / 30 + random.uniform(0, 7, (rows, 1)))
    volts = (
        random.uniform(0.7, 1.3, (rows, 1)) * (spike + waves) + drift + random.normal(0, 0.05, since.shape)
    )
    return pd.DataFrame(volts.round(3)).add_prefix("mV_").assign(beat=kind.ravel())


EXAMPLES = (
    Example(
        "breast cancer.csv",
        "Breast cancer",
        "Which cell measurements tell malignant from benign?",
        "569 rows · 2 classes",
        lambda: _with_classes(datasets.load_breast_cancer(as_frame=True), "diagnosis"),
    ),
    Example(
        "iris.csv",
        "Iris",
        "What sets three species of flower apart?",
        "150 rows · 3 classes",
        lambda: _with_classes(datasets.load_iris(as_frame=True), "species"),
    ),
    Example(
        "wine.csv",
        "Wine",
        "Which chemistry gives away the grape?",
        "178 rows · 3 classes",
        lambda: _with_classes(datasets.load_wine(as_frame=True), "cultivar"),
    ),
    Example(
        "diabetes.csv",
        "Diabetes",
        "How far will the disease progress in a year?",
        "442 rows · a number",
        _diabetes,
    ),
    Example(
        "support tickets (synthetic).csv",
        "Support tickets",
        "Which words get a made-up message escalated?",
        "Synthetic · text",
        support_tickets,
    ),
    Example(
        "changing customers (synthetic).csv",
        "Changing customers",
        "Why customers leave changes half way. Watch it happen.",
        "Synthetic · a stream",
        changing_customers,
        {"replay": "date"},
    ),
    Example(
        "digits.csv",
        "Handwritten digits",
        "Which strokes tell one digit from another?",
        "1,797 pictures · 10 classes",
        _digits,
        {"target": "digit"},
    ),
    Example(
        "heartbeats (synthetic).csv",
        "Heartbeats",
        "Where in a made-up beat is the fault?",
        "Synthetic · signals",
        heartbeats,
    ),
    Example(
        "noisy XOR (synthetic).csv",
        "Noisy XOR",
        "How does a Tsetlin Machine learn? Watch it find “a or b, but not both”.",
        "Synthetic · the automata",
        noisy_xor,
        run={
            "target": "answer",
            "settings": {
                "recipe": "paper",
                "n_clauses": 12,
                "threshold": 130,
                "specificity": 2.5,
                "epochs": 3,
            },
            "pace_seconds": 40,
        },
    ),
)
