#include "metadata/method_body.h"

namespace hearth::metadata {
namespace {

constexpr u8 kFormatMask = 0x3, kTinyFormat = 0x2, kFatFormat = 0x3;
constexpr u16 kHasSections = 0x8, kInitLocals = 0x10;
constexpr u32 kTinyMaxStack = 8;
constexpr size_t kFatHeaderSize = 12;

constexpr u8 kSectionKindMask = 0x3F, kExceptionSection = 0x1, kFatSection = 0x40, kMoreSections = 0x80;
constexpr size_t kSectionHeaderSize = 4, kSmallClauseSize = 12, kFatClauseSize = 24;

template <typename Offset, typename Length>
ExceptionClause readClause(BlobReader& reader) {
  using Kind = ExceptionClause::Kind;
  constexpr u32 kKindMask = 0x7;
  const ExceptionClause clause{.kind = static_cast<Kind>(reader.read<Offset>() & kKindMask),
                               .tryOffset = reader.read<Offset>(),
                               .tryLength = reader.read<Length>(),
                               .handlerOffset = reader.read<Offset>(),
                               .handlerLength = reader.read<Length>(),
                               .classTokenOrFilterOffset = reader.read<u32>()};
  if (clause.kind > Kind::Finally && clause.kind != Kind::Fault)
    raiseBadImage("an exception clause has an unknown kind");
  return clause;
}

}  // namespace

void readExceptionSections(Blob bytes, std::vector<ExceptionClause>& clauses) {
  BlobReader reader(bytes);
  for (;;) {
    const auto header = reader.read<u32>();
    const bool isFat = (header & kFatSection) != 0;
    const size_t size = isFat ? header >> 8 : header >> 8 & 0xFF;
    size_t consumed = kSectionHeaderSize;
    if ((header & kSectionKindMask) == kExceptionSection) {
      // Old compilers leave the header out of the size. The division accepts both.
      const size_t clauseSize = isFat ? kFatClauseSize : kSmallClauseSize;
      for (size_t count = size / clauseSize; count > 0; --count, consumed += clauseSize) {
        clauses.push_back(isFat ? readClause<u32, u32>(reader) : readClause<u16, u8>(reader));
      }
    }
    if ((header & kMoreSections) == 0) return;
    if (size > consumed) reader.skip(alignUp(size, 4) - consumed);
  }
}

MethodBody readMethodBody(Blob bytes) {
  BlobReader reader(bytes);
  MethodBody body;
  const u8 format = reader.peekByte() & kFormatMask;
  if (format == kTinyFormat) {
    body.maxStack = kTinyMaxStack;
    body.il = reader.readBytes(reader.readByte() >> 2);
    return body;
  }

  const auto flags = reader.read<u16>();
  const size_t headerSize = size_t{4} * (flags >> 12);
  if (format != kFatFormat || headerSize < kFatHeaderSize) raiseBadImage("a method header is malformed");
  body.maxStack = reader.read<u16>();
  const auto codeSize = reader.read<u32>();
  const auto locals = reader.read<Token>();
  body.localsSignature = rowOf(locals) == 0 ? 0 : locals;
  body.initLocals = (flags & kInitLocals) != 0;
  reader.skip(headerSize - kFatHeaderSize);
  body.il = reader.readBytes(codeSize);
  if ((flags & kHasSections) != 0) {
    reader.skip(alignUp(codeSize, 4) - codeSize);
    readExceptionSections(reader.remaining(), body.clauses);
  }
  return body;
}

}  // namespace hearth::metadata
