#include "types/definition_builder.h"

#include <xxhash.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "metadata/attribute_reader.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/load_context.h"
#include "types/load_errors.h"
#include "types/member_validation.h"
#include "types/publish.h"
#include "types/signature_comparer.h"
#include "types/type_desc.h"
#include "types/type_factory.h"

namespace hearth {
namespace {

using metadata::FieldFlags;
using metadata::MemberAccess;
using metadata::MethodFlags;
using metadata::SignatureReader;
using metadata::Table;
using metadata::Token;
using metadata::TypeFlags;

// Deeper than this, inheritance is taken to be circular.
constexpr u32 kMaxInheritanceDepth = 1000;

ElementType primitiveNamed(std::string_view name) {
  using enum ElementType;
  static constexpr std::pair<std::string_view, ElementType> kPrimitives[] = {
      {"Void", Void}, {"Boolean", Boolean}, {"Char", Char}, {"SByte", I1},  {"Byte", U1},
      {"Int16", I2},  {"UInt16", U2},       {"Int32", I4},  {"UInt32", U4}, {"Int64", I8},
      {"UInt64", U8}, {"Single", R4},       {"Double", R8}, {"IntPtr", I},  {"UIntPtr", U}};
  for (const auto& [primitiveName, type] : kPrimitives) {
    if (name == primitiveName) return type;
  }
  return ValueType;
}

// The audiences of each accessibility as a set, so that "at least as accessible" is inclusion.
u32 audienceOf(u32 flags) {
  constexpr u32 kBoth = 1, kAssembly = 2, kFamily = 4, kOthers = 8;
  static constexpr u32 kAudiences[8] = {0,
                                        0,
                                        kBoth,
                                        kBoth | kAssembly,
                                        kBoth | kFamily,
                                        kBoth | kAssembly | kFamily,
                                        kBoth | kAssembly | kFamily | kOthers};
  return kAudiences[flags & MemberAccess::kMask];
}

TypeDefinition& definitionAt(TypeLocation location, u32 depth);

class DefinitionBuilder {
 public:
  explicit DefinitionBuilder(TypeLocation location)
      : module_(location.module),
        metadata_(module_->metadata()),
        row_(metadata_.typeDef(location.token)),
        type_(*module_->heap().make<TypeDefinition>()) {
    type_.module = module_;
    type_.token = location.token;
  }

