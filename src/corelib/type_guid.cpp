// Type.GUID: what [Guid] says, or else a version 3 UUID (RFC 4122) of the names of the type and its assembly.
#include <md5.h>

#include <algorithm>
#include <array>

#include "corelib/bindings.h"
#include "metadata/attribute_reader.h"
#include "runtime/managed_call.h"
#include "runtime/strings.h"
#include "support/text.h"
#include "types/assembly.h"
#include "types/method_table.h"
#include "types/type_names.h"

namespace hearth::corelib {
namespace {

using Guid = std::array<u8, MD5_DIGEST_LENGTH>;

// The name space of .NET's types, 69f9cbc9-da05-11d1-9408-0000f8083460.
constexpr Guid kNameSpace = {0x69, 0xF9, 0xCB, 0xC9, 0xDA, 0x05, 0x11, 0xD1,
                             0x94, 0x08, 0x00, 0x00, 0xF8, 0x08, 0x34, 0x60};

template <typename Units>
void append(std::string& bytes, const Units& units) {
  bytes.append(reinterpret_cast<const char*>(std::data(units)), std::size(units) * sizeof(*std::data(units)));
}

// The bytes that dotnet hashes for a class, so that a stored GUID stays valid.
std::string identityOf(MethodTable* type) {
  const metadata::AssemblyName& assembly = type->assembly()->name();
  std::string library = toLowerAscii(assembly.name);
  std::ranges::replace_if(library, [](char c) { return c == '.' || c == ' '; }, '_');
  const auto [major, minor, build, revision] = assembly.version;

  std::string bytes;
  append(bytes, toUtf16(definitionName(type->module(), type->token()) + library));
  bytes += "TypeLib";
  append(bytes, std::array{major, major, build, revision});
  if (minor != 0) append(bytes, std::array{minor});
  append(bytes, assembly.publicKeyOrToken);
  bytes.resize(alignUp(bytes.size(), sizeof(char16_t)));
  return bytes;
}

Guid guidFromName(const std::string& name) {
  MD5_CTX context;
  MD5Init(&context);
  MD5Update(&context, kNameSpace.data(), kNameSpace.size());
  MD5Update(&context, reinterpret_cast<const u8*>(name.data()), name.size());
  Guid guid;
  MD5Final(guid.data(), &context);
  guid[6] = (guid[6] & 0x0F) | 0x30;
  guid[8] = (guid[8] & 0x3F) | 0x80;
  // System.Guid keeps its first three fields little-endian.
  std::reverse(guid.begin(), guid.begin() + 4);
  std::swap(guid[4], guid[5]);
  std::swap(guid[6], guid[7]);
  return guid;
}

void getGuid(MethodTable* type, Guid* result) {
  static constinit CoreLibMethod parse{"System.Guid", ".ctor", "String"};
  const metadata::Metadata& tables = type->module()->metadata();
  if (const auto attribute = tables.findAttribute(type->token(), "System.Runtime.InteropServices", "GuidAttribute")) {
    auto reader = metadata::AttributeReader::afterProlog(tables.customAttribute(attribute).value());
    parse.call(result, newString(reader.readString().value_or("")));
  } else {
    *result = guidFromName(identityOf(type));
  }
}

}  // namespace

HEARTH_BINDINGS(qcall<getGuid>("ReflectionInvocation_GetGuid"))

}  // namespace hearth::corelib
