"""Memory that must come back, and the limit of the heap. dotnet is no reference here: it grows with each plugin."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import unittest
from pathlib import Path

import cases

PROGRAMS = Path(__file__).parent / "memory"
MEGABYTE = 1 << 20


def hearth(program: Path, *arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([os.environ["HEARTH"], program, *arguments], env={**os.environ, **environment},
                          capture_output=True, text=True, timeout=300)


class ChurnTest(unittest.TestCase):
    def resident_bytes(self, what: str, count: int, **environment: str) -> list[int]:
        done = hearth(cases.build(PROGRAMS / "churn.cs"), what, str(count), **environment)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return [int(line) * 1024 for line in done.stdout.split()]

    def assert_flat(self, what: str, count: int, bytes_each: int, **environment: str) -> None:
        """A leak shows in every stage, and adds up. The optimizer's steps are few, and garbage comes and goes."""
        sizes = self.resident_bytes(what, count, **environment)
        typical = statistics.median(after - before for before, after in zip(sizes, sizes[1:]))
        lasting = (min(sizes[7:]) - max(sizes[:5])) / 3
        self.assertLess(min(typical, lasting) / (count / len(sizes)), bytes_each, sizes)

    def test_plugins(self) -> None:
        self.assert_flat("plugins", 2000, 4096)

    def test_plugins_closely_without_the_noise_of_the_optimizer(self) -> None:
        self.assert_flat("cold-plugins", 10_000, 160, HEARTH_TIER="baseline")

    def test_dynamic_methods(self) -> None:
        self.assert_flat("dynamic-methods", 100_000, 128)

    def test_compiled_expressions(self) -> None:
        self.assert_flat("expressions", 30_000, 512)

    def test_collectible_dynamic_assemblies(self) -> None:
        self.assert_flat("built-assemblies", 30_000, 96, HEARTH_TIER="baseline")

    def test_threads(self) -> None:
        self.assert_flat("threads", 20_000, 256)

    def test_sync_blocks(self) -> None:
        self.assert_flat("sync-blocks", 3_000_000, 2)

    def test_handles(self) -> None:
        self.assert_flat("handles", 2_000_000, 6)

    def test_callback_stubs(self) -> None:
        self.assert_flat("callbacks", 1_000_000, 8)

    def test_more_live_dynamic_methods_than_a_process_can_have_mappings(self) -> None:
        count = 70_000
        self.assertLess(self.resident_bytes("kept-dynamic-methods", count)[-1] / count, 8192)


class HeapLimitTest(unittest.TestCase):
    def setUp(self) -> None:
        built = cases.build(PROGRAMS / "exhaust.cs")
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.program = Path(shutil.copytree(built.parent, folder / "app")) / built.name

    def configure(self, **properties: int | str) -> None:
        path = self.program.with_suffix(".runtimeconfig.json")
        config = json.loads(path.read_text())
        config["runtimeOptions"]["configProperties"] = {f"System.GC.{key}": value for key, value in properties.items()}
        path.write_text(json.dumps(config))

    def limit(self, **environment: str) -> int:
        return int(hearth(self.program, **environment).stdout)

    def test_exhaustion_can_be_caught_and_survived(self) -> None:
        sizes = ["8", "1000", "1000000", "8"]
        done = hearth(self.program, *sizes, DOTNET_GCHeapHardLimit="2000000")
        caught = "Exception of type 'System.OutOfMemoryException' was thrown. True True"
        self.assertEqual(done.stdout.splitlines(), [str(32 * MEGABYTE)] + [caught] * len(sizes), done.stderr)

    def test_a_variable_overrides_the_runtimeconfig(self) -> None:
        self.configure(HeapHardLimit=200 * MEGABYTE)
        self.assertEqual(self.limit(), 200 * MEGABYTE)
        self.assertEqual(self.limit(DOTNET_GCHeapHardLimit="0x4000000"), 64 * MEGABYTE)

    def test_percentages(self) -> None:
        self.configure(HeapHardLimitPercent=8)
        self.assertAlmostEqual(self.limit(DOTNET_GCHeapHardLimitPercent="10") / self.limit(), 2, places=3)

    def test_bad_limits_are_refused(self) -> None:
        for text, cause in [("200MB", "DOTNET_GCHeapHardLimit is '200MB'"), ("200", "512 bytes")]:
            done = hearth(self.program, DOTNET_GCHeapHardLimit=text)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(cause, done.stderr)
