"""Readable models of tables, and exact explanations of them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from clauselens.errors import ClauseLensError, DataError, ModelFileError, SettingError, TableError

if TYPE_CHECKING:
    from clauselens.checklist.classifier import ChecklistClassifier
    from clauselens.clause_set import ClauseSet
    from clauselens.export.model_file import load
    from clauselens.snapshot import Snapshot
    from clauselens.tables import read_table
    from clauselens.tsetlin.estimators import TsetlinClassifier, TsetlinRegressor

__all__ = [
    "ChecklistClassifier",
    "ClauseLensError",
    "ClauseSet",
    "DataError",
    "ModelFileError",
    "SettingError",
    "Snapshot",
    "TableError",
    "TsetlinClassifier",
    "TsetlinRegressor",
    "load",
    "read_table",
]

# numba and scikit-learn take seconds to import, and reading a table or printing help needs neither.
_MODULES = {
    "ChecklistClassifier": "checklist.classifier",
    "ClauseSet": "clause_set",
    "Snapshot": "snapshot",
    "TsetlinClassifier": "tsetlin.estimators",
    "TsetlinRegressor": "tsetlin.estimators",
    "load": "export.model_file",
    "read_table": "tables",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'clauselens' has no attribute {name!r}")
    return getattr(import_module(f"clauselens.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
