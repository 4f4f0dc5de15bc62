"""Writes ONNX graphs into a folder, and prints onnxruntime's values for them as JSON.

`graphs.py random FOLDER` grows seeded graphs of every operator. `graphs.py old FOLDER` writes
some of operator set 6. `graphs.py odd FOLDER` writes graphs that are easy to take for another
function, each with the words of its refusal.
"""

import json
import math
import random
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors

REFUSALS = (
    errors.Fail,
    errors.InvalidArgument,
    errors.InvalidGraph,
    errors.NotImplemented,
    errors.RuntimeException,
)
node = helper.make_node
onnxruntime.set_default_logger_severity(4)
OPTIONS = onnxruntime.SessionOptions()
OPTIONS.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
OPTIONS.intra_op_num_threads = 1
rng = random.Random(1)
HUGE = float(np.finfo(np.float32).max)


def ints(*values):
    return np.array(values, np.int64)


def floats(shape, choices=(-2, -1, -0.5, 0.25, 0.5, 1, 2)):
    return np.array(rng.choices(choices, k=int(np.prod(shape))), np.float32).reshape(shape)


def model(nodes, shape, weights, opset=13):
    def port(name, shape):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]

    stored = [numpy_helper.from_array(value, name) for name, value in weights.items()]
    graph = helper.make_graph(nodes, "g", port("x", shape), port(nodes[-1].output[0], None), stored)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", opset)])


def alone(operator, *weights, shape=(1, 3), opset=13, outputs=("y",), **attributes):
    named = {f"w{index}": value for index, value in enumerate(weights)}
    return model([node(operator, ["x", *named], outputs, **attributes)], shape, named, opset)


def run(graph, points):
    session = onnxruntime.InferenceSession(graph.SerializeToString(), OPTIONS)
    return [session.run(None, {"x": point})[0] for point in points]


