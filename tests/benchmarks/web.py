"""Times a top 10 in JavaScript beside native code and ONNX Runtime Web, and weighs the package.

ONNX Runtime gets the trained weights, cut to the same rank as the file's, on one thread with SIMD.
It starts from ready tensors and stops at rows, whereas our times run from ids to ids.
"""

import gzip
import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
from common import (
    KB,
    NEW_USERS,
    ROOT,
    Table,
    arguments,
    at_least,
    at_most,
    run,
    train,
    write_rows,
)
from native import first_histories, item_ids, stopwatch, write_histories
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file

HERE = Path(__file__).with_name("web")
PEER = "onnxruntime-web@1.31.1"
USERS = 100


def write_graphs(work: Path, rank: int) -> list[str]:
    """Writes float.onnx and int8.onnx, and returns the id of each of their rows."""
    tensors = load_file(work / "model.checkpoint")
    axes = np.linalg.svd(tensors["items.rows"], full_matrices=False)[2][:rank]
    rows = tensors["items.rows"] @ axes.T
    constants = {
        "encoder": rows,
        "widen": axes,
        "hidden_bias": tensors["encoder.bias"],
        "narrow": axes.T.copy(),
        "decoder": rows.T.copy(),
        "item_bias": tensors["items.bias"],
        "ten": np.array([10]),
        "first": np.array([0]),
    }
    node = helper.make_node
    nodes = [
        node("Squeeze", ["rows", "first"], ["flat"]),
        node("Gather", ["encoder", "flat"], ["picked"]),
        node("MatMul", ["scale", "picked"], ["sum"]),
        node("Gemm", ["sum", "widen", "hidden_bias"], ["wide"]),
        node("Tanh", ["wide"], ["hidden"]),
        node("MatMul", ["hidden", "narrow"], ["query"]),
        node("MatMul", ["query", "decoder"], ["dots"]),
        node("Add", ["dots", "item_bias"], ["scores"]),
        node("ScatterElements", ["scores", "rows", "never"], ["unseen"], axis=1),
        node("TopK", ["unseen", "ten"], ["best", "top"]),
    ]
    kinds = {"rows": TensorProto.INT64, "scale": TensorProto.FLOAT, "never": TensorProto.FLOAT}
    inputs = [helper.make_tensor_value_info(name, kind, [1, None]) for name, kind in kinds.items()]
    outputs = [helper.make_tensor_value_info("top", TensorProto.INT64, [1, 10])]
    stored = [numpy_helper.from_array(values, name) for name, values in constants.items()]
    graph = helper.make_graph(nodes, "cdae", inputs, outputs, stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    onnx.save(model, work / "float.onnx")
    quantize_dynamic(
        work / "float.onnx",
        work / "int8.onnx",
        op_types_to_quantize=["MatMul"],
        weight_type=QuantType.QInt8,
    )
    return item_ids(tensors)


def prepare(folder: Path, work: Path) -> None:
    """Writes what measure.js reads, but trains only the models that `--work` lacks."""
    model, large = work / "model.pocketrec", work / "large.pocketrec"
    if not model.exists():
        shape = ["--model", "cdae", "--hidden", "200", "--index"]
        train(folder / "train.csv", model, *shape, "--checkpoint", work / "model.checkpoint")
    if not large.exists():
        titles = ([str(item), f"Volume {item} of series {item % 977}"] for item in range(100_000))
        write_rows(work / "titles.csv", [["item", "title"], *titles])
        shape = ["--model", "cdae", "--hidden", "32", "--epochs", "1", "--index"]
        train(folder / "train.csv", large, *shape, "--items", work / "titles.csv", "--titles")
    ids = write_graphs(work, run("pocketrec", "inspect", model, "--format", "json").json()["width"])
    (work / "ids.json").write_text(json.dumps(ids))
    histories, known = first_histories(folder / "history.csv", USERS), set(ids)
    write_histories(work / "histories.txt", ([id for id in h if id in known] for h in histories))


def build(work: Path) -> None:
    for command in (
        ["tests/setup", "node", "chromium", "runtime/js", "tests/web"],
        ["node", "runtime/js/build.js"],
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(work), PEER],
    ):
        subprocess.run(command, cwd=ROOT, check=True)


def gzipped(*paths: Path) -> float:
    return sum(len(gzip.compress(path.read_bytes())) for path in paths) / KB


def main(folder: Path, work: Path) -> None:
    build(work)
    prepare(folder, work)
    found = json.loads(subprocess.check_output(["node", HERE / "measure.js", work, stopwatch()]))
    times = found["microseconds"]
    peer = min(time for name, time in times.items() if name.startswith("ONNX"))
    title = f"A top 10, beside {PEER}, whose lists share {found['agreement']:.0%} with ours"
    table = Table(title, "", "µs", "Times native's", "Times as fast as ONNX Runtime's best")
    for name, time in times.items():
        slower, faster = time / times["Native"], peer / time
        has_bars = name in {"Chromium", "Node"}
        table.row(
            name,
            time,
            *((at_most(slower, 2), at_least(faster, 5)) if has_bars else (slower, faster)),
        )

    dist, theirs = ROOT / "runtime/js/dist", work / "node_modules/onnxruntime-web/dist"
    table = Table("What a browser fetches", "", "KB, gzipped")
    for module in ("simd.wasm", "portable.wasm"):
        table.row(f"index.js and {module}", at_most(gzipped(dist / "index.js", dist / module), 50))
    table.row(
        "ONNX Runtime Web",
        gzipped(theirs / "ort.wasm.bundle.min.mjs", theirs / "ort-wasm-simd-threaded.wasm"),
    )

    table = Table("The page, with 100,000 items", "", "ms")
    for name, time in found["page"].items():
        table.row(name, time)


if __name__ == "__main__":
    args = arguments(__doc__)
    main(args.data / NEW_USERS[0], args.work.resolve())
