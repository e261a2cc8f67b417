"""The paths that modules had in earlier releases. They still import, and give the same objects."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "clauselens.checklist.classifier": "clauselens.estimators.checklist",
    "clauselens.checklist.imitation": "clauselens.estimators.imitation",
    "clauselens.checklist.model": "clauselens.model.checklist",
    "clauselens.checklist.rule": "clauselens.model.checklist_rule",
    "clauselens.clause_set": "clauselens.model.clause_set",
    "clauselens.estimator": "clauselens.estimators.base",
    "clauselens.explain.methods": "clauselens.estimators.explanations",
    "clauselens.export.archive": "clauselens.archive",
    "clauselens.export.files": "clauselens.files",
    "clauselens.export.model_file": "clauselens.estimators.loading",
    "clauselens.firing": "clauselens.model.firing",
    "clauselens.snapshot": "clauselens.model.snapshot",
    "clauselens.target": "clauselens.model.target",
    "clauselens.tsetlin.estimators": "clauselens.estimators.tsetlin",
}


class OldPaths(MetaPathFinder, Loader):
    """Imports the new module when the old one is asked for, and not before."""

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
