"""Plants each bug of fuzz/planted/ in turn, and times the search for it (docs/fuzz-strength.md)."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

from tests.strength import hunt
from tests.strength.patches import PLANTED, ROOT, build_with, target_of

BUILD, WORK = ROOT / "build/fuzz", ROOT / "build/planted"
SEEDS = WORK / "seeds"
ROW = "{:34} {:25} {:>6} {:>6} {:>8}  {}"
GRAPHS_PER_SEED = 100_000


@dataclass(frozen=True)
class Find:
    cpu: float
    wall: float
    catch: hunt.Catch


def program_of(patch: Path) -> str:
    target = target_of(patch)
    return "differ" if target.startswith("differential ") else f"fuzz_{target}"


def search(patch: Path, planted: Path, options: argparse.Namespace) -> hunt.Catch:
    sound = BUILD / planted.name
    if planted.name != "differ":
        return hunt.fuzz(planted, sound, SEEDS, options.seed, options.limit)
    comparison = target_of(patch).removeprefix("differential ")
    return hunt.compare(planted, sound, comparison, (options.seed - 1) * GRAPHS_PER_SEED, options.limit)


def find(patch: Path, options: argparse.Namespace) -> Find:
    try:
        planted = build_with(patch, program_of(patch), BUILD, WORK / patch.stem)
    except (subprocess.CalledProcessError, FileNotFoundError) as error:
        raise hunt.MissedError("the patch no longer applies, or no longer builds") from error
    cpu, wall = hunt.cpu_seconds(), time.monotonic()
    catch = search(patch, planted, options)
    cpu, wall = hunt.cpu_seconds() - cpu, time.monotonic() - wall
    planted.unlink()
    if cpu > options.limit:
        raise hunt.MissedError(f"found only after {cpu:.0f} s")
    return Find(cpu, wall, catch)


def try_bug(patch: Path, options: argparse.Namespace) -> Find | None:
    """Prints the bug's row."""
    try:
        found = find(patch, options)
    except hunt.MissedError as error:
        print(ROW.format(patch.stem, target_of(patch), "", "", "MISSED", error), flush=True)
        return None
    times = f"{found.cpu:.1f}", f"{found.wall:.1f}"
    inputs = "a seed" if found.catch.by_seed else found.catch.inputs
    print(ROW.format(patch.stem, target_of(patch), *times, inputs, found.catch.how), flush=True)
    return found


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/planted", description=__doc__)
    parser.add_argument("bugs", nargs="*", metavar="BUG", help="a patch's name, or its start (default: all)")
    parser.add_argument("--seed", type=int, default=1, metavar="S", help="of every search (default 1)")
    parser.add_argument(
        "--limit", type=int, default=120, metavar="T", help="processor seconds for each search (default 120)"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="J", help="searches at once")
    options = parser.parse_args()
    if min(options.seed, options.limit, options.jobs) < 1:
        parser.error("--seed, --limit and --jobs must be at least 1")
    patches = sorted(PLANTED.glob("*.patch"))
    for start in options.bugs:
        if not any(patch.name.startswith(start) for patch in patches):
            parser.error(f"fuzz/planted has no {start}")
    options.patches = [patch for patch in patches if patch.name.startswith(tuple(options.bugs) or "")]
    return options


def main() -> int:
    options = parse()
    programs = {"write_seeds", "irvalidate", *map(program_of, options.patches)}
    subprocess.run(["cmake", "--build", BUILD, "--target", *sorted(programs)], stdout=sys.stderr, check=True)
    shutil.rmtree(WORK, ignore_errors=True)
    hunt.gather_seeds(BUILD, SEEDS)
    print(ROW.format("Bug", "Target", "CPU s", "Wall s", "Inputs", "Caught by"), flush=True)
    # Processes, not threads, so that each has its own account of processor time.
    with ProcessPoolExecutor(options.jobs) as pool:
        found = [one for one in pool.map(try_bug, options.patches, repeat(options)) if one]
    print(
        f"{len(found)} of {len(options.patches)} found, {sum(one.catch.by_seed for one in found)} by a seed"
    )
    if times := [one.cpu for one in found]:
        print(f"Processor time: median {statistics.median(times):.1f} s, longest {max(times):.1f} s")
    return 0 if len(found) == len(options.patches) else 1


if __name__ == "__main__":
    sys.exit(main())
