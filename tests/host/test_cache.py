"""The code cache changes speed, never a result. Most tests start from one cache that `hearth warm` has filled."""

import json
import os
import random
import resource
import shutil
import struct
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cases
from conformance import CacheUse

SOURCES = Path(__file__).with_name("cache")
TIMEOUT_S = 300
SCENARIOS = ["stack", "queue", "layout", "constant", "settings", "fragile", "shapes", "trace"]
SECRET, PIN = "correct horse battery", 1_928_374_655
TRAINING = {"PROBE_SECRET": SECRET, "PROBE_PIN": str(PIN)}
OTHER_USER = 12345

Run = subprocess.CompletedProcess[str]


def hearth(*arguments: str | Path, executable: str = "", **environment: str) -> Run:
    return subprocess.run([executable or os.environ["HEARTH"], *arguments], capture_output=True, text=True,
                          env=os.environ | {"HEARTH_CACHE": "on"} | environment, timeout=TIMEOUT_S)


def use_of(run: Run) -> CacheUse:
    use = CacheUse.traced_in(run.stderr.splitlines())
    assert use is not None, run.stderr
    return use


class CacheTest(unittest.TestCase):
    maxDiff = None
    warmed: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.warmed = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        done = hearth("warm", cases.build(SOURCES / "probe.cs"), *SCENARIOS,
                      HEARTH_CACHE_DIR=str(cls.warmed), **TRAINING)
        assert done.returncode == 0 and "hearth: optimized" in done.stderr, done.stderr

    def setUp(self) -> None:
        """Each test has its own copies of the application and the cache, so both have always been moved."""
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.app = Path(shutil.copytree(cases.build(SOURCES / "probe.cs").parent, self.folder / "app"))
        self.cache = Path(shutil.copytree(self.warmed, self.folder / "cache"))

    def probe(self, *scenarios: str, executable: str = "", **environment: str) -> Run:
        return hearth("--trace", "cache", self.app / "probe.dll", *scenarios, executable=executable,
                      **{"HEARTH_CACHE_DIR": str(self.cache)} | environment)

    def check(self, scenario: str, *lines: object, executable: str = "", **environment: str) -> Run:
        done = self.probe(scenario, executable=executable, **environment)
        self.assertEqual((done.returncode, done.stdout.splitlines()), (0, [f"> {scenario}", *map(str, lines)]),
                         done.stderr)
        return done

    def check_cached(self, scenario: str, *lines: object, **environment: str) -> None:
        use = use_of(self.check(scenario, *lines, **environment))
        self.assertGreater(use.bound, 10 * use.new)

    def segments(self) -> list[Path]:
        return sorted(self.cache.glob("*/*.segment"))

    def empty_cache(self) -> None:
        shutil.rmtree(self.cache)


class WarmStartTest(CacheTest):
    def test_nothing_is_optimized_again(self) -> None:
        expected = self.probe(*SCENARIOS, HEARTH_CACHE="off", **TRAINING).stdout
        done = hearth("--trace", "cache", self.app / "probe.dll", *SCENARIOS,
                      HEARTH_CACHE_DIR=str(self.cache), HEARTH_LOOP_THRESHOLD="1000000", LD_DEBUG="files", **TRAINING)
        self.assertEqual(done.stdout, expected)
        self.assertNotIn("libhearth-optimizer", done.stderr)
        self.assertGreater(use_of(done).bound, 200)

    def test_a_plain_run_fills_the_cache_and_the_next_adds_nothing(self) -> None:
        # Not the fresh copy: a file that has just been written gets no stamp, and a later run would add that.
        self.app = cases.build(SOURCES / "probe.cs").parent
        self.empty_cache()
        first = use_of(self.check("nothing"))
        segments = self.segments()
        second = use_of(self.check("nothing"))
        self.assertEqual((first.bound, second.new), (0, 0))
        self.assertGreaterEqual(second.bound, first.new)
        self.assertEqual(self.segments(), segments)

    def test_counts_add_up_over_runs(self) -> None:
        """A run keeps profiles only if it has asked for the optimizer, which no method does in one run of its own."""
        def has_got_hot(**environment: str) -> bool:
            return use_of(self.probe("constant", HEARTH_CALL_THRESHOLD="40000", **environment)).profiles > 0

        self.empty_cache()
        self.assertFalse(has_got_hot(HEARTH_LOOP_THRESHOLD="1000000"))
        self.assertTrue(has_got_hot(HEARTH_LOOP_THRESHOLD="1000"))
        self.assertTrue(has_got_hot(HEARTH_LOOP_THRESHOLD="1000000"))

    def test_traces_name_inlined_methods(self) -> None:
        self.check_cached("trace", 61, "Deep < Shallow < Trace")

    def test_assemblies_load_as_without_the_cache(self) -> None:
        """The cache was filled in another order, so other methods are now the first to name an assembly."""
        scenarios = ["loads", "queue", "shapes", "layout", "stack"]
        expected = self.probe(*scenarios, HEARTH_CACHE="off").stdout
        self.assertIn("> queue\nloaded System.Collections\nloaded System.Linq\n", expected)
        self.assertEqual(self.probe(*scenarios).stdout, expected)


