"""Building an ONNX graph from expressions."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from clauselens.export.dates import Arithmetic

_OPERATOR_SETS = {"": 20, "ai.onnx.ml": 2}  # 20 is the first that can split strings
_FILE_VERSION = 9  # the oldest that holds those, so that older runtimes read it
_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul"}


class OnnxGraph:
    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []
        self._names = (f"clauselens/{number}" for number in count())

    def input(self, name: str, element: int, about: str) -> "Tensor":
        self._inputs.append(helper.make_tensor_value_info(name, element, ["rows", 1], about))
        return Tensor(self, name)

    def output(self, name: str, value: "Tensor", element: int, width: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element, ["rows", width]))

    def node(self, operator: str, *inputs: Any, n_outputs: int = 1, **attributes: Any) -> "Tensor":
        """Gives its first output. An input that is no `Tensor` becomes a constant."""
        names = [each.name if isinstance(each, Tensor) else self._constant(each) for each in inputs]
        outputs = [next(self._names) for _ in range(n_outputs)]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return Tensor(self, outputs[0])

    def model(self, about: str) -> ModelProto:
        graph = helper.make_graph(self._nodes, "clauselens", self._inputs, self._outputs, self._constants)
        sets = [helper.make_opsetid(*each) for each in _OPERATOR_SETS.items()]
        return helper.make_model(
            graph, opset_imports=sets, ir_version=_FILE_VERSION, producer_name="ClauseLens", doc_string=about
        )

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = next(self._names)
        self._constants.append(
            numpy_helper.from_array(array.astype(object) if array.dtype.kind == "U" else array, name)
        )
        return name


@dataclass(frozen=True)
class Tensor(Arithmetic):
    """Its arithmetic is on doubles."""

    graph: OnnxGraph
    name: str

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> "Tensor":
        return self.graph.node(operator, self, *inputs, **attributes)

    def combined(self, operator: str, other: "Tensor | float") -> "Tensor":
        right = other if isinstance(other, Tensor) else float(other)
        if operator == "//":
            return self.apply("Div", right).apply("Floor")
        if operator == "%":
            return self.apply("Mod", right, fmod=1)
        return self.apply(_OPERATORS[operator], right)

    def as_double(self) -> "Tensor":
        return self.apply("Cast", to=TensorProto.DOUBLE)

    def pick(self, values: Any) -> "Tensor":
        """The rows of `values` at these positions."""
        return self.graph.node("Gather", values, self)
