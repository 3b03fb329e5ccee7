#include "metadata/dynamic_metadata.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "metadata/blob_writer.h"
#include "support/error.h"

namespace hearth::metadata {
namespace {

using testing::ElementsAre;

constexpr u8 kIntField[] = {0x06, 0x08};

class DynamicMetadataTest : public testing::Test {
 protected:
  static AssemblyName named(const char* text) {
    AssemblyName name;
    name.name = text;
    return name;
  }

  Token addField(Token type, std::string_view name) {
    return tables_.addMember(Table::Field, type, {0U, name, Blob(kIntField)});
  }

  static std::vector<Token> listed(TokenList list) { return {list.begin(), list.end()}; }

  DynamicMetadata tables_{named("Growing"), 0};
};

TEST_F(DynamicMetadataTest, KeepsInterleavedMembersWithTheirOwners) {
  const Token outer = tables_.addType({"Space", "Outer"}, TypeFlags::kPublic, 0, 0);
  const Token inner = tables_.addType({"", "Inner"}, TypeFlags::kNestedPublic, outer, outer);
  const Token first = addField(outer, "first");
  const Token second = addField(inner, "second");
  const Token third = addField(outer, "third");

  EXPECT_THAT(listed(tables_.fieldsOf(outer)), ElementsAre(first, third));
  EXPECT_EQ(tables_.ownerOf(second), inner);
  EXPECT_EQ(tables_.enclosingTypeOf(inner), outer);
  EXPECT_EQ(tables_.typeDef(inner).extends(), outer);
  EXPECT_EQ(tables_.findType("", "Inner", outer), inner);
  EXPECT_EQ(tables_.findType("", "Inner", 0), 0U);
}

TEST_F(DynamicMetadataTest, SharesEqualReferencesAndReplacesSingleRows) {
  EXPECT_EQ(tables_.intern(Table::TypeSpec, {Blob(kIntField)}), tables_.intern(Table::TypeSpec, {Blob(kIntField)}));
  EXPECT_EQ(tables_.internUserString(u"text"), tables_.internUserString(u"text"));
  EXPECT_EQ(tables_.userString(tables_.internUserString(u"more")), u"more");

  const Token field = addField(kGlobalTypeToken, "field");
  tables_.setOwned(Table::FieldLayout, {4U, field});
  tables_.setOwned(Table::FieldLayout, {70000U, field});
  EXPECT_EQ(tables_.fieldOffsetOf(field), 70000U);
  EXPECT_EQ(tables_.rowCount(Table::FieldLayout), 1U);
}

TEST_F(DynamicMetadataTest, RefusesATokenOfTheWrongTable) {
  EXPECT_THROW(tables_.setOwned(Table::FieldLayout, {4U, kGlobalTypeToken}), Error);
  EXPECT_THROW(addField(makeToken(Table::TypeDef, 9), "orphan"), Error);
  EXPECT_EQ(tables_.rowCount(Table::Field), 0U);
}

TEST_F(DynamicMetadataTest, ReadersSeeWholeRowsWhileItGrows) {
  constexpr u32 kCount = 20000;
  const std::string_view early = tables_.nameOf(addField(kGlobalTypeToken, "1"));
  const TokenList earlyList = tables_.fieldsOf(kGlobalTypeToken);
  std::thread writer([&] {
    for (u32 row = 2; row <= kCount; ++row) addField(kGlobalTypeToken, std::to_string(row));
  });
  u32 wrong = 0;
  for (u32 last = 0; last < kCount;) {
    last = tables_.rowCount(Table::Field);
    wrong += tables_.nameOf(makeToken(Table::Field, last)) == std::to_string(last) ? 0 : 1;
  }
  writer.join();

  EXPECT_EQ(wrong, 0U);
  EXPECT_EQ(early, "1");
  EXPECT_THAT(listed(earlyList), ElementsAre(makeToken(Table::Field, 1)));
}

TEST(BlobWriterTest, CompressesAtEachBoundary) {
  BlobWriter writer;
  for (const u32 value : {0x7FU, 0x80U, 0x3FFFU, 0x4000U}) writer.writeCompressed(value);
  EXPECT_THAT(std::vector(writer.bytes().begin(), writer.bytes().end()),
              ElementsAre(0x7F, 0x80, 0x80, 0xBF, 0xFF, 0xC0, 0x00, 0x40, 0x00));
  EXPECT_THROW(writer.writeCompressed(1U << 29), Error);
}

}  // namespace
}  // namespace hearth::metadata
