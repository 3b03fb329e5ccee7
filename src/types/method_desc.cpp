#include "types/method_desc.h"

#include <algorithm>

#include "metadata/pe_image.h"
#include "types/load_context.h"
#include "types/method_body.h"
#include "types/method_factory.h"
#include "types/module_body.h"
#include "types/publish.h"

namespace hearth {
namespace {

// Each cached test has two bits: it has run, and its answer.
constexpr u8 kIntrinsicTest = 1;
constexpr u8 kUnmanagedCallersOnlyTest = 4;

bool hasRow(const MethodDesc& method) { return metadata::rowOf(method.token()) != 0; }

metadata::MethodDefRow rowOf(const MethodDesc& method) { return method.module()->metadata().methodDef(method.token()); }

}  // namespace

const MethodSignature* MethodSignature::copyTo(Arena& heap) const {
  auto* copy = heap.make<MethodSignature>(*this);
  copy->parameters = heap.copyArray(parameters);
  return copy;
}

bool MethodDesc::cachedTest(u8 bit, bool (*test)(const MethodDesc&)) {
  u8 results = testResults_.load(std::memory_order_relaxed);
  if ((results & bit) == 0) {
    results = static_cast<u8>(test(*this) ? bit | bit << 1 : bit);
    testResults_.fetch_or(results, std::memory_order_relaxed);
  }
  return (results & bit << 1) != 0;
}

bool MethodDesc::isIntrinsic() {
  return cachedTest(kIntrinsicTest, [](const MethodDesc& method) {
    if (!method.owner()->isCoreLib() || !hasRow(method) || method.kind() == MethodKind::Unboxing) return false;
    for (const MethodTable* type = method.owner(); type != nullptr; type = type->enclosingType()) {
      if (type->isIntrinsic()) return true;
    }
    return method.hasAttribute("System.Runtime.CompilerServices", "IntrinsicAttribute");
  });
}

bool MethodDesc::isUnmanagedCallersOnly() {
  return cachedTest(kUnmanagedCallersOnlyTest, [](const MethodDesc& method) {
    return method.hasAttribute("System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute");
  });
}

bool MethodDesc::hasAttribute(std::string_view nameSpace, std::string_view name) const {
  return hasRow(*this) && module()->metadata().hasAttribute(token_, nameSpace, name);
}

bool MethodDesc::isOpen() const {
  return owner_->isOpen() || std::ranges::any_of(instantiation(), &TypeHandle::isOpen);
}

MethodDesc* MethodDesc::typicalDefinition() const {
  return hasRow(*this) && owner_->isGeneric() ? owner_->genericDefinition()->methodByToken(token_) : definition_;
}

const MethodSignature& MethodDesc::loadSignature() {
  if (kind_ == MethodKind::Unboxing) return *publish(signature_, &wrapped()->signature());
  Arena& heap = context_->lowFrequencyHeap();
  metadata::SignatureReader reader(signatureBlob());
  return *publish(signature_,
                  heap.make<MethodSignature>(module()->readMethodSignature(reader, genericContext(), heap)));
}

std::span<const u8> MethodDesc::signatureBlob() const {
  return hasRow(*this) ? rowOf(*this).signature() : metadata::Blob();
}

u32 MethodDesc::parameterCount() const {
  if (const MethodSignature* known = signature_.load(std::memory_order_acquire)) {
    return static_cast<u32>(known->parameters.size());
  }
  return metadata::SignatureReader(signatureBlob()).readMethodHeader().parameterCount;
}

bool MethodDesc::hasBody() const { return kind_ == MethodKind::Il ? rowOf(*this).rva() != 0 : bodySource() != nullptr; }

MethodBody MethodDesc::body() { return bodySource() != nullptr ? bodySource_->body(this) : readModuleBody(this); }

u32 MethodDesc::ilSize() const {
  return kind_ == MethodKind::Il && hasBody() ? static_cast<u32>(readRawBody(this).il.size()) : 0;
}

MethodDesc* MethodDesc::unboxingForm() {
  if (kind_ == MethodKind::Unboxing) return this;
  MethodDesc* known = related_.load(std::memory_order_acquire);
  return known != nullptr ? known : publish(related_, MethodFactory::makeUnboxing(this));
}

}  // namespace hearth
