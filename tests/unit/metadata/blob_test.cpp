// Signatures, method headers, attribute values and marshalling descriptors, from bytes written out here.
#include <gtest/gtest.h>

#include <vector>

#include "metadata/attribute_reader.h"
#include "metadata/marshal_descriptor.h"
#include "metadata/method_body.h"
#include "metadata/signature.h"
#include "support/error.h"

namespace hearth::metadata {
namespace {

using Bytes = std::vector<u8>;

// The examples of ECMA-335 II.23.2.
TEST(BlobReader, ReadsCompressedIntegers) {
  const Bytes bytes{0x7F, 0x80, 0x80, 0xBF, 0xFF, 0xC0, 0x00, 0x40, 0x00, 0xDF, 0xFF, 0xFF, 0xFF, 0xE0};
  BlobReader reader(bytes);
  for (const u32 value : {0x7F, 0x80, 0x3FFF, 0x4000, 0x1FFFFFFF}) EXPECT_EQ(reader.readCompressed(), value);
  EXPECT_THROW(reader.readCompressed(), Error);

  const Bytes signedBytes{0x06, 0x7B, 0x80, 0x80, 0x01, 0x80, 0x01, 0xDF, 0xFF, 0xFF, 0xFE, 0xC0, 0x00, 0x00, 0x01};
  reader = BlobReader(signedBytes);
  for (const i32 value : {3, -3, 64, -64, -8192, 268435455, -268435456})
    EXPECT_EQ(reader.readSignedCompressed(), value);
  EXPECT_THROW(reader.readByte(), Error);
}

TEST(SignatureReader, WalksAMethodAndRefusesEachPrefixOfIt) {
  // instance void M<T>(modreq(TypeRef 1) int32&, TypeDef 2<!!0, string[0...3,]>, method void *())
  const Bytes bytes{0x30, 1,    3,    0x01, 0x1F, 0x05, 0x10, 0x08, 0x15, 0x12, 0x08, 2,   0x1E,
                    0,    0x14, 0x0E, 2,    1,    4,    1,    0,    0x1B, 0x00, 0,    0x01};
  SignatureReader reader(bytes);
  const MethodSignatureHeader header = reader.readMethodHeader();
  EXPECT_TRUE(header.hasThis());
  EXPECT_EQ(header.genericParameterCount, 1U);
  EXPECT_EQ(header.parameterCount, 3U);
  EXPECT_TRUE(reader.consume(ElementType::Void));
  EXPECT_TRUE(reader.consume(ElementType::RequiredModifier));
  EXPECT_EQ(reader.readTypeToken(), 0x01000001U);
  for (const size_t size : {2, 13, 4}) EXPECT_EQ(reader.readTypeBlob().size(), size);
  EXPECT_TRUE(reader.atEnd());

  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(SignatureReader(Blob(bytes).first(size)).skipMethodSignature(), Error) << size;
  }
}

TEST(SignatureReader, LimitsNesting) {
  Bytes bytes(kMaxSignatureDepth, static_cast<u8>(ElementType::SzArray));
  bytes.push_back(static_cast<u8>(ElementType::I4));
  EXPECT_EQ(SignatureReader(bytes).readTypeBlob().size(), bytes.size());
  bytes.insert(bytes.begin(), static_cast<u8>(ElementType::Ptr));
  EXPECT_THROW(SignatureReader(bytes).skipType(), Error);
}

TEST(MethodBody, ReadsATinyHeader) {
  const Bytes bytes{0x0A, 0x00, 0x2A, 0xFF};
  const MethodBody body = readMethodBody(bytes);
  EXPECT_EQ(Bytes(body.il.begin(), body.il.end()), (Bytes{0x00, 0x2A}));
  EXPECT_EQ(body.maxStack, 8U);
  EXPECT_FALSE(body.initLocals);
}

TEST(MethodBody, ReadsSmallAndFatClauses) {
  const Bytes header{0x1B, 0x30, 5, 0, 1, 0, 0, 0, 7, 0, 0, 0x11, 0x2A, 0, 0, 0};
  const Bytes small{0x81, 16, 0, 0, 0, 0, 1, 0, 2, 3, 0, 4, 9, 0, 0, 0x01};
  const Bytes fat{0x41, 28, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 6, 0, 0, 0, 7, 0, 0, 0, 8, 0, 0, 0, 5, 0, 0, 0};
  Bytes bytes;
  for (const Bytes& part : {header, small, fat}) bytes.insert(bytes.end(), part.begin(), part.end());

  const MethodBody body = readMethodBody(bytes);
  EXPECT_EQ(body.maxStack, 5U);
  EXPECT_TRUE(body.initLocals);
  EXPECT_EQ(body.localsSignature, 0x11000007U);
  ASSERT_EQ(body.clauses.size(), 2U);
  EXPECT_EQ(body.clauses[0].kind, ExceptionClause::Kind::Catch);
  EXPECT_EQ(body.clauses[0].handlerOffset, 3U);
  EXPECT_EQ(body.clauses[0].handlerLength, 4U);
  EXPECT_EQ(body.clauses[0].classTokenOrFilterOffset, 0x01000009U);
  EXPECT_EQ(body.clauses[1].kind, ExceptionClause::Kind::Filter);
  EXPECT_EQ(body.clauses[1].tryOffset, 0x10000U);
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(readMethodBody(Blob(bytes).first(size)), Error) << size;
}

TEST(AttributeReader, SeeksPastEveryKindOfValue) {
  // A null string; then A = new object[] { "x", (short)2 }, B = an enum, C = true.
  const Bytes bytes{1, 0, 0xFF, 3,    0, 0x54, 0x1D, 0x51, 1, 'A', 2, 0, 0,    0,    0x0E, 1,   'x', 0x06,
                    2, 0, 0x53, 0x55, 1, 'E',  1,    'B',  5, 0,   0, 0, 0x54, 0x02, 1,    'C', 1};
  AttributeReader reader = AttributeReader::afterProlog(bytes);
  EXPECT_EQ(reader.readString(), std::nullopt);
  EXPECT_FALSE(AttributeReader(reader).seekNamedArgument("D"));
  ASSERT_TRUE(reader.seekNamedArgument("C"));
  EXPECT_EQ(reader.readByte(), 1);
  EXPECT_TRUE(reader.atEnd());
}

TEST(AttributeReader, RefusesDamage) {
  EXPECT_THROW(AttributeReader::afterProlog(Bytes{2, 0}), Error);
  EXPECT_THROW(AttributeReader(Bytes{0, 0, 0, 0x7F, 1}).readArrayLength(), Error);
  EXPECT_THROW(AttributeReader(Bytes{0x1D, 0x1D, 0x08}).readType(), Error);
}

TEST(MarshalDescriptor, TellsASizeParameterFromAFiller) {
  const MarshalDescriptor byParameter = readMarshalDescriptor(Bytes{0x2A, 0x07, 2});
  EXPECT_EQ(byParameter.elementType, NativeType::I4);
  EXPECT_EQ(byParameter.sizeParameter, 2U);
  const MarshalDescriptor byConstant = readMarshalDescriptor(Bytes{0x2A, 0x50, 0, 3, 0});
  EXPECT_EQ(byConstant.sizeParameter, std::nullopt);
  EXPECT_EQ(byConstant.size, 3U);
}

}  // namespace
}  // namespace hearth::metadata
