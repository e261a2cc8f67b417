"""Sound files, spliced and mangled from a seed, give a table or a `ClauseLensError`.

CLAUSELENS_FUZZ_SEEDS=first:end runs a longer round.
"""

import os
import random
import re
from contextlib import suppress

import pandas as pd
import pytest

from clauselens.encoding import fit_encoder
from clauselens.errors import ClauseLensError
from clauselens.tables import ReadOptions, describe, read, read_by_schema
from tests.engine.tables.test_other_writers import ARFF, FLATS

MIXED = FLATS.assign(
    born=["13/03/40", "29/02/00", "22/03/94", "01/01/70"],
    wait=["08:30", "1 day, 2:00:00", "8:15 PM", "-0:30"],
    due=["2024Q1", "Q2 2024", "2024-03-01T10:00+02:00", "3 Mar 2024"],
    cost=["$1,200.50", "(45)", "12%", "1e3"],
)
MIXED = pd.concat([MIXED] * 3, ignore_index=True)
SOUND = [
    ARFF,
    MIXED.to_csv(),
    "Flats\n\n" + MIXED.to_csv(sep=";", decimal=",", index=False) + "Razem;39;455,4;;;;\nSource: us\n",
    "# flats, all; 2024\n" + FLATS[:3].to_string(),
    'Q1,Q2\nAge?,Town?\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n3,Ulm\n4,Bonn\n',
    MIXED.to_json(orient="records", lines=True),
    *(MIXED[:4].to_json(orient=orient) for orient in ("columns", "index", "split", "table")),
]
SPLINTERS = [
    *"\"'\\,;:\t\n\r #%{}[]?-0\0é٣",
    *("", "null", "[]", "{}", "true", "1e999", "9" * 25, "NaN", "\\ud800", "@data", "@attribute x", "Total"),
    *("0000-00-00", "31/02/99", "24:00", "9999999:59", "9999-12-31"),
]
OPTIONS = [{}, {}, {}, {"header_row": 0}, {"header_row": 2}, {"separator": "whitespace"}, {"escape": "\\"}]
FIRST, END = map(int, os.environ.get("CLAUSELENS_FUZZ_SEEDS", "0:60").split(":"))


def mangled(rng):
    tokens = re.findall(r"\w+|\W", rng.choice(SOUND))
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        pieces = rng.choice([[rng.choice(SPLINTERS)], [tokens[other]], tokens[other : other + 20]])
        tokens[at : at + rng.choice([0, 1, 1, 1, 20])] = pieces
    return "".join(tokens).encode()


@pytest.mark.filterwarnings("ignore::clauselens.errors.DataWarning")
@pytest.mark.parametrize("seed", range(FIRST, END))
def test_a_mangled_file_gives_a_table_or_an_error(seed):
    rng = random.Random(seed)
    content, options = mangled(rng), ReadOptions(**rng.choice(OPTIONS))
    with suppress(ClauseLensError):
        reading = read(content, options)
        describe(reading).model_dump_json()
        encoder = fit_encoder(reading.table)
        encoder.encode(read_by_schema(content, encoder.schema, options=options, on_note=lambda note: None))
