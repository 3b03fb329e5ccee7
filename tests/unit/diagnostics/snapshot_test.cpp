// Snapshots that are wrong although their checksum is right.
#include "diagnostics/snapshot/snapshot.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <xxhash.h>

#include <random>

#include "diagnostics/commands/commands.h"
#include "diagnostics/failure.h"
#include "diagnostics/files.h"
#include "diagnostics/snapshot/writer.h"

namespace hearth::diagnostics {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Address kNodeType = 0x100;
constexpr Address kPairType = 0x200;
constexpr Address kArrayType = 0x300;

class BytesTarget : public Target {
 public:
  explicit BytesTarget(std::vector<u8> bytes) : bytes_(std::move(bytes)) {}

  void write(const Request& /*request*/, int descriptor) override { writeAll(descriptor, bytes_); }
  std::shared_ptr<const Snapshot> read(const Request& /*request*/) override {
    return std::make_shared<Snapshot>(MappedFile::copyOf(bytes_));
  }

 private:
  std::vector<u8> bytes_;
};

class SnapshotTest : public testing::Test {
 protected:
  SnapshotTest() {
    TypeInfo& node = addType(kNodeType, "Node", "class", 32);
    node.instanceSize = 16;
    node.references = {0};
    node.fields = {{"next", "Node[]", Storage::Instance, 0, {ValueKind::Reference, 8}},
                   {"pair", "Pair", Storage::Instance, 8, {ValueKind::Struct, 8, kPairType}},
                   {"count", "int", Storage::Static, 0, {ValueKind::Signed, 4}}};
    node.statics = {{0, {1, 0, 0, 0}}};
    node.slots = {0};
    addType(kPairType, "Pair", "struct", 24).fields = {{"x", "int", Storage::Instance, 4, {ValueKind::Signed, 4}}};
    TypeInfo& array = addType(kArrayType, "Node[]", "array", 24);
    array.componentSize = 8;
    array.references = {0};
    array.element = {ValueKind::Reference, 8};
    description_.methods = {{"Node.Walk()", kNodeType, "baseline"}};
    description_.threads = {{1, 10, "first", "main", false, {"monitor-enter", 2, 0x1008, "Node"}, {{0, 0}}},
                            {2, 11, "second", "managed", true, {"join", 1, 0, ""}, {}}};
    description_.locks = {{0x1008, "Node", 2, 1, true}};
    description_.links = {{0, 0x1028, "static", "static Node.all"}};
  }

  TypeInfo& addType(Address address, const char* name, const char* kind, u32 baseSize) {
    TypeInfo& type = description_.types.emplace_back();
    type.address = type.definition = address;
    type.name = name;
    type.kind = kind;
    type.baseSize = baseSize;
    return type;
  }

  std::vector<u8> written() const {
    const Descriptor file(memfd_create("test", 0));
    SnapshotWriter writer(file.get());
    writer.addObjects(0x1000, {reinterpret_cast<const u8*>(words_.data()), words_.size() * sizeof(u64)});
    writer.finish(description_);
    const auto mapped = MappedFile::open(pathOf(file.get()));
    return {mapped->bytes().begin(), mapped->bytes().end()};
  }

  static std::string output(std::vector<u8> bytes, void (*command)(Target&, const Arguments&),
                            const Arguments& arguments) {
    BytesTarget target(std::move(bytes));
    testing::internal::CaptureStdout();
    try {
      command(target, arguments);
    } catch (...) {
      testing::internal::GetCapturedStdout();
      throw;
    }
    return testing::internal::GetCapturedStdout();
  }

  void expectFailure(void (*command)(Target&, const Arguments&), const char* operand, const char* message) const {
    EXPECT_THAT([&] { output(written(), command, {operand}); }, ThrowsMessage<InspectionError>(HasSubstr(message)));
  }

  Description description_;
  // A Node at 0x1008, and an array that holds it at 0x1028.
  std::vector<u64> words_ = {0, kNodeType, 0x1028, u64{0xFFFFFFFB} << 32, 0, kArrayType, 1, 0x1008};
};

TEST_F(SnapshotTest, ReadsWhatWasWritten) {
  EXPECT_THAT(output(written(), dumpObject, {"0x1008"}), HasSubstr("{x = -5}"));
  EXPECT_THAT(output(written(), showRoots, {"0x1008"}), HasSubstr("0x1008  [0]: Node"));
}

TEST_F(SnapshotTest, RefusesAnArrayLongerThanItsRun) {
  words_[6] = 0xFFFFFFFF;
  expectFailure(dumpHeap, "", "outside");
}

TEST_F(SnapshotTest, RefusesAnObjectWithoutAType) {
  words_[1] = 0x999;
  expectFailure(dumpHeap, "", "no type 0x999");
}

TEST_F(SnapshotTest, RefusesAnObjectWithoutASize) {
  description_.types[0].baseSize = 0;
  expectFailure(dumpHeap, "", "too small");
}

TEST_F(SnapshotTest, RefusesAFieldOutsideItsObject) {
  description_.types[0].fields[0].offset = 0xFFFFFFFC;
  expectFailure(dumpObject, "0x1008", "outside");
}

TEST_F(SnapshotTest, RefusesATypeThatDerivesFromItself) {
  description_.types[0].parent = kNodeType;
  expectFailure(dumpMethodTable, "Node", "derives from itself");
}

TEST_F(SnapshotTest, RefusesAStructThatHoldsItself) {
  description_.types[1].fields = {{"self", "Pair", Storage::Instance, 0, {ValueKind::Struct, 8, kPairType}}};
  expectFailure(dumpObject, "0x1008", "too many values");
}

TEST_F(SnapshotTest, RefusesAnUnknownMethod) {
  description_.threads[0].frames[0].method = 7;
  expectFailure(showStacks, "", "no method 7");
}

TEST_F(SnapshotTest, AnswersOrRefusesWhicheverByteChanges) {
  const std::pair<void (*)(Target&, const Arguments&), const char*> commands[] = {
      {dumpHeap, ""},        {dumpObject, "0x1008"}, {dumpObject, "0x1028"},
      {showRoots, "0x1008"}, {dumpClass, "Node"},    {dumpMethodTable, "Node"},
      {showLocks, ""},       {showStacks, ""},       {showDeadlocks, ""}};
  const std::vector<u8> whole = written();
  const size_t hashed = whole.size() - sizeof(u64);
  const size_t textStart = std::ranges::find(whole, '[') - whole.begin();
  std::mt19937 random(1);
  int answers = 0;
  int refusals = 0;
  for (size_t at = 0; at < hashed; ++at) {
    if (at >= textStart && std::isdigit(whole[at]) == 0) continue;
    std::vector<u8> bytes = whole;
    bytes[at] = at < textStart ? random() : '1' + random() % 9;
    const u64 checksum = XXH3_64bits(bytes.data(), hashed);
    std::memcpy(&bytes[hashed], &checksum, sizeof checksum);
    for (const auto& [command, operand] : commands) {
      try {
        answers += !output(bytes, command, {operand}).empty();
      } catch (const InspectionError&) {
        ++refusals;
      }
    }
  }
  EXPECT_GT(answers, 500);
  EXPECT_GT(refusals, 500);
}

}  // namespace
}  // namespace hearth::diagnostics
