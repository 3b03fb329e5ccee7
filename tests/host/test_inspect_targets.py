"""What `hearth inspect` does to each kind of target, and to what is none."""

import os
import shutil
import signal
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from inspection import TIMEOUT_S, DiagnosticsTest, by, hearth, inspect, query, running, zoo

NOBODY = 65534

# Takes Hearth's signal and the name of its thread, holds back every signal, and prints those that were sent.
IMPOSTOR = """
import signal, sys, threading
signal.signal(signal.SIGRTMIN + 1, print)
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
def listen():
    with open("/proc/thread-self/comm", "w") as name:
        name.write("hearth:inspect")
    print("ready", flush=True)
    sys.stdin.read()
    print(list(signal.sigpending()))
threading.Thread(target=listen).start()
"""


def thread_names(process: int) -> list[str]:
    return [file.read_text() for file in Path(f"/proc/{process}/task").glob("*/comm")]


class ProcessSafetyTest(DiagnosticsTest):
    def test_program_notices_nothing(self) -> None:
        with running("observe", "--tier", "baseline") as process:
            inspect(process.pid, "snapshot", self.folder / "snapshot")
            self.assertEqual(query(process.pid, "dumpclass", "Zoo.AntHill")["fields"][0]["type"],
                             "System.Numerics.Complex[]")
            self.assertEqual(query(process.pid, "deadlocks"), {"deadlocks": []})
            self.assertEqual(process.communicate("\n", TIMEOUT_S)[0], "poll 1, unchanged True\n")

    def test_agent_starts_on_demand(self) -> None:
        for mode in "sleep", "compute":
            with running(mode) as process:
                self.assertNotIn("hearth:inspect\n", thread_names(process.pid))
                main = query(process.pid, "clrstack")["threads"][0]
                self.assertEqual(main["frames"][-1]["method"], "Zoo.Program.Main(System.String[])")
                self.assertEqual(thread_names(process.pid).count("hearth:inspect\n"), 1)

    def test_no_socket_is_open(self) -> None:
        with running("sleep") as process:
            files = [os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir() if int(link.name) > 2]
            self.assertEqual([file for file in files if file.startswith("socket:")], [])

    def test_busy_process_serves_several_inspectors(self) -> None:
        commands = [["clrstack"], ["dumpheap", "--stat", "--live"], ["syncblk"], ["typeinit"], ["deadlocks"]] * 3
        with running("churn") as process, ThreadPoolExecutor(3) as pool:
            answers = [pool.submit(query, process.pid, *command) for command in commands]
            self.assertEqual([answer for answer in answers if answer.result().get("deadlocks")], [])
            process.communicate("\n", TIMEOUT_S)
            self.assertEqual(process.returncode, 0)

    def test_thread_in_optimized_code(self) -> None:
        with running("spin", "--tier", "optimized") as process:
            spinner = by("name", query(process.pid, "clrstack")["threads"])["spinner"]
            self.assertEqual((spinner["frames"][0]["method"], spinner["wait"]), ("Zoo.Program.Spin()", None))
            self.assertEqual(spinner["frames"][-1]["method"], "System.Threading.Thread.StartCallback()")
            self.assertEqual(query(process.pid, "dumpmt", "Zoo.Dog")["slots"][4]["tier"], "optimized")

    def test_other_program_is_not_signalled(self) -> None:
        with subprocess.Popen([sys.executable, "-c", IMPOSTOR], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True) as process:
            assert process.stdout is not None and process.stdout.readline() == "ready\n"
            done = hearth("inspect", process.pid, "clrstack")
            self.assertEqual(process.communicate("", TIMEOUT_S)[0], "[]\n")
        self.assert_refused(done, f"process {process.pid}", "not a Hearth process")

    @unittest.skipUnless(os.geteuid() == 0, "only root can act as two users")
    def test_other_user_is_refused(self) -> None:
        self.folder.chmod(0o755)
        copy = shutil.copy(os.environ["HEARTH"], self.folder)
        with running("observe") as process:
            done = hearth("inspect", process.pid, "clrstack", executable=copy, user=NOBODY, group=NOBODY)
        self.assert_refused(done, "another user")

    def test_process_can_refuse(self) -> None:
        with running("observe", "--inspectable", "0") as process:
            self.assert_refused(hearth("inspect", process.pid, "clrstack"), "--inspectable 0")

    def test_stopped_and_ended_processes(self) -> None:
        with running("observe") as process:
            for number, state, complaint in [(signal.SIGSTOP, os.WSTOPPED, "stopped"),
                                             (signal.SIGKILL, os.WEXITED, "ended")]:
                process.send_signal(number)
                os.waitid(os.P_PID, process.pid, state | os.WNOWAIT)
                self.assert_refused(hearth("inspect", process.pid, "clrstack"), complaint)

    def test_impossible_ids(self) -> None:
        for number in "0", "2147483647", "99999999999999999999":
            self.assert_refused(hearth("inspect", number, "clrstack"), f"there is no process {number}")

    def test_usage(self) -> None:
        self.assertIn("inspect", hearth("--help").stdout)
        self.assertIn("dumpclass TYPE", hearth("inspect", "--help").stdout)
        self.assertIn("--stat", hearth("inspect", "dumpheap", "--help").stdout)
        self.assert_refused(hearth("inspect"), "Usage")
        self.assert_refused(hearth("inspect", "file", "dumpstack"), "no command 'dumpstack'", "clrstack")
        self.assert_refused(hearth("inspect", "file", "dumpobj"), "ADDRESS")
        self.assert_refused(hearth("inspect", "file", "syncblk", "--dot"), "--dot")


