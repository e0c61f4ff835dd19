"""Times a CDAE top-10 query beside ONNX Runtime's, at int8 on one thread.

ONNX Runtime does the same work whatever the weights, so it gets random ones of the same shape.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from common import NEW_USERS, Table, arguments, at_least, read_rows
from device import model as trained
from native import first_histories, our_microseconds, race, their_microseconds, write_histories
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

WIDTH = 200
USERS = 100

Feeds = list[dict[str, Any]]


def save(nodes: list[Any], items: int, path: Path) -> None:
    """A graph from `rows` and the sum's `scale` to the `top` ten rows."""
    draw = np.random.default_rng(0)
    rows = draw.normal(0, 0.1, (items, WIDTH)).astype(np.float32)
    constants = {
        "encoder": rows,
        "decoder": rows.T.copy(),
        "hidden_bias": np.zeros(WIDTH, np.float32),
        "item_bias": draw.normal(0, 1, items).astype(np.float32),
        "zeros": np.zeros((1, items), np.float32),
        "ten": np.array([10]),
        "first": np.array([0]),
        "second": np.array([1]),
    }
    inputs = [
        helper.make_tensor_value_info("rows", TensorProto.INT64, [1, None]),
        helper.make_tensor_value_info("scale", TensorProto.FLOAT, [1, None]),
        helper.make_tensor_value_info("never", TensorProto.FLOAT, [1, None]),
    ]
    used = {name for node in nodes for name in node.input}
    stored = [numpy_helper.from_array(v, name) for name, v in constants.items() if name in used]
    outputs = [helper.make_tensor_value_info("top", TensorProto.INT64, [1, None])]
    graph = helper.make_graph(nodes, "cdae", inputs, outputs, stored)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9), path
    )


def graphs() -> dict[str, list[Any]]:
    node = helper.make_node
    encoders = {
        "dense first layer": [
            node("ScatterElements", ["zeros", "rows", "scale"], ["x"], axis=1),
            node("MatMul", ["x", "encoder"], ["sum"]),
        ],
        "gathered rows, summed": [
            node("Gather", ["encoder", "rows"], ["picked"]),
            node("ReduceSum", ["picked", "second"], ["total"], keepdims=0),
            node("Slice", ["scale", "first", "second", "second"], ["one_scale"]),
            node("Mul", ["total", "one_scale"], ["sum"]),
        ],
        "gathered rows, multiplied": [
            node("Squeeze", ["rows", "first"], ["flat"]),
            node("Gather", ["encoder", "flat"], ["picked"]),
            node("MatMul", ["scale", "picked"], ["sum"]),
        ],
    }
    decoder = [
        node("Add", ["sum", "hidden_bias"], ["biased"]),
        node("Tanh", ["biased"], ["hidden"]),
        node("MatMul", ["hidden", "decoder"], ["dots"]),
        node("Add", ["dots", "item_bias"], ["scores"]),
        node("ScatterElements", ["scores", "rows", "never"], ["unseen"], axis=1),
        node("TopK", ["unseen", "ten"], ["best", "top"]),
    ]
    return {name: encoder + decoder for name, encoder in encoders.items()}


def session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def microseconds(model: Any, feeds: Feeds) -> list[float]:
    return their_microseconds(lambda batch: [model.run(["top"], feed) for feed in batch], feeds)


def feed(rows: list[int]) -> dict[str, Any]:
    return {
        "rows": np.array([rows]),
        "scale": np.full((1, len(rows)), len(rows) ** -0.5, np.float32),
        "never": np.full((1, len(rows)), -np.inf, np.float32),
    }


def main(folder: Path, work: Path) -> None:
    model = trained(folder, work, "--model", "cdae", "--hidden", WIDTH, "--min-users", 1, "--index")
    ids = sorted({item for _, item in read_rows(folder / "train.csv")[1:]})
    row_of = {item: row for row, item in enumerate(ids)}
    histories = first_histories(folder / "history.csv", USERS)
    feeds = [feed([row_of[item] for item in items if item in row_of]) for items in histories]
    save([helper.make_node("Identity", ["rows"], ["top"])], len(ids), work / "empty.onnx")
    racers = {
        "ours": partial(our_microseconds, model, write_histories(work / "asked.txt", histories)),
        "call": partial(microseconds, session(work / "empty.onnx"), feeds),
    }
    for name, nodes in graphs().items():
        save(nodes, len(ids), work / "float.onnx")
        quantize_dynamic(
            work / "float.onnx",
            work / "int8.onnx",
            op_types_to_quantize=["MatMul"],
            weight_type=QuantType.QInt8,
        )
        racers[name] = partial(microseconds, session(work / "int8.onnx"), feeds)

    times = race({**racers})
    ours, call = times.pop("ours"), times.pop("call")
    title = f"ONNX Runtime {onnxruntime.__version__}, less {call:.1f} µs for Python's call"
    table = Table(title, "Graph", "µs a query", "pocketrec µs", "Times faster")
    for name, total in times.items():
        table.row(name, total - call, ours, at_least((total - call) / ours, 8))


if __name__ == "__main__":
    args = arguments(__doc__)
    main(args.data / NEW_USERS[0], args.work)