class ChangedProgramTest(CacheTest):
    def test_a_dependency_of_a_dependency_with_another_layout(self) -> None:
        self.check_cached("layout", 16007)
        source = self.folder / "Inner.cs"
        source.write_text((SOURCES / "probe.d/Inner.cs").read_text().replace("// MORE FIELDS", "long a, b;"))
        cases.check(cases.compile_command(source, self.app / "Inner.dll", [], False, False), source)
        done = self.check("layout", 32007)
        self.assertIn("refused: the assembly inner has changed", done.stderr)
        self.assertGreater(use_of(done).bound, 200, "the framework's code is still good")
        self.check_cached("layout", 32007)

    def test_il_patched_with_the_same_mvid_size_and_mtime(self) -> None:
        self.check_cached("constant", 0x13572468)
        library = self.app / "Outer.dll"
        before = library.stat()
        with library.open("r+b") as file:
            file.seek(file.read().index(struct.pack("<i", 0x13572468)))
            file.write(struct.pack("<i", 99))
        os.utime(library, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertIn("refused: the assembly outer has changed", self.check("constant", 99).stderr)

    def test_a_dependency_that_has_gone(self) -> None:
        (self.app / "Inner.dll").unlink()
        self.check("layout", "FileNotFoundException")

    def test_read_only_statics_from_the_environment(self) -> None:
        self.check_cached("settings", 1200)
        self.assertIn("IsLoud has another value", self.check("settings", 1201, PROBE_LOUD="1").stderr)
        self.check("settings", 300, PROBE_SET="1")
        self.check("settings", 7_031_200, PROBE_SECRET="abc", PROBE_PIN="7")

    def test_other_runtimeconfig_switches(self) -> None:
        path = self.app / "probe.runtimeconfig.json"
        config: dict[str, Any] = json.loads(path.read_text())
        config["runtimeOptions"]["configProperties"] = {"Probe.Switch": True, "System.Globalization.Invariant": True}
        path.write_text(json.dumps(config))
        self.check("settings", 1210)

    def test_an_initializer_that_fails_only_now(self) -> None:
        self.check_cached("fragile", 42)
        self.check("fragile", "TypeInitializationException", PROBE_FAIL="1")

    def test_a_subclass_that_is_loaded_only_now(self) -> None:
        self.check("shapes", 4, 5, PROBE_PLUGIN="1")
        self.check_cached("shapes", 4, 5, PROBE_PLUGIN="1")

    def test_another_framework_patch(self) -> None:
        done = self.check("layout", 16007, DOTNET_ROOT=str(cases.installed("first-release")))
        self.assertEqual(use_of(done).bound, 0)

    def test_another_processor(self) -> None:
        if "avx2" not in Path("/proc/cpuinfo").read_text():
            self.skipTest("there is no lower level")
        self.assertEqual(use_of(self.check("layout", 16007, HEARTH_CPU_LEVEL="v2")).bound, 0)

    def test_another_build(self) -> None:
        original = Path(os.environ["HEARTH"])
        (self.folder / "bin").mkdir()
        (self.folder / "lib").symlink_to(original.parent.parent / "lib")
        copy = Path(shutil.copy(original, self.folder / "bin"))
        self.assertGreater(use_of(self.check("layout", 16007, executable=str(copy))).bound, 0)
        image = bytearray(copy.read_bytes())
        image[image.index(b"\3\0\0\0GNU\0") + 8] ^= 1
        copy.write_bytes(image)
        self.assertEqual(use_of(self.check("layout", 16007, executable=str(copy))).bound, 0)


class StorageTest(CacheTest):
    def test_no_data_of_the_program_is_stored(self) -> None:
        stored = b"".join(segment.read_bytes() for segment in self.segments())
        self.assertIn("PROBE_SECRET".encode("utf-16-le"), stored, "literals are stored as they are")
        numbers = [struct.pack("<i", PIN), struct.pack("<q", PIN * 10**6)]
        for secret in (SECRET.encode(), SECRET.encode("utf-16-le"), *numbers):
            self.assertNotIn(secret, stored)

    def test_damaged_files(self) -> None:
        (segment,) = self.segments()
        intact = segment.read_bytes()
        chance = random.Random(5)

        def scrambled(start: int, end: int) -> bytes:
            damaged = bytearray(intact)
            for _ in range(200):
                damaged[chance.randrange(start, end)] ^= chance.randrange(1, 256)
            return bytes(damaged)

        size = len(intact)
        damages = [b"", intact[:20], intact[:size // 2], intact[:-1], intact + b"x", bytes(size), scrambled(0, 40),
                   scrambled(40, size // 2), scrambled(size // 2, size), scrambled(size - 4096, size)]
        for number, damaged in enumerate(damages):
            with self.subTest(number):
                for old in self.segments():
                    old.unlink()
                segment.write_bytes(damaged)
                self.assertIn("damaged", self.check("layout", 16007).stderr)
                self.check_cached("layout", 16007)

    def test_many_writers_at_once(self) -> None:
        self.empty_cache()
        with ThreadPoolExecutor(12) as pool:
            list(pool.map(lambda _: self.check("layout", 16007), range(24)))
        self.check_cached("layout", 16007)
        self.assertLessEqual(len(self.segments()), 4)

    def faulty_disk(self) -> str:
        library = self.folder / "faulty_disk.so"
        source = SOURCES / "faulty_disk.c"
        cases.check(["clang-22", "-shared", "-fPIC", "-o", str(library), str(source)], source)
        return str(library)

    def test_a_writer_that_is_killed(self) -> None:
        self.empty_cache()
        self.assertEqual(self.probe("layout", LD_PRELOAD=self.faulty_disk(), DISK_FAULT="kill").returncode, -9)
        (partial,) = self.cache.glob("*/*")
        os.utime(partial, (0, 0))
        self.assertEqual(use_of(self.check("layout", 16007)).bound, 0)
        self.assertFalse(partial.exists())
        self.check_cached("layout", 16007)

    def test_a_full_disk(self) -> None:
        self.empty_cache()
        done = self.check("layout", 16007, LD_PRELOAD=self.faulty_disk(), DISK_FAULT="full")
        self.assertIn("No space left on device", done.stderr)
        self.assertEqual(list(self.cache.glob("*/*")), [])

    def test_a_limit_on_file_size(self) -> None:
        self.empty_cache()
        done = subprocess.run([os.environ["HEARTH"], self.app / "probe.dll", "layout"], capture_output=True,
                              env=os.environ | {"HEARTH_CACHE": "on", "HEARTH_CACHE_DIR": str(self.cache)},
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, b"> layout\n16007\n", b""))

    def test_a_folder_that_cannot_be_made(self) -> None:
        beneath_a_file = str(self.app / "probe.dll/cache")
        self.assertIn("Not a directory", self.check("layout", 16007, HEARTH_CACHE_DIR=beneath_a_file).stderr)
        self.assertEqual(hearth(self.app / "probe.dll", "layout", HEARTH_CACHE_DIR=beneath_a_file).stderr, "")
        done = hearth("warm", self.app / "probe.dll", "layout", HEARTH_CACHE_DIR=beneath_a_file)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("cannot warm the cache", done.stderr)

    def test_a_read_only_cache(self) -> None:
        for path in [*self.cache.rglob("*"), self.cache]:
            path.chmod(0o500)
        self.check_cached("layout", 16007)

    def test_the_cache_is_private(self) -> None:
        self.empty_cache()
        self.check("layout", 16007)
        for path in [self.cache, *self.cache.rglob("*")]:
            self.assertEqual(path.stat().st_mode & 0o077, 0, path)

    def check_untrusted(self) -> None:
        done = self.check("layout", 16007)
        self.assertIn("another user could", done.stderr)
        use = CacheUse.traced_in(done.stderr.splitlines())
        self.assertEqual(use.bound if use else 0, 0)

    def test_what_others_may_write_is_not_loaded(self) -> None:
        (segment,) = self.segments()
        for path in (self.cache, segment.parent, segment):
            mode = path.stat().st_mode
            path.chmod(mode | (0o002 if path == segment else 0o020))
            self.check_untrusted()
            info = hearth("cache", "info", HEARTH_CACHE_DIR=str(self.cache)).stdout
            self.assertEqual("It is not used: another user could write" in info, path == self.cache)
            path.chmod(mode)

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_what_others_own_is_not_loaded(self) -> None:
        (segment,) = self.segments()
        for path in (self.cache, segment.parent, segment):
            os.chown(path, OTHER_USER, -1)
            self.check_untrusted()
            os.chown(path, 0, -1)

    def test_the_least_recently_used_is_evicted(self) -> None:
        self.empty_cache()
        for age, name in enumerate(["recent", "old"], 1):
            folder = self.cache / f"{name}-{0:016}.code"
            folder.mkdir(0o700, parents=True)
            (folder / "1.segment").write_bytes(bytes(1_500_000))
            os.utime(folder, (0, 1_000_000 // age))
        self.check("nothing", HEARTH_CACHE_MEGABYTES="3")
        self.assertEqual(sorted(path.name.split("-")[0] for path in self.cache.iterdir()), ["probe", "recent"])

    def test_off_and_the_default_folders(self) -> None:
        home = self.folder / "home"
        self.check("nothing", HEARTH_CACHE_DIR="", XDG_CACHE_HOME="", HOME=str(home), HEARTH_CACHE="off")
        self.assertFalse(home.exists())
        self.check("nothing", HEARTH_CACHE_DIR="", XDG_CACHE_HOME="", HOME=str(home), HEARTH_CACHE="")
        self.assertTrue(any(home.glob(".cache/hearth/probe-*/*.segment")))
        self.check("nothing", HEARTH_CACHE_DIR="", XDG_CACHE_HOME=str(home / "xdg"))
        self.assertTrue(any(home.glob("xdg/hearth/probe-*/*.segment")))

    def test_info_and_clear(self) -> None:
        (self.cache / "notes.txt").write_text("not the cache's")
        megabytes = f"{self.segments()[0].stat().st_size / 2**20:.1f}"
        info = hearth("cache", "info", HEARTH_CACHE_DIR=str(self.cache)).stdout
        self.assertRegex(info, rf"^Folder: {self.cache}\nSize: +{megabytes} of 1024 MB\n")
        self.assertRegex(info, rf"\n +{megabytes} .* probe\n$")
        self.assertEqual(hearth("cache", "clear", HEARTH_CACHE_DIR=str(self.cache)).stdout,
                         f"Removed {megabytes} MB from {self.cache}\n")
        self.assertEqual([path.name for path in self.cache.iterdir()], ["notes.txt"])
        self.assertIn("Usage: hearth cache", hearth("cache", "purge").stderr)
