"""irp_relayout gives the bytes and dims that NumPy's transpose does."""

from itertools import product

import numpy as np
import pytest

from bench.layout_library import FILTER_ORDERS, Library, as_numpy_does, labels, noise

SHAPES = [(5, 7, 3, 19), (33, 17, 3, 3), (1, 3, 1, 131), (9, 8, 5, 1), (1, 1, 1, 1), (3, 0, 5, 2)]


@pytest.fixture(scope="module")
def library(tmp_path_factory: pytest.TempPathFactory) -> Library:
    return Library(tmp_path_factory.mktemp("layout"), "-O1")


@pytest.mark.parametrize("width", [1, 2, 4, 8])
@pytest.mark.parametrize(
    "orders", [FILTER_ORDERS, ["nchw", "nhwc", "nc4hw4"]], ids=["filters", "activations"]
)
def test_every_pair_of_layouts(library: Library, orders: list[str], width: int) -> None:
    for dims, source in product(SHAPES, orders):
        data = noise(dims, source, width)
        for target in orders:
            expected = as_numpy_does(data, dims, (source, target))
            out = np.full(expected.size, 255, data.dtype)
            result = library.prepare(data, dims, (source, target), out)()
            assert out.tobytes() == expected.tobytes(), (dims, source, target)
            assert result.size == expected.nbytes
            assert result.type.dim[:4] == [dims[labels(source).index(label)] for label in labels(target)]
            assert result.axis[:4] == [labels(target).index(label) for label in labels(source)]
