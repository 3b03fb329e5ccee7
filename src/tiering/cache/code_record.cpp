#include "tiering/cache/code_record.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/code_heap.h"
#include "support/error.h"
#include "support/trace.h"
#include "tiering/cache/environment.h"
#include "tiering/cache/name_reader.h"
#include "tiering/cache/name_writer.h"
#include "tiering/cache/profile_record.h"
#include "tiering/cache/site_record.h"
#include "types/method_desc.h"
#include "types/type_names.h"

namespace hearth::cache {
namespace {

template <typename T>
T* as(const void* entity) {
  return static_cast<T*>(const_cast<void*>(entity));
}

// What `SymbolKind::Profile` can stand for: the profile, then its target profiles.
std::vector<const void*> partsOf(const MethodProfile* profile) {
  std::vector<const void*> parts;
  if (profile == nullptr) return parts;
  parts.push_back(profile);
  for (const TargetProfile* site = profile->targets; site != nullptr; site = site->next) parts.push_back(site);
  return parts;
}

class CodeWriter {
 public:
  CodeWriter(const CompiledCode& code, Imported& imported, NameWriter& names, Draft& draft)
      : code_(code), imported_(imported), names_(names), draft_(draft), out_(draft.payload) {}

  bool write() {
    writeAssumptions();
    out_.number(imported_.profile != nullptr ? 1 : 0);
    if (imported_.profile != nullptr) writeShape(*imported_.profile, out_);
    writeHandlers();
    out_.block(code_.bytes);
    writeRelocations();
    writeSites(code_, names_, draft_);
    return std::ranges::count(draft_.names, 0) == 0;
  }

 private:
  void add(NameId name) { draft_.names.push_back(name); }

  void writeAssumptions() {
    out_.number(imported_.view.assumptions().size());
    for (const auto& [kind, subject, answer] : imported_.view.assumptions()) {
      out_.number(static_cast<u8>(kind));
      add(kind == Assumption::Kind::Initialized ? names_.nameOf(as<MethodTable>(subject))
                                                : names_.nameOf(as<FieldDesc>(subject)));
      if (kind == Assumption::Kind::Boolean) out_.number(answer != nullptr ? 1 : 0);
      if (kind == Assumption::Kind::ObjectType) add(names_.nameOf(as<MethodTable>(answer)));
    }
  }

  void writeHandlers() {
    out_.number(code_.regions.size());
    if (code_.regions.empty()) return;
    for (const Region& region : code_.regions) {
      out_.number(static_cast<u8>(region.kind));
      out_.optional(region.parent);
      out_.number(region.clause);
      out_.number(region.catchType != nullptr ? 1 : 0);
      if (region.catchType != nullptr) add(names_.nameOf(region.catchType));
    }
    out_.signedNumber(code_.filterFrameOffset);
    CodeRange current;
    for (const CodeRange& range : code_.ranges) {
      if (range.region == current.region && range.landing == current.landing) continue;
      for (const u32 number : {range.start, range.region, range.landing}) out_.optional(number);
      current = range;
    }
    out_.optional(kNone);
  }

  void writeRelocations() {
    const std::vector<const void*> profileParts = partsOf(imported_.profile);
    out_.number(code_.relocations.size());
    i64 previous = 0;
    for (const auto& [offset, addend, symbol] : code_.relocations) {
      out_.signedNumber(offset - std::exchange(previous, offset));
      out_.signedNumber(addend);
      out_.number(static_cast<u8>(symbol.kind));
      if (symbol.kind == SymbolKind::Profile) {
        const size_t part = std::ranges::find(profileParts, symbol.entity) - profileParts.begin();
        out_.number(part);
        if (part == profileParts.size()) add(0);
      } else if (symbol.kind == SymbolKind::Routine || symbol.kind == SymbolKind::Global) {
        const u32 place = executableOffsetOf(symbol.entity);
        out_.number(place);
        if (place == kNone) add(0);
      } else {
        add(nameOf(symbol));
      }
    }
  }

  NameId nameOf(const Symbol& symbol) {
    switch (symbol.kind) {
      case SymbolKind::Type:
      case SymbolKind::TypeInitFlag:
      case SymbolKind::TypeObject: return names_.nameOf(TypeHandle::fromPointer(symbol.entity));
      case SymbolKind::Callee:
        // It is found later, when there is no way back to the compiler.
        imported_.view.use(as<MethodDesc>(symbol.entity));
        return names_.nameOf(as<MethodDesc>(symbol.entity));
      case SymbolKind::Method:
      case SymbolKind::MethodEntry: {
        auto* method = as<MethodDesc>(symbol.entity);
        const bool isRoutine = method->kind() == MethodKind::Dynamic && method->bodySource() == nullptr;
        return isRoutine ? 0 : names_.nameOf(method);
      }
      case SymbolKind::Field:
      case SymbolKind::StaticField:
      case SymbolKind::ImageData: return names_.nameOf(as<FieldDesc>(symbol.entity));
      case SymbolKind::StringLiteral: return names_.nameOfLiteral(as<Object*>(symbol.entity));
      case SymbolKind::Profile:
      case SymbolKind::Routine:
      case SymbolKind::Global: break;
    }
    return 0;
  }

