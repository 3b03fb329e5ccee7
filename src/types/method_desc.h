#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string_view>

#include "types/call_target.h"
#include "types/method_signature.h"
#include "types/method_table.h"

namespace hearth {

class BodySource;
struct MethodBody;

enum class MethodKind : u8 {
  Il,  // also abstract methods and [UnsafeAccessor]s, which have no body
  PInvoke,
  InternalCall,
  Runtime,        // the constructor, Invoke, BeginInvoke and EndInvoke of a delegate
  ArrayAccessor,  // Get, Set, Address and the constructors of an array
  Unboxing,       // takes a box for `this`, and calls `wrapped()` on its contents
  Dynamic,
};

enum class ArrayAccessor : u8 { Get, Set, Address, Constructor };

// A method of one exact type, with its exact type arguments. There is one for each, so pointers compare.
class MethodDesc : public CallTarget {
 public:
  static constexpr u32 kNoSlot = TypeDefinition::kNoSlot;

  MethodKind kind() const { return kind_; }
  MethodTable* owner() const { return owner_; }    // the type that declares it; <Module> for a global method
  std::string_view name() const { return name_; }  // followed by a zero byte
  Module* module() const { return owner_->module(); }
  u32 token() const { return token_; }  // a nil MethodDef for array accessors and dynamic methods
  LoadContext& loadContext() const { return *context_; }
  u32 indexInOwner() const { return index_; }  // for MethodTable::method; not of a dynamic method

  u16 attributes() const { return attributes_; }
  u16 implAttributes() const { return implAttributes_; }
  bool isStatic() const { return (attributes_ & 0x10) != 0; }
  bool isFinal() const { return (attributes_ & 0x20) != 0; }
  bool isVirtual() const { return (attributes_ & 0x40) != 0; }  // static virtuals too
  bool isAbstract() const { return (attributes_ & 0x400) != 0; }
  bool requiresSecurityObject() const { return (attributes_ & 0x8000) != 0; }  // it uses a StackCrawlMark
  bool isNoInlining() const { return (implAttributes_ & 0x8) != 0; }
  bool isSynchronized() const { return (implAttributes_ & 0x20) != 0; }
  bool isNoOptimization() const { return (implAttributes_ & 0x40) != 0; }
  bool isAggressiveInlining() const { return (implAttributes_ & 0x100) != 0; }
  bool isAggressiveOptimization() const { return (implAttributes_ & 0x200) != 0; }
  bool isConstructor() const { return !isStatic() && name_ == ".ctor"; }
  bool isClassInitializer() const { return token_ == owner_->definition().initializerToken; }

  // Cached after the first call.
  bool isIntrinsic();  // CoreLib's [Intrinsic], on the method, its type, or a type around that
  bool isUnmanagedCallersOnly();

  // Not cached. It looks at the method alone, and loads nothing.
  bool hasAttribute(std::string_view nameSpace, std::string_view name) const;

  // The vtable slot of a virtual instance method; for an interface, its position among such methods.
  u32 slot() const { return slot_; }
  // Whether `callvirt` can reach another method.
  bool isOverridable() const { return isVirtual() && !isStatic() && !isFinal() && !owner_->isSealed(); }
  // Whether such a call goes through the dispatch cache rather than the vtable.
  bool usesDispatchCache() const { return owner_->isInterface() || isGeneric(); }

  // Generics. The instantiation of a generic method definition is its own parameters.
  Instantiation instantiation() const { return {arguments_, argumentCount_}; }
  GenericContext genericContext() const { return {owner_->instantiation(), instantiation()}; }
  bool isGeneric() const { return argumentCount_ != 0; }
  bool isGenericDefinition() const { return isGeneric() && definition_ == this; }
  bool isOpen() const;                                           // it or its owner mentions a generic parameter
  MethodDesc* genericDefinition() const { return definition_; }  // on the same owner; itself if it is not generic
  MethodDesc* typicalDefinition() const;                         // the same, on the owner's definition

  // Loads its types on first use. An Unboxing method has the signature of the method that it wraps.
  const MethodSignature& signature() {
    const MethodSignature* known = signature_.load(std::memory_order_acquire);
    return known != nullptr ? *known : loadSignature();
  }
  bool isSignatureLoaded() const { return signature_.load(std::memory_order_acquire) != nullptr; }
  std::span<const u8> signatureBlob() const;  // empty for array accessors and dynamic methods
  u32 parameterCount() const;                 // without `this`; loads nothing

  // An Il method with an RVA, or a Dynamic one with a body source.
  bool hasBody() const;
  MethodBody body();   // loads the types of the locals
  u32 ilSize() const;  // of an Il method, without loading anything; zero if there is no body
  BodySource* bodySource() const { return kind_ == MethodKind::Dynamic ? bodySource_ : nullptr; }

  ArrayAccessor arrayAccessor() const { return accessor_; }

  MethodDesc* wrapped() const { return related_.load(std::memory_order_relaxed); }  // of an Unboxing method
  MethodDesc* withoutUnboxing() { return kind_ == MethodKind::Unboxing ? wrapped() : this; }
  MethodDesc* unboxingForm();  // of an instance method of a value type

  // These belong to the layers above.
  std::atomic<const void*> entryThunk = nullptr;
  std::atomic<void*> profile = nullptr;
  std::atomic<void*> stubBody = nullptr;
  std::atomic<void*> tiering = nullptr;

 private:
  friend class MethodFactory;

  const MethodSignature& loadSignature();
  bool cachedTest(u8 bit, bool (*test)(const MethodDesc&));

  MethodTable* owner_ = nullptr;
  LoadContext* context_ = nullptr;
  std::string_view name_;
  const TypeHandle* arguments_ = nullptr;
  MethodDesc* definition_ = nullptr;
  std::atomic<const MethodSignature*> signature_ = nullptr;
  std::atomic<MethodDesc*> related_ = nullptr;  // a method and its unboxing form point at each other
  BodySource* bodySource_ = nullptr;
  u32 token_ = 0x06000000;
  u16 attributes_ = 0;
  u16 implAttributes_ = 0;
  u16 index_ = 0;
  u16 slot_ = kNoSlot;
  u16 argumentCount_ = 0;
  MethodKind kind_ = MethodKind::Il;
  ArrayAccessor accessor_ = ArrayAccessor::Get;
  std::atomic<u8> testResults_ = 0;
};

// Makes a public method that no metadata describes; it is static unless `signature.hasThis`. The name and the signature
// are copied. Without `source`, the caller sets its `code`. It lives as long as the owner, the types in its
// signature, and `home` if that is given.
MethodDesc* newDynamicMethod(std::string_view name, MethodTable* owner, const MethodSignature& signature,
                             std::unique_ptr<BodySource> source, LoadContext* home = nullptr);
MethodDesc* newDynamicMethod(std::string_view name, Module* module, const MethodSignature& signature,
                             std::unique_ptr<BodySource> source, LoadContext* home = nullptr);

}  // namespace hearth
