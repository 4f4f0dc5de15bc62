import tomllib
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import control
import numpy as np
import onnx
import opacert
import pytest
import scipy.io
import scipy.signal
import scipy.sparse
from conftest import assert_brackets
from onnx import helper, numpy_helper
from opacert import InputError, Problem

A, B, C = np.array([[-0.5, 0.3], [0.2, -0.4]]), np.array([[1], [0]]), np.array([[0, 1]])
QUESTION = {
    "delta": 0.5,
    "states": ["x1", "x2"],
    "inputs": ["u1"],
    "outputs": ["y1"],
    "input": {"u1": (0, 2)},
    "initial": "0 <= x1 <= 6 and x2 == 0",
    "secret": "x1 >= 5",
    "non_secret": "x1 <= 4",
}
SAMPLED = {"time": "continuous", "dt": 0.5, **QUESTION}


def sampled_threshold(a, c):
    """A gap of 2 in the first state, at its widest in the output."""
    step = scipy.linalg.expm(0.5 * a)
    return max(2 * abs(c @ np.linalg.matrix_power(step, k))[0, 0] for k in range(100))


def model_of(problem):
    return tomllib.loads(problem.to_toml())["model"]


def test_keywords_keep_their_digits_their_order_and_their_text():
    problem = Problem(
        delta={"a b": Fraction(1, 3)},
        state={"θ": {"values": range(2)}, "x": np.array([-np.inf, 0.1], dtype=np.float32)},
        constants={"k": Decimal("0.10000000000000000000001"), "n": np.int64(3), "tiny": 1e-300},
        output={'say "x"\\': "x"},
        horizon=3,
        secret="x < 0\n and θ == 1",
    )
    read = tomllib.loads(problem.to_toml())
    assert list(read["state"].items()) == [("θ", {"values": [0, 1]}), ("x", [-np.inf, 0.1])]
    assert read["constants"] == {"k": "0.10000000000000000000001", "n": 3, "tiny": 1e-300}
    assert (read["delta"], read["output"]) == ({"a b": "1/3"}, {'say "x"\\': "x"})
    other = tomllib.loads(problem.replace(horizon=None, constants={"n": 4}).to_toml())
    assert "horizon" not in other and other["constants"] == read["constants"] | {"n": 4}
    assert tomllib.loads(problem.to_toml()) == read


def test_a_mistake_is_shown_in_the_text_that_was_written():
    problem = Problem(delta=1, state={"x": (0, 1)}, dynamics={"x": "z"}, output={"y": "x"})
    with pytest.raises(InputError, match=r'(?s)--> problem.toml:\d+.*x = "z"'):
        opacert.verify(problem.replace(secret="x < 0.5"))
    with pytest.raises(TypeError, match="horizn"):
        Problem(horizn=3)
    with pytest.raises(InputError, match="`state.x` holds"):
        Problem(state={"x": {0, 1}})


def test_every_way_to_give_a_plant_gives_the_same_model():
    sparse = {"A": scipy.sparse.csc_array(A), "B": B, "C": C}
    scipy.io.savemat("top.mat", sparse | {"E": scipy.sparse.eye_array(2), "d": 7})
    scipy.io.savemat("struct.mat", {"plant": {"a": sparse["A"], "b": B, "c": C}})
    np.savez("all.npz", A=A, B=B, C=C)
    scipy.sparse.save_npz("a.npz", sparse["A"])
    problems = [
        Problem.from_matrices(A.tolist(), B, C, **SAMPLED),
        Problem.from_matrices(Path("a.npz"), B, C, **SAMPLED),
        *(Problem.from_file(name, **SAMPLED) for name in ["top.mat", "struct.mat", "all.npz"]),
        Problem.from_system(control.ss(A, B, C, 0), dt=0.5, **QUESTION),
        Problem.from_system(scipy.signal.StateSpace(A, B, C, 0), dt=0.5, **QUESTION),
    ]
    solved = {opacert.verify(it).contents["problem.toml"] for it in problems}
    assert len(solved) == 1
    assert_brackets(opacert.bound(problems[0]), sampled_threshold(A, C))


@pytest.mark.parametrize("system", [control.tf([2], [1, 3, 2]), scipy.signal.lti([2], [1, 3, 2])])
def test_a_transfer_function_has_its_own_package_s_states(system):
    realised = control.ss(system) if isinstance(system, control.LTI) else system.to_ss()
    bracket = opacert.bound(Problem.from_system(system, dt=0.5, **QUESTION))
    assert_brackets(bracket, sampled_threshold(realised.A, realised.C))


