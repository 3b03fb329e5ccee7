// dumpmt and dumpclass.
#include <algorithm>

#include "diagnostics/commands/values.h"
#include "diagnostics/failure.h"
#include "types/object.h"

namespace hearth::diagnostics {
namespace {

const TypeInfo& requireType(const Snapshot& snapshot, Address address) {
  const TypeInfo* type = snapshot.findType(address);
  if (type == nullptr) fail("the type has just been unloaded");
  return *type;
}

Json describeType(const Snapshot& snapshot, const TypeInfo& type) {
  Json answer = describeLineage(snapshot, type);
  const ContextInfo* context = snapshot.findContext(type.context);
  answer["kind"] = type.kind;
  answer["assembly"] = type.assembly;
  answer["loadContext"] = context != nullptr ? context->name : "";
  answer["parent"] = type.parent != 0 ? Json(snapshot.type(type.parent).name) : Json();
  if (!type.loadError.empty()) answer["loadError"] = type.loadError;
  return answer;
}

void printType(const Json& type) {
  print("Type         {} ({})", type["type"], type["kind"]);
  print("Assembly     {}, in load context \"{}\"", type["assembly"], type["loadContext"]);
  print("MethodTable  {}", type["methodTable"]);
  print("EEClass      {}", type["eeClass"]);
  if (!type["parent"].is_null()) print("Parent       {} {}", type["ancestors"][0]["methodTable"], type["parent"]);
  print("Base size    {}", type["baseSize"]);
  if (type.contains("loadError")) print("Incomplete   {}", type["loadError"]);
}

void printList(std::string_view title, const std::vector<std::string>& items) {
  for (const std::string& item : items) print("{:<13}{}", std::exchange(title, ""), item);
}

void printMethodTable(const Json& type) {
  printType(type);
  if (type["componentSize"] != 0) print("Element size {}", type["componentSize"]);
  printList("Interfaces", type["interfaces"]);
  Rows rows = {{"Slot", "Origin", "Tier", "Method"}};
  for (const Json& slot : type["slots"]) {
    rows.push_back({plain(slot["slot"]), plain(slot["origin"]), plain(slot["tier"]), plain(slot["method"])});
  }
  print("");
  printTable("rlll", rows);
}

void drawMethodTable(const Json& type) {
  Picture picture;
  Rows rows;
  for (const Json& name : type["interfaces"]) rows.push_back({"interface", plain(name)});
  for (const Json& slot : type["slots"]) {
    rows.push_back({text("slot {}", slot["slot"]), plain(slot["method"]), plain(slot["origin"]), plain(slot["tier"])});
  }
  drawLineage(picture, type, rows);
}

// Offsets count from the address of an object, and from the start of a struct.
void addLayout(Json& answer, const Snapshot& snapshot, const TypeInfo& type) {
  const u64 start = type.isValueType() ? 0 : Object::kDataOffset;
  std::vector<std::pair<const FieldInfo*, const TypeInfo*>> sorted;
  for (const TypeInfo* level : snapshot.lineage(type)) {
    for (const FieldInfo* field : instanceFieldsOf(*level)) sorted.emplace_back(field, level);
  }
  std::ranges::sort(sorted, {}, [](const auto& entry) { return std::pair(entry.first->offset, entry.first); });
  Json fields = Json::array();
  Json padding = Json::array();
  u64 end = start;
  const auto padTo = [&](u64 offset) {
    if (offset > end) padding.push_back({{"offset", end}, {"size", offset - end}});
  };
  for (const auto& [field, owner] : sorted) {
    const u64 offset = start + field->offset;
    const u64 size = u64{field->shape.size} * std::max(1U, owner->inlineArrayLength);
    padTo(offset);
    fields.push_back({{"name", field->name},
                      {"type", field->type},
                      {"declaringType", owner->name},
                      {"offset", offset},
                      {"size", size}});
    end = std::max(end, offset + size);
  }
  if (type.isValueType()) padTo(type.instanceSize);
  if (type.kind == "class") padTo(std::max(type.baseSize, Object::kHeaderSize) - Object::kHeaderSize);
  answer["fields"] = std::move(fields);
  answer["padding"] = std::move(padding);
}

// A static without a block has never been used, and so has no value yet.
void addStatics(Json& statics, ValueReader& reader, const TypeInfo& type) {
  for (const FieldInfo& field : type.fields) {
    if (field.storage == Storage::Instance) continue;
    const bool isPerThread = field.storage == Storage::ThreadStatic;
    const Json declaration = {{"name", field.name},     {"type", field.type},          {"declaringType", type.name},
                              {"offset", field.offset}, {"threadStatic", isPerThread}, {"allocated", false}};
    const size_t earlier = statics.size();
    for (const StaticsBlock& block : type.statics) {
      if ((block.thread != 0) != isPerThread) continue;
      Json entry = declaration;
      entry["allocated"] = true;
      if (isPerThread) entry["thread"] = block.thread;
      reader.addValue(entry, field.shape, slice(block.bytes, field.offset, field.shape.size));
      statics.push_back(std::move(entry));
    }
    if (statics.size() == earlier) statics.push_back(declaration);
  }
}

void printLayout(const Json& type) {
  std::multimap<u64, std::vector<std::string>> byOffset;
  for (const Json& field : type["fields"]) {
    const std::string origin = field["declaringType"] == type["type"] ? "" : text("from {}", field["declaringType"]);
    byOffset.insert(
        {field["offset"].get<u64>(),
         {plain(field["offset"]), plain(field["size"]), plain(field["name"]), plain(field["type"]), origin}});
  }
  for (const Json& gap : type["padding"]) {
    byOffset.insert({gap["offset"].get<u64>(), {plain(gap["offset"]), plain(gap["size"]), "(padding)"}});
  }
  if (byOffset.empty()) return;
  Rows rows = {{"Offset", "Size", "Field", "Type"}};
  for (auto& [offset, row] : byOffset) rows.push_back(std::move(row));
  print("");
  printTable("rrlll", rows);
}

void printStatics(const Json& statics) {
  std::map<std::string, Rows> byOwner;
  for (const Json& field : statics) {
    const std::string thread = field.contains("thread") ? text(" on thread {}", field["thread"]) : "";
    byOwner[plain(field["declaringType"])].push_back({text("  {}{}", field["name"], thread), plain(field["type"]),
                                                      field["allocated"] ? valueText(field) : "(not allocated)"});
  }
  for (const auto& [owner, rows] : byOwner) {
    print("");
    print("Statics of {}", owner);
    printTable("lll", rows);
  }
}

void printClass(const Json& type) {
  printType(type);
  print("Field bytes  {}", type["instanceSize"]);
  for (const auto& [key, title] : {std::pair("sharedBy", "Shared by"), {"otherInstantiations", "Not shared"}}) {
    std::vector<std::string> names;
    for (const Json& other : type[key]) names.push_back(text("{} {}", other["methodTable"], other["type"]));
    printList(title, names);
  }
  printLayout(type);
  printStatics(type["statics"]);
}

}  // namespace

void dumpMethodTable(Target& target, const Arguments& arguments) {
  const Address address = target.findType(arguments.operand);
  const auto snapshot = target.read({Request::kMembers, address});
  const TypeInfo& type = requireType(*snapshot, address);
  const size_t inheritedSlots = type.parent != 0 ? snapshot->type(type.parent).slots.size() : 0;
  Json slots = Json::array();
  for (const u32 index : type.slots) {
    const MethodInfo& method = snapshot->method(index);
    const bool isInherited = method.owner != type.address;
    slots.push_back({{"slot", slots.size()},
                     {"method", method.name},
                     {"inherited", isInherited},
                     {"origin", isInherited                     ? "inherited"
                                : slots.size() < inheritedSlots ? "override"
                                                                : "new"},
                     {"tier", method.tier}});
  }
  Json answer = describeType(*snapshot, type);
  answer["componentSize"] = type.componentSize;
  answer["interfaces"] = type.interfaces;
  answer["slots"] = std::move(slots);
  present(answer, arguments.format, printMethodTable, drawMethodTable);
}

// A generic definition has no statics of its own, so it shows those of all its instantiations.
void dumpClass(Target& target, const Arguments& arguments) {
  const Address address = target.findType(arguments.operand);
  const auto snapshot = target.read({Request::kMembers | Request::kObjects, address});
  const TypeInfo& type = requireType(*snapshot, address);
  std::vector<const TypeInfo*> family;
  for (const TypeInfo& other : snapshot->description().types) {
    if (other.definition == type.definition && !other.isGenericDefinition) family.push_back(&other);
  }
  std::ranges::sort(family, {}, &TypeInfo::name);

  Json sharing = Json::array();
  Json others = Json::array();
  Json statics = Json::array();
  ValueReader reader(*snapshot, arguments.showsAll);
  if (family.empty()) addStatics(statics, reader, type);
  for (const TypeInfo* member : family) {
    const bool shares = member->eeClass == type.eeClass;
    (shares ? sharing : others).push_back({{"type", member->name}, {"methodTable", hex(member->address)}});
    if (shares || type.isGenericDefinition) addStatics(statics, reader, *member);
  }
  Json answer = describeType(*snapshot, type);
  answer["sharedBy"] = std::move(sharing);
  answer["otherInstantiations"] = std::move(others);
  addLayout(answer, *snapshot, type);
  answer["statics"] = std::move(statics);
  present(answer, arguments.format, printClass);
}

}  // namespace hearth::diagnostics
