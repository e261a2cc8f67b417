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
    "clauselens.tables.body": "clauselens.tables.layout.body",
    "clauselens.tables.columns": "clauselens.tables.values.columns",
    "clauselens.tables.containers": "clauselens.tables.formats.containers",
    "clauselens.tables.dates": "clauselens.tables.values.dates",
    "clauselens.tables.decoding": "clauselens.tables.formats.decoding",
    "clauselens.tables.delimited": "clauselens.tables.formats.delimited",
    "clauselens.tables.dialects": "clauselens.tables.formats.dialects",
    "clauselens.tables.habits": "clauselens.tables.values.conventions",
    "clauselens.tables.header": "clauselens.tables.layout.header",
    "clauselens.tables.json_lines": "clauselens.tables.formats.json_lines",
    "clauselens.tables.kinds": "clauselens.tables.checks.kinds",
    "clauselens.tables.leaks": "clauselens.tables.checks.leaks",
    "clauselens.tables.levels": "clauselens.tables.values.levels",
    "clauselens.tables.looks": "clauselens.tables.layout.cell_types",
    "clauselens.tables.missing": "clauselens.tables.values.missing",
    "clauselens.tables.names": "clauselens.tables.layout.names",
    "clauselens.tables.numbers": "clauselens.tables.values.numbers",
    "clauselens.tables.parquet": "clauselens.tables.formats.parquet",
    "clauselens.tables.workbooks": "clauselens.tables.formats.workbooks",
    "clauselens.target": "clauselens.model.target",
    "clauselens.tsetlin.estimators": "clauselens.estimators.tsetlin",
    "clauselens.tsetlin.opening": "clauselens.recipes.opening",
    "clauselens.tsetlin.plan": "clauselens.recipes.epochs",
    "clauselens.tsetlin.sample": "clauselens.recipes.sample",
    "clauselens.tsetlin.stream": "clauselens.recipes.stream",
}


class OldPaths(MetaPathFinder, Loader):
    """Imports the new module when the old one is asked for, and not before."""

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