def test_the_time_base_and_the_names_are_the_system_s():
    named = control.ss(A, B, C, 0, 0.1, states=["core", "wall[0]"], inputs="power")
    model = model_of(Problem.from_system(named))
    assert (model["time"], model["states"]) == ("discrete", ["core", "wall[0]"])
    assert "dt" not in model and "C" not in model_of(
        Problem.from_system(named, output={"y": "core"})
    )
    assert model_of(Problem.from_system(scipy.signal.dlti(A, B, C, 0)))["time"] == "discrete"
    for system, dt, cause in [
        (named, 0.2, "discrete already"),
        (control.ss(A, B, C, 0), None, "give the observer's sampling time"),
        (control.ss(A, B, C, 0, None), 1, "dt=None"),
    ]:
        with pytest.raises(InputError, match=cause):
            Problem.from_system(system, dt=dt)


def test_python_control_s_own_names_and_its_feedthrough_are_kept():
    problem = Problem.from_system(
        control.ss(0.5, 1, 1, 2, True),
        delta=0.1,
        input={"u[0]": (1, 1)},
        initial="0 <= x[0] <= 1",
        secret="x[0] == 1",
        non_secret="x[0] == 0",
    )
    [episode] = opacert.verify(problem).runs()
    # Such an output is seen one step late.
    assert list(episode.secret["y[0]"][:2]) == [0, 3]


def test_a_matrix_may_hold_formulas_of_constants():
    formulas = [["-loss", 0.3], [0.2, -0.4]]
    problem = Problem.from_matrices(formulas, B, C, constants={"loss": 9}, **SAMPLED)
    assert_brackets(opacert.bound(problem, set={"loss": 0.5}), sampled_threshold(A, C))


def test_what_would_be_misread_is_refused():
    scipy.io.savemat("mass.mat", {"A": A, "E": 2 * np.eye(2)})
    scipy.io.savemat("two.mat", {"one": {"A": A}, "other": {"A": A}})
    np.savez("pickled.npz", A=scipy.sparse.csr_array(A))
    Path("text.mat").write_text("A = [1 2]")
    for name, cause in [
        ("mass.mat", "E x'"),
        ("two.mat", "holds 2 among one, other"),
        ("pickled.npz", "cannot read"),
        ("text.mat", "cannot read"),
        ("absent.mat", "cannot read"),
    ]:
        with pytest.raises(InputError, match=cause):
            Problem.from_file(name, time="discrete")
    for matrix, cause in [
        ([[1, np.nan]], "not finite in row 1, column 2"),
        ([[1j]], "not real"),
        ([[1, 2], [3]], "differ in length"),
        (scipy.sparse.eye_array(10**6), "the limit is 1000"),
    ]:
        with pytest.raises(InputError, match=cause):
            Problem.from_matrices(matrix, time="discrete")


def controlled(network):
    return Problem(
        delta=1.5,
        state={"x": (-4, 4)},
        networks={"pilot": network},
        dynamics={"x": "x + pilot(x)"},
        output={"y": "x"},
        initial="0 <= x <= 2",
        secret="x > 1",
    )


def assert_halves(problem):
    [episode] = opacert.verify(problem).runs(steps=2, start={"x": 2})
    assert list(episode.secret["x"]) == [2, 1, 0.5]


def halving_network():
    value = [helper.make_tensor_value_info(it, onnx.TensorProto.FLOAT, [1, 1]) for it in "xy"]
    weight = numpy_helper.from_array(np.array([[-0.5]], dtype=np.float32), "w")
    node = helper.make_node("MatMul", ["x", "w"], ["y"])
    graph = helper.make_graph([node], "pilot", value[:1], value[1:], [weight])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])


def test_a_network_is_a_model_a_file_or_its_layers():
    side_file = {"save_as_external_data": True, "location": "net.onnx.data", "size_threshold": 0}
    onnx.save(halving_network(), "net.onnx", **side_file)
    for network in [halving_network(), "net.onnx", [{"weights": -np.eye(1) / 2, "bias": [0]}]]:
        assert_halves(controlled(network))
    controlled("net.onnx").save("saved/plant.toml")
    assert_halves("saved/plant.toml")
    with pytest.raises(FileExistsError):
        controlled(halving_network()).save("saved/plant.toml")


def test_a_torch_module_is_taken_as_deployed():
    torch = pytest.importorskip("torch", reason="torch is optional")
    layers = [torch.nn.Linear(1, 1), torch.nn.ReLU(), torch.nn.Dropout(), torch.nn.Linear(1, 1)]
    for layer, weight in [(layers[0], 1.0), (layers[3], -0.5)]:
        torch.nn.init.constant_(layer.weight, weight)
        torch.nn.init.zeros_(layer.bias)
    module = torch.nn.Sequential(*layers)
    assert_halves(controlled(module))
    assert module.training
