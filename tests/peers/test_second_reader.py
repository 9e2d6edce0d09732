"""The reader in spec/reader/, which was written from the specification, agrees with the C reader.

The second reader knows the operators' table but not their definitions, nor any policy. So a finding of the C
reader is set aside if it is about a node, its rule is one that a definition can raise, and the second reader
does not have that rule. On what remains:

- both accept the file or neither does, and an accepted file has the same warnings and node counts;
- a file with one fault gets the same verdict, and one reader's first finding is among the other's.
  A fuzzer's file has many faults, and a reader may stop at any of them, so this is not asked of it.

Where an error was set aside, the C reader has refused the file and left out what rests on that node.
The second reader may then accept or refuse it, but must refuse it if the C reader has any other error.

The command does two things that are no part of the format: it promotes Custom nodes from ONNX, and it reads
constants in the weights. Where it has done the first, only the container is compared.

The readers decode a file alike if the C writer, given the second reader's fields, writes the same bytes.
"""

import json
import os
import random
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from xxhash import xxh3_64_intdigest as checksum

from spec.reader import read
from spec.reader.container import HEADER, MAGIC, SECTION, Table
from spec.reader.form import json_form
from spec.reader.model import MAX_INLINE
from spec.reader.operators import CUSTOM

BIN = Path(os.environ["IRPACK_BIN"])
CORPUS = Path(__file__).parents[2] / "corpus"
CHANGES = 4000
LARGEST_MODEL = 1 << 20  # more weights add time, and no structure
FROM_DEFINITIONS = {f"O{number:03}" for number in range(6, 23)} | {
    *("C014", "G010", "T003", "T004", "T009", "T010", "Q001", "Q002", "Q003", "Q004", "Q005", "Q006")
}
# Their definitions ask more of the number and presence of operands than their rows do.
OWN_ARITY = {"BatchNormalization", "DensifyLevels", "Resize", "SequenceLSTM"}


def reports(paths: list[Path]) -> Iterator[tuple[Path, dict]]:
    for start in range(0, len(paths), 1000):
        batch = paths[start : start + 1000]
        done = subprocess.run(
            [BIN / "irvalidate", "--trust-ops=*", "--ignore=P008", "--format", "json", "--", *batch],
            capture_output=True,
            check=False,
        )
        by_path = {report["path"]: report for report in json.loads(done.stdout)["files"]}
        yield from ((path, by_path[str(path)]) for path in batch)


def from_definition(finding: dict) -> bool:
    place = finding.get("place", {})
    if finding["rule"] in ("O003", "O004"):
        return place.get("operator") in OWN_ARITY
    return finding["rule"] in FROM_DEFINITIONS and ("node" in place or finding["rule"] == "O022")


def count_custom(model) -> int:
    return sum(node.op == CUSTOM for graph in model.graphs for node in graph.nodes)


def may_be_promoted(model) -> bool:
    nodes = [node for graph in model.graphs for node in graph.nodes if node.op == CUSTOM]
    return any(node.attributes[0].items == [b"onnx"] for node in nodes)


def from_weights(finding: dict, model) -> bool:
    place = finding.get("place", {})
    is_of_values = finding["rule"] == "T008" or "spare lane" in finding["message"]
    if not is_of_values or model is None:
        return False
    return len(model.buffers[model.graphs[place["graph"]].tensors[place["tensor"]].source]) > MAX_INLINE


def disagreement(file: bytes, report: dict, one_fault: bool) -> str | None:
    model, second = read(file)
    findings = [found for found in report["findings"] if found["rule"] not in ("P003", "F006")]
    if model and may_be_promoted(model) and report.get("nodes", {}).get("unchecked") != count_custom(model):
        return next((found["rule"] for found in findings if found["rule"][0] in "FC"), None)
    if not file.startswith(MAGIC):
        # The command goes on to say what else the file is, which is no part of the format.
        return None if model is None and report.get("format") != "irp" else "a file without the magic passed"
    beyond = [found for found in findings if from_definition(found) or from_weights(found, model)]
    aside = [found for found in beyond if found["rule"] not in second.rules]
    errors = [found["rule"] for found in findings if found not in aside and found["severity"] == "error"]
    both = f"C: {report['verdict']} {[found['rule'] for found in findings]}; second: {second.rules}"
    decided = any(found["severity"] == "error" for found in aside)
    if model is None:
        if not errors:
            return None if decided else both
        if errors == ["C014"] and second.rules == ["C011"]:
            return None  # An end that is too high passes a limit, where C stops, and makes the next one fall.
        same_verdict = decided or (report["verdict"] == "invalid") == (second.status == "invalid")
        same_cause = errors[0] in second.rules or second.rules[0] in errors
        return None if not one_fault or (same_verdict and same_cause) else both
    if {found["rule"] for found in findings if found not in aside} != set(second.rules):
        return both
    if not decided:
        if report["verdict"] != "valid":
            return both
        ops = [node.op for graph in model.graphs for node in graph.nodes]
        if (sum(report["nodes"].values()), report["nodes"]["unchecked"]) != (len(ops), ops.count(CUSTOM)):
            return f"C counts {report['nodes']}"
    return None


def assert_agree(paths: list[Path], one_fault: bool = True) -> list[Path]:
    """Returns the files that both accept."""
    judged = list(reports(paths))
    found = {path.name: disagreement(path.read_bytes(), report, one_fault) for path, report in judged}
    assert not {name: text for name, text in found.items() if text}
    return [path for path, report in judged if report["verdict"] == "valid" and report["format"] == "irp"]


