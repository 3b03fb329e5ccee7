#include "diagnostics/commands/values.h"
#include "runtime/object_header.h"

namespace hearth::diagnostics {
namespace {

std::string headerMeaning(const Snapshot& snapshot, const HeapObject& object) {
  const HeaderWord word = {object.headerWord()};
  if (word.isFree()) return "no lock and no hash code";
  if (!word.hasSyncBlock() && word.hasHash()) return text("hash code {}", word.hash());
  std::string meaning = word.isThin() ? "thin lock" : text("sync block {}", word.syncBlockIndex());
  for (const LockInfo& lock : snapshot.description().locks) {
    if (lock.object != object.address || lock.owner == 0) continue;
    meaning += text(", held {} by {}", counted(lock.entries, "time"), threadText(describeThread(snapshot, lock.owner)));
  }
  return meaning;
}

std::string placeOf(const Json& entry) {
  return entry.contains("index") ? text("[{}]", entry["index"]) : plain(entry["name"]);
}

void printObject(const Json& object) {
  print("Object       {}", object["address"]);
  print("Type         {}", object["type"]);
  print("Size         {}", object["size"]);
  print("Header word  {} ({})", object["headerWord"], object["headerMeaning"]);
  print("MethodTable  {}", object["methodTable"]);
  print("EEClass      {}", object["eeClass"]);
  if (object.contains("length")) print("Length       {}", object["length"]);
  if (object.contains("text")) print("Text         {}", valueText(object));
  if (!object["fields"].empty()) {
    Rows rows = {{"Offset", "Field", "Type", "Value"}};
    for (const Json& field : object["fields"]) {
      rows.push_back({plain(field["offset"]), plain(field["name"]), plain(field["type"]), valueText(field)});
    }
    print("");
    printTable("rlll", rows);
  }
  if (!object.contains("elements")) return;
  print("");
  for (const Json& element : object["elements"]) print("{:>6}  {}", placeOf(element), valueText(element));
  if (const u64 more = object["length"].get<u64>() - object["elements"].size()) {
    print("... and {} more, which --all shows", more);
  }
}

void drawObject(const Json& object) {
  Picture picture;
  const Json& parts = object[object.contains("elements") ? "elements" : "fields"];
  Rows rows = {{"address", plain(object["address"])},
               {"-4", "header word", plain(object["headerMeaning"])},
               {"0", "MethodTable", plain(object["methodTable"])}};
  if (object.contains("text")) rows.push_back({"text", valueText(object)});
  for (const Json& part : parts) {
    rows.push_back({part.contains("offset") ? plain(part["offset"]) : "", placeOf(part),
                    part.contains("valueType") ? plain(part["value"]) : valueText(part)});
  }
  picture.box(object["address"], Picture::Colour::Object, text("{} object, {} bytes", object["type"], object["size"]),
              rows);
  drawLineage(picture, object);
  picture.arrow(object["address"], object["methodTable"], "MethodTable");
  for (const Json& part : parts) {
    if (!part.contains("valueType")) continue;
    const std::string summary = part.contains("text") ? valueText(part) : plain(part["value"]);
    picture.box(part["value"], Picture::Colour::Object, plain(part["valueType"]), {{summary}});
    picture.arrow(object["address"], part["value"], placeOf(part));
  }
}

}  // namespace

void dumpObject(Target& target, const Arguments& arguments) {
  const Address address = parseObjectAddress(arguments.operand);
  const auto snapshot = target.read({Request::kObjects, address});
  const HeapObject object = requireObject(*snapshot, address);
  Json answer = {{"address", hex(address)},
                 {"size", object.bytes.size()},
                 {"headerWord", fmt::format("{:#010x}", object.headerWord())},
                 {"headerMeaning", headerMeaning(*snapshot, object)}};
  answer.update(describeLineage(*snapshot, *object.type));
  ValueReader(*snapshot, arguments.showsAll).addContents(answer, object);
  present(answer, arguments.format, printObject, drawObject);
}

}  // namespace hearth::diagnostics
