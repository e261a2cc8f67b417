"""A report that was signed with an earlier release still names its model file."""

from pathlib import Path

import pytest

import clauselens
from clauselens.storage.fingerprint import fingerprint

# As the release that wrote model files of version 2 printed them.
SIGNED = {
    "models_v1/cascade": "fe03922ee2179fd2",
    "models_v1/checklist": "081e78f5fa769170",
    "models_v1/paper": "bedd108b59a219c4",
    "models_v1/regressor": "e612b33ec21a00bc",
    "models_v1/stream": "ff29d0eeb7d1cfc6",
    "models_v2/edited": "d7b1047b7a6c84f2",
    "models_v2/many": "3c07e991bb92e0b9",
    "models_v2/numbers": "82e8d629390f4f53",
    "models_v2/stream": "f78f91bf4eac5f9d",
    "models_v2/text": "aeb18ec7f0602a19",
}


@pytest.mark.parametrize("name", SIGNED)
def test_a_stored_model_keeps_its_fingerprint(name):
    model = clauselens.load(Path(__file__).parent / f"{name}.clauselens").model_
    assert fingerprint(model) == SIGNED[name], "list a new stored field in storage/fingerprint.py"
