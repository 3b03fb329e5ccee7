"""Starts the executable as a user does, on the output of `dotnet build`."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import cases

GREETING = "Hello, World!\n"


@functools.cache
def built_application() -> Path:
    project = Path(__file__).parent / "App"
    return Path(subprocess.check_output([cases.ROOT / "dev", "compile", project], text=True).strip()).parent


class HostTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.app = Path(shutil.copytree(built_application(), self.folder / "my app")) / "App.dll"
        self.config = self.app.with_suffix(".runtimeconfig.json")

    def hearth(self, *arguments: str | Path, stdin: str = "", **environment: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([os.environ["HEARTH"], *arguments], input=stdin, env={**os.environ, **environment},
                              cwd=self.folder, capture_output=True, encoding="utf-8", timeout=60)

    def assert_prints(self, done: subprocess.CompletedProcess[str], output: str) -> None:
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, output, ""))

    def assert_refused(self, done: subprocess.CompletedProcess[str], *mentions: str) -> None:
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        for text in mentions:
            self.assertIn(text, done.stderr)

    def test_help_and_version(self) -> None:
        self.assertIn("HEARTH_TIER", self.hearth("--help").stdout)
        self.assertRegex(self.hearth("--version").stdout, r"^hearth \d+\.\d+\.\d+\n$")
        self.assert_refused(self.hearth(), "Usage")

    def test_arguments_belong_to_the_program(self) -> None:
        self.assert_prints(self.hearth(self.app, "arguments", "--help", "", "é b"), "--help||é b\n")

    def test_standard_input_reaches_the_program(self) -> None:
        self.assert_prints(self.hearth(self.app, "upper", stdin="one\ntwo"), "ONE\nTWO")

    def test_exit_status_is_the_programs(self) -> None:
        self.assertEqual(self.hearth(self.app, "exit", "42").returncode, 42)

    def test_configuration_as_windows_editors_save_it(self) -> None:
        self.config.write_text("// edited\n" + self.config.read_text(), encoding="utf-8-sig", newline="\r\n")
        self.assert_prints(self.hearth(self.app, "setting", "App.Colour"), "amber\n")

    def test_symbolic_link_to_the_assembly(self) -> None:
        (self.folder / "tool.dll").symlink_to(self.app)
        self.assert_prints(self.hearth("tool.dll"), GREETING)

    def test_limited_address_space(self) -> None:
        done = subprocess.run(["prlimit", f"--as={4 << 30}", os.environ["HEARTH"], self.app], capture_output=True,
                              encoding="utf-8", timeout=60)
        self.assert_prints(done, GREETING)

    def test_dotnet_on_the_path(self) -> None:
        (self.folder / "dotnet").symlink_to(cases.dotnet())
        done = self.hearth(self.app, DOTNET_ROOT="", PATH=str(self.folder), HOME=str(self.folder))
        self.assert_prints(done, GREETING)

    def test_framework_without_coreclr(self) -> None:
        framework = cases.newest(f"shared/{cases.BASE}/10.*")
        root = self.folder / "stripped"
        shutil.copytree(framework, root / framework.relative_to(cases.dotnet_root()),
                        ignore=shutil.ignore_patterns("libcoreclr.so", "libclrjit.so", "libclrgc*", "libhostpolicy.so"))
        self.assert_prints(self.hearth(self.app, DOTNET_ROOT=str(root)), GREETING)
        mappings = self.hearth(self.app, "mappings", DOTNET_ROOT=str(root)).stdout
        self.assertIn(f"{root}/shared", mappings)
        self.assertNotIn("libcoreclr", mappings)

    def test_older_application_rolls_forward_on_request(self) -> None:
        self.config.write_text(self.config.read_text().replace("10.0.0", "8.0.0"))
        self.assert_refused(self.hearth(self.app), "App.runtimeconfig.json", "8.0.0", "DOTNET_ROLL_FORWARD")
        self.assert_prints(self.hearth(self.app, DOTNET_ROLL_FORWARD="Major"), GREETING)

    def test_assets_for_this_platform_replace_the_portable_ones(self) -> None:
        asset = "runtimes/unix/lib/net8.0/Greetings.dll"
        os.renames(self.app.with_name("Greetings.dll"), self.app.parent / asset)
        self.app.with_name("Greetings.dll").write_text("the portable one")
        file = self.app.with_suffix(".deps.json")
        dependencies = json.loads(file.read_text())
        dependencies["targets"][dependencies["runtimeTarget"]["name"]]["Greetings/1.0.0"]["runtimeTargets"] = {
            asset: {"rid": "unix", "assetType": "runtime"}, "Other.dll": {"rid": "win", "assetType": "runtime"}}
        file.write_text(json.dumps(dependencies))
        self.assert_prints(self.hearth(self.app), GREETING)

    def test_exec_with_packages_elsewhere(self) -> None:
        os.renames(self.app.with_name("Greetings.dll"), self.folder / "packages/Greetings/1.0.0/Greetings.dll")
        self.assert_prints(self.hearth("exec", "--additionalprobingpath", "packages", self.app), GREETING)

    def test_missing_file(self) -> None:
        self.assert_refused(self.hearth("absent.dll"), "absent.dll", "No such file")

    def test_file_that_is_no_application(self) -> None:
        self.assert_refused(self.hearth(self.config), self.config.name, "not a .NET assembly")
        self.assert_refused(self.hearth(self.app.with_name("Greetings.dll")), "Greetings.dll", "no entry point")
        self.app.write_bytes(self.app.read_bytes()[:300])
        self.assert_refused(self.hearth(self.app), "App.dll", "not a .NET assembly")

    def test_broken_json(self) -> None:
        for file in self.app.with_suffix(".deps.json"), self.config:
            file.write_text(file.read_text()[:40])
            self.assert_refused(self.hearth(self.app), file.name, "invalid JSON")

    def test_missing_framework(self) -> None:
        self.assert_refused(self.hearth(self.app, DOTNET_ROOT=str(self.folder)), cases.BASE, str(self.folder))
