// A command finds its answer as JSON, and its text and its picture are drawn from that. Names and strings come from the
// inspected program, so both escape whatever could act on a terminal or on Graphviz.
#pragma once

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "diagnostics/commands/commands.h"

namespace hearth::diagnostics {

using Json = nlohmann::ordered_json;
using Rows = std::vector<std::vector<std::string>>;

std::string hex(Address address);
std::string jsonText(const Json& value, int indent = -1);

// A string without its quotes, and anything else as JSON.
std::string plain(const Json& value);

template <typename... Args>
std::string text(std::string_view format, const Args&... arguments) {
  return fmt::format(fmt::runtime(format), plain(arguments)...);
}

void printLine(std::string_view line);

template <typename... Args>
void print(std::string_view format, const Args&... arguments) {
  printLine(text(format, arguments...));
}

// "1 object", "2 objects".
std::string counted(u64 count, std::string_view noun);

// Each letter of `alignment` is 'l' or 'r', for one column.
void printTable(std::string_view alignment, const Rows& rows);

class Picture {
 public:
  enum class Colour : u8 { Object, MethodTable, EEClass, Root, Thread };

  explicit Picture(std::string_view direction = "LR");
  ~Picture();
  Picture(const Picture&) = delete;
  Picture& operator=(const Picture&) = delete;

  // A box is drawn once, however often it is given, and so is an arrow.
  void box(const std::string& id, Colour colour, std::string_view title, const Rows& rows);
  void arrow(const std::string& from, const std::string& to, std::string_view label);

 private:
  size_t numberOf(const std::string& id);

  std::map<std::string, size_t> numbers_;
  std::set<size_t> boxes_;
  std::set<std::string> arrows_;
};

void present(const Json& answer, Format format, void (*printText)(const Json&), void (*draw)(const Json&) = nullptr);

// What several commands say in the same words.

Json describeThread(const Snapshot& snapshot, u32 id);
std::string threadText(const Json& thread);  // thread 4 "loader"
Json describeWait(const Snapshot& snapshot, const WaitInfo& wait);
Json describeStack(const Snapshot& snapshot, const ThreadInfo& thread);
Json describeExceptions(const std::vector<ExceptionInfo>& exceptions);  // each inside the one before
void printException(const Json& exception, std::string_view indent);

// A MethodTable with its EEClass, and its ancestors.
Json describeLineage(const Snapshot& snapshot, const TypeInfo& type);
void drawLineage(Picture& picture, const Json& type, const Rows& moreRows = {});

}  // namespace hearth::diagnostics
