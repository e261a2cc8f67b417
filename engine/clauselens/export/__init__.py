"""Models as code. Python, HTTP, the page and the command line all offer what `EXPORTS` lists."""

from clauselens.errors import SettingError
from clauselens.export.javascript import JavaScriptExport
from clauselens.export.onnx import OnnxExport
from clauselens.export.protocol import Export, ExportOptions
from clauselens.export.python import PythonExport
from clauselens.export.rating import RatingExport
from clauselens.export.source import Exportable
from clauselens.export.sql import SqlExport
from clauselens.model.points import in_points
from clauselens.model.scorecard import as_scorecard

__all__ = ["EXPORTS", "Export", "ExportOptions", "exported"]

EXPORTS: dict[str, Export] = {
    export.name: export
    for export in (SqlExport(), PythonExport(), JavaScriptExport(), OnnxExport(), RatingExport())
}


def exported(model: Exportable, format: str, options: ExportOptions) -> bytes:
    """The content of the export's file."""
    if format not in EXPORTS:
        raise SettingError(f"format: expected one of {', '.join(EXPORTS)}, found {format!r}.")
    export = EXPORTS[format]
    if options.coverage is not None and export.interval is None:
        raise SettingError(f"The export {export.title!r} has no intervals. Leave out the coverage.")
    if options.points:
        model = in_points(as_scorecard(model))
    if refusal := export.refusal(model):
        raise SettingError(refusal)
    return export.write(model.by_output, options)
