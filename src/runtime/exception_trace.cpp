#include "runtime/exception_trace.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/reflection_objects.h"
#include "support/error.h"
#include "support/owned_memory.h"
#include "types/core_types.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

constinit NamedField<Object*> stackTraceField("_stackTrace");
constinit NamedField<Object*> stackTraceStringField("_stackTraceString");

// In place of a return address.
constexpr const void* kEndOfEarlierThrow = nullptr;

enum LinkElement : u8 { kAddresses, kEarlier, kFirstContext };

Object* extend(Object* earlier, std::span<const void* const> addresses) {
  Array* part = newUninitializedArray(arrayOf(coreType(CoreType::Int64)), std::ssize(addresses));
  std::ranges::copy(addresses, part->elements<const void*>());
  const auto collectibleCount = std::ranges::count_if(addresses, ownerAt);
  if (earlier == nullptr && collectibleCount == 0) return part;
  Array* link = newArray(arrayOf(coreType(CoreType::Object)), kFirstContext + collectibleCount);
  gc::storeReference(link->elements<Object*>() + kAddresses, part);
  gc::storeReference(link->elements<Object*>() + kEarlier, earlier);
  Object** next = link->elements<Object*>() + kFirstContext;
  for (const void* address : addresses) {
    if (Object* context = contextObjectAt(address)) gc::storeReference(next++, context);
  }
  return link;
}

}  // namespace

TraceRecorder::TraceRecorder(Object* exception, Start start) noexcept : exception_(exception) {
  if (start == Start::Afresh) {
    stackTraceField.set(exception, nullptr);
    stackTraceStringField.set(exception, nullptr);
    return;
  }
  stored_ = traceOf(exception);
  if (start == Start::AfterEarlierThrow && stored_ != nullptr) add(kEndOfEarlierThrow);
}

void TraceRecorder::store() noexcept {
  const u32 count = std::exchange(count_, 0);
  if (count == 0 || isPreallocated(exception_)) return;
  try {
    stored_ = extend(stored_, {pending_, count});
    stackTraceField.set(exception_, stored_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the exception matters more than its trace
  }
}

Object* traceOf(Object* exception) { return stackTraceField.get(exception); }

std::vector<StackFrame> framesOfTrace(Object* trace) {
  std::vector<Array*> parts;
  while (trace != nullptr && trace->methodTable()->hasReferences()) {
    Object** link = static_cast<Array*>(trace)->elements<Object*>();
    parts.push_back(static_cast<Array*>(link[kAddresses]));
    trace = link[kEarlier];
  }
  if (trace != nullptr) parts.push_back(static_cast<Array*>(trace));

  // The vector is no root, but the caller holds the trace, and nothing here can collect.
  std::vector<StackFrame> frames;
  for (Array* part : std::views::reverse(parts)) {
    for (const void* address : std::span(part->elements<const void*>(), part->length())) {
      if (address != kEndOfEarlierThrow) {
        appendFramesAt(address, frames);
      } else if (!frames.empty()) {
        frames.back().endsEarlierThrow = true;
      }
    }
  }
  return frames;
}

}  // namespace hearth
