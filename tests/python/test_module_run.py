"""How arrays reach a run and come back."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import irpack

VALID = Path(__file__).parents[2] / "corpus/valid"
X = np.arange(6, dtype=np.float32).reshape(2, 3)
ODD_NAME = b"y\xff".decode(errors="surrogateescape")


@pytest.fixture
def difference(write) -> irpack.Model:
    """(x - y) * k, where k has a default and y's name is not UTF-8."""
    tensors = [
        {"name": "k", "type": "f32", "shape": [], "data": [2]},
        {"name": "x", "type": "f32", "shape": ["n", 3]},
        {"name": {"hex": "79ff"}, "type": "f32", "shape": ["n", 3]},
    ]
    nodes = [
        {"op": "Sub", "inputs": ["x", 2], "outputs": ["d"]},
        {"op": "Mul", "inputs": ["d", "k"], "outputs": ["e"]},
    ]
    return irpack.load(write(tensors, ["k", "x", 2], ["e", "d"], nodes))


def echo(write, element: str, shape: list, **more) -> Path:
    return write([{"name": "x", "type": element, "shape": shape, **more}], ["x"], ["x"])


def test_inputs_go_by_name_or_by_position(difference: irpack.Model) -> None:
    assert [(port.name, port.has_default) for port in difference.inputs] == [
        ("k", True),
        ("x", False),
        (ODD_NAME, False),
    ]
    np.testing.assert_array_equal(irpack.run(difference, [X * 4, X]), [X * 6, X * 3], strict=True)
    outputs = irpack.run(difference.path, {ODD_NAME: X * 4, "x": X, "k": np.float32(-1)})
    np.testing.assert_array_equal(outputs, [X * 3, X * -3], strict=True)
    assert all(output.flags.writeable and output.flags.aligned for output in outputs)
    assert irpack.run(difference, [X[:0], X[:0]])[0].shape == (0, 3)


@pytest.mark.parametrize(
    "array",
    [
        np.asfortranarray(X),
        X[::-1, ::-1],
        np.broadcast_to(X[0], (2, 3)),
        X.astype(">f4"),
        X.astype(">f4")[:, ::-1],
    ],
)
def test_strides_and_byte_order_make_no_difference(array: np.ndarray, write) -> None:
    (output,) = irpack.run(echo(write, "f32", [2, 3]), array)
    assert output.tolist() == array.tolist()


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ([X.astype(np.float64), X], "tensor 'x'.* given as float64, expected float32"),
        ([X.view(np.int32), X], "given as int32"),
        ([X.T, X], r"given as f32\[3,2\], expected f32\[n,3\]"),
        ([X, X[:1]], "dimension 'n' is 1 here, and 2 elsewhere"),
        (X, r"given is 1; the model needs 'x', 'y\\xff'"),
        ([X, X, X], "given is 3"),
        ({"x": X}, "is not given"),
        ({"x": X, "z\n": X}, r"no input 'z\\x0a'"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(difference: irpack.Model, inputs, words: str) -> None:
    with pytest.raises(irpack.UsageError, match=f"(?i){words}") as raised:
        irpack.run(difference, inputs)
    assert [finding.rule for finding in raised.value.findings] == ["R002"]


@pytest.mark.parametrize(
    ("element", "array", "words"),
    [
        ("f8e5m2", np.ones(1, ml_dtypes.float8_e4m3fn), "given as float8_e4m3fn"),
        ("bf16", np.ones(1, np.uint16), "given as uint16"),
        ("i4", np.int8([8]), "outside -8 to 7"),
        ("i4", np.int8([-9]), "outside -8 to 7"),
        ("u2", np.uint8([4]), "outside 0 to 3"),
        ("string", np.ones(1), "holds float"),
        ("opaque", np.ones(1), "no array"),
    ],
)
def test_nothing_is_cast_or_cut(element: str, array: np.ndarray, words: str, write) -> None:
    with pytest.raises(irpack.UsageError, match=words):
        irpack.run(echo(write, element, [1]), array)


def test_strings_and_blocked_tensors_pass_through(write) -> None:
    for given, expected in (
        (["é", b"a\0", ""], ["é".encode(), b"a\0", b""]),
        (np.array(["ab", "c"]), [b"ab", b"c"]),
        ([], []),
    ):
        assert irpack.run(echo(write, "string", ["n"]), [given])[0].tolist() == expected
    planes = np.arange(30, dtype=np.float32).reshape(1, 5, 2, 3)
    (output,) = irpack.run(echo(write, "f32", planes.shape, layout="nc4hw4"), planes)
    np.testing.assert_array_equal(output, planes, strict=True)


def test_an_entry_is_chosen_by_name(tmp_path: Path) -> None:
    graph = """{"tensors": [{"name": "c", "type": "i32", "shape": [], "data": [%d]}], "outputs": ["c"]}"""
    path = tmp_path / "a.json"
    entries = '[{"name": "a", "graph": 1}, {"name": "b", "graph": 0}]'
    path.write_text(f'{{"irpack": 1, "graphs": [{graph % 5}, {graph % 7}], "entries": {entries}}}')
    assert [irpack.run(path, entry=name) for name in (None, "a", "b")] == [[7], [7], [5]]
    with pytest.raises(irpack.UsageError, match="no entry 'c'; it has 'a', 'b'"):
        irpack.run(path, entry="c")


@pytest.mark.parametrize(("budget", "words"), [("max_memory", "bytes"), ("max_steps", "steps")])
def test_a_budget_stops_a_run(difference: irpack.Model, budget: str, words: str) -> None:
    with pytest.raises(irpack.CouldNotCheckError, match=f"error .*{words}") as raised:
        irpack.run(difference, [X, X], **{budget: 1})
    assert raised.type is irpack.CouldNotCheckError


def test_a_fault_in_the_data_names_its_node(write) -> None:
    node = {"name": "ratio", "op": "Div", "inputs": ["x", "x"], "outputs": ["y"]}
    with pytest.raises(irpack.InvalidModelError) as raised:
        irpack.run(write([{"name": "x", "type": "i32", "shape": []}], ["x"], ["y"], [node]), [np.int32(0)])
    assert raised.value.findings[0].place.node_name == "ratio"


def test_threads_share_a_model(difference: irpack.Model) -> None:
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda k: irpack.run(difference, [X * k, X])[1], range(40)))
    np.testing.assert_array_equal(found, [X * (k - 1) for k in range(40)])


@pytest.mark.parametrize("call", [irpack.validate, irpack.load])
def test_python_goes_on_while_a_call_waits(call, tmp_path: Path) -> None:
    """If the call held the GIL, the writer could never close the pipe."""
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[(VALID / "relu.irp").read_bytes()], daemon=True).start()
    assert call(pipe).format == "irp"
