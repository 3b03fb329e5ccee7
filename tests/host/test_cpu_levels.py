"""Runs the vector programs as a processor without AVX would, against a dotnet that is limited likewise."""

import os
import unittest

import cases
import conformance

TIMEOUT_S = 300
PROGRAMS = cases.ROOT / "tests/programs/simd"


class CpuLevelTest(unittest.TestCase):
    def observe(self, name: str, **environment: str) -> conformance.Outcome:
        return conformance.observe([os.environ["HEARTH"]], cases.build(PROGRAMS / name), environment, TIMEOUT_S)

    def test_v2_agrees_with_dotnet_without_avx(self) -> None:
        for case in cases.find([PROGRAMS]):
            expected = conformance.observe([cases.dotnet()], cases.build(case), {"DOTNET_EnableAVX": "0"}, TIMEOUT_S)
            self.assertEqual(expected.lines[-1], "[exit 0]")
            for tier in ("baseline", "optimized"):
                with self.subTest(case=case.stem, tier=tier):
                    actual = self.observe(case.name, HEARTH_CPU_LEVEL="v2", HEARTH_TIER=tier)
                    self.assertIsNone(conformance.difference(expected.lines, actual))

    def test_an_unknown_level_is_refused(self) -> None:
        outcome = self.observe("x86-intrinsics.cs", HEARTH_CPU_LEVEL="v4")
        self.assertEqual(outcome.lines, ["[exit 1]"])
        self.assertIn("HEARTH_CPU_LEVEL: 'v4' is not a valid value", outcome.errors[0])
