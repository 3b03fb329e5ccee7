// Reads the installed framework, and damaged copies of it.
#include <gtest/gtest.h>

#include <random>

#include "fixtures/framework_files.h"
#include "metadata/assembly_name.h"
#include "metadata/attribute_reader.h"
#include "metadata/pe_image.h"
#include "support/error.h"

namespace hearth::metadata {
namespace {

std::unique_ptr<PeImage> openFramework(const std::string& name) {
  return PeImage::open(frameworkDirectory() + "/" + name + ".dll");
}

class CoreLib : public testing::Test {
 protected:
  Token named(TokenList members, std::string_view name) const {
    const auto match = std::ranges::find(members, name, [&](Token member) { return tables.nameOf(member); });
    return match == members.end() ? 0 : *match;
  }

  const std::unique_ptr<PeImage> image = openFramework("System.Private.CoreLib");
  const Metadata& tables = image->metadata();
};

TEST_F(CoreLib, HasItsIdentity) {
  EXPECT_EQ(AssemblyName::ofDefinition(tables).displayName(),
            "System.Private.CoreLib, Version=10.0.0.0, Culture=neutral, PublicKeyToken=7cec85d7bea7798e");
  EXPECT_EQ(tables.module().name(), "System.Private.CoreLib.dll");
  EXPECT_NE(tables.module().mvid(), Guid{});
  EXPECT_EQ(tables.runtimeVersion(), "v4.0.30319");
  EXPECT_EQ(image->entryPoint(), 0U);
  // Precompiled for x86-64, it still reports its IL: I386 and ILOnly.
  EXPECT_EQ(image->machine(), 0x14CU);
  EXPECT_EQ(image->kinds(), 1U);
}

TEST_F(CoreLib, DescribesAGenericType) {
  const Token list = tables.findType("System.Collections.Generic", "List`1");
  EXPECT_EQ(tables.typeDef(list).extends(), tables.findType("System", "Object"));
  EXPECT_EQ(tables.nameOf(tables.genericParamsOf(list).first()), "T");
  EXPECT_EQ(tables.enclosingTypeOf(tables.findType("", "Enumerator", list)), list);
  EXPECT_EQ(tables.findType("", "Enumerator"), 0U);
  EXPECT_EQ(tables.findType("System", "List`1"), 0U);
  EXPECT_EQ(tables.nameOf(tables.findParam(named(tables.methodsOf(list), "Add"), 1)), "item");

  const TokenList accessors = tables.semanticsOf(named(tables.propertiesOf(list), "Count"));
  ASSERT_EQ(accessors.size(), 1U);
  EXPECT_EQ(tables.nameOf(tables.methodSemantics(accessors[0]).method()), "get_Count");

  const Token nullable = tables.findType("System", "Nullable`1");
  const Token constraint = tables.constraintsOf(tables.genericParamsOf(nullable)[0]).first();
  EXPECT_EQ(tables.genericParamConstraint(constraint).constraint(), tables.findType("System", "ValueType"));
}

TEST_F(CoreLib, HasConstantsLayoutsAttributesAndResources) {
  const Token maxValue = named(tables.fieldsOf(tables.findType("System", "Int32")), "MaxValue");
  EXPECT_EQ(tables.constantOf(maxValue)->type(), ElementType::I4);
  EXPECT_EQ(BlobReader(tables.constantOf(maxValue)->value()).read<i32>(), 0x7FFFFFFF);

  const Token methodTable = tables.findType("System.Runtime.CompilerServices", "MethodTable");
  EXPECT_EQ(tables.fieldOffsetOf(named(tables.fieldsOf(methodTable), "BaseSize")), 4U);
  EXPECT_EQ(tables.classLayoutOf(tables.findType("System.Runtime.Intrinsics", "Vector256`1"))->size(), 32U);

  const Token span = tables.findType("System", "Span`1");
  EXPECT_TRUE(tables.hasAttribute(span, "System.Runtime.CompilerServices", "IsByRefLikeAttribute"));
  EXPECT_FALSE(tables.hasAttribute(span, "System", "IsByRefLikeAttribute"));
  const Token member = tables.findAttribute(span, "System.Reflection", "DefaultMemberAttribute");
  EXPECT_EQ(AttributeReader::afterProlog(tables.customAttribute(member).value()).readString(), "Item");

  const Token strings = tables.findResource("System.Private.CoreLib.Strings.resources");
  EXPECT_EQ(BlobReader(image->resource(tables.manifestResource(strings).offset())).read<u32>(), 0xBEEFCACE);
}

TEST_F(CoreLib, GivesEveryRowToExactlyItsOwner) {
  for (const Table table : {Table::Field, Table::MethodDef, Table::Property, Table::Event, Table::Param}) {
    u32 count = 0;
    for (const Token owner : tables.allRows(table == Table::Param ? Table::MethodDef : Table::TypeDef)) {
      for (const Token member : tables.rowsOwnedBy(table, owner)) {
        ASSERT_EQ(tables.ownerOf(member), owner);
        ++count;
      }
    }
    EXPECT_EQ(count, tables.rowCount(table));
  }
  for (const Token attribute : tables.allRows(Table::CustomAttribute)) {
    ASSERT_EQ(std::ranges::count(tables.customAttributesOf(tables.customAttribute(attribute).parent()), attribute), 1);
  }
  for (const Token type : tables.allRows(Table::TypeDef)) {
    const TypeName name = tables.typeNameOf(type);
    ASSERT_EQ(tables.findType(name.nameSpace, name.name, tables.enclosingTypeOf(type)), type);
  }
}

TEST_F(CoreLib, RefusesTokensOutOfRange) {
  EXPECT_THROW(tables.typeDef(makeToken(Table::TypeDef, 0)), Error);
  EXPECT_THROW(tables.typeDef(makeToken(Table::TypeDef, tables.rowCount(Table::TypeDef) + 1)), Error);
  EXPECT_THROW(tables.typeDef(makeToken(Table::Field, 1)), Error);
  EXPECT_THROW(tables.userString(makeToken(Table::UserString, kMaxRow)), Error);
  EXPECT_THROW(tables.nameOf(0xFF000001), Error);
  EXPECT_FALSE(tables.isValid(0xFF000001));
}

TEST(Facade, ForwardsTypes) {
  const auto image = openFramework("System.Collections");
  const Metadata& tables = image->metadata();
  const Token list = tables.findType("System.Collections.Generic", "List`1");
  EXPECT_EQ(AssemblyName::ofReference(tables, tables.exportedType(list).implementation()).name,
            "System.Private.CoreLib");
  EXPECT_EQ(tables.exportedType(tables.findType("", "Enumerator", list)).implementation(), list);
}

TEST(AssemblyName, MatchesVersionsAndEscapesText) {
  constexpr u16 kAny = AssemblyName::kAnyVersion;
  auto name = [](const char* text, Version version, const char* culture = "") {
    return AssemblyName{text, version, culture, {}, 0};
  };
  const AssemblyName definition = name("Lib", {2, 1, 0, 0});
  EXPECT_TRUE(name("LIB", {1, 9, 9, 9}).isSatisfiedBy(definition));
  EXPECT_TRUE(name("Lib", {2, 1, kAny, kAny}, "neutral").isSatisfiedBy(definition));
  EXPECT_FALSE(name("Lib", {2, 1, 0, 1}).isSatisfiedBy(definition));
  EXPECT_FALSE(name("Lib", {2, 1, 0, 0}, "de").isSatisfiedBy(definition));
  EXPECT_EQ(name(" a,b", {1, 2, kAny, kAny}, "de").displayName(),
            "\" a\\,b\", Version=1.2, Culture=de, PublicKeyToken=null");
}

// Returns how many bytes of IL it saw.
size_t readEverything(const PeImage& image) {
  const Metadata& tables = image.metadata();
  size_t ilSize = 0;
  AssemblyName::ofDefinition(tables).displayName();
  for (const Token type : tables.allRows(Table::TypeDef)) {
    const TypeName name = tables.typeNameOf(type);
    tables.findType(name.nameSpace, name.name, tables.enclosingTypeOf(type));
    tables.hasAttribute(type, "System", "FlagsAttribute");
    for (const Token property : tables.propertiesOf(type)) tables.semanticsOf(property);
    for (const Token field : tables.fieldsOf(type)) {
      SignatureReader signature(tables.signatureOf(field));
      signature.readFieldHeader();
      signature.skipType();
      if (const auto rva = tables.fieldRvaOf(field)) image.bytesAt(*rva, 1);
    }
    for (const Token method : tables.methodsOf(type)) {
      SignatureReader(tables.signatureOf(method)).skipMethodSignature();
      tables.findParam(method, 1);
      if (const u32 rva = tables.methodDef(method).rva()) ilSize += image.methodBody(rva).il.size();
    }
  }
  for (const Token resource : tables.allRows(Table::ManifestResource))
    image.resource(tables.manifestResource(resource).offset());
  return ilSize;
}

bool isRefused(Blob bytes) {
  try {
    readEverything(*PeImage::fromBytes(bytes));
    return false;
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::BadImageFormat);
    return true;
  }
}

TEST_F(CoreLib, ReadsToTheEnd) { EXPECT_GT(readEverything(*image), 1'000'000U); }

TEST(DamagedImage, IsRefusedWhenTruncated) {
  const auto image = openFramework("System.Formats.Asn1");
  EXPECT_FALSE(isRefused(image->bytes()));
  for (size_t size = 0; size < image->bytes().size() / 2; size += size < 1024 ? 1 : 509) {
    ASSERT_TRUE(isRefused(image->bytes().first(size))) << size;
  }
}

TEST(DamagedImage, IsReadOrRefusedWhateverBytesChange) {
  const auto image = openFramework("System.Collections.Specialized");
  const size_t metadataStart = image->metadataBytes().data() - image->bytes().data();
  const std::pair<size_t, size_t> targets[] = {
      {0, 1024}, {metadataStart, 256}, {metadataStart, image->metadataBytes().size()}};
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    std::vector<u8> bytes(image->bytes().begin(), image->bytes().end());
    const auto [start, size] = targets[round % 3];
    for (int change = 0; change < 4; ++change) bytes[start + random() % size] = static_cast<u8>(random());
    refused += isRefused(bytes) ? 1 : 0;
  }
  EXPECT_GT(refused, 300);
}

TEST(PeImage, TellsAMissingFileFromABadOne) {
  EXPECT_EQ(openFramework("No.Such.Assembly"), nullptr);
  const std::string nativeLibrary = frameworkDirectory() + "/libSystem.Native.so";
  try {
    PeImage::open(nativeLibrary);
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::BadImageFormat);
    EXPECT_EQ(error.subject(), nativeLibrary);
  }
}

}  // namespace
}  // namespace hearth::metadata
