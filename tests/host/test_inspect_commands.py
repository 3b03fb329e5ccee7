"""Every command of `hearth inspect`, against a running process and again against a snapshot of one."""

import tempfile
from pathlib import Path
from typing import Any

from inspection import DiagnosticsTest, by, deadlocked_zoo, hearth, inspect, query, render

DOG_NAME = 'Rex <b>"é\\N"\x1b[2J'
KEEPER = 'keeper "<&>"'


class ProcessTest(DiagnosticsTest):
    target: object

    @classmethod
    def setUpClass(cls) -> None:
        cls.target = cls.enterClassContext(deadlocked_zoo())

    def ask(self, *arguments: object) -> Any:
        return query(self.target, *arguments)

    def only(self, name: str) -> str:
        (found,) = self.ask("dumpheap", "--type", name)["objects"]
        return str(found["address"])

    def only_root(self, name: str) -> Any:
        (root,) = self.ask("gcroot", self.only(name))["roots"]
        return root

    def test_dumpheap_counts_by_type(self) -> None:
        totals = self.ask("dumpheap", "--stat")
        types = by("type", totals["types"])
        self.assertEqual((types["Zoo.Ant"]["count"], types["Zoo.Ant"]["bytes"]), (1234, 1234 * 32))
        self.assertEqual((types["Zoo.Ant[]"]["count"], types["Zoo.Ant[]"]["bytes"]), (1, 24 + 1234 * 8))
        objects = self.ask("dumpheap")["objects"]
        self.assertEqual((totals["count"], totals["bytes"]), (len(objects), sum(each["size"] for each in objects)))
        self.assertRegex(inspect(self.target, "dumpheap", "--stat"), r"\n0x[0-9a-f]+ +1234 +39488  Zoo\.Ant\n")

    def test_dumpheap_matches_the_whole_name(self) -> None:
        answer = self.ask("dumpheap", "--type", "Zoo.Ant")
        address = answer["objects"][0]["address"]
        self.assertEqual(answer["objects"][0], {"address": address, "type": "Zoo.Ant", "size": 32})
        self.assertEqual((list(answer), len(by("address", answer["objects"]))), (["objects"], 1234))
        self.assertEqual(self.ask("dumpheap", "--type", "Zoo.Animal"), {"objects": []})
        self.assertIn("1234 objects, 39488 bytes", inspect(self.target, "dumpheap", "--type", "Zoo.Ant"))
        self.assert_refused(hearth("inspect", self.target, "dumpheap", "--type", "Ant"), "mean:\n  Zoo.Ant\n")

    def test_dumpheap_can_leave_out_the_dead(self) -> None:
        self.assertIn("Zoo.Garbage", by("type", self.ask("dumpheap", "--stat")["types"]))
        live = by("type", self.ask("dumpheap", "--stat", "--live")["types"])
        self.assertNotIn("Zoo.Garbage", live)
        self.assertEqual((live["Zoo.Ant"]["count"], live["Zoo.Ticket"]["count"]), (1234, 1))

    def test_types_have_several_spellings(self) -> None:
        table = self.ask("dumpmt", "Zoo.Cage`1[System.Int32]")["methodTable"]
        for name in table, "Zoo.Cage<int>", "Zoo.Cage<System.Int32>", "Zoo.Cage`1[[System.Int32, System.Runtime]]":
            self.assertEqual(self.ask("dumpmt", name)["methodTable"], table)

    def test_wrong_types(self) -> None:
        self.assert_refused(hearth("inspect", self.target, "dumpmt", "Zoo.Dgo"), "'Zoo.Dgo'", "mean:\n  Zoo.Dog\n")
        self.assert_refused(hearth("inspect", self.target, "dumpclass", "0x1234"), "no MethodTable at 0x1234")
        self.assert_refused(hearth("inspect", self.target, "dumpmt", "Zoo.Twin"), "several", "visitors", "Default")

    def test_dumpobj_shows_fields(self) -> None:
        dog = self.ask("dumpobj", self.only("Zoo.Dog"))
        self.assertEqual((dog["type"], dog["size"]), ("Zoo.Dog", 80))
        self.assertEqual(dog["methodTable"], self.ask("dumpmt", "Zoo.Dog")["methodTable"])
        fields = by("name", dog["fields"])
        self.assertEqual({name: field["value"] for name, field in fields.items() if name not in ("Name", "Collar")},
                         {"Legs": 4, "Weight": 12.5, "Mood": -3, "Initial": "R", "IsGood": True, "Speed": "NaN",
                          "Friend": None})
        self.assertEqual((fields["Legs"]["offset"], fields["Legs"]["declaringType"]), (8, "Zoo.Animal"))
        self.assertEqual(fields["Name"]["text"], DOG_NAME)
        self.assertEqual({field["name"]: field["value"] for field in fields["Collar"]["fields"]},
                         {"Size": 200, "Number": -7, "Tag": self.only("Zoo.Tag")})
        text = inspect(self.target, "dumpobj", dog["address"])
        self.assertRegex(text, r"\n +8  Legs +System.Int32 +4\n")
        self.assertNotIn("\x1b", text)
        self.assertEqual(self.ask("dumpobj", fields["Name"]["value"])["text"], DOG_NAME)

    def test_dumpobj_shows_arrays(self) -> None:
        address = self.only("Zoo.Ant[]")
        array = self.ask("dumpobj", address)
        self.assertEqual((array["length"], len(array["elements"])), (1234, 100))
        last = self.ask("dumpobj", address, "--all")["elements"][1233]["value"]
        self.assertEqual(by("name", self.ask("dumpobj", last)["fields"])["A"]["value"], 1233)
        hill = inspect(self.target, "dumpobj", self.only("Zoo.AntHill"))
        self.assertIn("[0, 0, 30]", hill)
        self.assertIn("{hasValue = true, value = 9}", hill)

    def test_dumpobj_decodes_the_header_word(self) -> None:
        gate = self.ask("dumpobj", self.only("Zoo.Gate"))
        self.assertEqual((gate["headerWord"], gate["headerMeaning"]),
                         ("0x01000001", "thin lock, held 2 times by thread 1 (main)"))
        self.assertEqual(self.ask("dumpobj", self.only("Zoo.Tag"))["headerWord"], "0x00000000")
        self.assertRegex(self.ask("dumpobj", self.only("Zoo.Dog"))["headerMeaning"], r"^hash code \d+$")
        self.assertRegex(self.ask("dumpobj", self.only("Zoo.Fork"))["headerMeaning"], r'^sync block \d+, .* "left"$')

    def test_dumpobj_picture(self) -> None:
        texts, arrows = render(inspect(self.target, "dumpobj", self.only("Zoo.Dog"), "--dot"))
        dog = "Zoo.Dog object, 80 bytes"
        self.assertEqual(arrows, {(dog, "MethodTable", "Zoo.Dog"), (dog, "Name", "System.String"),
                                  ("Zoo.Dog", "EEClass", "EEClass"), ("Zoo.Dog", "parent", "Zoo.Animal"),
                                  ("Zoo.Animal", "parent", "System.Object")})
        self.assertTrue(any(text.endswith(r'"Rex <b>\"é\\N\"\u001b[2J"') for text in texts), texts)

    def test_wrong_addresses(self) -> None:
        dog = self.only("Zoo.Dog")
        for command in "dumpobj", "gcroot":
            self.assert_refused(hearth("inspect", self.target, command, hex(int(dog, 16) + 8)), "inside", dog)
            self.assert_refused(hearth("inspect", self.target, command, "rex"), "not an address")
            for address in "0x0", "0x10", "0xffffffffffffffff":
                self.assert_refused(hearth("inspect", self.target, command, address), f"no object at {address}")
        table = self.ask("dumpmt", "Zoo.Dog")["methodTable"]
        self.assert_refused(hearth("inspect", self.target, "dumpobj", table), "MethodTable of Zoo.Dog")

    def test_gcroot_follows_fields(self) -> None:
        root = self.only_root("Zoo.Tag")
        self.assertEqual((root["kind"], root["name"]), ("static", "static Zoo.Program.dog"))
        self.assertEqual([(step["via"], step["type"]) for step in root["path"]],
                         [("", "Zoo.Dog"), ("Collar.Tag", "Zoo.Tag")])
        self.assertEqual(self.only_root("Zoo.Cage<string>")["path"][-1]["via"], "[1]")
        self.assertIn("Collar.Tag: Zoo.Tag\n", inspect(self.target, "gcroot", self.only("Zoo.Tag")))
        self.assertEqual(render(inspect(self.target, "gcroot", self.only("Zoo.Tag"), "--dot"))[1],
                         {("static Zoo.Program.dog", "", "Zoo.Dog"), ("Zoo.Dog", "Collar.Tag", "Zoo.Tag")})

    def test_gcroot_knows_each_kind_of_root(self) -> None:
        self.assertEqual(self.only_root("Zoo.Handled")["kind"], "strong-handle")
        self.assertRegex(self.only_root("Zoo.OnStack")["name"], rf"^the stack of thread \d+ \"{KEEPER}\"$")
        first = self.ask("gcroot", self.only("Zoo.PerThread"))["roots"][0]
        self.assertRegex(first["name"], r"^thread static Zoo.Program.mine of thread \d+$")
        self.assertEqual(self.only_root("Zoo.Dependent")["path"][-1]["via"], "(a dependent handle)")
        self.assertIn("Nothing keeps", inspect(self.target, "gcroot", self.only("Zoo.Garbage")))

    def test_gcroot_tells_why_a_context_does_not_unload(self) -> None:
        roots = by("name", self.ask("gcroot", self.only("Zoo.Ticket"))["roots"])
        self.assertEqual([(step["via"], step["type"]) for step in roots["static Zoo.Program.guest"]["path"]],
                         [("", "Zoo.Guest"), ("(its type)", 'load context "visitors"'),
                          ("(static Zoo.Guest.ticket)", "Zoo.Ticket")])

    def test_gcroot_folds_long_paths(self) -> None:
        path = self.only_root("Zoo.ChainEnd")["path"]
        self.assertEqual((len(path), path[12]["omittedBefore"], path[-1]["type"]), (24, 76, "Zoo.ChainEnd"))
        self.assertEqual(len(self.ask("gcroot", self.only("Zoo.ChainEnd"), "--all")["roots"][0]["path"]), 100)

    def test_dumpmt(self) -> None:
        table = self.ask("dumpmt", "Zoo.Dog")
        self.assertEqual((table["baseSize"], table["parent"], table["interfaces"]), (80, "Zoo.Animal", ["Zoo.IFed"]))
        self.assertEqual(table["eeClass"], self.ask("dumpclass", "Zoo.Dog")["eeClass"])
        self.assertEqual([tuple(slot.values()) for slot in table["slots"][4:]],
                         [(4, "Zoo.Dog.Speak()", False, "override", "baseline"),
                          (5, "Zoo.Animal.Sleep()", True, "inherited", "not-compiled"),
                          (6, "Zoo.Dog.Fetch()", False, "new", "not-compiled")])
        self.assertRegex(inspect(self.target, "dumpmt", "Zoo.Dog"), r"4  override +baseline +Zoo.Dog.Speak\(\)")
        texts, arrows = render(inspect(self.target, "dumpmt", "Zoo.Dog", "--dot"))
        self.assertLessEqual({"Zoo.Dog.Speak()", "Zoo.IFed"}, texts)
        self.assertIn(("Zoo.Dog", "parent", "Zoo.Animal"), arrows)

    def test_dumpclass_shows_padding(self) -> None:
        layout = self.ask("dumpclass", "Zoo.Padded")
        self.assertEqual([(field["name"], field["offset"], field["size"]) for field in layout["fields"]],
                         [("First", 0, 1), ("Second", 4, 4), ("Third", 8, 1)])
        self.assertEqual(layout["padding"], [{"offset": 1, "size": 3}, {"offset": 9, "size": 3}])
        self.assertRegex(inspect(self.target, "dumpclass", "Zoo.Padded"), r"\n +9 +3  \(padding\)\n")

    def test_dumpclass_shows_sharing_and_statics(self) -> None:
        of_strings, of_dogs, of_ints = (f"Zoo.Cage`1[{name}]" for name in ("System.String", "Zoo.Dog", "System.Int32"))
        layout = self.ask("dumpclass", "Zoo.Cage<string>")
        self.assertEqual(list(by("type", layout["sharedBy"])), [of_strings, of_dogs])
        self.assertEqual(list(by("type", layout["otherInstantiations"])), [of_ints])
        self.assertEqual({field["declaringType"]: field["value"] for field in layout["statics"]},
                         {of_strings: 1, of_dogs: 2})
        self.assertEqual([field["value"] for field in self.ask("dumpclass", "Zoo.Cage`1")["statics"]], [3, 1, 2])
        statics = by("name", self.ask("dumpclass", "Zoo.Program")["statics"])
        self.assertEqual((statics["dog"]["value"], statics["dog"]["valueType"]), (self.only("Zoo.Dog"), "Zoo.Dog"))
        self.assertEqual((statics["mine"]["value"], statics["mine"]["thread"]),
                         (self.only("Zoo.PerThread"), by("name", self.ask("clrstack")["threads"])[KEEPER]["id"]))

    def test_syncblk(self) -> None:
        locks = by("type", self.ask("syncblk")["locks"])
        summary = {name: (lock["owner"] and lock["owner"]["name"], lock["entries"], list(by("name", lock["waiters"])),
                          list(by("name", lock["pulseWaiters"]))) for name, lock in locks.items() if "Zoo" in name}
        self.assertEqual(summary, {"Zoo.Fork": ("left", 1, ["right"], []), "Zoo.Knife": ("right", 1, ["left"], []),
                                   "Zoo.Gate": ("", 2, [], []), "Zoo.Bell": (None, 0, [], ["listener"])})
        self.assertEqual((locks["Zoo.Gate"]["object"], locks["Zoo.Gate"]["inflated"]), (self.only("Zoo.Gate"), False))
        self.assertRegex(inspect(self.target, "syncblk"),
                         r'Zoo.Fork \(sync block\)\n  held by thread \d+ "left"\n  wanted by thread \d+ "right"\n')

    def test_clrstack(self) -> None:
        answer = self.ask("clrstack")
        threads = by("name", answer["threads"])
        own = {name: [frame["method"] for frame in thread["frames"] if frame["method"].startswith("Zoo.")]
               for name, thread in threads.items()}
        self.assertEqual(own[""], ["Zoo.Program.Ready()", "Zoo.Program.Main(System.String[])"])
        self.assertEqual(own["initializer"], ["Zoo.Stuck..cctor()", "Zoo.Stuck.Touch()"])
        self.assertEqual((own[KEEPER], threads[KEEPER]["wait"]["kind"]), (["Zoo.Program.Keep()"], "sleep"))
        self.assertEqual((threads[""]["id"], threads[""]["background"], answer["crash"]), (1, False, None))
        self.assertRegex(inspect(self.target, "clrstack"), r'"listener".*\n  waits in Monitor.Wait on the Zoo.Bell')

    def test_eeheap(self) -> None:
        heaps = self.ask("eeheap")
        self.assertEqual(heaps["gcHeap"]["usedBytes"], self.ask("dumpheap", "--stat")["bytes"])
        self.assertGreaterEqual(heaps["gcHeap"]["committedBytes"], heaps["gcHeap"]["usedBytes"])
        self.assertGreaterEqual(heaps["gcHeap"]["fullCollections"], 1)
        contexts = by("name", heaps["loadContexts"])
        self.assertEqual((contexts["visitors"]["collectible"], contexts["visitors"]["assemblies"]), (True, ["guest"]))
        self.assertIn("zoo", contexts["Default"]["assemblies"])
        for heap in "highFrequency", "lowFrequency", "code":
            small, large = contexts["visitors"][heap], contexts["Default"][heap]
            self.assertTrue(0 < small["usedBytes"] <= small["reservedBytes"], small)
            self.assertTrue(small["usedBytes"] < large["usedBytes"] <= large["reservedBytes"], large)
        self.assertIn('Load context "visitors" (collectible), assemblies: 1', inspect(self.target, "eeheap"))

    def test_typeinit_states(self) -> None:
        known = by("type", self.ask("typeinit")["initializers"])
        self.assertEqual({name: (known[f"Zoo.{name}"]["state"], known[f"Zoo.{name}"]["semantics"])
                          for name in ("Lazy", "Hen", "Broken", "Stuck", "Unused")},
                         {"Lazy": ("succeeded", "beforefieldinit"), "Hen": ("succeeded", "precise"),
                          "Broken": ("failed", "precise"), "Stuck": ("running", "precise"),
                          "Unused": ("not-started", "precise")})
        trigger = known["Zoo.Lazy"]["trigger"]
        self.assertEqual((trigger["kind"], trigger["member"], trigger["method"]),
                         ("static-field", "Zoo.Lazy.Squares", "Zoo.Program.Initialize()"))
        self.assertEqual((known["Zoo.Stuck"]["thread"]["name"], known["Zoo.Stuck"]["waiters"][0]["name"]),
                         ("initializer", "needs Stuck"))
        self.assertGreater(known["Zoo.Hen"]["durationNanoseconds"], known["Zoo.Egg"]["durationNanoseconds"])
        self.assertEqual([name for name in known if name.startswith("System.")], [])
        self.assertIn("System.Console", by("type", self.ask("typeinit", "--all")["initializers"]))

    def test_typeinit_keeps_the_original_stack(self) -> None:
        broken = by("type", self.ask("typeinit")["initializers"])["Zoo.Broken"]
        self.assertEqual(broken["exception"], {"type": "System.InvalidOperationException", "message": "no food",
                                               "stack": ["Zoo.Broken.Fail()", "Zoo.Broken..cctor()"], "inner": None})
        self.assertEqual((broken["rethrowCount"], broken["callers"][0]), (2, "Zoo.Program.Initialize()"))
        self.assertIn("thrown again 2 times", inspect(self.target, "typeinit"))

    def test_typeinit_tells_of_cycles(self) -> None:
        known = by("type", self.ask("typeinit")["initializers"])
        (view,) = known["Zoo.Hen"]["partialViews"]
        self.assertEqual((view["method"], view["member"], view["during"], view["acrossThreads"]),
                         ("Zoo.Egg..cctor()", "Zoo.Hen.Value", "Zoo.Egg", False))
        (view,) = known["Zoo.East"]["partialViews"] + known["Zoo.West"]["partialViews"]
        self.assertTrue(view["acrossThreads"])
        self.assertIn("half-initialized when Zoo.Egg..cctor() uses the static field Zoo.Hen.Value",
                      inspect(self.target, "typeinit"))

    def test_deadlocks(self) -> None:
        found = [({thread["name"]: thread["wait"]["kind"] for thread in deadlock["threads"]},
                  list(by("name", deadlock["blocked"])), deadlock["hasTimeout"])
                 for deadlock in self.ask("deadlocks")["deadlocks"]]
        self.assertCountEqual(found, [({"left": "monitor-enter", "right": "monitor-enter"}, ["waiter"], False),
                                      ({"initializer": "join", "needs Stuck": "type-initializer"}, [], False),
                                      ({"patient": "join"}, [], True)])
        text = inspect(self.target, "deadlocks")
        self.assertRegex(text, r'inside the type initializer of Zoo.Stuck, waits in Thread.Join for thread \d+ "needs')
        self.assertRegex(text, r'"left" waits to lock the Zoo.Knife at 0x\w+, which thread \d+ "right" holds')
        arrows = render(inspect(self.target, "deadlocks", "--dot"))[1]
        self.assertEqual(sorted(label for _, label, _ in arrows),
                         ["held by"] * 2 + ["joins"] * 3 + ["run by"] + ["waits for"] * 3)

    def test_snapshot_is_private(self) -> None:
        file = self.folder / "copy"
        file.write_text("older")
        file.chmod(0o666)
        saved = self.ask("snapshot", file)
        self.assertEqual((file.stat().st_mode & 0o777, file.stat().st_size), (0o600, saved["bytes"]))
        self.assertEqual(query(file, "syncblk"), self.ask("syncblk"))
        self.assert_refused(hearth("inspect", self.target, "snapshot", self.folder / "no/file"), "No such file")
        self.assert_refused(hearth("inspect", self.target, "snapshot", self.folder), "not a regular file")
        self.assertEqual(list(self.folder.iterdir()), [file])


class SnapshotTest(ProcessTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.target = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "zoo.snapshot"
        with deadlocked_zoo() as process:
            inspect(process, "snapshot", cls.target)
