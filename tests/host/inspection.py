"""What the tests of the diagnostics share: the program that they look at, and ways to run the tools."""

import contextlib
import functools
import json
import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cases

TIMEOUT_S = 120

Done = subprocess.CompletedProcess[str]


@functools.cache
def zoo() -> Path:
    return cases.build(Path(__file__).parent / "inspected/zoo.cs")


def hearth(*arguments: object, **options: Any) -> Done:
    return subprocess.run([os.environ["HEARTH"], *map(str, arguments)], capture_output=True, encoding="utf-8",
                          stdin=subprocess.DEVNULL, timeout=TIMEOUT_S, **options)


def inspect(target: object, *arguments: object) -> str:
    done = hearth("inspect", target, *arguments)
    assert (done.returncode, done.stderr) == (0, ""), done
    return done.stdout


def query(target: object, *arguments: object) -> Any:
    return json.loads(inspect(target, *arguments, "--json"))


@contextlib.contextmanager
def running(mode: str, *flags: str) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen([os.environ["HEARTH"], *flags, zoo(), mode], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        try:
            assert process.stdout is not None and process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


def is_settled(process: int) -> bool:
    """The program cannot itself see a thread wait for an initializer, or for input."""
    innermost = query(process, "clrstack")["threads"][0]["frames"][0]["method"]
    return "Interop+Sys" in innermost and "Read" in innermost and len(query(process, "deadlocks")["deadlocks"]) == 3


@contextlib.contextmanager
def deadlocked_zoo() -> Iterator[int]:
    with running("zoo", "--tier", "baseline") as process:
        deadline = time.monotonic() + TIMEOUT_S
        while not is_settled(process.pid):
            assert time.monotonic() < deadline, inspect(process.pid, "clrstack")
            time.sleep(0.05)
        yield process.pid


def by(key: str, entries: Any) -> dict[Any, Any]:
    return {entry[key]: entry for entry in entries}


def render(picture: str) -> tuple[set[str], set[tuple[str, str, str]]]:
    """What Graphviz draws: all the texts, and each arrow as the title of a box, its label, and another title."""
    done = subprocess.run(["dot", "-Tsvg"], input=picture, capture_output=True, encoding="utf-8", timeout=TIMEOUT_S)
    assert (done.returncode, done.stderr) == (0, ""), done
    groups = {kind: [(group.findtext("{*}title", ""), [(text.text or "").strip() for text in group.findall("{*}text")])
                     for group in ElementTree.fromstring(done.stdout).findall(f".//{{*}}g[@class='{kind}']")]
              for kind in ("node", "edge")}
    titles = {name: texts[0] for name, texts in groups["node"]}
    arrows = {(titles[name.split("->")[0]], "".join(texts), titles[name.split("->")[1]])
              for name, texts in groups["edge"]}
    return {text for _, texts in groups["node"] for text in texts}, arrows


class DiagnosticsTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_refused(self, done: Done, *mentions: str) -> None:
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        for text in mentions:
            self.assertIn(text, done.stderr)
