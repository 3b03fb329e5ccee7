"""Real applications, on Hearth and on dotnet: the short form of each workload of `race`, and more of the SDK."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import cases
from workloads import APPLICATIONS, NO_TELEMETRY

RUN_LIMIT_S = 300
NO_PACKAGE_SOURCES = "<configuration><packageSources><clear/></packageSources></configuration>"


class ApplicationTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.environment = os.environ | NO_TELEMETRY | {
            "HOME": str(self.folder), "DOTNET_NOLOGO": "1", "DOTNET_ROOT": str(cases.dotnet_root()),
            "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false"}

    def output_of(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                              capture_output=True, encoding="utf-8", timeout=RUN_LIMIT_S)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def hearth(self, *arguments: str | Path) -> str:
        return self.output_of(os.environ["HEARTH"], *arguments)

    def take_files(self, names: list[str]) -> list[bytes]:
        contents = [(self.folder / name).read_bytes() for name in names]
        for name in names:
            (self.folder / name).unlink()
        return contents

    def test_workloads_agree_with_dotnet(self) -> None:
        for name, make in APPLICATIONS.items():
            with self.subTest(name):
                workload = make(name)
                expected = self.output_of(*workload.launcher(), *workload.training)
                expected_files = self.take_files(workload.outputs)
                self.assertEqual(self.hearth(workload.program, *workload.training), expected)
                self.assertTrue(self.take_files(workload.outputs) == expected_files, "the compiled files differ")

    def test_sdk_makes_and_builds_a_project(self) -> None:
        (self.folder / "nuget.config").write_text(NO_PACKAGE_SOURCES)
        self.hearth(cases.sdk() / "dotnet.dll", "new", "console", "-o", "app", "--no-restore", "--no-update-check")
        (self.folder / "dotnet").symlink_to(os.environ["HEARTH"])
        self.output_of("./dotnet", "build", "app", "--disable-build-servers", "-p:NuGetAudit=false",
                       "-p:UseAppHost=false")
        self.assertEqual(self.hearth("exec", "app/bin/Debug/net10.0/app.dll"), "Hello, World!\n")

    def test_powershell_modules(self) -> None:
        apphost = cases.installed("powershell")
        arguments = ["-NoProfile", "-NonInteractive", "-File", str(Path(__file__).with_name("modules.ps1"))]
        self.assertEqual(self.hearth(apphost.with_suffix(".dll"), *arguments), self.output_of(apphost, *arguments))
