"""One-operator TFLite models, over seeded options and shapes, against LiteRT's reference kernels."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

IRPACK = Path(os.environ["IRPACK_BIN"]) / "irpack"
ROUNDS = int(os.environ.get("IRPACK_ROUNDS", "2"))


@dataclass
class Tensor:
    value: np.ndarray
    constant: bool = False
    scale: object = None
    zero_point: int = 0
    axis: int = 0


def ints(values):
    return Tensor(np.array(values, np.int32), True)


class Maker:
    """Operands of one kind: f32, i8, u8, or hybrid (floats, with weights of i8)."""

    def __init__(self, seed, kind):
        self.rng, self.kind = np.random.default_rng(seed), kind
        self.dtype = {"i8": np.int8, "u8": np.uint8, "i32": np.int32}.get(kind, np.float32)
        self.middle = 128 if kind == "u8" else 0

    def int(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def shape(self, rank, least=1, most=4):
        return [self.int(least, most) for _ in range(rank)]

    def like(self, scale=0.05, zero_point=3):
        if self.kind in ("i8", "u8"):
            return Tensor(np.zeros((), self.dtype), False, scale, self.middle + zero_point)
        return Tensor(np.zeros((), self.dtype))

    def data(self, *shape, positive=False):
        tensor = self.like()
        size = self.rng.uniform(0.2, 3, shape) * (1 if positive else self.rng.choice([-1, 1], shape))
        if tensor.scale:
            size = size / tensor.scale + tensor.zero_point
        tensor.value = np.array(size * 7 if self.kind == "i32" else size).astype(self.dtype)
        return tensor

    def list(self, values):
        """Constant in some models, and an input in others."""
        return Tensor(np.array(values, np.int32), bool(self.int(0, 1)))

    def flags(self, *shape):
        return Tensor(np.array(self.rng.random(shape) < 0.5))

    def weights(self, shape, axis=None):
        channels = shape[axis or 0]
        bias = Tensor(self.rng.normal(size=channels).astype(np.float32), True)
        if self.kind == "f32":
            return Tensor(self.rng.normal(size=shape).astype(np.float32), True), bias
        scale = 0.01 if self.kind == "u8" or axis is None else self.rng.uniform(0.005, 0.01, channels)
        values = (self.rng.integers(-127, 128, shape) + self.middle).astype(
            np.uint8 if self.middle else np.int8
        )
        if self.kind != "hybrid":
            bias = Tensor(self.rng.integers(-999, 999, channels).astype(np.int32), True, scale * 0.05)
        return Tensor(values, True, scale, self.middle, axis or 0), bias

    def window(self):
        return {
            "padding": self.int(0, 1),
            "strideW": self.int(1, 3),
            "strideH": self.int(1, 3),
            **self.fused(),
        }

    def fused(self):
        return {"fusedActivationFunction": self.int(0, 3)}


def build(name, operands, results, options):
    graph, model, operator = schema.SubGraphT(), schema.ModelT(), schema.OperatorT()
    graph.tensors, model.buffers = [], [schema.BufferT()]
    for index, tensor in enumerate(operands + results):
        stored = schema.TensorT()
        stored.name, stored.shape, stored.hasRank = f"t{index}", list(tensor.value.shape), True
        stored.type = getattr(schema.TensorType, tensor.value.dtype.name.upper())
        if tensor.constant:
            stored.buffer = len(model.buffers)
            model.buffers.append(schema.BufferT())
            model.buffers[-1].data = np.frombuffer(tensor.value.tobytes(), np.uint8)
        if tensor.scale is not None:
            stored.quantization = q = schema.QuantizationParametersT()
            q.scale = [float(scale) for scale in np.atleast_1d(tensor.scale)]
            q.zeroPoint, q.quantizedDimension = [tensor.zero_point] * len(q.scale), tensor.axis
        graph.tensors.append(stored)
    operator.inputs = list(range(len(operands)))
    operator.outputs = graph.outputs = list(range(len(operands), len(graph.tensors)))
    if options:
        kind, fields = options
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind + "Options")
        operator.builtinOptions = getattr(schema, kind + "OptionsT")()
        for field, value in fields.items():
            assert hasattr(operator.builtinOptions, field)
            setattr(operator.builtinOptions, field, value)
    code = schema.OperatorCodeT()
    code.builtinCode = getattr(schema.BuiltinOperator, name)
    code.version = 2 if name == "BROADCAST_TO" else 1
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    graph.inputs, graph.operators = [i for i, t in enumerate(operands) if not t.constant], [operator]
    model.version, model.operatorCodes, model.subgraphs = 3, [code], [graph]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


CASES = {}


def case(names, kinds, make):
    """`make` gives the operands, then the options or None, then results unless one like the data will do."""
    for name in names.split():
        CASES.update({(name, kind): make for kind in kinds.split()})


def typed(dtype):
    return Tensor(np.zeros((), dtype))


def conv(m):
    each, groups = m.int(1, 3), m.int(1, 2) if m.kind == "f32" else 1
    options = {**m.window(), "dilationWFactor": m.int(1, 2), "dilationHFactor": m.int(1, 2)}
    weights = m.weights([2 * groups, *m.shape(2, 1, 3), each], 0 if m.int(0, 1) else None)
    return [m.data(2, 6, 7, each * groups), *weights], ("Conv2D", options), m.like(0.1)


def depthwise(m):
    channels, multiplier = m.shape(2, 1, 3)
    options = {**m.window(), "depthMultiplier": multiplier, "dilationWFactor": m.int(1, 2)}
    weights = m.weights([1, *m.shape(2, 2, 3), channels * multiplier], 3)
    return [m.data(2, 6, 7, channels), *weights], ("DepthwiseConv2D", options), m.like(0.1)


def transpose_conv(m):
    options, size, window = m.window(), m.shape(2, 4, 8), m.shape(2, 1, 4)
    reach = window if options["padding"] else [1, 1]
    small = [(n - k) // options[s] + 1 for n, k, s in zip(size, reach, ("strideH", "strideW"), strict=True)]
    weights, bias = m.weights([3, *window, 2], 0)
    return (
        [m.list([2, *size, 3]), weights, m.data(2, *small, 2), bias],
        ("TransposeConv", options),
        m.like(0.1),
    )


def fully_connected(m):
    options = {**m.fused(), "keepNumDims": m.int(0, 1), "asymmetricQuantizeInputs": m.int(0, 1)}
    last = [6] if options["keepNumDims"] else [2, 3]
    return (
        [m.data(*m.shape(m.int(0, 2)), *last), *m.weights([4, 6])],
        ("FullyConnected", options),
        m.like(0.1),
    )


def batch_matmul(m):
    left, right = m.int(0, 1), m.int(0, 1)
    shape = [5, 4] if right else [4, 5]
    b = m.weights(shape)[0] if m.kind == "hybrid" else m.data(3, *shape)
    options = {"adjX": left, "adjY": right, "asymmetricQuantizeInputs": m.int(0, 1)}
    return [m.data(2, 1, *([4, 3] if left else [3, 4])), b], ("BatchMatMul", options), m.like(0.3)


def resize(kind):
    def make(m):
        mode, size = m.int(0, 2), m.shape(2, 1, 30) if m.int(0, 2) else [14, 24]
        return [m.data(1, 7, 6, 2), m.list(size)], (
            kind,
            {"alignCorners": mode == 1, "halfPixelCenters": mode == 2},
        )

    return make


def strided_slice(m):
    """Indexes four axes as NumPy does."""
    kinds = list(m.rng.permutation(["range", "range", "shrinkAxis", "newAxis", "ellipsis"]))[: m.int(2, 5)]
    options = {k + "Mask": 1 << kinds.index(k) for k in kinds if k != "range"}
    strides = [int(m.rng.choice([-2, -1, 1, 2])) if k == "range" else 1 for k in kinds]
    begin = [m.int(-4, 3) if k == "shrinkAxis" else m.int(-6, 6) for k in kinds]
    ranges = sum(1 << i for i, k in enumerate(kinds) if k == "range")
    options.update(beginMask=m.int(0, 31) & ranges, endMask=m.int(0, 31) & ranges)
    begin = m.list(begin) if min(strides) > 0 else ints(begin)
    return [m.data(4, 5, 4, 5), begin, m.list(m.shape(len(kinds), -6, 6)), ints(strides)], (
        "StridedSlice",
        options,
    )


def space_to_batch(m):
    axes = m.int(1, 2)
    return [m.data(2, *[3, 5][:axes], 2), ints([2, 3][:axes]), m.list([[1, 2], [0, 1]][:axes])], None


def batch_to_space(m):
    axes = m.int(1, 2)
    return [m.data(12, *[3, 2][:axes], 2), ints([2, 3][:axes]), m.list([[1, 2], [0, 1]][:axes])], None


def one(m):
    return [m.data(*m.shape(m.int(1, 4)))]


def two(m):
    return [m.data(2, 1, 4), m.data(3, 1)]


def pool(m):
    return [m.data(2, 6, 7, 2)], (
        "Pool2D",
        {**m.window(), "filterWidth": m.int(1, 3), "filterHeight": m.int(1, 4)},
    )


def reducer(m, x):
    return [x, ints(m.shape(m.int(1, 3), -3, 2))], ("Reducer", {"keepDims": m.int(0, 1)})


def arg(kind):
    def make(m):
        dtype, code = [(np.int32, 2), (np.int64, 4)][m.int(0, 1)]
        return [m.data(2, 3, 4), ints(m.int(-3, 2))], (kind, {"outputType": code}), typed(dtype)

    return make


def gather(m):
    batch = m.int(0, 1)
    options = {"axis": 1 if batch else m.int(-3, 2), "batchDims": batch}
    return [m.data(3, 4, 3), m.list(m.rng.integers(0, 3, (3, 2)))], ("Gather", options)


def pad(m):
    return [m.data(2, 3, 2), m.list(m.rng.integers(0, 3, (3, 2)))]


for table in ("Add", "Sub", "Mul", "Div"):
    kinds = "f32 i32" if table == "Div" else "f32 i32 i8"
    case(table.upper(), kinds, lambda m, table=table: (two(m), (table, m.fused()), m.like(0.07, -9)))
case("CONV_2D", "f32 i8 u8 hybrid", conv)
case("DEPTHWISE_CONV_2D", "f32 i8 u8 hybrid", depthwise)
case("TRANSPOSE_CONV", "f32 i8 hybrid", transpose_conv)
case("FULLY_CONNECTED", "f32 i8 u8 hybrid", fully_connected)
case("BATCH_MATMUL", "f32 i8 hybrid", batch_matmul)
case("AVERAGE_POOL_2D MAX_POOL_2D", "f32 i8", pool)
case("L2_POOL_2D", "f32", pool)
case("RESIZE_BILINEAR", "f32 i8 u8", resize("ResizeBilinear"))
case("RESIZE_NEAREST_NEIGHBOR", "f32 i8", resize("ResizeNearestNeighbor"))
case("STRIDED_SLICE", "f32 i8 i32", strided_slice)
case("SPACE_TO_BATCH_ND", "f32 i8", space_to_batch)
case("BATCH_TO_SPACE_ND", "f32 i8", batch_to_space)
case("DEPTH_TO_SPACE", "f32", lambda m: ([m.data(1, 2, 3, 8)], ("DepthToSpace", {"blockSize": 2})))
case("SPACE_TO_DEPTH", "i8", lambda m: ([m.data(1, 4, 6, 2)], ("SpaceToDepth", {"blockSize": 2})))
LRN = ("LocalResponseNormalization", {"radius": 2, "bias": 2.0, "alpha": 0.3, "beta": 0.6})
case("LOCAL_RESPONSE_NORMALIZATION", "f32", lambda m: ([m.data(1, 2, 2, 7)], LRN))
case("ABS NEG SIGN FLOOR CEIL ROUND SQUARE EXP SIN COS ELU TANH LOGISTIC", "f32", lambda m: (one(m), None))
case("LOG_SOFTMAX ZEROS_LIKE", "f32", lambda m: (one(m), None))
case("RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 HARD_SWISH", "f32 i8", lambda m: (one(m), None))
case("SQRT RSQRT LOG", "f32", lambda m: ([m.data(5, positive=True)], None))
case("POW", "f32", lambda m: ([m.data(5, positive=True), m.data(2, 1)], None))
case("LEAKY_RELU", "f32 i8", lambda m: (one(m), ("LeakyRelu", {"alpha": 0.3})))
case("GELU", "f32", lambda m: (one(m), ("Gelu", {"approximate": m.int(0, 1)})))
case("PRELU", "f32", lambda m: ([m.data(1, 2, 2, 3), m.data(1, 1, 3)], None))
case("FLOOR_DIV FLOOR_MOD SQUARED_DIFFERENCE MAXIMUM MINIMUM", "f32 i32", lambda m: (two(m), None))
case("EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL", "i32", lambda m: (two(m), None, typed(bool)))
case("LOGICAL_AND LOGICAL_OR", "f32", lambda m: ([m.flags(3, 4), m.flags(4)], None, typed(bool)))
case("LOGICAL_NOT", "f32", lambda m: ([m.flags(4)], None, typed(bool)))
case("ADD_N", "f32 i32", lambda m: ([m.data(2, 3) for _ in range(m.int(2, 4))], None))
case("SELECT", "f32", lambda m: ([m.flags(*[3, 3][: m.int(0, 2)]), m.data(3, 3), m.data(3, 3)], None))
case("SELECT_V2", "f32", lambda m: ([m.flags(4), *two(m)], None))
case("CAST", "f32", lambda m: (one(m), None, typed([np.int32, np.int64, bool][m.int(0, 2)])))
case("QUANTIZE", "f32 u8", lambda m: (one(m), None, Tensor(np.zeros((), np.int8), False, 0.02, -7)))
case("DEQUANTIZE", "i8", lambda m: (one(m), None, typed(np.float32)))
case("SOFTMAX", "f32 i8", lambda m: (one(m), ("Softmax", {"beta": m.int(1, 3) / 2}), m.like(1 / 256, -128)))
case("L2_NORMALIZATION", "f32 i8", lambda m: (one(m), ("L2Norm", {}), m.like(1 / 128, 0)))
case("MEAN SUM REDUCE_MAX REDUCE_MIN", "f32 i8 i32", lambda m: reducer(m, m.data(2, 3, 4)))
case("REDUCE_PROD", "f32", lambda m: reducer(m, m.data(2, 3, 2)))
case("REDUCE_ANY REDUCE_ALL", "f32", lambda m: (*reducer(m, m.flags(2, 3, 2)), typed(bool)))
case("ARG_MAX", "f32 i8", arg("ArgMax"))
case("ARG_MIN", "f32", arg("ArgMin"))
case(
    "CUMSUM",
    "f32",
    lambda m: ([m.data(3, 4), ints(-1)], ("Cumsum", {"exclusive": m.int(0, 1), "reverse": 1})),
)
case("TOPK_V2", "f32 i8", lambda m: ([m.data(2, 5), m.list(3)], None, m.like(), typed(np.int32)))
case("RESHAPE", "f32 i8", lambda m: ([m.data(2, 6), m.list([3, -1, 2])], None, m.like(0.1, -20)))
case("SQUEEZE", "f32", lambda m: ([m.data(1, 2, 1)], ("Squeeze", {"squeezeDims": [-1, 2][: m.int(0, 2)]})))
case("EXPAND_DIMS", "f32", lambda m: ([m.data(2, 3), m.list(m.int(-3, 2))], None))
case("TRANSPOSE", "i8", lambda m: ([m.data(2, 3, 4), ints(m.rng.permutation(3) - m.int(0, 1) * 3)], None))
case("TILE", "f32", lambda m: ([m.data(2, 3), m.list(m.shape(2))], None))
case("BROADCAST_TO", "f32", lambda m: ([m.data(3, 1), m.list([2, 3, 4])], None))
case("FILL", "f32 i8", lambda m: ([m.list([2, 3]), m.data()], None))
case("SHAPE", "i8", lambda m: (one(m), ("Shape", {"outType": 2}), typed(np.int32)))
case("RANK", "f32", lambda m: (one(m), None, typed(np.int32)))
case("RANGE", "i32", lambda m: ([m.list(9), m.list(-2), m.list(-3)], None))
case(
    "ONE_HOT",
    "f32",
    lambda m: ([m.list([[0, -1, 2]]), ints(3), m.data(), m.data()], ("OneHot", {"axis": m.int(-1, 2)})),
)
case(
    "CONCATENATION",
    "f32 i8",
    lambda m: ([m.data(2, 3), m.data(2, 3)], ("Concatenation", {"axis": m.int(-2, 1)})),
)
case("PACK", "f32 i8", lambda m: ([m.data(3), m.data(3)], ("Pack", {"valuesCount": 2, "axis": m.int(-2, 1)})))
case(
    "UNPACK",
    "i8",
    lambda m: ([m.data(2, 2)], ("Unpack", {"num": 2, "axis": m.int(-2, 1)}), m.like(), m.like()),
)
case(
    "SPLIT",
    "f32",
    lambda m: ([ints(m.int(-2, 1)), m.data(2, 4)], ("Split", {"numSplits": 2}), m.like(), m.like()),
)
SPLIT_V = ("SplitV", {"numSplits": 2})
case("SPLIT_V", "f32 i8", lambda m: ([m.data(2, 5), m.list([-1, 2]), ints(-1)], SPLIT_V, m.like(), m.like()))
case("PAD", "f32 i8", lambda m: (pad(m), None))
case("PADV2", "f32 i8", lambda m: ([*pad(m), m.data()], None))
case(
    "MIRROR_PAD",
    "f32 i8",
    lambda m: ([m.data(3, 4), ints([m.shape(2, 0, 2), [1, 2]])], ("MirrorPad", {"mode": m.int(0, 1)})),
)
case("SLICE", "f32 i8", lambda m: ([m.data(4, 5), m.list(m.shape(2, 0, 2)), m.list([2, -1])], None))
case("REVERSE_V2", "f32", lambda m: ([m.data(2, 3), m.list([m.int(-2, 1)])], None))
case("GATHER", "f32 i8", gather)
case("GATHER_ND", "f32", lambda m: ([m.data(3, 3, 2), m.list(m.rng.integers(0, 3, (4, 2)))], None))
case("SCATTER_ND", "f32", lambda m: ([m.list([[1], [3], [1]]), m.data(3, 2), m.list([4, 2])], None))
case("EMBEDDING_LOOKUP", "f32 hybrid", lambda m: ([m.list([2, 0]), m.weights([3, 4], 0)[0]], None))


def reference(name, model, inputs):
    # The reference kernel's window lacks its last channel, unlike TensorFlow's and the default kernel's.
    plain = name == "LOCAL_RESPONSE_NORMALIZATION"
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES if plain else OpResolverType.BUILTIN_REF
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for detail, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [
        interpreter.get_tensor(d["index"]) if all(d["shape"]) else np.zeros(d["shape"], d["dtype"])
        for d in interpreter.get_output_details()
    ]


def compare(name, kind, seed, folder):
    operands, options, *results = CASES[name, kind](maker := Maker([seed, *(name + kind).encode()], kind))
    results = results or [maker.like()]
    inputs = [tensor.value for tensor in operands if not tensor.constant]
    # LiteRT works out the results' shapes, which the model that we read then states.
    expected = reference(name, build(name, operands, results, options), inputs)
    for result, value in zip(results, expected, strict=True):
        result.value = value
    folder.mkdir()
    (folder / "m.tflite").write_bytes(build(name, operands, results, options))
    files = [folder / f"{index}.npy" for index in range(len(inputs))]
    for file, value in zip(files, inputs, strict=True):
        np.save(file, value)
    run = subprocess.run(
        [IRPACK, "run", folder / "m.tflite", *files, "-o", folder], capture_output=True, text=True
    )
    assert run.returncode == 0, (seed, options, run.stdout + run.stderr)
    for index, result in enumerate(results):
        found, wanted = np.load(folder / f"output_{index}.npy"), result.value
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
        rtol, atol = (1e-3, 1e-4) if wanted.dtype.kind == "f" else (0, 1 if result.scale else 0)
        np.testing.assert_allclose(
            found.astype(float), wanted.astype(float), rtol, atol, err_msg=f"{seed} {options}"
        )


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_an_operator_agrees_with_litert(name, kind, tmp_path):
    for seed in range(ROUNDS):
        compare(name, kind, seed, tmp_path / str(seed))
