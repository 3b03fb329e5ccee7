#include "corelib/bindings.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "runtime/code_provider.h"
#include "runtime/method_pattern.h"
#include "support/error.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/type_names.h"

namespace hearth::corelib {

// The linker defines these around the section.
extern const Binding kFirstBinding[] asm("__start_hearth_bindings");
extern const Binding kEndOfBindings[] asm("__stop_hearth_bindings");

namespace {

// The bindings by name, with open addressing. The compiler asks about every method of CoreLib, and most have none.
class BindingIndex {
 public:
  BindingIndex() {
    HEARTH_CHECK(kEndOfBindings - kFirstBinding < kSize / 2);
    for (const Binding* binding = kFirstBinding; binding != kEndOfBindings; ++binding) {
      u32 slot = firstSlot(binding->nameHash);
      while (slots_[slot] != 0) slot = (slot + 1) % kSize;
      slots_[slot] = binding - kFirstBinding + 1;
    }
  }

  // The first one with this name that `accepts` likes, in the order of its table. Null if there is none.
  template <typename Predicate>
  const Binding* find(std::string_view name, Predicate accepts) const {
    const u32 hash = detail::hashName(name);
    for (u32 slot = firstSlot(hash); slots_[slot] != 0; slot = (slot + 1) % kSize) {
      const Binding& binding = kFirstBinding[slots_[slot] - 1];
      if (binding.nameHash == hash && binding.name == name && accepts(binding)) return &binding;
    }
    return nullptr;
  }

 private:
  static constexpr u32 kSize = 4096;

  static u32 firstSlot(u32 hash) { return (hash * 0x9E3779B1 >> 16) % kSize; }

  std::array<u16, kSize> slots_ = {};  // positions in the section, from 1
};

std::optional<std::string_view> qcallEntryPoint(const MethodDesc* method) {
  if (method->kind() != MethodKind::PInvoke) return std::nullopt;
  const metadata::Metadata& metadata = method->module()->metadata();
  const auto import = metadata.implMapOf(method->token());
  if (!import || metadata.nameOf(import->library()) != "QCall") return std::nullopt;
  return import->importName();
}

bool isBindable(const MethodDesc* method) {
  const MethodKind kind = method->kind();
  return (kind == MethodKind::Il || kind == MethodKind::PInvoke || kind == MethodKind::InternalCall) &&
         method->owner()->isCoreLib();
}

bool names(const Binding& binding, MethodDesc* method) {
  const MethodTable* owner = method->owner();
  return binding.type != nullptr && std::string_view(binding.type).ends_with(owner->name()) &&
         binding.type == definitionName(owner->module(), owner->token()) && matchesPattern(method, binding.parameters);
}

constexpr u32 kLargestInRegisters = 16;

Passing passingOf(TypeHandle type) {
  switch (type.elementType()) {
    case ElementType::Void: return Passing::None;
    case ElementType::R4: return Passing::Float32;
    case ElementType::R8: return Passing::Float64;
    default: return type.valueSize() > kLargestInRegisters ? Passing::Int64 : detail::passingOfSize(type.valueSize());
  }
}

// The result, then the parameters.
std::vector<Passing> passingsOf(MethodDesc* method) {
  const MethodSignature& signature = method->signature();
  const bool hasReturnBuffer = !signature.returnType.isVoid() && signature.returnType.valueSize() > kLargestInRegisters;
  std::vector<Passing> passings = {hasReturnBuffer ? Passing::None : passingOf(signature.returnType)};
  if (signature.hasThis) passings.push_back(Passing::Int64);
  for (const TypeHandle parameter : signature.parameters) passings.push_back(passingOf(parameter));
  if (hasReturnBuffer) passings.push_back(Passing::Int64);
  return passings;
}

std::vector<Passing> passingsOf(const Shape& shape) {
  std::vector<Passing> passings = {shape.result};
  passings.insert(passings.end(), shape.parameters, std::ranges::find(shape.parameters, Passing::None));
  return passings;
}

// Small integers travel widened, so C++ may treat them as 32 bits.
bool fits(Passing managed, Passing native) {
  return managed == native || (native == Passing::Int32 && (managed == Passing::Int8 || managed == Passing::Int16));
}

bool fits(std::span<const Passing> managed, const Shape& shape) {
  if (shape.result == Passing::Any) return managed.front() <= Passing::Int64;
  return std::ranges::equal(managed, passingsOf(shape), [](Passing a, Passing b) { return fits(a, b); });
}

std::string describe(std::span<const Passing> passings) {
  static constexpr const char* kNames[] = {"void", "i8", "i16", "i32", "i64", "f32", "f64", "i64 pair", "any"};
  std::string text = fmt::format("{} (", kNames[static_cast<u8>(passings.front())]);
  for (size_t i = 1; i < passings.size(); ++i) {
    text += fmt::format("{}{}", i > 1 ? ", " : "", kNames[static_cast<u8>(passings[i])]);
  }
  return text + ")";
}

class LinkedBindings final : public NativeBindings {
 public:
  bool covers(MethodDesc* method) override {
    if (!isBindable(method)) return false;
    return method->kind() == MethodKind::InternalCall || qcallEntryPoint(method) ||
           index_.find(method->name(), [&](const Binding& binding) { return names(binding, method); }) != nullptr;
  }

  Routine find(MethodDesc* method) override {
    if (!covers(method)) return {};
    const std::optional<std::string_view> entryPoint = qcallEntryPoint(method);
    const std::vector<Passing> managed = passingsOf(method);
    const Binding* misfit = nullptr;
    const Binding* found = index_.find(entryPoint.value_or(method->name()), [&](const Binding& binding) {
      if (entryPoint ? binding.type != nullptr : !names(binding, method)) return false;
      misfit = &binding;
      return fits(managed, binding.shape);
    });
    if (found != nullptr) return {found->code, found->name, found->mayThrow};

    const std::string call = entryPoint ? fmt::format("the QCall {}", *entryPoint)
                                        : fmt::format("{}({})", shortMethodName(method), parameterPatternOf(method));
    if (misfit == nullptr) raiseFrameworkMismatch(fmt::format("{} is not implemented", call));
    raiseFrameworkMismatch(
        fmt::format("{} is {}, and Hearth expects {}", call, describe(managed), describe(passingsOf(misfit->shape))));
  }

 private:
  BindingIndex index_;
};

}  // namespace

NativeBindings& bindings() {
  [[clang::no_destroy]] static LinkedBindings instance;
  return instance;
}

}  // namespace hearth::corelib
