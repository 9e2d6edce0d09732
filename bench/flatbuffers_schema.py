"""Recovers a FlatBuffers schema from the Python module that flatc generated from it."""

import importlib
import inspect
import pkgutil
import re
from dataclasses import dataclass
from types import ModuleType

SCALAR_BYTES = {"bool": 1, "float32": 4, "float64": 8} | {
    f"{sign}int{8 * size}": size for sign in ("", "u") for size in (1, 2, 4, 8)
}


@dataclass(frozen=True)
class Field:
    name: str
    type: str  # a scalar, "string", a table or a union
    is_vector: bool = False


@dataclass(frozen=True)
class Schema:
    tables: dict[str, list[Field | None]]  # by field number; None is a deprecated field
    unions: dict[str, dict[int, str]]


def _field(table: type, unpacker: str, accessor: str) -> tuple[int, Field] | None:
    source = inspect.getsource(getattr(table, accessor))
    slot = re.search(r"self\._tab\.Offset\((\d+)\)", source)
    if not slot or "VectorLen" in source or "AsNumpy" in source or "o == 0" in source:
        return None
    name = re.sub(r"(?<=.)(?=[A-Z])", "_", accessor).lower()
    if scalar := re.search(r"Get\(flatbuffers\.number_types\.(\w+)Flags", source):
        kind = scalar[1].lower()
    elif "_tab.String(" in source:
        kind = "string"
    elif "_tab.Union(" in source:
        kind = re.findall(rf"(\w+)Creator\(self\.\w+, \w+\.{accessor}\(\)\)", unpacker)[0]
    else:
        kind = re.findall(r"obj = (?:\w+\.)*(\w+)\(\)", source)[0]
    return int(slot[1]) // 2 - 2, Field(name, kind, "self, j" in source)


def read_schema(module: ModuleType) -> Schema:
    """The tables and unions of a module, or a package of them, that was generated with the object API."""
    schema = Schema({}, {})
    names = dict(vars(module))
    for part in pkgutil.iter_modules(getattr(module, "__path__", []), f"{module.__name__}."):
        names |= dict(inspect.getmembers(importlib.import_module(part.name), callable))
    for name, value in names.items():
        if f"{name}Creator" in names and inspect.isclass(value):
            schema.unions[name] = {n: m for m, n in vars(value).items() if m[0] != "_" and n}
        elif hasattr(value, "GetRootAs"):
            unpacker = inspect.getsource(names[f"{name}T"]._UnPack)
            accessors = [key for key, item in vars(value).items() if inspect.isfunction(item)]
            fields = dict(filter(None, (_field(value, unpacker, key) for key in accessors)))
            schema.tables[name] = [fields.get(i) for i in range(max(fields, default=-1) + 1)]
    return schema


def as_fbs(schema: Schema, namespace: str, identifier: str) -> str:
    """Source for flatc, with all that bears on verifying: enums are integers, and defaults are left out."""
    lines = [f"namespace {namespace};", f'file_identifier "{identifier}";']
    for name, members in schema.unions.items():
        lines.append(f"union {name} {{ {', '.join(f'{m} = {n}' for n, m in sorted(members.items()))} }}")
    for name, fields in schema.tables.items():
        lines.append(f"table {name} {{")
        for number, (field, following) in enumerate(zip(fields, [*fields[1:], None], strict=False)):
            if field is None:
                lines.append(f"  unused{number}: int (deprecated);")
            elif following is None or following.type not in schema.unions:  # flatc adds a union's tag
                lines.append(f"  {field.name}: {f'[{field.type}]' if field.is_vector else field.type};")
        lines.append("}")
    return "\n".join([*lines, "root_type Model;", ""])
