"""The module is the one that CMake puts together in $IRPACK_BIN/python, beside the commands."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(os.environ["IRPACK_BIN"], "python").resolve()))


@pytest.fixture
def write(tmp_path: Path) -> Callable[..., Path]:
    """Writes a model of one graph in the JSON form."""

    def write_model(tensors: list, inputs: list, outputs: list, nodes: tuple | list = ()) -> Path:
        graph = {"tensors": tensors, "inputs": inputs, "outputs": outputs, "nodes": nodes}
        path = tmp_path / "model.json"
        path.write_text(json.dumps({"irpack": 1, "graphs": [graph]}))
        return path

    return write_model