  const CompiledCode& code_;
  Imported& imported_;
  NameWriter& names_;
  Draft& draft_;
  Writer& out_;
};

Verdict refuse(const Assumption& assumption) {
  const bool isInitialization = assumption.kind == Assumption::Kind::Initialized;
  Verdict verdict{isInitialization ? Fitness::NotYet : Fitness::Never};
  if (isTracing(TraceTopic::Cache)) {
    verdict.reason = isInitialization ? typeName(as<MethodTable>(assumption.subject)) + " is not initialized yet"
                                      : fieldName(as<FieldDesc>(assumption.subject)) + " has another value";
  }
  return verdict;
}

class CodeReader {
 public:
  CodeReader(const Entry& entry, const ImportRequest& request, NameReader& names)
      : entry_(entry), request_(request), names_(names), in_(entry.payload().data()), nextName_(entry.names().data()) {}

  Binding bind() {
    for (u32 count = in_.number(); count > 0; --count) {
      if (const Assumption assumption = readAssumption(); !assumption.holds()) return {refuse(assumption)};
    }
    MethodProfile* profile = in_.number<bool>() ? readProfile() : nullptr;
    CompiledCode code;
    code.method = request_.method;
    code.tier = request_.tier;
    code.kind = request_.kind;
    readHandlers(code);
    const Bytes bytes = in_.block();
    const std::vector<Patch> patches = readPatches(profile);
    return {
        {Fitness::Fit}, installCode(code, bytes, patches, readSites(in_, entry_, request_.method, names_)), profile};
  }

 private:
  void* nextEntity() { return names_.entity(*nextName_++); }

  Assumption readAssumption() {
    Assumption assumption{in_.number<Assumption::Kind>(), nextEntity()};
    if (assumption.kind == Assumption::Kind::Boolean && in_.number<bool>()) assumption.answer = assumption.subject;
    if (assumption.kind == Assumption::Kind::ObjectType) assumption.answer = nextEntity();
    return assumption;
  }

  MethodProfile* readProfile() {
    MethodProfile* profile = readShape(in_, request_.method);
    profile->callLimit = request_.hooks->callLimit;
    for (LoopProfile& loop : profile->loops) loop.limit = request_.hooks->loopLimit;
    return profile;
  }

  void readHandlers(CompiledCode& code) {
    code.regions.resize(in_.number());
    if (code.regions.empty()) return;
    for (Region& region : code.regions) {
      region = {.kind = in_.number<RegionKind>(), .parent = in_.optional(), .clause = in_.number()};
      if (in_.number<bool>()) region.catchType = as<MethodTable>(nextEntity());
    }
    code.filterFrameOffset = static_cast<i32>(in_.signedNumber());
    for (u32 start = 0; (start = in_.optional()) != kNone;) {
      code.ranges.push_back({.start = start, .region = in_.optional(), .landing = in_.optional()});
    }
  }

  std::vector<Patch> readPatches(const MethodProfile* profile) {
    const std::vector<const void*> profileParts = partsOf(profile);
    std::vector<Patch> patches(in_.number());
    i64 offset = 0;
    for (Patch& patch : patches) {
      offset += in_.signedNumber();
      const i64 addend = in_.signedNumber();
      const void* address = nullptr;
      switch (const auto kind = in_.number<SymbolKind>()) {
        case SymbolKind::Profile: address = profileParts[in_.number()]; break;
        case SymbolKind::Routine:
        case SymbolKind::Global: address = executableAddressAt(in_.number()); break;
        case SymbolKind::Callee: address = names_.callee(*nextName_++); break;
        default: address = addressOf({kind, nextEntity()});
      }
      patch = {static_cast<u32>(offset), static_cast<const u8*>(address) + addend};
    }
    return patches;
  }

  const Entry& entry_;
  const ImportRequest& request_;
  NameReader& names_;
  Reader in_;
  const NameId* nextName_;
};

}  // namespace

bool writeCode(const CompiledCode& code, Imported& imported, NameWriter& names, Draft& draft) {
  return CodeWriter(code, imported, names, draft).write();
}

Binding bindCode(const Entry& entry, const ImportRequest& request, NameReader& names) {
  try {
    const NoAssemblyLoads noLoads;
    return CodeReader(entry, request, names).bind();
  } catch (const AssemblyNotLoaded&) {
    return {{Fitness::NotYet, "a type in it needs an assembly that is not loaded yet"}};
  } catch (const Error& error) {
    return {{Fitness::Never, error.message()}};
  }
}

}  // namespace hearth::cache
