#include "diagnostics/snapshot/format.h"

#include <fmt/core.h>
#include <algorithm>
#include <nlohmann/json.hpp>

namespace hearth::diagnostics {

NLOHMANN_JSON_SERIALIZE_ENUM(ValueKind, {{ValueKind::Unknown, "unknown"},
                                         {ValueKind::Boolean, "boolean"},
                                         {ValueKind::Char, "char"},
                                         {ValueKind::Signed, "signed"},
                                         {ValueKind::Unsigned, "unsigned"},
                                         {ValueKind::Float, "float"},
                                         {ValueKind::Pointer, "pointer"},
                                         {ValueKind::Reference, "reference"},
                                         {ValueKind::Struct, "struct"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Storage, {{Storage::Instance, "instance"},
                                       {Storage::Static, "static"},
                                       {Storage::ThreadStatic, "thread-static"}})

#define HEARTH_STORED NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE
HEARTH_STORED(ValueShape, kind, size, structType)
HEARTH_STORED(FieldInfo, name, type, storage, offset, shape)
HEARTH_STORED(StaticsBlock, thread, bytes)
HEARTH_STORED(TypeInfo, address, name, kind, assembly, context, definition, eeClass, parent, isApplication,
              isGenericDefinition, baseSize, componentSize, instanceSize, inlineArrayLength, references, objectCount,
              objectBytes, element, fields, interfaces, slots, statics, loadError)
HEARTH_STORED(MethodInfo, name, owner, tier)
HEARTH_STORED(FrameInfo, method, ilOffset)
HEARTH_STORED(WaitInfo, kind, thread, object, type, hasTimeout)
HEARTH_STORED(ThreadInfo, id, systemId, name, kind, isBackground, wait, frames)
HEARTH_STORED(LockInfo, object, type, owner, entries, isInflated)
HEARTH_STORED(Link, from, to, kind, name)
HEARTH_STORED(ExceptionInfo, type, message, stack)
HEARTH_STORED(AccessInfo, kind, member, method, during, text, thread, count)
HEARTH_STORED(InitializerInfo, type, state, isApplication, isBeforeFieldInit, trigger, threadName, nanoseconds,
              exceptions, callers, rethrowCount, partialViews)
HEARTH_STORED(HeapUse, used, reserved)
HEARTH_STORED(ContextInfo, address, name, isCollectible, assemblies, highFrequency, lowFrequency, statics, code)
HEARTH_STORED(GcHeapInfo, start, committedBytes, usedBytes, youngBudget, collections, fullCollections)
HEARTH_STORED(CrashInfo, reason, thread, exceptions)
HEARTH_STORED(Description, processId, crash, gcHeap)

namespace {

using nlohmann::json;

template <typename AnyDescription, typename Visit>
void forEachList(AnyDescription& description, Visit visit) {
  visit("context", description.contexts);
  visit("type", description.types);
  visit("method", description.methods);
  visit("thread", description.threads);
  visit("lock", description.locks);
  visit("link", description.links);
  visit("initializer", description.initializers);
}

}  // namespace

void encodeDescription(const Description& description, const std::function<void(std::string_view)>& write) {
  const auto writeLine = [&](const char* kind, const json& record) {
    write(fmt::format("[\"{}\",{}]\n", kind, record.dump(-1, ' ', false, json::error_handler_t::replace)));
  };
  writeLine("process", description);
  forEachList(description, [&](const char* kind, const auto& list) {
    for (const auto& item : list) writeLine(kind, item);
  });
}

Description decodeDescription(std::span<const u8> text) {
  Description description;
  while (!text.empty()) {
    const size_t length = std::ranges::find(text, '\n') - text.begin();
    const json line = json::parse(text.data(), text.data() + length);
    text = text.subspan(std::min(length + 1, text.size()));
    const auto& found = line.at(0).get_ref<const std::string&>();
    if (found == "process") line.at(1).get_to(description);
    forEachList(description, [&](const char* kind, auto& list) {
      if (found == kind) line.at(1).get_to(list.emplace_back());
    });
  }
  return description;
}

}  // namespace hearth::diagnostics
