#include "diagnostics/capture/capture.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "diagnostics/capture/catalog.h"
#include "diagnostics/capture/initializers.h"
#include "diagnostics/capture/moment.h"
#include "diagnostics/snapshot/writer.h"
#include "gc/collector.h"
#include "gc/contexts.h"
#include "runtime/code_heap.h"
#include "runtime/crash.h"
#include "runtime/stack_walk.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/type_names.h"

namespace hearth::diagnostics {
namespace {

using Detail = Catalog::Detail;

HeapUse useOf(const Arena& arena) { return {arena.usedBytes(), arena.reservedBytes()}; }

std::vector<ContextInfo> describeContexts(std::span<LoadContext* const> contexts) {
  std::vector<ContextInfo> infos;
  for (LoadContext* context : contexts) {
    const CodeHeapSize code = codeHeapSize(*context);
    infos.push_back({addressOf(context),
                     context->name(),
                     context->isCollectible(),
                     {},
                     useOf(context->highFrequencyHeap()),
                     useOf(context->lowFrequencyHeap()),
                     useOf(context->staticsHeap()),
                     {code.usedBytes, code.reservedBytes}});
    for (const Assembly* assembly : context->assemblies()) infos.back().assemblies.emplace_back(assembly->simpleName());
  }
  return infos;
}

void addTypes(const Request& request, Moment& moment, Catalog& catalog) {
  const bool wantsMembers = (request.parts & Request::kMembers) != 0;
  const auto detailOf = [&](const MethodTable* type) {
    return wantsMembers && (request.subject == 0 || moment.isSubjectsKin(type)) ? Detail::Members : Detail::Name;
  };
  const bool wantsAll = (request.parts & Request::kTypes) != 0;
  for (MethodTable* type : moment.types) {
    if (wantsAll || detailOf(type) == Detail::Members || type == moment.subjectType) catalog.add(type, detailOf(type));
    if (!wantsAll || !type->isGeneric()) continue;
    try {
      catalog.add(type->genericDefinition(), detailOf(type));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): then it stays unloaded, and is not listed
    }
  }
  for (const auto& [type, census] : moment.census) {
    TypeInfo& info = catalog.add(type, census.isWritten ? Detail::Fields : Detail::Name);
    info.objectCount = census.count;
    info.objectBytes = census.bytes;
  }
  for (const auto& [address, statics] : moment.statics) {
    if (detailOf(statics.type) != Detail::Members) continue;
    catalog.add(statics.type, Detail::Members).statics.push_back(statics.block);
  }
}

void nameIfStatic(Link& link, Address slot, const Moment& moment) {
  auto after = moment.statics.upper_bound(slot);
  if (after == moment.statics.begin()) return;
  const auto& [start, statics] = *--after;
  if (slot - start >= statics.block.bytes.size()) return;
  const u32 thread = statics.block.thread;
  FieldDesc* holder = nullptr;
  for (FieldDesc& field : statics.type->fields()) {
    if (!field.isStatic() || field.isLiteral() || field.hasRva() || field.isThreadStatic() != (thread != 0)) continue;
    if (field.offset() <= slot - start && (holder == nullptr || field.offset() > holder->offset())) holder = &field;
  }
  link.kind = thread != 0 ? "thread-static" : "static";
  link.name = thread != 0 ? fmt::format("thread static {} of thread {}", fieldName(holder), thread)
                          : "static " + fieldName(holder);
}

ThreadInfo describeThread(Moment::StoppedThread& thread, Catalog& catalog) {
  if (thread.waitType != nullptr) thread.info.wait.type = typeName(thread.waitType);
  std::vector<StackFrame> frames;
  for (const void* address : thread.returnAddresses) appendFramesAt(address, frames);
  for (const StackFrame& frame : frames) thread.info.frames.push_back({catalog.indexOf(frame.method), frame.ilOffset});
  return std::move(thread.info);
}

void describe(const Request& request, Moment& moment, Description& description) {
  Catalog catalog;
  description.processId = getpid();
  description.gcHeap = moment.gcHeap;
  addTypes(request, moment, catalog);
  for (Moment::StoppedThread& thread : moment.threads) description.threads.push_back(describeThread(thread, catalog));
  std::ranges::sort(description.threads, {}, &ThreadInfo::id);
  for (Moment::Lock& lock : moment.locks) {
    description.locks.emplace_back(std::move(lock.info)).type = typeName(lock.type);
  }
  for (auto& [link, slot] : moment.links) nameIfStatic(description.links.emplace_back(std::move(link)), slot, moment);
  catalog.moveTo(description);
}

}  // namespace

void captureProcess(const Request& request, int descriptor, const Crash* crash) {
  Description description;
  std::optional<gc::NoUnloading> noUnloading;
  {
    const gc::HeapAccess access;
    noUnloading.emplace();
    if (crash != nullptr) description.crash = {crash->reason, currentThread.id, toInfo(summarize(crash->exception))};
  }
  const gc::SafeRegion safe;
  const NoAssemblyLoads noLoads;
  const std::vector<LoadContext*> contexts = LoadContext::all();
  const std::vector<Assembly*> assemblies = LoadContext::allAssemblies();
  description.contexts = describeContexts(contexts);
  SnapshotWriter writer(descriptor);
  Moment moment = stopAndNote(request, assemblies, contexts, writer);
  moment.gcHeap.usedBytes = gc::usedBytes();
  description.initializers = describeInitializers(assemblies, moment.types);
  describe(request, moment, description);
  writer.finish(description);
}

void captureTypes(const Request& request, int descriptor) {
  Description description;
  Moment moment;
  moment.noteTypes(request, LoadContext::allAssemblies(), LoadContext::all());
  description.contexts = describeContexts(LoadContext::all());
  describe(request, moment, description);
  SnapshotWriter(descriptor).finish(description);
}

}  // namespace hearth::diagnostics
