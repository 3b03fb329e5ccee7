"""Runs a case on a runtime and on `dotnet`, and compares standard output and exit status."""

import difflib
import itertools
import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import cases

MIN_STRESS_COLLECTIONS = 50
FIRST_STRESS_INTERVAL = 1_000_000
STATED_OUTPUT = "The right output is:"
STATED_LINE = "//   "
COLLECTION_TRACE = "gc: "
CACHE_SUMMARY = re.compile(r"^cache: .*: (\d+) bound, (\d+) new, (\d+) profiles$")


@dataclass(frozen=True)
class Mode:
    """One way to compile and run a case."""

    debug: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    stress: bool = False
    cached: bool = False  # `environment` is for a run that fills a cache, and a plain run on that cache follows
    first_release: bool = False  # on .NET 10.0.0, whose CoreLib makes other calls than that of later patches


MODES = {
    "default": Mode(),
    "debug": Mode(debug=True),
    "baseline": Mode(environment={"HEARTH_TIER": "baseline"}),
    "optimized": Mode(environment={"HEARTH_TIER": "optimized"}),
    "gc-stress": Mode(stress=True),
    "cached": Mode(cached=True),
    "cached-optimized": Mode(cached=True, environment={"HEARTH_TIER": "optimized"}),
    "first-release": Mode(first_release=True),
}


@dataclass
class Outcome:
    lines: list[str]  # standard output, then the exit status
    errors: list[str]


@dataclass
class CacheUse:
    """How many functions a run took from the code cache, and how many functions and profiles it added."""

    bound: int
    new: int
    profiles: int

    @staticmethod
    def traced_in(errors: list[str]) -> "CacheUse | None":
        """None if the run had no cache, or did not exit in an orderly way."""
        found = next(filter(None, map(CACHE_SUMMARY.match, reversed(errors))), None)
        return CacheUse(*map(int, found.groups())) if found else None


def observe(runtime: list[str], program: Path, environment: dict[str, str], timeout: float) -> Outcome:
    try:
        done = subprocess.run([*runtime, str(program)], cwd=program.parent,
                              env={**os.environ, "HEARTH_CACHE": "off", **environment},
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                              timeout=timeout)
    except subprocess.TimeoutExpired:
        return Outcome([f"[no answer in {timeout:g} s]"], [])
    return Outcome([*done.stdout.splitlines(), f"[exit {done.returncode}]"], done.stderr.splitlines())


def expected_lines(program: Path, timeout: float) -> list[str]:
    """What dotnet answers. It is kept beside the program, whose folder is named by its sources and the SDK."""
    kept = program.with_suffix(".expected.json")
    if not kept.exists():
        lines = observe([cases.dotnet()], program, {}, timeout).lines
        if len(lines) < 2:
            raise RuntimeError(f"the case prints nothing on dotnet: {lines[0]}")
        if lines[-1].startswith("[exit -") and "unhandled" not in program.stem:
            raise RuntimeError(f"the case dies on dotnet, and its name does not say 'unhandled': {lines[-1]}")
        kept.write_text(json.dumps(lines))
    return list(json.loads(kept.read_text()))


def stated_lines(case: Path) -> list[str] | None:
    """For a case that dotnet gets wrong: the indented comment lines after the words in STATED_OUTPUT."""
    _, found, rest = case.read_text().partition(STATED_OUTPUT + "\n")
    lines = itertools.takewhile(lambda line: line.startswith(STATED_LINE), rest.splitlines())
    return [*(line.removeprefix(STATED_LINE) for line in lines), "[exit 0]"] if found else None


def difference(expected: list[str], actual: Outcome) -> str | None:
    if actual.lines == expected:
        return None
    diff = list(difflib.unified_diff(expected, actual.lines, "dotnet", "runtime", n=1, lineterm=""))
    errors = [line for line in actual.errors if not line.startswith(COLLECTION_TRACE)]
    return "\n".join(diff[:20] + errors[:6])


def judge_under_stress(runtime: list[str], program: Path, expected: list[str], timeout: float) -> str | None:
    """Cases allocate from thousands of objects to millions, so the interval shrinks until it collects often enough."""
    interval = FIRST_STRESS_INTERVAL
    while True:
        # A flag, since a variable would make the program's children write to their stderr too.
        actual = observe([*runtime, "--trace", "gc"], program, {"HEARTH_GC_STRESS": str(interval)}, timeout)
        if fault := difference(expected, actual):
            return f"with HEARTH_GC_STRESS={interval}\n{fault}"
        collections = sum(line.startswith(COLLECTION_TRACE) for line in actual.errors)
        if collections >= MIN_STRESS_COLLECTIONS:
            return None
        if interval == 1:
            return f"only {collections} collections, even with HEARTH_GC_STRESS=1"
        interval = max(1, interval * max(collections, 1) // (2 * MIN_STRESS_COLLECTIONS))


def judge_from_cache(runtime: list[str], program: Path, expected: list[str], filling: dict[str, str],
                     timeout: float) -> str | None:
    uses = []
    runs: dict[str, dict[str, str]] = {"filling the cache": filling, "from the cache": {}}
    with tempfile.TemporaryDirectory() as folder:
        cache = {"HEARTH_CACHE": "on", "HEARTH_CACHE_DIR": folder}
        for purpose, environment in runs.items():
            actual = observe([*runtime, "--trace", "cache"], program, cache | environment, timeout)
            if fault := difference(expected, actual):
                return f"{purpose}\n{fault}"
            uses.append(CacheUse.traced_in(actual.errors))
    first, second = uses
    # Threads, and the optimizer's timing, can lead the second run to some methods that the first never called.
    if first and not (second and second.bound > 3 * second.new):
        return f"the cache got {first}, and gave only {second}"
    return None


def judge(case: Path, runtime: list[str], mode: Mode, timeout: float) -> str | None:
    """What is wrong with one run of the case, or None."""
    try:
        program = cases.build(case, mode.debug)
        expected = stated_lines(case) or expected_lines(program, timeout)
    except RuntimeError as error:
        return str(error)
    if mode.stress:
        return judge_under_stress(runtime, program, expected, timeout)
    if mode.cached:
        return judge_from_cache(runtime, program, expected, mode.environment, timeout)
    framework = {"DOTNET_ROOT": str(cases.installed("first-release"))} if mode.first_release else {}
    return difference(expected, observe(runtime, program, mode.environment | framework, timeout))
