"""Readable models of tables, and exact explanations of them."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from clauselens.errors import ClauseLensError, DataError, ModelFileError, SettingError, TableError
from clauselens.moved import OldPaths

if TYPE_CHECKING:
    from clauselens.databases import read_sql
    from clauselens.estimators.adopted import adopt, from_clauses
    from clauselens.estimators.checklist import ChecklistClassifier
    from clauselens.estimators.convolutional import PictureClassifier, SignalClassifier
    from clauselens.estimators.forecaster import Forecaster
    from clauselens.estimators.loading import load
    from clauselens.estimators.outliers import TsetlinOutlierDetector
    from clauselens.estimators.surrogates import surrogate
    from clauselens.estimators.survival import TsetlinSurvival
    from clauselens.estimators.tsetlin import TsetlinClassifier, TsetlinRegressor
    from clauselens.model.clause_set import ClauseSet
    from clauselens.model.snapshot import Snapshot
    from clauselens.tables import read_table

__all__ = [
    "ChecklistClassifier",
    "ClauseLensError",
    "ClauseSet",
    "DataError",
    "Forecaster",
    "ModelFileError",
    "PictureClassifier",
    "SettingError",
    "SignalClassifier",
    "Snapshot",
    "TableError",
    "TsetlinClassifier",
    "TsetlinOutlierDetector",
    "TsetlinRegressor",
    "TsetlinSurvival",
    "adopt",
    "from_clauses",
    "load",
    "read_sql",
    "read_table",
    "surrogate",
]

sys.meta_path.append(OldPaths())

# numba and scikit-learn take seconds to import, and reading a table or printing help needs neither.
_MODULES = {
    "ChecklistClassifier": "estimators.checklist",
    "ClauseSet": "model.clause_set",
    "Forecaster": "estimators.forecaster",
    "PictureClassifier": "estimators.convolutional",
    "SignalClassifier": "estimators.convolutional",
    "Snapshot": "model.snapshot",
    "TsetlinClassifier": "estimators.tsetlin",
    "TsetlinOutlierDetector": "estimators.outliers",
    "TsetlinRegressor": "estimators.tsetlin",
    "adopt": "estimators.adopted",
    "from_clauses": "estimators.adopted",
    "TsetlinSurvival": "estimators.survival",
    "load": "estimators.loading",
    "read_sql": "databases",
    "read_table": "tables",
    "surrogate": "estimators.surrogates",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'clauselens' has no attribute {name!r}")
    return getattr(import_module(f"clauselens.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
