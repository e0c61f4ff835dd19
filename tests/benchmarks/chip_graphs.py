"""The chips' peers as int8 `.tflite` files. Their work hardly depends on the weights, so those are
random. Every choice that the published models leave open is made in the peer's favour.
"""

from typing import Any

import flatbuffers
import numpy as np
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

# SASRec as published for MovieLens-1M, with one head.
WIDTH, BLOCKS, LENGTH = 50, 2, 200

Shape = list[int]


class Graph:
    """A model under construction. A tensor is its index."""

    def __init__(self) -> None:
        self.graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self.buffers = [schema.BufferT()]
        self.codes: list[int] = []
        self.draw = np.random.default_rng(0)

    def tensor(self, shape: Shape, scale: float = 1 / 32, zero: int = 0, kind: str = "INT8") -> int:
        quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero])
        number = getattr(schema.TensorType, kind)
        self.graph.tensors.append(schema.TensorT(shape, number, quantization=quantization))
        return len(self.graph.tensors) - 1

    def shape(self, tensor: int) -> Shape:
        return list(self.graph.tensors[tensor].shape)

    def scale(self, tensor: int) -> float:
        return float(self.graph.tensors[tensor].quantization.scale[0])

    def input(self, shape: Shape, kind: str = "INT8") -> int:
        self.graph.inputs.append(self.tensor(shape, kind=kind))
        return int(self.graph.inputs[-1])

    def constant(self, values: Any, scale: float = 1) -> int:
        tensor = self.tensor(list(values.shape), scale, kind=values.dtype.name.upper())
        self.graph.tensors[tensor].buffer = len(self.buffers)
        self.buffers.append(schema.BufferT(np.frombuffer(values.tobytes(), np.uint8)))
        return tensor

    def weights(self, *shape: int) -> int:
        return self.constant(self.draw.integers(-127, 128, shape, np.int8), 1 / 512)

    def apply(self, name: str, inputs: list[int], output: int, options: Any = None) -> int:
        code = getattr(schema.BuiltinOperator, name)
        self.codes += [] if code in self.codes else [code]
        operator = schema.OperatorT(self.codes.index(code), inputs, [output])
        if options:
            operator.builtinOptions = options
            operator.builtinOptionsType = getattr(
                schema.BuiltinOptions, type(options).__name__[:-1]
            )
        self.graph.operators.append(operator)
        return output

    def dense(self, x: int, weights: int, activation: str = "NONE") -> int:
        units = self.shape(weights)[0]
        bias = self.constant(np.zeros(units, np.int32), self.scale(x) * self.scale(weights))
        options = schema.FullyConnectedOptionsT(getattr(schema.ActivationFunctionType, activation))
        output = self.tensor([self.shape(x)[0], units])
        return self.apply("FULLY_CONNECTED", [x, weights, bias], output, options)

    def square(self, x: int, activation: str = "NONE") -> int:
        return self.dense(x, self.weights(WIDTH, WIDTH), activation)

    def add(self, x: int, y: int) -> int:
        return self.apply("ADD", [x, y], self.tensor(self.shape(x)), schema.AddOptionsT())

    def product(self, x: int, y: int, *, transposed: bool) -> int:
        output = self.tensor([self.shape(x)[0], self.shape(y)[0 if transposed else 1]])
        return self.apply(
            "BATCH_MATMUL", [x, y], output, schema.BatchMatMulOptionsT(adjY=transposed)
        )

    def normalise(self, x: int) -> int:
        """Layer normalisation in its cheapest form: the mean is taken off by a dense layer."""
        unit = self.tensor(self.shape(x), 1 / 128)
        self.apply("L2_NORMALIZATION", [self.square(x)], unit, schema.L2NormOptionsT())
        return unit

    def last_row(self, x: int) -> int:
        start, size = (
            self.constant(np.array(at, np.int32)) for at in ([LENGTH - 1, 0], [1, WIDTH])
        )
        return self.apply("SLICE", [x, start, size], self.tensor([1, WIDTH], self.scale(x)))

    def finish(self, output: int) -> bytes:
        self.graph.outputs = [output]
        codes = [schema.OperatorCodeT(min(code, 127), builtinCode=code) for code in self.codes]
        builder = flatbuffers.Builder()
        model = schema.ModelT(3, codes, [self.graph], buffers=self.buffers)
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def cdae(items: int, width: int) -> bytes:
    """From a vector of the history to every item's score."""
    graph = Graph()
    sums = graph.dense(graph.input([1, items]), graph.weights(width, items))
    hidden = graph.apply("TANH", [sums], graph.tensor([1, width], 1 / 128))
    return graph.finish(graph.dense(hidden, graph.weights(items, width)))


def sasrec(items: int) -> bytes:
    """From the last 200 rows to every item's score. The last block attends from the last alone."""
    graph = Graph()
    table, rows = graph.weights(items, WIDTH), graph.input([LENGTH], "INT32")
    picked = graph.tensor([LENGTH, WIDTH], graph.scale(table))
    graph.apply("GATHER", [table, rows], picked, schema.GatherOptionsT())
    x = graph.add(picked, graph.weights(LENGTH, WIDTH))
    for block in range(BLOCKS):
        is_last = block == BLOCKS - 1
        asking = graph.normalise(graph.last_row(x) if is_last else x)
        logits = graph.product(graph.square(asking), graph.square(x), transposed=True)
        if not is_last:
            future = np.triu(np.full((LENGTH, LENGTH), -127, np.int8), 1)
            logits = graph.add(logits, graph.constant(future, 1 / 4))
        shares = graph.tensor(graph.shape(logits), 1 / 256, -128)
        graph.apply("SOFTMAX", [logits], shares, schema.SoftmaxOptionsT(beta=1))
        mixed = graph.product(shares, graph.square(x), transposed=False)
        x = graph.normalise(graph.add(mixed, asking))
        x = graph.add(graph.square(graph.square(x, "RELU")), x)
    return graph.finish(graph.dense(graph.normalise(x), table))
