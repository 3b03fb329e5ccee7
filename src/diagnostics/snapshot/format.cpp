#include "diagnostics/snapshot/format.h"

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
HEARTH_STORED(Description, processId, crash, gcHeap, contexts, types, methods, threads, locks, links, initializers)

std::string encodeDescription(const Description& description) {
  return nlohmann::json(description).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Description decodeDescription(std::span<const u8> text) {
  return nlohmann::json::parse(text.data(), text.data() + text.size()).get<Description>();
}

}  // namespace hearth::diagnostics
