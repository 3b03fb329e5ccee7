// dumpheap, eeheap and snapshot: the commands about memory as a whole.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <unordered_map>
#include <unordered_set>

#include "diagnostics/commands/object_graph.h"
#include "diagnostics/commands/output.h"
#include "diagnostics/files.h"
#include "diagnostics/type_search.h"

namespace hearth::diagnostics {
namespace {

struct Total {
  u64 count = 0;
  u64 bytes = 0;
};

class Selection {
 public:
  Selection(const Snapshot& snapshot, const Arguments& arguments) : snapshot_(snapshot) {
    if (!arguments.operand.empty()) {
      for (const TypeInfo* type : matchTypes(snapshot.description(), arguments.operand)) types_.insert(type);
    }
    if (arguments.showsOnlyLive) paths_ = ObjectGraph(snapshot).pathsFromRoots();
  }

  bool includes(const TypeInfo& type) const { return types_.empty() || types_.contains(&type); }

  template <typename Visit>
  void forEachObject(Visit visit) const {
    size_t node = 0;
    snapshot_.forEachObject([&](const HeapObject& object) {
      const bool isDead = !paths_.empty() && paths_[node++] == ObjectGraph::kNoNode;
      if (!isDead && includes(*object.type)) visit(object);
    });
  }

 private:
  const Snapshot& snapshot_;
  std::unordered_set<const TypeInfo*> types_;
  std::vector<ObjectGraph::Node> paths_;
};

Json totalsOf(const Snapshot& snapshot, const Selection& selection, bool countsAfresh) {
  std::unordered_map<const TypeInfo*, Total> byType;
  if (countsAfresh) {
    selection.forEachObject([&](const HeapObject& object) {
      Total& total = byType[object.type];
      total = {total.count + 1, total.bytes + object.bytes.size()};
    });
  } else {
    for (const TypeInfo& type : snapshot.description().types) {
      if (type.objectCount != 0 && selection.includes(type)) byType[&type] = {type.objectCount, type.objectBytes};
    }
  }
  std::vector<std::pair<const TypeInfo*, Total>> sorted(byType.begin(), byType.end());
  std::ranges::sort(sorted, {}, [](const auto& row) { return std::tie(row.second.bytes, row.first->name); });
  Json types = Json::array();
  Total all;
  for (const auto& [type, total] : sorted) {
    types.push_back(
        {{"type", type->name}, {"methodTable", hex(type->address)}, {"count", total.count}, {"bytes", total.bytes}});
    all = {all.count + total.count, all.bytes + total.bytes};
  }
  return {{"types", std::move(types)}, {"count", all.count}, {"bytes", all.bytes}};
}

void printTotals(const Json& answer) {
  Rows rows = {{"MethodTable", "Count", "Bytes", "Type"}};
  for (const Json& row : answer["types"]) {
    rows.push_back({plain(row["methodTable"]), plain(row["count"]), plain(row["bytes"]), plain(row["type"])});
  }
  printTable("lrrl", rows);
  print("{}, {} bytes", counted(answer["count"], "object"), answer["bytes"]);
}

// There can be too many to hold as JSON, so each is printed as it is found.
void listObjects(const Selection& selection, Format format) {
  Total all;
  std::unordered_map<const TypeInfo*, std::string> quotedNames;
  std::fputs(format == Format::Json ? "{\"objects\": [" : "Address               Size  Type\n", stdout);
  selection.forEachObject([&](const HeapObject& object) {
    if (format == Format::Json) {
      std::string& name = quotedNames[object.type];
      if (name.empty()) name = jsonText(object.type->name);
      fmt::print("{}\n  {{\"address\": \"{:#x}\", \"type\": {}, \"size\": {}}}", all.count == 0 ? "" : ",",
                 object.address, name, object.bytes.size());
    } else {
      printLine(fmt::format("{:<#14x}  {:>10}  {}", object.address, object.bytes.size(), object.type->name));
    }
    all = {all.count + 1, all.bytes + object.bytes.size()};
  });
  printLine(format == Format::Json ? "]}" : text("{}, {} bytes", counted(all.count, "object"), all.bytes));
}

constexpr std::tuple<const char*, const char*, HeapUse ContextInfo::*> kContextHeaps[] = {
    {"highFrequency", "  high-frequency", &ContextInfo::highFrequency},
    {"lowFrequency", "  low-frequency", &ContextInfo::lowFrequency},
    {"statics", "  statics", &ContextInfo::statics},
    {"code", "  code", &ContextInfo::code}};

void printHeaps(const Json& answer) {
  const Json& heap = answer["gcHeap"];
  print("GC heap at {}", heap["start"]);
  printTable("lr", {{"  bytes in objects", plain(heap["usedBytes"])},
                    {"  bytes committed", plain(heap["committedBytes"])},
                    {"  bytes between collections", plain(heap["youngBudget"])},
                    {"  collections", plain(heap["collections"])},
                    {"  full collections", plain(heap["fullCollections"])}});
  for (const Json& context : answer["loadContexts"]) {
    print("");
    print("Load context \"{}\"{}, assemblies: {}", context["name"], context["collectible"] ? " (collectible)" : "",
          context["assemblies"].size());
    Rows rows = {{"  Heap", "Used", "Reserved"}};
    for (const auto& [key, title, member] : kContextHeaps) {
      rows.push_back({title, plain(context[key]["usedBytes"]), plain(context[key]["reservedBytes"])});
    }
    printTable("lrr", rows);
  }
}

}  // namespace

void dumpHeap(Target& target, const Arguments& arguments) {
  Request request = {arguments.showsTotals && !arguments.showsOnlyLive ? Request::kCensus : Request::kObjects};
  if (!arguments.operand.empty()) request.parts |= Request::kTypes;
  if (arguments.showsOnlyLive) request.parts |= Request::kLinks;
  const auto snapshot = target.read(request);
  const Selection selection(*snapshot, arguments);
  if (!arguments.showsTotals) return listObjects(selection, arguments.format);
  present(totalsOf(*snapshot, selection, arguments.showsOnlyLive), arguments.format, printTotals);
}

void showHeaps(Target& target, const Arguments& arguments) {
  const auto snapshot = target.read({});
  const GcHeapInfo& heap = snapshot->description().gcHeap;
  Json contexts = Json::array();
  for (const ContextInfo& context : snapshot->description().contexts) {
    Json entry = {{"name", context.name}, {"collectible", context.isCollectible}, {"assemblies", context.assemblies}};
    for (const auto& [key, title, member] : kContextHeaps) {
      entry[key] = {{"usedBytes", (context.*member).used}, {"reservedBytes", (context.*member).reserved}};
    }
    contexts.push_back(std::move(entry));
  }
  const Json gcHeap = {
      {"start", hex(heap.start)},        {"usedBytes", heap.usedBytes},     {"committedBytes", heap.committedBytes},
      {"youngBudget", heap.youngBudget}, {"collections", heap.collections}, {"fullCollections", heap.fullCollections}};
  present({{"gcHeap", gcHeap}, {"loadContexts", std::move(contexts)}}, arguments.format, printHeaps);
}

void saveSnapshot(Target& target, const Arguments& arguments) {
  Json answer = {{"file", arguments.operand}};
  replacePrivately(arguments.operand, [&](int file) {
    target.write({Request::kEverything}, file);
    const auto snapshot = readWritten(file);
    answer["bytes"] = snapshot->bytes().size();
    answer["processId"] = snapshot->description().processId;
  });
  present(answer, arguments.format, [](const Json& saved) {
    print("Saved process {} in {}, {} bytes", saved["processId"], saved["file"], saved["bytes"]);
  });
}

}  // namespace hearth::diagnostics