  TypeDefinition* build(u32 depth) {
    type_.attributes = row_.flags();
    type_.name = row_.name();
    type_.nameSpace = row_.nameSpace();
    if (module_->isComplete(type_.token)) {
      type_.methods = metadata_.methodsOf(type_.token);
      type_.fields = metadata_.fieldsOf(type_.token);
    }
    type_.parameters = TypeFactory::genericParametersOf(module_, type_.token);
    type_.hasVariance = std::ranges::any_of(type_.parameters, [](TypeHandle parameter) {
      return (parameter.asTypeDesc()->attributes() & metadata::GenericParamFlags::kVarianceMask) != 0;
    });
    if (depth > kMaxInheritanceDepth) refuse("it derives from itself");
    readBase(depth);
    classify();
    readAttributes();
    readMethods();
    if (type_.kind == TypeKind::Class) readClassTraits();
    type_.sharedClass = module_->heap().make<EEClass>();
    type_.sharedClass->definition = &type_;
    type_.sharedClass->context = &module_->loadContext();
    return &type_;
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const { refuseType(type_, reason); }
  bool has(u32 flag) const { return (type_.attributes & flag) != 0; }

  void readBase(u32 depth) {
    Token token = type_.baseToken = row_.extends();
    if (token == 0) {
      if (!has(TypeFlags::kInterface) && type_.token != metadata::kGlobalTypeToken &&
          !type_.isCoreLibType("System", "Object")) {
        refuse("the parent does not exist");
      }
      return;
    }
    if (metadata::tableOf(token) == Table::TypeSpec) {
      SignatureReader reader(metadata_.typeSpec(token).signature());
      if (!reader.consume(ElementType::GenericInst)) refuse("the parent is no class");
      reader.skip(1);
      token = reader.readTypeToken();
    }
    TypeDefinition& base = definitionAt(module_->locateType(token), depth + 1);
    if (has(TypeFlags::kInterface)) {
      if (!base.isCoreLibType("System", "Object")) refuse("an interface cannot extend a class");
      return;
    }
    if (base.kind == TypeKind::Interface) refuse("the parent type is an interface");
    if ((base.attributes & TypeFlags::kSealed) != 0 || base.isValueType()) refuse("the parent type is sealed");
    if (base.isCoreLibType("System", "Array")) refuse("the parent type is System.Array");
    type_.base = &base;
    type_.depth = static_cast<u16>(base.depth + 1);
    type_.slotCount = base.slotCount;
    type_.hasFinalizer = base.hasFinalizer;
  }

  void classify() {
    const TypeDefinition* base = type_.base;
    if (has(TypeFlags::kInterface)) {
      type_.kind = TypeKind::Interface;
    } else if (base == nullptr) {
      return;
    } else if (base->isCoreLibType("System", "Enum")) {
      type_.kind = TypeKind::Enum;
      type_.elementType = underlyingType();
    } else if (base->isCoreLibType("System", "ValueType") && !type_.isCoreLibType("System", "Enum")) {
      type_.kind = TypeKind::Struct;
      const bool mayBePrimitive = module_->isCoreLib() && type_.nameSpace == "System";
      type_.elementType = mayBePrimitive ? primitiveNamed(type_.name) : ElementType::ValueType;
    } else {
      type_.isDelegate = base->isCoreLibType("System", "MulticastDelegate");
    }
    if (type_.hasVariance && type_.kind != TypeKind::Interface && !type_.isDelegate) {
      refuse("only interfaces and delegates can be variant");
    }
  }

  ElementType underlyingType() const {
    for (const Token token : type_.fields) {
      const metadata::FieldRow field = metadata_.field(token);
      if ((field.flags() & FieldFlags::kStatic) != 0) continue;
      SignatureReader reader(field.signature());
      reader.readFieldHeader();
      reader.skipModifiers();
      const ElementType type = reader.readElementType();
      if ((type >= ElementType::Boolean && type <= ElementType::R8) || type == ElementType::I ||
          type == ElementType::U) {
        return type;
      }
      break;
    }
    refuse("an enum needs one instance field of a primitive type");
  }

  void readAttributes() {
    const bool isStruct = type_.kind == TypeKind::Struct;
    if (!isStruct && !module_->isCoreLib()) return;
    for (const Token attribute : metadata_.customAttributesOf(type_.token)) {
      const auto [nameSpace, name] = metadata_.attributeTypeName(attribute);
      if (nameSpace != "System.Runtime.CompilerServices") continue;
      if (name == "IntrinsicAttribute") {
        type_.isIntrinsic = module_->isCoreLib();
      } else if (isStruct && name == "IsByRefLikeAttribute") {
        type_.isByRefLike = true;
      } else if (isStruct && name == "InlineArrayAttribute") {
        auto reader = metadata::AttributeReader::afterProlog(metadata_.customAttribute(attribute).value());
        const i32 length = reader.read<i32>();
        if (length <= 0) refuse("the length of an inline array must be positive");
        type_.inlineArrayLength = static_cast<u32>(length);
      }
    }
  }

  void readMethods() {
    if (type_.methods.size() >= TypeDefinition::kNoSlot) refuse("it has too many methods");
    std::vector<TypeDefinition::VirtualMethod> virtualMethods;
    for (u32 index = 0; index < type_.methods.size(); ++index) {
      const metadata::MethodDefRow method = type_.methodRow(index);
      const u32 flags = method.flags();
      if ((flags & MethodFlags::kRuntimeSpecialName) != 0) readConstructor(type_.methods[index], method);
      if ((flags & MethodFlags::kAbstract) != 0 &&
          (!has(TypeFlags::kAbstract) || (flags & MethodFlags::kVirtual) == 0)) {
        refuse("an abstract method must be virtual and belong to an abstract type");
      }
      if ((flags & MethodFlags::kVirtual) == 0) continue;
      if ((flags & MethodFlags::kStatic) != 0) {
        if (type_.kind != TypeKind::Interface) refuse("only interfaces can have static virtual methods");
        continue;
      }
      const u32 nameHash = TypeDefinition::hashName(method.name());
      virtualMethods.push_back({nameHash, static_cast<u16>(index), slotFor(type_.methods[index], method, nameHash)});
    }
    type_.virtualMethods = module_->heap().copyArray(virtualMethods);
  }

  void readConstructor(Token token, const metadata::MethodDefRow& method) {
    const bool isInitializer = method.name() == ".cctor";
    if (!isInitializer && method.name() != ".ctor") return;
    SignatureReader reader(method.signature());
    const metadata::MethodSignatureHeader header = reader.readMethodHeader();
    reader.skipModifiers();
    const bool isStatic = (method.flags() & MethodFlags::kStatic) != 0;
    const bool isWellFormed = isStatic == isInitializer && header.genericParameterCount == 0 &&
                              (method.flags() & MethodFlags::kVirtual) == 0 && reader.consume(ElementType::Void);
    if (isInitializer) {
      if (!isWellFormed || header.convention != 0 || header.parameterCount != 0) {
        refuse("its type initializer is not 'static void .cctor()'");
      }
      type_.initializerToken = token;
    } else {
      if (!isWellFormed) refuse("a constructor has an invalid signature");
      if (header.parameterCount == 0) type_.defaultConstructorToken = token;
    }
  }

  // The slot of the nearest inherited method with the same name and signature, or a new one.
  u16 slotFor(Token token, const metadata::MethodDefRow& method, u32 nameHash) {
    u16 slot = TypeDefinition::kNoSlot;
    if ((method.flags() & MethodFlags::kNewSlot) == 0) {
      const SignatureScope scope{module_};
      searchBases(type_, scope, [&](const TypeDefinition& base, const SignatureScope& baseScope) {
        for (const auto& candidate : base.virtualMethods | std::views::reverse) {
          if (candidate.nameHash != nameHash) continue;
          const metadata::MethodDefRow inherited = base.methodRow(candidate.index);
          if (inherited.name() != method.name()) continue;
          if (!signaturesMatch(method.signature(), scope, inherited.signature(), baseScope)) continue;
          checkOverride(method.flags(), inherited.flags(), base);
          checkOverrideConstraints(type_, token, base.metadata(), base.methods[candidate.index]);
          slot = candidate.slot;
          return true;
        }
        return false;
      });
    }
    if (slot != TypeDefinition::kNoSlot) {
      type_.hasFinalizer |= type_.kind == TypeKind::Class && method.name() == "Finalize";
      return slot;
    }
    if (type_.slotCount + 1 == TypeDefinition::kNoSlot) refuse("it has too many virtual methods");
    return type_.slotCount++;
  }

  void checkOverride(u32 flags, u32 inheritedFlags, const TypeDefinition& base) const {
    if ((inheritedFlags & MethodFlags::kFinal) != 0) refuse("it overrides a final method");
    const u32 access = inheritedFlags & MemberAccess::kMask;
    if ((inheritedFlags & MethodFlags::kCheckAccessOnOverride) != 0 &&
        (access == MemberAccess::kAssembly || access == MemberAccess::kFamilyAndAssembly) &&
        !base.module->assembly()->sharesInternalsWith(*module_->assembly()) &&
        !module_->assembly()->ignoresAccessChecksTo(*base.module->assembly())) {
      refuse("it overrides a method that is internal to another assembly");
    }
    u32 required = audienceOf(inheritedFlags);
    if (base.module != module_ && access == MemberAccess::kFamilyOrAssembly) {
      required = audienceOf(MemberAccess::kFamily);
    }
    if ((required & ~audienceOf(flags)) != 0) refuse("an override reduces the accessibility of a method");
  }

  void readClassTraits() {
    if (type_.base == nullptr) return;
    type_.hasCriticalFinalizer = type_.base->hasCriticalFinalizer ||
                                 type_.isCoreLibType("System.Runtime.ConstrainedExecution", "CriticalFinalizerObject");
    type_.isDynamicInterfaceCastable = type_.base->isDynamicInterfaceCastable;
    // No class of CoreLib has either of the traits below.
    if (module_->isCoreLib()) return;
    constexpr metadata::TypeName kDynamicCastable{"System.Runtime.InteropServices", "IDynamicInterfaceCastable"};
    for (const Token row : metadata_.interfaceImplsOf(type_.token)) {
      const Token interface = metadata_.interfaceImpl(row).interfaceType();
      type_.isDynamicInterfaceCastable |=
          metadata::tableOf(interface) == Table::TypeRef && metadata_.typeNameOf(interface) == kDynamicCastable;
    }
    for (const Token row : metadata_.methodImplsOf(type_.token)) {
      type_.hasFinalizer |= metadata_.nameOf(metadata_.methodImpl(row).declaration()) == "Finalize";
    }
  }

  Module* module_;
  const metadata::Metadata& metadata_;
  metadata::TypeDefRow row_;
  TypeDefinition& type_;
};

// A handler of AppDomain.TypeResolve gets the chance to create the type.
void demandCompletion(TypeLocation location) {
  if (NoAssemblyLoads::isActive()) throw AssemblyNotLoaded();
  Module* module = location.module;
  const auto [nameSpace, name] = module->metadata().typeNameOf(location.token);
  const std::string fullName = nameSpace.empty() ? std::string(name) : fmt::format("{}.{}", nameSpace, name);
  if (assemblyResolver != nullptr) assemblyResolver->typeNeeded(module->assembly(), fullName);
  if (!module->isComplete(location.token)) refuseType(fullName, module);
}

TypeDefinition& definitionAt(TypeLocation location, u32 depth) {
  auto& known = location.module->caches.typeDefs;
  if (TypeDefinition* definition = known.find(metadata::rowOf(location.token))) return *definition;
  if (!location.module->isComplete(location.token)) demandCompletion(location);
  return *location.module->remember(known, location.token, DefinitionBuilder(location).build(depth));
}

}  // namespace

TypeDefinition& definitionAt(TypeLocation location) { return definitionAt(location, 0); }

TypeDefinition& emptyModuleDefinition(Module* module) {
  std::atomic<TypeDefinition*>& slot = module->caches.emptyModuleType;
  if (TypeDefinition* known = slot.load(std::memory_order_acquire)) return *known;
  return *publish(slot, DefinitionBuilder({module, metadata::kGlobalTypeToken}).build(0));
}

const metadata::Metadata& TypeDefinition::metadata() const { return module->metadata(); }

metadata::MethodDefRow TypeDefinition::methodRow(u32 index) const { return metadata().methodDef(methods[index]); }

bool TypeDefinition::isCoreLibType(std::string_view space, std::string_view simpleName) const {
  return name == simpleName && nameSpace == space && module->isCoreLib();
}

std::span<const TypeDefinition::ExplicitOverride> TypeDefinition::explicitOverrides() {
  if (const auto* known = overrides.load(std::memory_order_acquire)) return *known;
  if (kind == TypeKind::Array) return {};
  const metadata::TokenList rows = metadata().methodImplsOf(token);
  const auto list = module->heap().makeArray<ExplicitOverride>(rows.size());
  for (u32 i = 0; i < rows.size(); ++i) {
    const metadata::MethodImplRow row = metadata().methodImpl(rows[i]);
    list[i] = {hashName(metadata().nameOf(row.declaration())), row.declaration(), row.body()};
  }
  return *publish(overrides, module->heap().make<std::span<const ExplicitOverride>>(list));
}

u32 TypeDefinition::hashName(std::string_view name) { return static_cast<u32>(XXH3_64bits(name.data(), name.size())); }

}  // namespace hearth
