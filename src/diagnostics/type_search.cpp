#include "diagnostics/type_search.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <tuple>

#include "diagnostics/failure.h"
#include "support/text.h"

namespace hearth::diagnostics {
namespace {

constexpr u32 kMaxNesting = 100;
constexpr size_t kMaxSuggestions = 5;

constexpr std::pair<std::string_view, std::string_view> kKeywords[] = {
    {"bool", "Boolean"},  {"byte", "Byte"},     {"sbyte", "SByte"},  {"char", "Char"},     {"short", "Int16"},
    {"ushort", "UInt16"}, {"int", "Int32"},     {"uint", "UInt32"},  {"long", "Int64"},    {"ulong", "UInt64"},
    {"nint", "IntPtr"},   {"nuint", "UIntPtr"}, {"float", "Single"}, {"double", "Double"}, {"decimal", "Decimal"},
    {"string", "String"}, {"object", "Object"}};

class SpellingParser {
 public:
  explicit SpellingParser(std::string_view text) : rest_(text) {}

  std::optional<TypeSpelling> parseAll() {
    TypeSpelling type = parseType(0);
    return isValid_ && peek() == 0 ? std::optional(std::move(type)) : std::nullopt;
  }

 private:
  char peek() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char wanted) { isValid_ &= take(wanted); }

  TypeSpelling parseType(u32 depth) {
    TypeSpelling type;
    if (depth > kMaxNesting) isValid_ = false;
    for (bool hasMore = isValid_; hasMore;) {
      parseSegment(type, depth);
      hasMore = isValid_ && (take('.') || take('+'));
      if (hasMore) type.name += '.';
    }
    for (const auto& [keyword, name] : kKeywords) {
      if (type.name == keyword) type.name = fmt::format("System.{}", name);
    }
    if (take('?')) type = {"System.Nullable", 1, {std::move(type)}, {}};
    while (isValid_ && take('[')) {
      if (peek() == ']' || peek() == ',') {
        type.ranks.push_back(1 + skipCommas());
      } else {
        parseArguments(type, depth);
      }
      expect(']');
    }
    return type;
  }

  // A name that a compiler made up starts with a part in angle brackets.
  size_t madeUpLength() {
    if (peek() != '<') return 0;
    size_t length = 1;
    for (int open = 1; open != 0 && length < rest_.size(); ++length) {
      open += (rest_[length] == '<') - (rest_[length] == '>');
    }
    return length;
  }

  void parseSegment(TypeSpelling& type, u32 depth) {
    const size_t madeUp = madeUpLength();
    const size_t length = std::min(rest_.find_first_of(".+`<>[], ?", madeUp), rest_.size());
    isValid_ &= length != 0;
    type.name += rest_.substr(0, length);
    rest_.remove_prefix(length);
    if (take('`')) {
      u32 arity = 0;
      rest_.remove_prefix(std::from_chars(rest_.begin(), rest_.end(), arity).ptr - rest_.begin());
      type.arity += arity;
    }
    if (!take('<')) return;
    if (peek() == '>' || peek() == ',') {
      type.arity += 1 + skipCommas();
    } else {
      parseArguments(type, depth);
    }
    expect('>');
  }

  u32 skipCommas() {
    u32 count = 0;
    while (take(',')) ++count;
    return count;
  }

  // Type.FullName puts each argument in brackets, with its assembly.
  void parseArguments(TypeSpelling& type, u32 depth) {
    do {
      const bool isQualified = take('[');
      type.arguments.push_back(parseType(depth + 1));
      if (!isQualified) continue;
      rest_.remove_prefix(std::min(rest_.find(']'), rest_.size()));
      expect(']');
    } while (isValid_ && take(','));
    type.arity = std::max<u32>(type.arity, type.arguments.size());
  }

  std::string_view rest_;
  bool isValid_ = true;
};

size_t editDistance(std::string_view left, std::string_view right) {
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < right.size(); ++i) {
      diagonal = std::exchange(row[i + 1], std::min({diagonal + (letter != right[i]), row[i] + 1, row[i + 1] + 1}));
    }
  }
  return row.back();
}

// "list", of "System.Collections.Generic.List`1[System.Int32]".
std::string lastWord(std::string_view name) {
  name = name.substr(0, name.find_first_of("`[<", 1));
  return toLowerAscii(name.substr(name.find_last_of(".+") + 1));
}

bool isSpelled(const TypeInfo& type, const TypeSpelling& wanted) {
  std::optional<TypeSpelling> spelling = TypeSpelling::parse(type.name);
  if (spelling && type.isGenericDefinition && wanted.arguments.empty()) spelling->arguments.clear();
  return spelling == wanted;
}

}  // namespace

std::optional<TypeSpelling> TypeSpelling::parse(std::string_view text) { return SpellingParser(text).parseAll(); }

std::optional<Address> parseAddress(std::string_view text) {
  if (!text.starts_with("0x") && !text.starts_with("0X")) return std::nullopt;
  Address address = 0;
  const auto [end, error] = std::from_chars(text.begin() + 2, text.end(), address, 16);
  return error == std::errc() && end == text.end() ? std::optional(address) : std::nullopt;
}

std::vector<const TypeInfo*> matchTypes(const Description& description, std::string_view text) {
  const std::optional<Address> address = parseAddress(text);
  const std::optional<TypeSpelling> spelling = TypeSpelling::parse(text);
  std::vector<const TypeInfo*> matches;
  for (const TypeInfo& type : description.types) {
    if (address ? type.address == address : type.name == text || (spelling && isSpelled(type, *spelling))) {
      matches.push_back(&type);
    }
  }
  if (!matches.empty()) return matches;
  if (address) fail("there is no MethodTable at {:#x}", *address);
  std::vector<std::string> known;
  for (const bool isApplication : {true, false}) {
    for (const TypeInfo& type : description.types) {
      if (type.isApplication == isApplication) known.push_back(type.name);
    }
  }
  failUnknownType(text, known, "no loaded type is named");
}

void failUnknownType(std::string_view text, const std::vector<std::string>& known, std::string_view problem) {
  const std::string word = lastWord(text);
  const size_t tolerance = std::max<size_t>(2, word.size() / 3);
  std::vector<std::tuple<size_t, size_t, size_t>> near;
  for (size_t index = 0; index < known.size(); ++index) {
    const std::string other = lastWord(known[index]);
    size_t distance = editDistance(word, other);
    if (word.size() > 2 && other.find(word) != std::string::npos) distance = std::min(distance, tolerance);
    if (distance <= tolerance) near.emplace_back(distance, editDistance(text, known[index]), index);
  }
  std::ranges::sort(near);
  std::string message = fmt::format("{} '{}'.", problem, text);
  if (!near.empty()) message += " Did you mean:";
  near.resize(std::min(near.size(), kMaxSuggestions));
  for (const auto& suggestion : near) message += "\n  " + known[std::get<2>(suggestion)];
  throw InspectionError(message);
}

}  // namespace hearth::diagnostics
