#include "types/type_loader.h"

#include "support/cpu_features.h"
#include "types/method_factory.h"
#include "types/type_factory.h"

namespace hearth {

MethodTable* arrayOf(TypeHandle element) {
  return TypeFactory::load(TypeFactory::declareVector(element), Trust::Assume);
}

MethodTable* mdArrayOf(TypeHandle element, u32 rank) {
  return TypeFactory::load(TypeFactory::declareArray(element, rank), Trust::Assume);
}

TypeHandle pointerTo(TypeHandle pointee) { return TypeFactory::declarePointer(ElementType::Ptr, pointee); }

TypeHandle byrefTo(TypeHandle pointee) { return TypeFactory::declarePointer(ElementType::ByRef, pointee); }

TypeHandle functionPointerTo(const MethodSignature& signature) {
  return TypeFactory::declareFunctionPointer(signature);
}

MethodTable* instantiate(MethodTable* generic, Instantiation arguments) {
  return TypeFactory::load(TypeFactory::declare(generic->definition(), arguments), Trust::Check);
}

MethodDesc* instantiate(MethodDesc* generic, Instantiation arguments) {
  return MethodFactory::instantiate(generic, arguments, Trust::Check);
}

TypeHandle substitute(TypeHandle type, const GenericContext& context) {
  return TypeFactory::load(TypeFactory::substitute(type, context), Trust::Check);
}

u32 numericsVectorSize() { return cpuFeatures().avx2 ? 32 : 16; }

}  // namespace hearth
