"""Rewrite an ONNX transformer so that its large matrix products run on 8-bit integers.

ONNX Runtime's own dynamic quantisation takes one scale from a whole batch. That loses accuracy,
and makes a text's vector depend on the texts beside it. Here each token has a scale of its own.
"""

import numpy as np
import onnx
from onnx.helper import make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array

# Wider weights would overflow the 16-bit sums that processors without VNNI use.
WEIGHT_STEPS = 63
INPUT_STEPS = 127
# Rounding the attention's value projections alone causes half of all the error.
KEPT_EXACT = "/value/"


def quantised(path: str) -> bytes:
    """Return the model at `path`, serialised, with integer matrix products."""
    model = onnx.load(path)
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    rounded: set[str] = set()
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights or KEPT_EXACT in node.name:
            nodes.append(node)
            continue
        source, name = node.input
        if source not in rounded:
            rounded.add(source)
            nodes += _round_input(source)
        matrix = to_array(weights[name])
        steps = np.abs(matrix).max(axis=0) / WEIGHT_STEPS
        weights[name].CopyFrom(from_array(np.rint(matrix / steps).astype(np.int8), name))
        graph.initializer.append(from_array(steps, f"{name}.steps"))
        nodes += _integer_product(source, name, node.output[0])
    graph.initializer.append(from_array(np.array(1 / INPUT_STEPS, np.float32), "input_step"))
    graph.initializer.append(from_array(np.array(128, np.uint8), "input_zero"))
    del graph.node[:]
    graph.node.extend(nodes)
    model.opset_import.append(make_opsetid("com.microsoft", 1))
    return bytes(model.SerializeToString())


def _round_input(source: str) -> list[onnx.NodeProto]:
    return [
        make_node("Abs", [source], [f"{source}.size"]),
        make_node("ReduceMax", [f"{source}.size"], [f"{source}.peak"], axes=[-1]),
        make_node("Div", [source, f"{source}.peak"], [f"{source}.unit"]),
        make_node(
            "QuantizeLinear", [f"{source}.unit", "input_step", "input_zero"], [f"{source}.rounded"]
        ),
    ]


def _integer_product(source: str, weights: str, target: str) -> list[onnx.NodeProto]:
    inputs = [f"{source}.rounded", weights, "input_step", f"{weights}.steps", "input_zero"]
    return [
        make_node("MatMulIntegerToFloat", inputs, [f"{target}.unit"], domain="com.microsoft"),
        make_node("Mul", [f"{target}.unit", f"{source}.peak"], [target]),
    ]
