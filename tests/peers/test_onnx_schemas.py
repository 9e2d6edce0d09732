"""Each operator that we translate has, in each opset, the signature that onnx.defs gives it.

A model holds many unrelated nodes, each a probe of one fact. Operands that a probe is not about come from
a vendor's operator, so nothing is known of them.
"""

import functools
import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import onnx
import pytest
from onnx import AttributeProto, TensorProto, defs, helper

BIN = Path(os.environ["IRPACK_BIN"])
TABLE = Path(__file__).parents[2] / "convert" / "onnx" / "operators.c"
OPERATORS = sorted(set(re.findall(r'^    \{"(\w+)", \d', TABLE.read_text(), re.MULTILINE)))
OPSETS = range(7, 27)
ELEMENTS = {name.lower(): code for name, code in TensorProto.DataType.items() if code}
UNBOUNDED = 2**31 - 1
VALUES = {
    AttributeProto.INT: 1,
    AttributeProto.INTS: [1],
    AttributeProto.FLOAT: 1.0,
    AttributeProto.FLOATS: [1.0],
    AttributeProto.STRING: "word",
    AttributeProto.STRINGS: ["word"],
    AttributeProto.TENSOR: helper.make_tensor("", TensorProto.FLOAT, [1], [1]),
    AttributeProto.GRAPH: helper.make_graph([], "body", [], [onnx.ValueInfoProto(name="unknown")]),
}

# Defined by ONNX or by onnxruntime, with another meaning than ours.
UNCHECKED = {("Scan", 8), *(("LayerNormalization", opset) for opset in range(7, 17))}

# Probes that a schema allows and we refuse.
STRICTER = {
    "BatchNormalization": "3 outputs",  # only with training_mode
    "Erf": r"type u?int\d+",  # withdrawn in opset 13
    "Resize": r"type complex\d+",  # interpolation is defined for real numbers
    "Split": "attribute axis",  # from opset 18 it needs sizes or their count as well
    "Upsample": r"type complex\d+",
}


class Probe(NamedTuple):
    rule: str
    refused: bool
    inputs: list[str]
    outputs: int
    attributes: dict[str, int]


def find_schema(name: str, opset: int) -> defs.OpSchema | None:
    schema = defs.get_schema(name, opset) if defs.has(name, opset) else None
    return None if schema is None or schema.deprecated else schema


def attribute_kinds(schema: defs.OpSchema) -> dict[str, int]:
    return {name: int(attribute.type) for name, attribute in schema.attributes.items()}


def probes(schema: defs.OpSchema) -> dict[str, Probe]:
    kinds = attribute_kinds(schema)
    required = {name: kind for name, kind in kinds.items() if schema.attributes[name].required}
    plain = Probe("", False, ["unknown"] * schema.min_input, schema.min_output, required)
    found = {}
    for element in ELEMENTS:
        refused = f"tensor({element})" not in schema.inputs[0].types
        found[f"type {element}"] = plain._replace(
            rule="O007", refused=refused, inputs=[element, *plain.inputs[1:]]
        )
    for count in {schema.min_input - 1, schema.min_input, schema.max_input, schema.max_input + 1}:
        if 0 <= count < UNBOUNDED:
            refused = not schema.min_input <= count <= schema.max_input
            found[f"{count} inputs"] = plain._replace(
                rule="O003", refused=refused, inputs=["unknown"] * count
            )
    for count in {schema.min_output - 1, schema.min_output, schema.max_output, schema.max_output + 1}:
        if 0 <= count < UNBOUNDED:
            refused = not schema.min_output <= count <= schema.max_output
            found[f"{count} outputs"] = plain._replace(rule="O003", refused=refused, outputs=count)
    ever = {"no_such_attribute": AttributeProto.INT}
    for opset in range(1, OPSETS.stop):
        if other := find_schema(schema.name, opset):
            ever |= attribute_kinds(other)
    for name, kind in (ever | kinds).items():
        found[f"attribute {name}"] = plain._replace(
            rule="O005", refused=name not in kinds, attributes=required | {name: kind}
        )
    for name in required:
        others = {other: kind for other, kind in required.items() if other != name}
        found[f"without {name}"] = plain._replace(rule="O005", refused=True, attributes=others)
    return found


@functools.cache
def probe_graph(operator: str, version: int) -> tuple[onnx.GraphProto, dict[str, Probe]]:
    """Version 0 stands for an opset without the operator."""
    absent = {"undefined": Probe("O002", True, ["unknown"], 1, {})}
    found = probes(defs.get_schema(operator, version)) if version else absent
    inputs = [helper.make_tensor_value_info(name, code, None) for name, code in ELEMENTS.items()]
    graph = helper.make_graph([], "probes", inputs, inputs[:1])
    graph.node.add(op_type="Source", domain="vendor", output=["unknown"])
    for name, probe in found.items():
        graph.node.add(
            name=name,
            op_type=operator,
            input=probe.inputs,
            output=[f"{name} {index}" for index in range(probe.outputs)],
            attribute=[helper.make_attribute(key, VALUES[kind]) for key, kind in probe.attributes.items()],
        )
    return graph, found


def test_the_operator_table_is_read() -> None:
    assert {"Abs", "Conv", "Xor"} <= set(OPERATORS)


@pytest.mark.parametrize("operator", OPERATORS)
def test_each_opset_agrees_with_onnx(operator: str, tmp_path: Path) -> None:
    expected = {}
    for opset in OPSETS:
        if (operator, opset) in UNCHECKED:
            continue
        schema = find_schema(operator, opset)
        graph, expected[opset] = probe_graph(operator, schema.since_version if schema else 0)
        imports = [helper.make_opsetid("", opset), helper.make_opsetid("vendor", 1)]
        onnx.save(helper.make_model(graph, opset_imports=imports), tmp_path / f"{opset:02}.onnx")
    done = subprocess.run(
        [BIN / "irvalidate", "--format", "json", tmp_path], capture_output=True, check=False
    )
    assert done.returncode == 1, done.stderr
    differences: dict[tuple[str, str], list[int]] = {}
    for (opset, found), report in zip(expected.items(), json.loads(done.stdout)["files"], strict=True):
        assert not report["findings_capped"]
        said = {(f["place"].get("node_name"), f["rule"]): f["message"] for f in report["findings"]}
        for name, probe in found.items():
            message = said.get((name, probe.rule))
            excused = not probe.refused and re.fullmatch(STRICTER.get(operator, ""), name)
            if (message is not None) != probe.refused and not excused:
                differences.setdefault((name, message or "not refused"), []).append(opset)
    assert not differences, str(differences)
