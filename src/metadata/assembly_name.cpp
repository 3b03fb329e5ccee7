#include "metadata/assembly_name.h"

#include <fmt/core.h>
#include <sha1.h>

#include "support/text.h"

namespace hearth::metadata {
namespace {

constexpr size_t kTokenSize = 8;

std::string_view normalizedCulture(std::string_view culture) {
  return equalsIgnoringAsciiCase(culture, "neutral") ? std::string_view{} : culture;
}

// So that the class library's parser reads the same text back.
void appendEscaped(std::string& out, std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const bool needsQuotes =
      text.find_first_of("\"'") != text.npos ||
      (!text.empty() && (kBlanks.find(text.front()) != text.npos || kBlanks.find(text.back()) != text.npos));
  if (needsQuotes) out += '"';
  for (const char c : text) {
    switch (c) {
      case '\t': out += "\\t"; break;
      case '\r': out += "\\r"; break;
      case '\n': out += "\\n"; break;
      case '\\':
      case ',':
      case '=':
      case '\'':
      case '"': out += '\\'; [[fallthrough]];
      default: out += c;
    }
  }
  if (needsQuotes) out += '"';
}

}  // namespace

AssemblyName AssemblyName::ofDefinition(const Metadata& metadata) {
  if (metadata.rowCount(Table::Assembly) == 0) raiseBadImage("the module has no assembly manifest");
  const AssemblyRow row = metadata.assembly();
  const Blob key = row.publicKey();
  return {.name = std::string(row.name()),
          .version = row.version(),
          .culture = std::string(normalizedCulture(row.culture())),
          .publicKeyOrToken = {key.begin(), key.end()},
          .flags = key.empty() ? row.flags() : row.flags() | AssemblyFlags::kPublicKey};
}

AssemblyName AssemblyName::ofReference(const Metadata& metadata, Token assemblyRef) {
  const AssemblyRefRow row = metadata.assemblyRef(assemblyRef);
  const Blob key = row.publicKeyOrToken();
  return {.name = std::string(row.name()),
          .version = row.version(),
          .culture = std::string(normalizedCulture(row.culture())),
          .publicKeyOrToken = {key.begin(), key.end()},
          .flags = row.flags()};
}

// The end of the key's SHA-1, reversed (ECMA-335 II.6.3).
std::vector<u8> AssemblyName::publicKeyToken() const {
  if ((flags & AssemblyFlags::kPublicKey) == 0 || publicKeyOrToken.empty()) return publicKeyOrToken;
  SHA1_CTX context;
  SHA1Init(&context);
  SHA1Update(&context, publicKeyOrToken.data(), publicKeyOrToken.size());
  std::array<u8, SHA1_DIGEST_LENGTH> digest;
  SHA1Final(digest.data(), &context);
  return {digest.rbegin(), digest.rbegin() + kTokenSize};
}

std::string AssemblyName::displayName() const {
  std::string text;
  appendEscaped(text, name);
  for (size_t part = 0; part < version.size() && version[part] != kAnyVersion; ++part) {
    text += part == 0 ? ", Version=" : ".";
    text += std::to_string(version[part]);
  }
  text += ", Culture=";
  appendEscaped(text, culture.empty() ? "neutral" : std::string_view(culture));
  text += ", PublicKeyToken=";
  if (publicKeyOrToken.empty()) text += "null";
  for (const u8 byte : publicKeyToken()) text += fmt::format("{:02x}", byte);
  if ((flags & AssemblyFlags::kRetargetable) != 0) text += ", Retargetable=Yes";
  if ((flags & AssemblyFlags::kContentTypeMask) == AssemblyFlags::kWindowsRuntime)
    text += ", ContentType=WindowsRuntime";
  return text;
}

bool AssemblyName::hasSameNameAs(const AssemblyName& other) const {
  return equalsIgnoringAsciiCase(name, other.name) &&
         equalsIgnoringAsciiCase(normalizedCulture(culture), normalizedCulture(other.culture));
}

bool AssemblyName::isSatisfiedBy(const AssemblyName& definition) const {
  if (!hasSameNameAs(definition)) return false;
  for (size_t part = 0; part < version.size() && version[part] != kAnyVersion; ++part) {
    if (definition.version[part] != version[part]) return definition.version[part] > version[part];
  }
  return true;
}

}  // namespace hearth::metadata
