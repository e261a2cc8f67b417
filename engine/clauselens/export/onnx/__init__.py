"""A model as an ONNX graph of standard operators."""

from clauselens.export.protocol import Export, ExportOptions
from clauselens.export.source import Exportable


class OnnxExport(Export):
    name, title, suffix, media_type = "onnx", "ONNX", ".onnx", "application/octet-stream"
    about = "A graph with an input for each column, for ONNX Runtime in Java, C# and elsewhere."
    is_text = False

    def refusal(self, model: Exportable) -> str | None:
        for column, schema in model.encoder.schema.items():
            if schema.kind == "text":
                return f"ONNX cannot split the text in column {column!r} into words. Use another export."
            if column in ("", "score"):
                return (
                    f"ONNX cannot have an input named as the column {column!r}. Rename it, and train again."
                )
            if "" in schema.levels:
                return f"In ONNX an empty text is a missing value, but in column {column!r} it is a level."
        return None

    def write(self, model: Exportable, options: ExportOptions) -> bytes:
        from clauselens.export.onnx.scores import to_onnx  # importing onnx is slow

        return to_onnx(model)
