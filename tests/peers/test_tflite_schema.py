"""Our descriptions of TFLite and Circle against the schemas in their makers' packages."""

import subprocess

import pytest
from running import BIN

from bench.flatbuffers_schema import SCALAR_BYTES, read_schema

# The descriptions are shared where only a name differs.
CIRCLE_NAMES = {"adjoint_lhs": "adj_x", "adjoint_rhs": "adj_y"}


def describe(schema, table, path):
    """The lines that `test_flatbuffers --print` gives."""
    yield f"{path} is {table}"
    for number, field in enumerate(schema.tables[table]):
        if field is None:
            continue
        name = CIRCLE_NAMES.get(field.name, field.name).replace("options2", "options_2")
        place, plural = f"{path}.{name}", "s" if field.is_vector else ""
        if field.type in schema.unions:
            yield f"{place} {number} union"
            for tag, member in sorted(schema.unions[field.type].items()):
                yield from describe(schema, member, f"{place}.{tag}")
        elif field.type in schema.tables:
            yield f"{place} {number} table{plural}"
            yield from describe(schema, field.type, place)
        elif field.type == "string":
            yield f"{place} {number} string{plural}"
        else:
            kind = "float" if field.type.startswith("float") else "int"
            yield f"{place} {number} {kind}{plural} {SCALAR_BYTES[field.type]}"


@pytest.mark.parametrize(
    ("identifier", "module"),
    [("TFL3", "ai_edge_litert.schema_py_generated"), ("CIR0", "circle_schema.v0_10.circle")],
)
def test_every_table_field_and_union_member_agrees(identifier, module):
    schema = read_schema(pytest.importorskip(module))
    command = [BIN / "test_flatbuffers", "--print"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    ours = [line for line in lines if line.startswith(identifier)]
    assert ours == list(describe(schema, "Model", identifier))
    assert {line.split()[2] for line in ours if line.split()[1] == "is"} == set(schema.tables)
