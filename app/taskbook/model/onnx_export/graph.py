"""An ONNX graph being built."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

ML_DOMAIN = "ai.onnx.ml"
OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid(ML_DOMAIN, 3)]
IR_VERSION = 9


class Graph:
    """A tensor is known by its name, and any other operand is a constant.

    Inputs and outputs share one set of names. The `reserved` ones are the fields' own keys.
    """

    def __init__(self, reserved: Iterable[str]) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []
        self._taken = set(reserved)
        # A key is one line of text, so no name with a line break can be one.
        self._inner_names = (f"\n{number}" for number in count())

    def add(self, operator: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its result."""
        name = name or next(self._inner_names)
        inputs = [self._tensor(operand) for operand in operands]
        domain = ML_DOMAIN if operator == "LabelEncoder" else ""
        self._nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name

    def _tensor(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        name = next(self._inner_names)
        self._constants.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def free_name(self, wanted: str) -> str:
        """Take a name for an input or output, with "_" added until nothing else has it."""
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def input(self, name: str, element_type: int) -> str:
        """Declare an input (rows,), and return it as (rows, 1)."""
        self._inputs.append(helper.make_tensor_value_info(name, element_type, ["rows"]))
        return self.add("Unsqueeze", name, [1])

    def wide_input(self, name: str, width: int) -> str:
        """Declare an input (rows, width) of doubles, and return it."""
        shape: list[str | int] = ["rows", width]
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.DOUBLE, shape))
        return name

    def output(self, name: str, tensor: str, element_type: int, *width: int) -> None:
        """Declare a tensor as an output (rows, width), or as (rows,) if it has one column."""
        self.add("Reshape", tensor, [-1, *width], name=name)
        self._outputs.append(helper.make_tensor_value_info(name, element_type, ["rows", *width]))

    def as_double(self, tensor: Any) -> str:
        return self.add("Cast", tensor, to=TensorProto.DOUBLE)

    def columns(self, tensor: str, start: int, stop: int) -> str:
        return self.add("Slice", tensor, [start], [stop], [-1])

    def weighted_sum(self, tensor: str, weights: Iterable[float]) -> str:
        """Return (rows, 1): the sum of the tensor's columns, each times its weight."""
        return self.add("MatMul", tensor, np.array(list(weights), dtype=float)[:, None])

    def to_bytes(self, **metadata: str) -> bytes:
        body = helper.make_graph(
            self._nodes, "taskbook", self._inputs, self._outputs, self._constants
        )
        model = helper.make_model(
            body, opset_imports=OPSETS, ir_version=IR_VERSION, producer_name="taskbook"
        )
        helper.set_model_props(model, metadata)
        return bytes(model.SerializeToString())
