"""--trace, --trace-file, and the names that perf and gdb are given."""

import json
import os
import re
import subprocess
from pathlib import Path

from inspection import TIMEOUT_S, DiagnosticsTest, by, hearth, running, zoo


def traced(topics: str, *flags: str) -> list[tuple[str, str]]:
    done = hearth("--trace", topics, *flags, zoo(), "initialize")
    lines = re.findall(r"^([a-z-]+): +\d+\.\d\d ms  (.*)$", done.stderr, re.MULTILINE)
    assert (done.returncode, done.stdout, len(lines)) == (0, "", done.stderr.count("\n")), done
    return [(topic, re.sub(r"\d+\.\d\d ms", "T", text)) for topic, text in lines]


class TraceTest(DiagnosticsTest):
    def test_type_init_is_nested(self) -> None:
        lines = [text for _, text in traced("type-init")]
        access = "on thread 1: Zoo.Program.Initialize() uses the static field"
        self.assertEqual([line for line in lines if re.match(r" *Zoo\.(Broken|Hen|Egg):", line)], [
            f"Zoo.Broken: starts (precise) {access} Zoo.Broken.Value",
            "Zoo.Broken: failed after T with System.InvalidOperationException: no food (at Zoo.Broken.Fail())",
            f"Zoo.Broken: its failure is thrown again {access} Zoo.Broken.Value",
            f"Zoo.Broken: its failure is thrown again {access} Zoo.Broken.Value",
            f"Zoo.Hen: starts (precise) {access} Zoo.Hen.Value",
            "  Zoo.Egg: starts (precise) on thread 1: Zoo.Hen..cctor() uses the static field Zoo.Egg.Value",
            "    Zoo.Hen: a cycle is broken, so it is seen half-initialized on thread 1: "
            "Zoo.Egg..cctor() uses the static field Zoo.Hen.Value",
            "  Zoo.Egg: succeeded after T",
            "Zoo.Hen: succeeded after T"])
        self.assertEqual([line for line in lines if not line.lstrip().startswith("Zoo.")], [])

    def test_framework_types_on_request(self) -> None:
        subjects = {(topic, text.strip().split(": ")[0]) for topic, text in traced("type-init-all,load-all")}
        self.assertLessEqual({("type-init", "Zoo.Hen"), ("type-init", "System.Diagnostics.Tracing.EventSource"),
                              ("load", "Zoo.Hen"), ("load", "System.String")}, subjects)

    def test_load_and_gc(self) -> None:
        lines = traced("load,gc")
        self.assertIn(("load", f'zoo: assembly from {zoo()}, into context "Default"'), lines)
        self.assertIn(("load", "Zoo.Hen: type of zoo, base size 24"), lines)
        self.assertEqual([text for _, text in lines if text.startswith("System.String")], [])
        self.assertRegex(lines[[topic for topic, _ in lines].index("gc")][1],
                         r"^generation 2: collection 1 \(request\), \d+ KB -> \d+ KB, .*, in T$")

    def test_jit(self) -> None:
        pattern = r"Zoo\.Program\.Initialize\(\), {}: \d+ values to \d+ bytes, in T"
        self.assertRegex(str(traced("jit", "--cache", "off", "--tier", "baseline")), pattern.format("baseline"))
        optimized = str(traced("jit-optimized", "--cache", "off", "--tier", "optimized"))
        self.assertRegex(optimized, pattern.format("optimized"))
        self.assertNotIn(", baseline:", optimized)

    def test_file_holds_trace_events(self) -> None:
        file = self.folder / "trace.json"
        done = hearth("--trace-file", file, zoo(), "initialize")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        events = json.loads(file.read_text())["traceEvents"]
        self.assertLessEqual({"type-init", "load", "jit", "gc"}, {event.get("cat") for event in events})
        cycle = [event for event in events if event["name"] in ("Zoo.Hen", "Zoo.Egg") and event["cat"] != "load"]
        self.assertEqual([(event["ph"], event["name"][4:]) for event in cycle],
                         [("B", "Hen"), ("B", "Egg"), ("i", "Hen"), ("E", "Egg"), ("E", "Hen")])
        self.assertEqual([event["ts"] for event in cycle], sorted(event["ts"] for event in cycle))
        self.assertGreater(by("name", events)["generation 2"]["dur"], 0)
        self.assertIn({"name": "east"}, [event["args"] for event in events if event["ph"] == "M"])

    def test_file_is_whole_after_a_crash(self) -> None:
        hearth("--trace", "load", "--trace-file", "trace.json", zoo(), "fail", cwd=self.folder)
        events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        self.assertEqual({event["cat"] for event in events if event["ph"] != "M"}, {"load"})

    def test_wrong_requests(self) -> None:
        self.assert_refused(hearth("--trace", "gc,typeinit", zoo(), "fail"), "'typeinit'", "type-init")
        self.assert_refused(hearth("--trace-file", self.folder / "no/file", zoo(), "fail"), "no/file", "No such")


class NativeToolsTest(DiagnosticsTest):
    def test_perf_map_names_anonymous_memory(self) -> None:
        """perf consults its map only for memory that no file backs."""
        with running("observe", "--perf-map", "1", "--tier", "baseline") as process:
            file = Path(f"/tmp/perf-{process.pid}.map")
            self.addCleanup(file.unlink)
            (start,) = re.findall(r"^(\w+) \w+ Zoo.Program.Observe\(\) \[baseline\]$", file.read_text(), re.MULTILINE)
            for mapping in map(str.split, Path(f"/proc/{process.pid}/maps").read_text().splitlines()):
                low, high = (int(bound, 16) for bound in mapping[0].split("-"))
                if low <= int(start, 16) < high:
                    return self.assertEqual((mapping[1], mapping[5]), ("r-xs", "/dev/zero"))
            self.fail("the address is not mapped")

    def test_gdb_shows_managed_frames(self) -> None:
        script = ["set breakpoint pending on", "break getppid", "run", "backtrace"]
        done = subprocess.run(["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
                               *(word for line in script for word in ("-ex", line)), "--args", os.environ["HEARTH"],
                               "--gdb-names", "1", "--tier", "baseline", zoo(), "native"],
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIMEOUT_S)
        self.assertRegex(done.stdout, r"(?s) in Zoo.Program.Main\(System.String\[\]\) \[baseline\].*runApplication")
