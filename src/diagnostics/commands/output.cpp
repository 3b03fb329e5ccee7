#include "diagnostics/commands/output.h"

#include <algorithm>
#include <cstdio>

#include "support/text.h"

namespace hearth::diagnostics {
namespace {

std::string printable(std::string_view raw) {
  if (std::ranges::all_of(raw, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(raw);
  std::u16string shown;
  for (const char16_t unit : toUtf16(raw)) {
    const bool isControl = unit < 0x20 || (unit >= 0x7F && unit < 0xA0) || unit >= 0xFFFE;
    shown += isControl ? toUtf16(unit == '\n' ? "\\n" : fmt::format("\\u{:04x}", u32{unit})) : std::u16string(1, unit);
  }
  return toUtf8(shown);
}

std::string markup(std::string_view raw) {
  std::string escaped;
  for (const char c : printable(raw)) {
    if (c == '\\') escaped += c;
    const bool isSpecial = std::string_view("<>&\"[]").find(c) != std::string_view::npos;
    escaped += isSpecial ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped.empty() ? " " : escaped;
}

std::string waitText(const WaitInfo& wait, const Json& other) {
  const std::string object = fmt::format("the {} at {:#x}", wait.type, wait.object);
  if (wait.kind == "sleep") return "sleeps";
  if (wait.kind == "join") return text("waits in Thread.Join for {} to end", threadText(other));
  if (wait.kind == "monitor-wait") return "waits in Monitor.Wait on " + object;
  if (wait.kind == "wait-handle") return "waits for a wait handle";
  const bool isLock = wait.kind == "monitor-enter";
  const std::string goal = isLock ? "waits to lock " + object : "waits for the type initializer of " + wait.type;
  return wait.thread == 0 ? goal : text("{}, which {} {}", goal, threadText(other), isLock ? "holds" : "is running");
}

}  // namespace

std::string hex(Address address) { return fmt::format("{:#x}", address); }

std::string jsonText(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string plain(const Json& value) { return value.is_string() ? value.get<std::string>() : jsonText(value); }

void printLine(std::string_view line) { std::puts(printable(line).c_str()); }

std::string counted(u64 count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void printTable(std::string_view alignment, const Rows& rows) {
  // One long generic name should not push a whole column off the screen.
  constexpr size_t kWidestColumn = 56;
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i].size() <= kWidestColumn) widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += fmt::format(fmt::runtime(alignment[i] == 'r' ? "{:>{}}  " : "{:<{}}  "), row[i], widths[i]);
    }
    printLine(line.erase(line.find_last_not_of(' ') + 1));
  }
}

Picture::Picture(std::string_view direction) {
  fmt::print(
      "digraph hearth {{\n  rankdir={};\n  node [shape=plain, fontname=\"Helvetica\", fontsize=11];\n"
      "  edge [fontname=\"Helvetica\", fontsize=10, color=\"#555555\"];\n",
      direction);
}

Picture::~Picture() { std::puts("}"); }

size_t Picture::numberOf(const std::string& id) { return numbers_.try_emplace(id, numbers_.size()).first->second; }

void Picture::box(const std::string& id, Colour colour, std::string_view title, const Rows& rows) {
  static constexpr const char* kColours[] = {"#ffe3b3", "#cfe3f7", "#d7efd0", "#f7cfcf", "#e3d7f4"};
  if (!boxes_.insert(numberOf(id)).second) return;
  size_t columns = 1;
  for (const auto& row : rows) columns = std::max(columns, row.size());
  fmt::print(
      "  n{} [label=<<table border=\"1\" cellborder=\"0\" cellspacing=\"0\" cellpadding=\"3\" color=\"#555555\">\n"
      "    <tr><td colspan=\"{}\" bgcolor=\"{}\"><b>{}</b></td></tr>\n",
      numberOf(id), columns, kColours[static_cast<size_t>(colour)], markup(title));
  for (const auto& row : rows) {
    std::string cells;
    for (size_t i = 0; i < row.size(); ++i) {
      cells += fmt::format(R"(<td align="left" colspan="{}">{}</td>)", i + 1 == row.size() ? columns - i : 1,
                           markup(row[i]));
    }
    fmt::print("    <tr>{}</tr>\n", cells);
  }
  std::puts("  </table>>];");
}

void Picture::arrow(const std::string& from, const std::string& to, std::string_view label) {
  const std::string line = fmt::format("  n{} -> n{} [label=< {} >];", numberOf(from), numberOf(to), markup(label));
  if (arrows_.insert(line).second) std::puts(line.c_str());
}

void present(const Json& answer, Format format, void (*printText)(const Json&), void (*draw)(const Json&)) {
  switch (format) {
    case Format::Text: return printText(answer);
    case Format::Json: std::puts(jsonText(answer, 2).c_str()); return;
    case Format::Dot: return draw(answer);
  }
}

Json describeThread(const Snapshot& snapshot, u32 id) {
  const ThreadInfo* thread = snapshot.findThread(id);
  if (thread == nullptr) return {{"id", id}, {"name", ""}, {"kind", "ended"}};
  return {{"id", id}, {"name", thread->name}, {"kind", thread->kind}};
}

std::string threadText(const Json& thread) {
  if (thread["name"] != "") return text("thread {} \"{}\"", thread["id"], thread["name"]);
  return text(thread["kind"] == "managed" ? "thread {0}" : "thread {0} ({1})", thread["id"], thread["kind"]);
}

Json describeWait(const Snapshot& snapshot, const WaitInfo& wait) {
  if (wait.kind == "none") return nullptr;
  const Json other = describeThread(snapshot, wait.thread);
  Json result = {{"kind", wait.kind}, {"text", waitText(wait, other)}, {"hasTimeout", wait.hasTimeout}};
  if (wait.thread != 0) result["thread"] = other;
  if (wait.object != 0) result["object"] = hex(wait.object);
  if (!wait.type.empty()) result["type"] = wait.type;
  return result;
}

Json describeStack(const Snapshot& snapshot, const ThreadInfo& thread) {
  Json frames = Json::array();
  for (const FrameInfo& frame : thread.frames) {
    frames.push_back({{"method", snapshot.method(frame.method).name}, {"ilOffset", frame.ilOffset}});
  }
  return frames;
}

Json describeExceptions(const std::vector<ExceptionInfo>& exceptions) {
  constexpr size_t kMaxNesting = 1000;
  Json inner;
  for (size_t index = std::min(exceptions.size(), kMaxNesting); index-- != 0;) {
    const ExceptionInfo& exception = exceptions[index];
    Json outer = {{"type", exception.type}, {"message", exception.message}, {"stack", exception.stack}};
    outer["inner"] = std::exchange(inner, {});
    inner = std::move(outer);
  }
  return inner;
}

void printException(const Json& exception, std::string_view indent) {
  for (const Json* each = &exception; !each->is_null(); each = &each->at("inner")) {
    print("{}{}{}{}{}", indent, each == &exception ? "" : "caused by ", each->at("type"),
          each->at("message") == "" ? "" : ": ", each->at("message"));
    for (const Json& frame : each->at("stack")) print("{}   at {}", indent, frame);
  }
}

Json describeLineage(const Snapshot& snapshot, const TypeInfo& type) {
  const auto summary = [](const TypeInfo& each) {
    return Json{{"type", each.name},
                {"methodTable", hex(each.address)},
                {"eeClass", hex(each.eeClass)},
                {"baseSize", each.baseSize},
                {"instanceSize", each.instanceSize}};
  };
  Json result = summary(type);
  const std::vector<const TypeInfo*> lineage = snapshot.lineage(type);
  result["ancestors"] = Json::array();
  for (size_t index = lineage.size() - 1; index-- != 0;) result["ancestors"].push_back(summary(*lineage[index]));
  return result;
}

void drawLineage(Picture& picture, const Json& type, const Rows& moreRows) {
  const auto drawTable = [&](const Json& each, const Rows& more) {
    Rows rows = {{"MethodTable", plain(each["methodTable"])}, {"base size", plain(each["baseSize"])}};
    rows.insert(rows.end(), more.begin(), more.end());
    picture.box(each["methodTable"], Picture::Colour::MethodTable, plain(each["type"]), rows);
  };
  drawTable(type, moreRows);
  picture.box(type["eeClass"], Picture::Colour::EEClass, "EEClass",
              {{"address", plain(type["eeClass"])}, {"field bytes", plain(type["instanceSize"])}});
  picture.arrow(type["methodTable"], type["eeClass"], "EEClass");
  std::string child = type["methodTable"];
  for (const Json& ancestor : type["ancestors"]) {
    drawTable(ancestor, {});
    picture.arrow(child, ancestor["methodTable"], "parent");
    child = plain(ancestor["methodTable"]);
  }
}

}  // namespace hearth::diagnostics
