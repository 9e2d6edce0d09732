"""A tensor's quantization record (rules.md, Q001 to Q004)."""

from .findings import Findings
from .model import (
    CONSTANT,
    ELEMENTS,
    NC4HW4,
    NONE,
    PER_AXIS,
    PER_BLOCK,
    PER_TENSOR,
    SCHEMES,
    STRIPPED,
    Graph,
    Model,
    Quantization,
    Tensor,
)

# The types that scales may have. A value whose exponent bits are all set is infinite or NaN.
EXPONENT_BITS = {"f32": 0x7F800000, "f16": 0x7C00, "bf16": 0x7F80}
F32_MAGNITUDE = 0x7FFFFFFF
CONSTANTS = (CONSTANT, STRIPPED)


def integer_range(element: int) -> range | None:
    name, bits = ELEMENTS[element]
    return {f"u{bits}": range(2**bits), f"i{bits}": range(-(2**bits) // 2, 2**bits // 2)}.get(name)


def check_quantization(model: Model, graph: Graph, tensor: Tensor, findings: Findings) -> None:
    quant = tensor.quantization
    if quant is None or not tensor.known_element or not findings.require(quant.scheme in SCHEMES, "T002"):
        return
    findings.require(quant.reserved == 0, "C010")
    findings.require(quant.scheme != PER_TENSOR or quant.axis == 0, "C010")
    if quant.scheme != PER_BLOCK:
        findings.require(quant.block_size == quant.scales == quant.zero_points == 0, "C010")

    values = integer_range(tensor.element)
    fits = values is not None and all(zero_point in values for _, zero_point in quant.pairs)
    findings.require(fits and not tensor.containers, "Q004")
    for scale, _ in quant.pairs:
        exponent = scale & EXPONENT_BITS["f32"]
        usable = scale & F32_MAGNITUDE or tensor.role in CONSTANTS
        if findings.require(usable and exponent != EXPONENT_BITS["f32"], "Q001"):
            findings.require(exponent != 0, "Q002")

    if quant.scheme == PER_TENSOR:
        findings.require(len(quant.pairs) == 1, "Q003")
    elif findings.require(quant.axis < len(tensor.dims), "Q003"):
        if quant.scheme == PER_AXIS:
            findings.require(tensor.dims[quant.axis] == len(quant.pairs), "Q003")
        else:
            check_blocks(model, graph, tensor, quant, findings)


def check_blocks(model: Model, graph: Graph, tensor: Tensor, quant: Quantization, findings: Findings) -> None:
    indices = [quant.scales] if quant.zero_points == NONE else [quant.scales, quant.zero_points]
    sound = findings.require(all(index < len(graph.tensors) for index in indices), "G002")
    sound &= findings.require(tensor.role in CONSTANTS and tensor.fixed, "Q003")
    sound &= findings.require(quant.block_size > 0 and not quant.pairs, "Q003")
    if not sound:
        return
    blocks = list(tensor.dims)
    blocks[quant.axis] = -(-blocks[quant.axis] // quant.block_size)
    scales, *zero_points = parts = [graph.tensors[index] for index in indices]
    for part in parts:
        findings.require(part.role in CONSTANTS and part.dims == blocks, "Q003")
        findings.require(not part.quantization and not part.containers and part.layout != NC4HW4, "Q003")
    findings.require(all(part.element == tensor.element for part in zero_points), "Q003")
    name, bits = ELEMENTS[scales.element if scales.known_element else 0]
    if findings.require(name in EXPONENT_BITS, "Q003"):
        data = model.inline_data(scales) or b""
        for start in range(0, len(data), bits // 8):
            scale = int.from_bytes(data[start : start + bits // 8], "little")
            findings.require(scale & EXPONENT_BITS[name] != EXPONENT_BITS[name], "Q001")
