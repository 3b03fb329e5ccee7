#include "diagnostics/capture/initializers.h"

#include <algorithm>
#include <set>

#include "runtime/parker.h"
#include "runtime/type_init_story.h"
#include "types/assembly.h"
#include "types/load_context.h"
#include "types/method_table.h"
#include "types/type_names.h"

namespace hearth::diagnostics {
namespace {

constexpr const char* kStates[] = {"not-started", "running", "succeeded", "failed"};
constexpr u32 kBeforeFieldInit = 0x100000;

AccessInfo toInfo(const InitAccess& access, u64 count) {
  return {std::string(triggerName(access.trigger)),
          memberName(access),
          access.method != nullptr ? methodName(access.method) : "",
          access.during != nullptr ? typeName(access.during) : "",
          describeAccess(access),
          access.threadId,
          count};
}

InitializerInfo outline(std::string name, const Assembly& assembly, u32 attributes, InitState state) {
  InitializerInfo info;
  info.type = std::move(name);
  info.state = kStates[static_cast<size_t>(state)];
  info.isApplication = !assembly.isFramework();
  info.isBeforeFieldInit = (attributes & kBeforeFieldInit) != 0;
  return info;
}

InitializerInfo toInfo(const TypeInitReport& report) {
  InitializerInfo info =
      outline(typeName(report.type), *report.type->assembly(), report.type->attributes(), report.state);
  info.trigger = toInfo(report.cause, 1);
  info.threadName = report.threadName;
  info.nanoseconds = report.state == InitState::Running ? monotonicNanoseconds() - report.startNanoseconds
                                                        : report.durationNanoseconds;
  if (report.failure != nullptr) {
    info.exceptions = diagnostics::toInfo(report.failure->exceptions);
    info.callers = report.failure->callers;
  }
  info.rethrowCount = report.rethrowCount;
  for (const PartialView& view : report.partialViews) info.partialViews.push_back(toInfo(view.access, view.count));
  return info;
}

}  // namespace

std::vector<InitializerInfo> describeInitializers(std::span<Assembly* const> assemblies,
                                                  std::span<MethodTable* const> loadedTypes) {
  std::vector<InitializerInfo> all;
  std::set<const MethodTable*> started;
  std::set<std::pair<const Module*, u32>> definitions;
  const auto remember = [&](const MethodTable* type) { definitions.emplace(type->module(), type->token()); };
  forEachTypeInitializer([&](const TypeInitReport& report) {
    if (report.type->loadContext().isDead) return;
    all.push_back(toInfo(report));
    started.insert(report.type);
    remember(report.type);
  });
  for (const MethodTable* type : loadedTypes) {
    if (!type->hasClassInitializer() || type->isOpen() || started.contains(type)) continue;
    all.push_back(outline(typeName(type), *type->assembly(), type->attributes(), InitState::NotStarted));
    remember(type);
  }
  for (Assembly* assembly : assemblies) {
    if (assembly->isFramework() || assembly->isDynamic()) continue;
    const Module* module = assembly->module();
    const metadata::Metadata& metadata = module->metadata();
    for (const metadata::Token type : metadata.allRows(metadata::Table::TypeDef)) {
      if (definitions.contains({module, type})) continue;
      for (const metadata::Token method : metadata.methodsOf(type)) {
        if (metadata.methodDef(method).name() != ".cctor") continue;
        all.push_back(
            outline(definitionName(module, type), *assembly, metadata.typeDef(type).flags(), InitState::NotStarted));
      }
    }
  }
  return all;
}

std::vector<ExceptionInfo> toInfo(const std::vector<ExceptionSummary>& exceptions) {
  std::vector<ExceptionInfo> infos;
  for (const ExceptionSummary& each : exceptions) infos.push_back({each.type, each.message, each.stack});
  return infos;
}

}  // namespace hearth::diagnostics