class CrashTest(DiagnosticsTest):
    def crash(self, mode: str) -> Path:
        done = hearth("--snapshot-on-crash", "crash", zoo(), mode, cwd=self.folder)
        self.assertEqual((done.returncode, done.stderr), (-signal.SIGABRT, hearth(zoo(), mode, cwd=self.folder).stderr))
        self.assertEqual((self.folder / "crash").stat().st_mode & 0o777, 0o600)
        return self.folder / "crash"

    def test_unhandled_exception_before_finally_blocks(self) -> None:
        file = self.crash("throw")
        crash = query(file, "clrstack")["crash"]
        self.assertEqual((crash["reason"], crash["thread"]["name"], crash["exception"]["message"]),
                         ("unhandled exception", "thrower", "too many legs"))
        self.assertEqual(by("name", query(file, "dumpclass", "Zoo.Program")["statics"])["dog"]["valueType"], "Zoo.Dog")

    def test_fail_fast(self) -> None:
        text = inspect(self.crash("fail"), "clrstack")
        self.assertIn("The process ended on thread 1 (main): FailFast: the gate is open", text)
        self.assertIn("at Zoo.Program.Main(System.String[])", text)

    def test_no_snapshot_without_a_crash(self) -> None:
        self.assertEqual(hearth("--snapshot-on-crash", self.folder / "crash", zoo(), "initialize").returncode, 0)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_unwritable_file_is_refused_at_the_start(self) -> None:
        self.assert_refused(hearth("--snapshot-on-crash", self.folder / "no/crash", zoo(), "fail"), "no/crash")

    def test_damaged_snapshots(self) -> None:
        file = self.crash("fail")
        whole = file.read_bytes()
        middle = len(whole) // 2
        for content, complaint in [(b"", "neither"), (b"some text", "neither"), (whole[:20], "cut short"),
                                   (whole[:middle], "cut short"), (whole + b"\0", "checksum"),
                                   (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1:], "checksum"),
                                   (whole[:16] + b"\x63" + whole[17:], "format version 99")]:
            file.write_bytes(content)
            self.assert_refused(hearth("inspect", file, "clrstack"), str(file), complaint)
        self.assert_refused(hearth("inspect", self.folder / "absent", "clrstack"), "absent", "No such file")
        self.assert_refused(hearth("inspect", self.folder, "clrstack"), "directory")


class AssemblyTest(DiagnosticsTest):
    def test_dumpmt(self) -> None:
        table = query(zoo(), "dumpmt", "Zoo.Dog")
        self.assertEqual((table["baseSize"], table["parent"], table["interfaces"]), (80, "Zoo.Animal", ["Zoo.IFed"]))
        self.assertEqual([(slot["method"], slot["tier"]) for slot in table["slots"][4:6]],
                         [("Zoo.Dog.Speak()", "not-compiled"), ("Zoo.Animal.Sleep()", "not-compiled")])

    def test_instantiations_are_made_on_request(self) -> None:
        layout = query(zoo(), "dumpclass", "Zoo.Cage<Zoo.Padded>")
        self.assertEqual([(field["type"], field["offset"], field["size"]) for field in layout["fields"]],
                         [("Zoo.Padded", 8, 12)])
        self.assertEqual(list(by("type", query(zoo(), "dumpclass", "Zoo.Cage<int[]>")["sharedBy"])),
                         ["Zoo.Cage`1[System.Int32[]]", "Zoo.Cage`1[System.String]", "Zoo.Cage`1[Zoo.Dog]"])
        self.assertEqual(query(zoo(), "dumpmt", "System.Collections.Generic.LinkedList<Zoo.Dog>")["assembly"],
                         "System.Collections")
        self.assertEqual(query(zoo(), "dumpmt", "Zoo.Cage`1[T]")["type"], "Zoo.Cage`1[T]")

    def test_no_code_runs(self) -> None:
        self.assertEqual(hearth("inspect", zoo(), "dumpclass", "Zoo.Unused", cwd=self.folder).returncode, 0)
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertFalse(query(zoo(), "dumpclass", "Zoo.Lazy")["statics"][0]["allocated"])

    def test_library(self) -> None:
        self.assertEqual(query(zoo().parent / "plugins/guest.dll", "dumpmt", "Zoo.Guest")["baseSize"], 24)

    def test_wrong_requests(self) -> None:
        self.assert_refused(hearth("inspect", zoo(), "dumpmt", "Zoo.Dgo"), "mean:\n  Zoo.Dog\n")
        self.assert_refused(hearth("inspect", zoo(), "dumpmt", "Zoo.Cage<"), "well-formed")
        self.assert_refused(hearth("inspect", zoo(), "dumpmt", "System.Nullable<string>"), "does not load")
        self.assert_refused(hearth("inspect", zoo(), "dumpheap"), "needs a process or a snapshot")
        (self.folder / "cut.dll").write_bytes(zoo().read_bytes()[:300])
        self.assert_refused(hearth("inspect", self.folder / "cut.dll", "dumpmt", "Zoo.Dog"), "cut.dll")
