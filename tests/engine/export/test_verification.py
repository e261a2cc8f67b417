"""`verify` agrees with a query that is right, for every shape of answer, in every database."""

import pyarrow as pa
import pytest

from clauselens.databases import connected
from clauselens.export.sql.verification import verify
from tests.engine.explain.models import drawn
from tests.engine.export.test_code import MODELS, NEW, TRAINING


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb", "postgresql"])
def test_classes_and_checklists_are_verified(scheme, tmp_path, request):
    url = f"{scheme}:///{tmp_path}/t.db"
    if scheme == "postgresql":
        url = request.getfixturevalue("postgresql_url")
    rows = NEW.assign(zone="elsewhere", prediction="old")
    with connected(url, writable=True) as database:
        database.create("to verify", pa.Table.from_pandas(rows.astype({"zone": object})).to_batches())
    for model in (drawn(TRAINING, "mirrored", 0), drawn(TRAINING, "three", 0), MODELS["checklist"]()):
        found = verify(model, url, "to verify", rows=50)
        assert (found.rows, found.agrees, found.causes) == (50, True, {})
        assert "zone" in found.warnings