def step(opset, name, shapes, weights):
    """Nodes that compute `name` from the last value. Many are not valid."""
    x, shape = list(shapes.items())[-1]
    rank = len(shape)

    def stored(value):
        weights[f"w{len(weights)}"] = value
        return f"w{len(weights) - 1}"

    def axis(count=rank):
        return rng.randrange(-count, max(count, 1))

    def broadcast():
        return [rng.choice([length, length, 1]) for length in shape[rng.randint(0, rank) :]]

    def make(*inputs, **attributes):
        given = {key: value for key, value in attributes.items() if value is not None}
        return [node(operator, inputs, [name], **given)]

    def with_lists(since, lists, **attributes):
        if opset < since:
            return make(x, **lists, **attributes)
        return make(x, *(stored(ints(*it)) for it in lists.values()), **attributes)

    def maybe(*values):
        return rng.choice([None, *values])

    operator = rng.choice(OPERATORS.split())
    match operator:
        case "Min" | "Max" if rng.random() < 0.2:
            far = math.inf if operator == "Min" else -math.inf
            return make(*rng.sample([x, stored(floats(broadcast(), (far, 0.5)))], 2))
        case "Add" | "Sub" | "Min" | "Max" | "Sum" | "Mean":
            other = rng.choice([rng.choice(list(shapes)), stored(floats(broadcast()))])
            more = [x] if operator not in ("Add", "Sub") and rng.random() < 0.3 else []
            return make(*rng.sample([x, other], 2), *more)
        case "Mul" | "Div" | "PRelu":
            return make(x, stored(floats(broadcast())))
        case "LeakyRelu":
            return make(x, alpha=maybe(0.5, -2.0))
        case "Clip" if opset < 11:
            return make(x, min=maybe(-1.0, 0.5, -math.inf, -HUGE), max=maybe(1.0, math.inf, HUGE))
        case "Clip":
            ends = [floats([], (-1, 0.25, 2, side * math.inf, side * HUGE)) for side in (-1, 1)]
            return make(x, *(rng.choice(["", stored(end), stored(end)]) for end in ends))
        case "HardSigmoid":
            return make(x, alpha=maybe(-0.5), beta=maybe(0.25))
        case "Dropout" if opset >= 12:
            return make(x, stored(floats([], [0.5])), stored(np.array(False)))
        case "BatchNormalization":
            spatial = maybe(0, 1) if opset < 9 else None
            each = shape[1:] if spatial == 0 else shape[1:2]
            parameters = [*(floats(each) for _ in range(3)), floats(each, (0.25, 0.5, 3))]
            return make(x, *map(stored, parameters), epsilon=maybe(0.5), spatial=spatial)
        case "Conv" if rank > 2:
            groups = rng.choice([1, shape[1]])
            taps = [rng.randint(1, length + 1) for length in shape[2:]]
            kernel = floats([groups * rng.randint(1, 2), shape[1] // groups, *taps])
            bias = rng.choice([[], [stored(floats(kernel.shape[:1]))]])
            rule = rng.choice([None, None, None, "VALID", "SAME_UPPER", "SAME_LOWER"])
            options = {
                "strides": maybe([rng.randint(1, min(2, count)) for count in taps]),
                "dilations": None if rule else maybe([rng.randint(1, 2) for _ in taps]),
                "pads": None if rule else maybe([rng.randint(0, 2) for _ in taps * 2]),
                "kernel_shape": maybe(taps),
            }
            return make(x, stored(kernel), *bias, group=groups, auto_pad=rule, **options)
        case "Split" if rank:
            along = axis()
            first = rng.randint(0, shape[along])
            lists = rng.choice([{}, {"split": [first, shape[along] - first]}])
            count = 2 if opset >= 18 and not lists else None
            [split] = with_lists(13, lists, axis=along, num_outputs=count)
            split.output[:] = rng.sample([name + "p", name + "q"], 2)
            return [split, node("Identity", [name + "p"], [name])]
        case "Expand":
            wanted = [rng.choice([1, length if length > 1 else 2]) for length in [1, *shape]]
            return make(x, stored(ints(*wanted[rng.randint(0, rank) :])))
        case "Tile":
            return make(x, stored(ints(*(rng.randint(1, 2) for _ in shape))))
        case "Where":
            condition = stored(floats(broadcast()) > 0)
            return make(condition, *rng.sample([x, rng.choice(list(shapes))], 2))
        case "MatMul":
            inner = list(shape[-1:])
            if rng.random() < 0.3:
                return make(stored(floats([*rng.choice([[], [2]]), *shape[-2:][:1]])), x)
            if rng.random() < 0.2:
                return make(x, stored(floats([*broadcast()[:-2], *inner, 2])))
            return make(x, stored(floats(inner + rng.choice([[], [3]]))))
        case "Gemm" if rank == 2:
            flip_a, flip_b = rng.random() < 0.2, rng.random() < 0.5
            factor = floats([shape[not flip_a], 2])
            inputs = x, stored(factor.T if flip_b else factor), stored(floats([rng.randint(1, 2)]))
            flips = {"transA": int(flip_a), "transB": int(flip_b)}
            return make(*inputs, alpha=maybe(2.0), beta=maybe(0.0, -0.5), **flips)
        case "ReduceSum" | "ReduceMean" | "ReduceMax" | "ReduceMin" if rank:
            since = 13 if operator == "ReduceSum" else 18
            lists = rng.choice([{}, {"axes": [axis()]}, {"axes": [axis()]}])
            noop = maybe(0, 1) if opset >= since else None
            return with_lists(since, lists, keepdims=maybe(0, 1), noop_with_empty_axes=noop)
        case "Flatten":
            return make(x, axis=maybe(axis(), rank) if rank else 0)
        case "Reshape" if rng.random() < 0.5:
            return [
                node("Shape", [x], [name + "s"]),
                node("Gather", [name + "s", stored(ints(axis()))], [name + "g"]),
                node("Concat", [name + "g", stored(ints(-1))], [name + "c"], axis=0),
                *make(x, name + "c"),
            ]
        case "Reshape":
            return make(x, stored(ints(*rng.choice([[-1], [0, -1], [-1, 1], [0, 1, -1]]))))
        case "Squeeze" if rank:
            return with_lists(13, rng.choice([{}, {"axes": [axis()]}]))
        case "Unsqueeze":
            return with_lists(13, {"axes": [axis(rank + 1)]})
        case "Transpose" if rank:
            return make(x, perm=maybe(rng.sample(range(rank), rank)))
        case "Concat":
            return make(x, rng.choice([x, *shapes]), axis=axis())
        case "Gather":
            indices = rng.choice([np.array(-1), ints(1, 0, -1), ints(0, 0).reshape(2, 1)])
            return make(x, stored(indices), axis=maybe(axis()))
        case "Slice":
            ends = [rng.choice([-1, 1, 2, 2**63 - 1])]
            lists = {"starts": [rng.choice([-9, -2, 0, 1])], "ends": ends, "axes": [axis()]}
            return with_lists(10, lists | ({"steps": [rng.randint(1, 2)]} if opset > 9 else {}))
        case "Cast":
            wide = node("Cast", [x], [name + "d"], to=TensorProto.DOUBLE)
            return [wide, *make(name + "d", to=TensorProto.FLOAT)]
        case "CastLike":
            like = node("Constant", [], [name + "c"], value_float=1.0)
            return [like, *make(x, name + "c")]
    return make(x)


OPERATORS = """
    Add Sub Min Max Mul Div PRelu LeakyRelu Clip MatMul Gemm Gemm ReduceSum ReduceMean ReduceMax
    ReduceMin Flatten Reshape Squeeze Unsqueeze Transpose Concat Gather Slice Cast CastLike
    Identity Dropout Neg Relu Abs Tanh Tanh Sigmoid Sigmoid HardSigmoid Sum Mean Split Expand Tile
    Where Conv Conv Conv Conv BatchNormalization BatchNormalization
"""


def grown():
    """A graph that onnxruntime runs, the size of its batch, and its values: for each sample,
    and for the whole input if that is a column."""
    opset, batch = rng.choice([7, 9, 10, 11, 13, 14, 18, 21]), rng.choice([1, 1, "open", 2, 3])
    declared = rng.choice(
        [[batch, 3], [batch, 2], [batch, 1], [batch, 2, 3], [batch, 2, 3, 2], [3], [3, "open"]]
    )
    shape = [1 if length == "open" else length for length in declared]
    points = [floats(shape, np.arange(-3, 3, 0.125)) for _ in range(3)]
    nodes, shapes, weights = [], {"x": shape}, {}
    length = rng.randint(2, 6)
    while len(shapes) < length:
        name, extended = f"v{len(shapes)}", dict(weights)
        more = step(opset, name, shapes, extended)
        try:
            tried = run(model(nodes + more, declared, extended, opset), points) if more else None
        except REFUSALS:
            continue
        if tried and 0 < tried[0].size <= 50 and tried[0].ndim <= 4:
            nodes, weights, values, shapes[name] = nodes + more, extended, tried, tried[0].shape
    samples = shape[0] if len(shape) > 1 else 1
    pairs = [
        (row.tolist(), expected.tolist())
        for point, value in zip(points, values)
        for row, expected in zip(point.reshape(samples, -1), np.array_split(value.ravel(), samples))
    ]
    wholes = [(it.ravel().tolist(), value.ravel().tolist()) for it, value in zip(points, values)]
    is_column = samples > 1 and shape[1:] == [1]
    return model(nodes, declared, weights, opset), (samples, pairs, wholes if is_column else [])


def old():
    """Graphs of operator set 6, which onnxruntime does not run. NumPy gives their values."""
    shape = [1, 2, 2, 2]
    x, square = floats(shape, np.arange(-3, 3, 0.125)), np.array([[1, 2], [-4, 0.5]], np.float32)
    row, spread = square[1], np.abs(square[0])
    channels = row.reshape(2, 1, 1)

    def case(operator, weights, value, point=x, **attributes):
        graph = alone(operator, *weights, shape=point.shape, opset=6, **attributes)
        return graph, [(point.ravel().tolist(), value.ravel().tolist())]

    normalized = (x - channels) / np.sqrt(spread + 1e-5).reshape(2, 1, 1) * channels + channels
    return [
        case("Add", [row], x + row, broadcast=1),
        case("Sub", [row], x - channels, broadcast=1, axis=1),
        case("Mul", [row], x * row.reshape(2, 1), broadcast=1, axis=2),
        case("Div", [square], x / square.reshape(2, 2, 1), broadcast=1, axis=1),
        case("Div", [square], x / square, broadcast=1),
        case("Mul", [row[:1]], x * row[0], broadcast=1, axis=0),
        case("Sub", [2 * x], -x),
        case("PRelu", [row], np.where(x[0, 0, :1] < 0, row, 1) * x[0, 0, :1], x[0, 0, :1]),
        case("Gemm", [square, row], x[0, 0, 0] @ square + row, x[:, :1, :1], broadcast=1),
        case("BatchNormalization", [row, row, row, spread], normalized, is_test=1),
        case("Dropout", [], x, is_test=1, ratio=0.5),
    ]


def odd():
    def edited(graph, edit):
        edit(graph)
        return graph

    def sliced_to(end, *nodes):
        cut = node("Slice", ["x", "start", "end", "axis"], ["y"])
        return model([*nodes, cut], [1, 3], {"e": ints(end), "start": ints(0), "axis": ints(1)})

    def relu_with(edit):
        return edited(alone("Relu"), edit)

    def convolved(**attributes):
        return alone("Conv", floats([1, 1, 1]), shape=[1, 1, 3], **attributes)

    ones = np.ones(3, np.float32)
    made_true = [node("CastLike", ["five", "no"], ["t"]), node("CastLike", ["t", "x"], ["y"])]
    centred = [node("ReduceMean", ["x"], ["m"], axes=[0]), node("Sub", ["x", "m"], ["y"])]
    counted = [
        node("Shape", ["x"], ["s"], end=1),
        node("Cast", ["s"], ["n"], to=TensorProto.FLOAT),
        node("Div", ["x", "n"], ["y"]),
    ]
    narrowed = node("Cast", ["e"], ["end"], to=TensorProto.INT32)
    own_relu = helper.make_function("", "Relu", ["a"], ["b"], [node("Neg", ["a"], ["b"])], [])
    sparse = helper.make_sparse_tensor(
        numpy_helper.from_array(ones, "w"), numpy_helper.from_array(ints(0, 1, 2)), [3]
    )
    twin = numpy_helper.from_array(-ones, "w0")
    slope = helper.make_attribute("alpha", 2.0)
    return [
        (model(centred, [2, 2], {}), "a batch of 2"),
        (model(counted, [4, 2], {}, 15), "a batch of 4"),
        (alone("Gather", ints(0), shape=[2, 3]), "a batch of 2"),
        (sliced_to(2**63 - 1, narrowed), "fit in 32 bits"),
        (sliced_to(2**62, node("Add", ["e", "e"], ["end"])), "fit in 32 bits"),
        (sliced_to(3, node("Neg", ["e"], ["n"]), node("Div", ["n", "e"], ["end"])), "not negative"),
        (model(made_true, [1, 3], {"five": ints(5), "no": np.array(False)}, 15), "into truths"),
        (alone("Equal", ones), "only constant integers"),
        (alone("Add", ones * np.inf), "a value is infinite"),
        (alone("Mul", ones * np.inf), "a value is infinite"),
        (alone("Max", ones * np.inf), "a value is infinite"),
        (alone("Clip", ones[0] * np.nan), "NaN"),
        (alone("Dropout", ones[0] / 2, np.array(True)), "training mode"),
        (alone("Dropout", opset=6), "training mode"),
        (alone("BatchNormalization", *[ones] * 4, opset=6), "training mode"),
        (alone("BatchNormalization", *[ones] * 4, opset=15, training_mode=1), "training mode"),
        (alone("BatchNormalization", *[ones] * 4, outputs="yabcd"), "training mode"),
        (alone("BatchNormalization", *[-ones] * 4, epsilon=1.0), "above 0"),
        (alone("BatchNormalization", *[ones] * 4, shape=[1, 2, 3]), "do not fit"),
        (alone("Split", axis=1, outputs="yz"), "do not match"),
        (alone("Split", ints(4, -1), axis=1, outputs="yz"), "do not match"),
        (alone("Split", axis=1, outputs="yz", opset=18, num_outputs=3), "do not match"),
        (alone("Expand", ints(1, 2)), "do not fit"),
        (alone("Tile", ints(2**62, 2**62)), "too large"),
        (convolved(kernel_shape=[2]), "not that of its weights"),
        (convolved(auto_pad="VALID", pads=[1, 0]), "`pads` and `auto_pad`"),
        (convolved(auto_pad="SAME_UPPER", strides=[3]), "would cut"),
        (convolved(strides=[0]), "from 1 to"),
        (convolved(group=2), "do not fit"),
        (alone("Add", ones, shape=[1, 3, 3], opset=6), "only with `broadcast`"),
        (alone("Add", ones, opset=6, broadcast=1, axis=2), "out of range"),
        (alone("PRelu", ones, shape=[1, 3, 3], opset=6), "programs differ"),
        (alone("Softmax"), "`Softmax` is not supported"),
        (alone("Squeeze", ints()), "list of axes is empty"),
        (alone("Slice", ints(1, 1), ints(3, 3), ints(1, -1)), "an axis twice"),
        (alone("Reshape", ints(0, 3), opset=14, allowzero=1), "cannot become"),
        (alone("Reshape", ints(-2, 3)), "has no meaning"),
        (alone("Flatten", axis=3), "out of range"),
        (alone("Add", ones, broadcast=1), "no attribute `broadcast`"),
        (alone("Add", ones, ones), "3 inputs"),
        (alone("Clip", min=0.0), "no attribute `min`"),
        (alone("ReduceMean", ints(1)), "2 inputs"),
        (alone("ReduceMean", keepdims=2), "must be 0 or 1"),
        (alone("LeakyRelu", alpha=2), "of the type Float"),
        (alone("PRelu", ones.reshape(3, 1)), "do not fit"),
        (alone("Gemm", np.eye(3, dtype=np.float32), ones.reshape(3, 1)), "do not fit"),
        (alone("Relu", domain="mine"), "`mine.Relu` is not supported"),
        (alone("Relu", opset=5), "too old"),
        (relu_with(lambda it: it.ClearField("opset_import")), "no operator set"),
        (relu_with(lambda it: it.opset_import.add(domain="ai.onnx", version=9)), "several"),
        (relu_with(lambda it: it.functions.append(own_relu)), "of its own"),
        (relu_with(lambda it: it.graph.sparse_initializer.append(sparse)), "sparse"),
        (relu_with(lambda it: it.graph.input.append(it.graph.input[0])), "named `x`"),
        (relu_with(lambda it: it.graph.node.append(node("Neg", ["x"], ["y"]))), "named `y`"),
        (edited(alone("Add", ones), lambda it: it.graph.initializer.append(twin)), "named `w0`"),
        (
            edited(
                alone("LeakyRelu", alpha=0.5), lambda it: it.graph.node[0].attribute.append(slope)
            ),
            "is repeated",
        ),
    ]


if __name__ == "__main__":
    kinds = {"odd": odd, "old": old, "random": lambda: [grown() for _ in range(1500)]}
    graphs = kinds[sys.argv[1]]()
    for index, (graph, _) in enumerate(graphs):
        Path(sys.argv[2], f"{index}.onnx").write_bytes(graph.SerializeToString())
    print(json.dumps([expected for _, expected in graphs]))
