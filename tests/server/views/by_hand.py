"""Nine rows and three clauses, few enough to work every view out by hand.

score = -1 + 2 [age >= 30] - 1.5 [student] + 1 [age >= 45 and clerk]
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from clauselens.arrays import pack
from clauselens.encoding import Bit, Encoder, Levels, Number
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.target import Target
from clauselens_server.records.rows import Role, RunRows

TABLE = pd.DataFrame(
    [
        ("a0", 20, "student", "north", "no"),  # -2.5
        ("a1", 35, "clerk", "north", "yes"),  # 1
        ("a2", 50, "clerk", "south", "yes"),  # 2
        ("a3", 25, "clerk", "south", "no"),  # -1
        ("a4", 60, "student", "north", "yes"),  # -0.5, wrong
        ("a5", None, "clerk", "south", "no"),  # -1
        ("=a6", 40, "clerk", "north", "no"),  # 1, wrong
        ("a7", 45, "clerk", "south", "yes"),  # 2
        ("a8", 30, "clerk", None, None),  # 1
    ],
    columns=["id", "age", "job", "region", "pays"],
)
ROLES = np.array([Role.TRAINED] * 4 + [Role.HELD_OUT] * 4 + [Role.UNLABELLED], np.uint8)
ROWS = RunRows(TABLE, ROLES, "pays", ("age", "job"))

ENCODER = Encoder(
    (Number("age", "value", (30.0, 45.0), 20.0, 60.0, True), Levels("job", ("clerk", "student"))),
    (Bit(0, 2), Bit(0, 3), Bit(0, 0), Bit(1, 3, versus=2)),
)
MODEL = ClauseSet(
    ENCODER,
    Target("pays", ("no", "yes")),
    pack(np.array([np.isin(np.arange(8), literals) for literals in ([0], [6], [2, 7])])),
    output=np.ones(3, np.int64),
    weight=np.array([2.0, -1.5, 1.0]),
    bias=np.array([0.0, -1.0]),
    background=ENCODER.encode(TABLE[:4]),
    mirrored=True,
)
SNAPSHOT = Snapshot(MODEL, Progress())

# The same clauses as a regression, whose held-out rows are off by -1, 0, 2 and 0.
AMOUNTS = RunRows(TABLE.assign(pays=[-2, 1, 2, -1, 0.5, -1, -1, 2, None]), ROLES, "pays", ("age", "job"))
REGRESSION = replace(
    MODEL, target=Target("pays"), output=np.zeros(3, np.int64), bias=np.array([-1.0]), mirrored=False
)