def assert_decoded_alike(paths: list[Path], folder: Path) -> None:
    assert paths
    for path in paths:
        model, _ = read(path.read_bytes())
        form = json.dumps(json_form(model)).encode()
        subprocess.run([BIN / "irpack", "convert", "-", folder / "again.irp"], input=form, check=True)
        assert (folder / "again.irp").read_bytes() == path.read_bytes(), path


def test_the_corpus(tmp_path: Path) -> None:
    paths = sorted(CORPUS.glob("*/*.irp"))
    # The commands judge and show these after promotion, which is no part of the format.
    promoted = sorted(CORPUS.glob("golden/unchecked*.irp"))
    assert all(read(path.read_bytes())[0] for path in promoted)
    assert_decoded_alike(assert_agree([path for path in paths if path not in promoted]), tmp_path)


def test_a_sample_breaks_its_own_rule() -> None:
    for path in CORPUS.glob("invalid/*.irp"):
        rule = path.name[:4]
        _, findings = read(path.read_bytes())
        if rule not in FROM_DEFINITIONS and rule[0] != "P" and path.read_bytes().startswith(MAGIC):
            assert rule in findings.rules, path


def test_what_fuzzers_kept() -> None:
    folders = [CORPUS / kind / target for kind in ("fuzz", "regressions") for target in ("unpack", "execute")]
    paths = sorted(path for folder in folders for path in folder.glob("*"))
    if not paths:
        pytest.skip("no inputs are kept")
    assert_agree(paths, one_fault=False)


def test_real_models(tmp_path: Path) -> None:
    if "IRPACK_MODELS" not in os.environ:
        pytest.skip("IRPACK_MODELS is not set")
    sources = sorted(path for path in Path(os.environ["IRPACK_MODELS"]).rglob("*") if path.is_file())
    for index, source in enumerate(sources):
        if source.stat().st_size <= LARGEST_MODEL and source.suffix not in (".md", ".txt", ".tsv"):
            out = tmp_path / f"{index}-{source.stem}.irp"
            subprocess.run([BIN / "irpack", "convert", source, out], capture_output=True, check=False)
    converted = sorted(tmp_path.iterdir())
    assert assert_agree(converted) == converted
    assert_decoded_alike(converted, tmp_path)


def fields(file: bytes) -> dict[str, list[tuple[int, int]]]:
    """The offset and width of every field of a valid file's head, by column."""
    columns = {f"header.{offset}": [(offset, width)] for offset, width in ((8, 2), (10, 2), (12, 4))}
    columns |= {f"header.{offset}": [(offset, 8)] for offset in (16, 24, 40)}
    table_end = HEADER.size + SECTION.size * HEADER.unpack_from(file)[3]
    arrays = [("sections", SECTION, HEADER.size, table_end)]
    for kind, _, offset, length in SECTION.iter_unpack(file[HEADER.size : table_end]):
        if kind <= len(Table):
            arrays.append((Table(kind).name, Table(kind).record, offset, offset + length))
        arrays.append(("padding", struct.Struct("<B"), offset + length, offset + length + -length % 8))
    for name, record, start, end in arrays:
        for place, code in enumerate(record.format[1:], 1):
            offsets = range(start + struct.calcsize(record.format[:place]), end, record.size)
            columns.setdefault(f"{name}.{place}", []).extend((at, struct.calcsize(code)) for at in offsets)
    return {name: column for name, column in columns.items() if column}


def changed(file: bytes, column: list[tuple[int, int]], rng: random.Random) -> bytes:
    """One field gets a near, small or extreme value, or another record's; then the checksums are repaired."""
    (offset, width), (other, _) = rng.choice(column), rng.choice(column)
    old, borrowed = (int.from_bytes(file[at : at + width], "little") for at in (offset, other))
    bit = 1 << rng.randrange(8 * width)
    values = (old - 1, old + 1, old ^ bit, bit, borrowed, 0, -1, -2, rng.randrange(6), rng.randrange(34))
    value = rng.choice([value % 256**width for value in values if value % 256**width != old])
    new = bytearray(file)
    new[offset : offset + width] = value.to_bytes(width, "little")
    struct.pack_into("<Q", new, 32, checksum(new[64 : HEADER.unpack_from(new)[5]]))
    struct.pack_into("<Q", new, 56, checksum(new[:56]))
    return bytes(new)


def test_changes_to_one_field(tmp_path: Path) -> None:
    rng = random.Random(1)
    sources = [*sorted(CORPUS.glob("valid/*.irp")), CORPUS / "golden/control.irp"]
    files = {path.stem: path.read_bytes() for path in sources}
    choices: dict[str, list] = {}
    for name, file in files.items():
        for column, places in fields(file).items():
            choices.setdefault(column, []).append((name, places))
    # Most rules are about these tables, while the others' columns are mostly ends.
    weights = [8 if column.startswith(("TENSORS", "QUANT", "NODES", "OPERANDS")) else 1 for column in choices]
    paths = []
    for index, column in enumerate(rng.choices(list(choices), weights, k=CHANGES)):
        name, places = rng.choice(choices[column])
        paths.append(tmp_path / f"{index}-{name}-{column}.irp")
        paths[-1].write_bytes(changed(files[name], places, rng))
    assert_decoded_alike(assert_agree(paths)[: CHANGES // 40], tmp_path)
